//! A seeded property test: whatever the text, it parses or gets an error that can be drawn.

use mls::syntax::{Author, Sources, is_incomplete, parse, render};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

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
