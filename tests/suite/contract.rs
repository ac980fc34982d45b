//! Every registered model goes through the same checks, and every saved sample still opens.

use std::fs;

use mls::models::REGISTRY;

use crate::runner::{Folder, check_all, project, read};

pub fn models() -> Vec<(String, &'static str)> {
    REGISTRY.iter().map(|entry| (entry.name.to_owned(), entry.name)).collect()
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

#[test]
fn saved_values_keep_opening() {
    let values = read(&project("tests/saved/values.mls"));
    check_sample(
        "values",
        &format!("{values}save(samples, \"sample.mlsd\")"),
        &format!("{values}check(load(\"sample.mlsd\"))"),
    )
    .unwrap();
}
