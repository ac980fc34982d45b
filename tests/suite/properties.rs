//! Seeded property tests: whatever the text or the arguments, the answer is a value or an error.

use mls::kernels::random::Random;
use mls::library;
use mls::syntax::{Author, Sources, is_incomplete, parse, render};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::runner::{Folder, check_all};

const PIECES: [&str; 44] = [
    "x", "매출", "`a b`", "1", ".5", "\"t\"", "f\"", "\"", "'", "\\", "{", "}", "(", ")", "[", "]",
    ",", ";", ":", ".", "...", "$", "~", "=", "=>", "|>", "+", "-", "^", "<", "<-", "“", "\n", " ",
    "  ", "#", "fn", "if", "else", "for", "in", "not", "return", "import",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_parses_or_gets_a_drawable_error(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..14)) {
        let (text, mut sources) = (pieces.concat(), Sources::default());
        is_incomplete(&text);
        if let Err(mistakes) = parse(&sources.add("any.mls", &text, Author::User)) {
            prop_assert!(!mistakes.is_empty());
            prop_assert!(mistakes.iter().all(|mistake| render(mistake, &sources, false).starts_with("Error: ")));
        }
    }
}

const AWKWARD: &str = r#"values = list([
  0, 1, 2, 3, -1, 0.5, 1e300, inf, missing, true, none, "", "x", "g", "한", date("2024-03-05"),
  [], [1], [2, 1], [1, 0, 1], [3, 1, 2, 5, 4, 7, 6, 9], [1, missing], [inf, 1], [1e300, -1e300], [true, false], [missing, missing],
  ["x", "y"], ["x", missing], date(["2024-03-05", "2024-03-06"]), category(["a", "b"]),
  [[1, 2], [3, 4]], [[0, 0], [0, 0]], [[1, missing]], [[true]], zeros([0, 2]), zeros([2, 0]), ones([2, 2, 2]), ones([2, 1, 2, 2]),
  list([]), [1, "a"], [["a"], ["a", "b"]], [{x: 1}], {}, {x: 1}, {x: [1, 2], y: [3, 4]},
  table({}), table({x: []}), table({x: [1], y: [2], g: ["a"]}), table({x: [1, 2, 3, 5], y: [2, 1, 4, 3], g: ["a", "b", "a", "b"]}),
  table({x: [1, missing], y: [inf, 1], g: ["a", missing]}),
  y ~ x, g ~ ., ~ x + g, y ~ x + g, y ~ 1, fn() => 1, fn(a) => a, fn(a, b) => a, sqrt,
  regress([1, 2, 3], [1, 2, 4]), knn([1, 2], ["a", "b"], k = 1),
])
"#;

/// Each function gets every value alone, and random pairs and triples with and without an option.
#[test]
fn no_argument_makes_a_function_panic() {
    const CALLS: usize = 1500;
    let library = library::standard(&[]);
    let script = |(index, name): (u64, &str)| {
        let options = match library.native(name) {
            Some(mls::runtime::Value::Builtin(builtin)) => builtin.option_names(),
            Some(_) => return None,
            None => Vec::new(),
        };
        let options: String = options.iter().map(|option| format!("{option:?}, ")).collect();
        let code = format!(
            "{AWKWARD}seed({seed})\nf = {name}\noptions = [{options}\"\"]
            for a in values {{ attempt(fn() => text(f(a))) }}
            for [i, j, k, l, m, o] in integers([{CALLS}, 6], high = len(values)) {{
              [a, b, c, d] = [values[i], values[j], values[k], values[l]]
              named = {{}}
              option = options[o % len(options)]
              if option != \"\" {{ named[option] = values[m] }}
              for call in [fn() => f(a, ...named), fn() => f(a, b), fn() => f(a, b, ...named), fn() => f(a, b, c), fn() => f(a, b, c, d)] {{
                attempt(fn() => text(call()))
              }}
            }}",
            seed = Random::new(index).below(1 << 30),
        );
        Some((name.to_owned(), code))
    };
    let scripts: Vec<(String, String)> = (0..).zip(library.names()).filter_map(script).collect();
    check_all(&scripts, |code| Folder::new().run(code).succeeded().map(drop));
}
