//! Comparing shown output across processors. Vector instructions of another width round differently,
//! so a last digit and a solver's step count may differ. All else is exact.

use crate::runner::{project, read};

/// Words beside which a whole number is a solver's count of steps.
const COUNTS: [&str; 3] = ["steps", "iterations", "Iterations"];

/// Holds `actual` to the snapshot of this name.
pub fn assert_snapshot(name: &str, actual: &str) {
    let path = project(&format!("tests/suite/snapshots/{name}.snap"));
    let kept = path.exists().then(|| read(&path));
    let body = kept.as_deref().and_then(|kept| kept.splitn(3, "---\n").nth(2));
    if !body.is_some_and(|body| are_alike(body.trim(), actual.trim())) {
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, actual);
        });
    }
}

/// Whether `shown` is among the lines that were `printed`.
pub fn is_printed(shown: &str, printed: &str) -> bool {
    let lines: Vec<&str> = printed.lines().collect();
    let mut stretches = lines.windows(shown.lines().count());
    printed.contains(shown) || stretches.any(|stretch| are_alike(shown, &stretch.join("\n")))
}

fn are_alike(a: &str, b: &str) -> bool {
    a.lines().count() == b.lines().count()
        && a.lines().zip(b.lines()).all(|(a, b)| a == b || differ_by_rounding(a, b))
}

fn differ_by_rounding(a: &str, b: &str) -> bool {
    let (a, b) = (pieces(a), pieces(b));
    let is_count = |at: usize| {
        let neighbours = [a.get(at.wrapping_sub(1)), a.get(at + 1)].into_iter().flatten();
        neighbours.copied().any(|word| COUNTS.contains(&word))
    };
    // Spaces may differ only because a figure did.
    a != b
        && a.len() == b.len()
        && (0..a.len()).all(|at| a[at] == b[at] || are_close(a[at], b[at], is_count(at)))
}

/// Words, numbers and single marks, without the spaces.
fn pieces(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next() {
        let belongs = |&(at, character): &(usize, char)| match first.is_ascii_digit() {
            true => {
                let is_inside = rest[at..].chars().nth(1).is_some_and(|next| next.is_ascii_digit());
                character.is_ascii_digit()
                    || character == '.' && is_inside
                    || character == 'e' && rest[at + 1..].starts_with(['+', '-'])
                    || matches!(character, '+' | '-') && rest[..at].ends_with('e')
            }
            false => at == 0 || first.is_alphabetic() && character.is_alphanumeric(),
        };
        let end =
            rest.char_indices().find(|place| !belongs(place)).map_or(rest.len(), |(at, _)| at);
        pieces.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    pieces
}

fn are_close(a: &str, b: &str, is_count: bool) -> bool {
    let (Ok(x), Ok(y)) = (a.parse::<f64>(), b.parse::<f64>()) else { return false };
    let last_place = |figure: &str| {
        let (digits, exponent) = figure.split_once('e').unwrap_or((figure, "0"));
        let decimals = digits.split_once('.')?.1.len() as i32;
        Some(10f64.powi(exponent.parse::<i32>().ok()? - decimals))
    };
    let allowed = match last_place(a).into_iter().chain(last_place(b)).reduce(f64::min) {
        // A number with all its digits has more than one that rounding reaches.
        Some(unit) => f64::max(1.01 * unit, 1e-13 * x),
        None if is_count => f64::max(1.0, 0.1 * x),
        None => 0.0,
    };
    (x - y).abs() <= allowed
}

#[test]
fn only_a_last_digit_or_a_step_count_may_differ() {
    let alike = [
        ("ma1  0.0896446  3", "ma1  0.0896447  3"),
        ("p = 9.109e-12.", "p = 9.11e-12."),
        ("after 128 steps", "after 130 steps"),
    ];
    let unlike = [
        ("ma1  0.0896446", "ma1  0.0896448"),
        ("32 rows", "33 rows"),
        ("x1  0.5", "x2  0.5"),
        ("0.5", "-0.5"),
        ("a  b", "a b"),
        ("a", "a\nb"),
    ];
    alike.iter().for_each(|(a, b)| assert!(are_alike(a, b), "{a}"));
    unlike.iter().for_each(|(a, b)| assert!(!are_alike(a, b), "{a}"));
}
