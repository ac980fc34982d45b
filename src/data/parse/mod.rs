//! How people spell numbers, dates and bools. One cell can often be read in two ways, so the choice
//! is made for a whole column, or refused.

pub mod dates;
pub mod numbers;
pub mod short_numbers;

/// `true` or `false`, in any case.
pub fn parse_bool(text: &str) -> Option<bool> {
    [true, false].into_iter().find(|&flag| text.eq_ignore_ascii_case(bool_name(flag)))
}

pub fn bool_name(flag: bool) -> &'static str {
    if flag { "true" } else { "false" }
}

/// Whether this stands for a missing cell among numbers, bools or dates.
pub fn is_gap(text: &str) -> bool {
    const MARKERS: [&str; 9] = ["", "NA", "N/A", "#N/A", "NaN", "null", "-", "?", "<NA>"];
    MARKERS.iter().any(|marker| text.eq_ignore_ascii_case(marker))
}
