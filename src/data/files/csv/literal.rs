//! How `write_csv` says that a table is to be taken as it stands, when the reader would otherwise see
//! a title, a total or a month in it: the header ends in CR LF, and the rows in LF alone. Other
//! programs read that as any CSV file.

use super::records::Source;
use crate::data::files::{Quote, ReadOptions, Totals};

/// How many rows show that no other line ends as the header does.
const SAMPLE: usize = 20;

pub fn is_marked(text: &str) -> bool {
    let (mut records, mut cells) = (Source::new(text, b',').records(0), Vec::new());
    let mut line_ends = std::iter::from_fn(|| {
        (records.position() < text.len() && records.read(&mut cells).is_ok())
            .then(|| &text[..records.position()])
    });
    let ends_in_lf = |text: &str| text.ends_with('\n') && !text.ends_with("\r\n");
    // The writer puts quotes around any other separator.
    let is_header = |line: &str| {
        let mut outside_quotes = line.split('"').step_by(2);
        line.ends_with("\r\n") && !outside_quotes.any(|part| part.contains([';', '\t', '|']))
    };
    line_ends.next().is_some_and(is_header)
        && line_ends.next().is_some_and(ends_in_lf)
        && line_ends.take(SAMPLE).all(ends_in_lf)
}

/// What the script says still comes first.
pub fn options(given: &ReadOptions) -> ReadOptions {
    ReadOptions {
        sep: given.sep.or(Some(',')),
        quote: if given.quote == Quote::Doubted { Quote::Trusted } else { given.quote },
        header: given.header_rows().or(Some(1)),
        skip: Some(0),
        skip_footer: given.skip_footer.or(Some(0)),
        totals: given.totals.or(Some(Totals::Keep)),
        ..given.clone()
    }
}
