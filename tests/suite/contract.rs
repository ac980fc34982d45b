//! Every registered model goes through the same checks, and every saved sample still opens.

use std::fs;

use mls::library;
use mls::models::REGISTRY;
use mls::runtime::Value;
use mls::syntax::ast::ExprKind;
use mls::syntax::{Node, Source, parse};

use crate::runner::{Folder, check_all, project, read};

/// Those that take no `prepare`, since they are not fitted on a table's rows one by one.
const WITHOUT_STEPS: &str = "arima ets tsreg apriori popular user_cf item_cf content als factorize \
    hybrid cnn";
/// Their cases fit on sequences, which steps do not suit. `scripts/preparation.mls` gives them texts.
const RECURRENT: [&str; 3] = ["rnn", "lstm", "gru"];

/// The registry, and a model with every kind of step.
pub fn models() -> Vec<(String, &'static str)> {
    let names = REGISTRY.iter().map(|entry| entry.name).chain(["prepared"]);
    names.map(|name| (name.to_owned(), name)).collect()
}

/// The model's own file, between the common opening and `ending`.
pub fn script(model: &str, ending: &str) -> String {
    let part = |name: &str| read(&project(&format!("tests/contract/{name}.mls")));
    [part("before"), part(&format!("models/{model}")), ending.to_owned()].join("\n")
}

/// Runs `open` beside the committed sample. If that is absent, `write` may be asked to make it.
fn check_sample(name: &str, write: &str, open: &str) -> Result<(), String> {
    let (folder, sample) = (Folder::new(), project(&format!("tests/saved/1/{name}.mlsd")));
    if !sample.exists() && std::env::var_os("MLS_WRITE_SAMPLES").is_some() {
        folder.run(write).succeeded()?;
        fs::copy(folder.path("sample.mlsd"), &sample).unwrap();
    }
    let bytes = fs::read(&sample).map_err(|_| "there is no saved sample: see tests/README.md")?;
    folder.write("sample.mlsd", bytes).run(open).succeeded().map(drop)
}

#[test]
fn every_model_keeps_the_contract() {
    let checks = read(&project("tests/contract/checks.mls"));
    check_all(&models(), |model| Folder::new().run(&script(model, &checks)).succeeded().map(drop));
}

#[test]
fn every_model_of_rows_carries_its_preparation() {
    let library = library::standard(&[]);
    let takes_steps = |name: &str| match library.native(name) {
        Some(Value::Builtin(fit)) => fit.option_names().contains(&"prepare"),
        _ => false,
    };
    let (with, without): (Vec<_>, Vec<_>) =
        (models().into_iter().filter(|(name, _)| !RECURRENT.contains(&&**name)))
            .partition(|(name, _)| takes_steps(name));
    for (name, _) in without.iter().filter(|(name, _)| name != "prepared") {
        assert!(WITHOUT_STEPS.split(' ').any(|known| known == name), "`{name}` takes no steps");
    }
    let checks = read(&project("tests/contract/prepared.mls"));
    check_all(&with, |model| {
        let script = with_extra_options(script(model, ""), model) + &checks;
        Folder::new().run(&format!("extra = {{}}\n{script}")).succeeded().map(drop)
    });
}

/// The script with `...extra` at the end of its first call of `model`.
fn with_extra_options(mut script: String, model: &str) -> String {
    let mut ends = Vec::new();
    for statement in &parse(&Source::detached(&script)).unwrap() {
        Node::Statement(statement).walk(&mut |node| {
            if let Node::Expr(expr) = node
                && let ExprKind::Call(callee, arguments) = &expr.kind
                && callee.as_name() == Some(model)
            {
                ends.extend(arguments.last().map(|last| last.value.span.end as usize));
            }
            true
        });
    }
    script.insert_str(ends[0], ", ...extra");
    script
}

#[test]
fn every_model_gives_the_same_bits_at_any_thread_count() {
    check_all(&models(), |model| {
        let folder = Folder::new();
        folder.write(
            "case.mls",
            script(model, "big = large()\nm = fit(big)\nsave([m, answers(m, big)], \"out.mlsd\")"),
        );
        let saved = |threads| {
            folder
                .mls(&["--threads", threads, "case.mls"])
                .succeeded()
                .map(|_| fs::read(folder.path("out.mlsd")).unwrap())
        };
        let one = saved("1")?;
        if one == saved("2")? && one == saved("5")? {
            Ok(())
        } else {
            Err("the results differ".to_owned())
        }
    });
}

#[test]
fn saved_models_keep_opening() {
    const WRITE: &str = "m = fit(data)\nrows = if \"row_alone\" in exempt { data } else { data[::20] }\nsave({m, rows, expected: answers(m, rows)}, \"sample.mlsd\")";
    const OPEN: &str = "{m, rows, expected} = load(\"sample.mlsd\")\nassert_alike(answers(m, rows), expected, 1e-5)\nassert(len(text(m)) > 40)";
    check_all(&models(), |model| check_sample(model, &script(model, WRITE), &script(model, OPEN)));
}

/// The saved samples that hold no model. Each has a script of its name.
pub const PLAIN_SAMPLES: [&str; 2] = ["values", "tests"];

#[test]
fn saved_values_keep_opening() {
    for name in PLAIN_SAMPLES {
        let values = read(&project(&format!("tests/saved/{name}.mls")));
        check_sample(
            name,
            &format!("{values}save(samples, \"sample.mlsd\")"),
            &format!("{values}check(load(\"sample.mlsd\"))"),
        )
        .unwrap();
    }
}
