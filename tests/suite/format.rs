//! The formatter: its style, what it must keep of any program, and the `mls fmt` command.

use std::fs;
use std::path::Path;

use mls::kernels::stats::random::Random;
use mls::syntax::{Source, Token, format, parse, tokenize};

use crate::runner::{Folder, check_all, project, read};

fn formatted(text: &str) -> Result<String, String> {
    format(&Source::detached(text)).map_err(|errors| format!("{}\n{text}", errors[0].message))
}

#[test]
fn the_style() {
    let cases = [
        ("x=-a ^ -2+f (1,k=2,)[ 1 : -1, : ] . b;", "x = -a^-2 + f(1, k = 2)[1:-1, :].b\n"),
        (
            "r={ a:1,\"b\" :{c} };;g=fn (x,... o)=>not x",
            "r = {a: 1, \"b\": {c}}; g = fn(x, ...o) => not x\n",
        ),
        ("m={f:y~.-a : b+x ^ 2,g:~ .}", "m = {f: y ~ . - a:b + x^2, g: ~ .}\n"),
        ("t|>filter($ x>1,f'{ a+1 :>3}')", "t |> filter($x > 1, f'{ a+1 :>3}')\n"),
        (
            "for[a,b]in xs{ }\n\n\n\nif a{b}else{c}",
            "for [a, b] in xs {}\n\nif a { b } else { c }\n",
        ),
        (
            "if a { b\n\t\tc }\nelse {\n\n# why\nd\n\n}",
            "if a {\n  b\n  c\n} else {\n  # why\n  d\n}\n",
        ),
        ("if a and\nb {\nc\n}", "if a and\n    b {\n  c\n}\n"),
        (
            "x = t\n# first\n|> f()\n      |> g(\n1, 2 # two\n)",
            "x = t\n  # first\n  |> f()\n  |> g(\n    1, 2,  # two\n  )\n",
        ),
        ("[\nx\nfor x in xs\nif x]", "[\n  x\n  for x in xs\n  if x\n]\n"),
        ("y = (\na\n+ b)", "y = (\n  a\n  + b\n)\n"),
        ("map(xs, fn(x) {\nx\n})", "map(xs, fn(x) {\n  x\n})\n"),
        ("합=f(a,\n     b)\nf(a,\n        b)", "합 = f(a,\n       b)\nf(a,\n  b)\n"),
        ("m=[[ 1, -2],\n[10,  20]]", "m = [[ 1, -2],\n     [10,  20]]\n"),
        ("매출 = 1 # a\nabcde = 22 # b\n", "매출 = 1    # a\nabcde = 22  # b\n"),
        ("a     # x\nb\nc     # y\n      # z\n", "a     # x\nb\nc     # y\n      # z\n"),
        (
            "\n\n#' Prose.  \n#' \n\n\nfn f() => 1 \n# end \n\n",
            "#' Prose.  \n#'\n\nfn f() => 1\n# end\n",
        ),
        ("a\r\nb # c\n", "a\r\nb  # c\r\n"),
        (" \n", ""),
    ];
    for (written, expected) in cases {
        assert_eq!(formatted(written).unwrap(), expected);
        assert_eq!(formatted(expected).unwrap(), expected);
    }
}

/// The tree as it prints, without positions, and the comments.
fn meaning(text: &str) -> Option<(String, Vec<String>)> {
    let source = Source::detached(text);
    let tree = format!("{:?}", parse(&source).ok()?);
    let parts =
        tree.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest));
    let comments = tokenize(&source).into_iter().filter(|&(token, _)| token == Token::Comment);
    Some((
        parts.collect(),
        comments.map(|(_, span)| source.slice(span).trim_end().into()).collect(),
    ))
}

fn keeps_meaning_and_settles(text: &str) -> Result<(), String> {
    let once = formatted(text)?;
    let twice = formatted(&once)?;
    let is_kept = once == twice && meaning(&once) == meaning(text);
    is_kept.then_some(()).ok_or_else(|| format!("{text}\n── became\n{once}── and then\n{twice}"))
}

/// The text with other things between some of its tokens, wherever it then still parses.
fn perturbed(text: &str, tries: usize, random: &mut Random) -> String {
    const GAPS: [&str; 14] = [
        "",
        " ",
        "   ",
        "\t",
        "\n",
        "\n  ",
        "\n      ",
        "\n\n\n",
        "\r\n",
        " # 주석\n",
        "\n  #' p\n",
        "    # a\n    # b\n",
        ";",
        ",",
    ];
    (0..tries).fold(text.to_owned(), |text, _| {
        let tokens = tokenize(&Source::detached(&text));
        let Some(pair) = tokens.windows(2).nth(random.below(tokens.len().max(1))) else {
            return text;
        };
        let (before, after) = (&text[..pair[0].1.end as usize], &text[pair[1].1.start as usize..]);
        let changed = [before, GAPS[random.below(GAPS.len())], after].concat();
        if parse(&Source::detached(&changed)).is_ok() { changed } else { text }
    })
}

/// Expands `S` to a statement, `E` to an expression and `T` to a formula's terms.
fn generated(template: &str, depth: usize, random: &mut Random) -> String {
    const STATEMENTS: [&str; 12] = [
        "x = E",
        "E",
        "r.k[E] += E",
        "[a, {b}] = E",
        "S; S",
        "S\nS",
        "for [i, v] in E { S }",
        "while E {\nS\nbreak\n}",
        "fn g(a, b = E, ...o) { S\nreturn E }",
        "fn h() => E",
        "if E { S } else if E { S } else {}",
        "import \"m.mls\" as m",
    ];
    const EXPRESSIONS: [&str; 28] = [
        "x",
        "1",
        "매출",
        "-2.",
        "'t'",
        "$in",
        "f\"{x:>{w}} {{\"",
        "`a b`.none",
        "E + E",
        "E - -E",
        "E^E",
        "(not E)",
        "(E in E)",
        "(E < E or E)",
        "f(E, if = E, ...o)",
        "(E |> g(E))",
        "x[E:E, :, ::E]",
        "[E, E]",
        "[[1, -2], [3, 4]]",
        "[E for v in E if E]",
        "{k: E, 'l': E, m}",
        "(fn(a) => E)",
        "fn() { S }",
        "if E { S } else { S }",
        "(y ~ T)",
        "{f: ~ T}",
        "1 .k",
        "g()",
    ];
    const TERMS: [&str; 8] = ["a", ".", "T + T", "T - 1", "T:T", "-(T * T)", "x^2", "log(E)"];
    let expand = |symbol: char| {
        let (rules, simple): (&[&str], usize) = match symbol {
            'S' => (&STATEMENTS, 2),
            'E' => (&EXPRESSIONS, 8),
            'T' => (&TERMS, 2),
            other => return other.to_string(),
        };
        let rule = rules[random.below(if depth == 0 { simple } else { rules.len() })];
        generated(rule, depth.saturating_sub(1), random)
    };
    template.chars().map(expand).collect()
}

#[test]
fn generated_programs_keep_their_meaning_and_settle() {
    let seeds: Vec<(String, u64)> = (0..600).map(|seed| (format!("seed {seed}"), seed)).collect();
    check_all(&seeds, |&seed| {
        let random = &mut Random::new(seed);
        let program = generated("S\nS", 1 + seed as usize % 3, random);
        keeps_meaning_and_settles(&program)?;
        keeps_meaning_and_settles(&perturbed(&program, 30, random))
    });
}

fn scripts_below(folder: &Path) -> Vec<(String, String)> {
    let found = |path: std::path::PathBuf| match path.extension() {
        _ if path.is_dir() => scripts_below(&path),
        Some(extension) if extension == "mls" => vec![(path.display().to_string(), read(&path))],
        _ => Vec::new(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| found(entry.unwrap().path())).collect()
}

#[test]
fn the_scripts_of_the_project_keep_their_meaning_and_settle() {
    let scripts = ["stdlib", "examples", "benches", "tests"].map(project);
    let scripts: Vec<_> =
        scripts.iter().filter(|path| path.exists()).flat_map(|path| scripts_below(path)).collect();
    check_all(&scripts, |script| {
        let random = &mut Random::new(1);
        // Some cases are there for their syntax errors.
        script.split("\n#---").filter(|case| meaning(case).is_some()).try_for_each(|case| {
            keeps_meaning_and_settles(case)?;
            keeps_meaning_and_settles(&perturbed(case, 4, random))
        })
    });
}

#[test]
fn the_library_and_the_lessons_are_formatted() {
    let folders = ["stdlib", "examples"].map(|folder| project(folder).display().to_string());
    let run = Folder::new().mls(&["fmt", "--check", &folders[0], &folders[1]]);
    assert_eq!(run.status, Some(0), "{}{}", run.out, run.err);
}

#[test]
fn a_folder_is_formatted_but_for_what_is_broken_or_hidden() {
    let folder = Folder::new();
    folder.write("a.mls", "x=(").write("in/b.mls", "x=1").write("c.mls", "x\n");
    folder.write(".old/d.mls", "x=1").write("e.txt", "x=1");
    let texts =
        || ["a.mls", "in/b.mls", ".old/d.mls", "e.txt"].map(|name| read(&folder.path(name)));

    let checked = folder.mls(&["fmt", "--check", "in", "c.mls"]);
    checked.failed_with(&["1 file would change"]).unwrap();
    assert!(checked.out.contains("b.mls") && !checked.out.contains("c.mls"));
    assert_eq!(texts(), ["x=(", "x=1", "x=1", "x=1"]);

    folder.mls(&["fmt", "."]).failed_with(&["a.mls", "never closed"]).unwrap();
    assert_eq!(texts(), ["x=(", "x = 1\n", "x=1", "x=1"]);
    assert_eq!(folder.mls(&["fmt", "--check", "in"]).succeeded().unwrap(), "");
    assert_eq!(Folder::new().mls(&["fmt", "."]).status, Some(2));
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_ends() {
    let utf8 = |text: &str| text.as_bytes().to_vec();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for encode in [utf8 as fn(&str) -> Vec<u8>, utf16] {
        let folder = Folder::new();
        folder
            .write("s.mls", encode("\u{FEFF}값=1\r\n값"))
            .mls(&["fmt", "s.mls"])
            .succeeded()
            .unwrap();
        assert_eq!(fs::read(folder.path("s.mls")).unwrap(), encode("\u{FEFF}값 = 1\r\n값\r\n"));
    }
}

#[test]
fn standard_input_is_formatted_to_standard_output() {
    let folder = Folder::new();
    assert_eq!(folder.piped(&["fmt", "-"], "x=1").succeeded().unwrap(), "x = 1\n");
    let broken = folder.piped(&["fmt", "-"], "x=");
    assert_eq!((broken.status, &*broken.out), (Some(1), ""));
}
