//! Finds the header among the first rows of a grid, below any titles.

use foldhash::HashSet;

use super::header::Header;
use super::options::ReadOptions;
use super::sample::{Locate, Look, Place, Row, typical_value};
use crate::data::Result;
use crate::data::parse::dates::is_year_dot_month;
use crate::syntax::{Diagnostic, error, plural};

/// How many rows are looked at, blank ones aside.
pub const SAMPLE: usize = 50;

pub struct Layout {
    /// As they are written, some perhaps empty or repeated.
    pub names: Vec<String>,
    /// Positions among the sampled rows. The data starts where they end.
    pub header: std::ops::Range<usize>,
}

pub fn find(rows: &[Row], options: &ReadOptions, locate: Locate) -> Result<Layout> {
    if rows.is_empty() {
        let error = error!("there is nothing in it to read");
        return Err(if options.skip.is_some() { error.hint("check `skip`") } else { error });
    }
    let mut layout = match options.header_rows() {
        Some(0) => {
            let width = rows.iter().map(|row| row.looks.len()).max().unwrap_or(0);
            Layout { names: vec![String::new(); width], header: 0..0 }
        }
        stated => {
            let header = find_header(rows, stated, options.skip.is_none(), locate)?;
            Layout { names: header.names(), header: header.span }
        }
    };
    if let Some(given) = &options.names {
        let width = rows[layout.header.start..].iter().map(Row::extent).max().unwrap_or(0);
        if given.len() != width && given.len() != layout.names.len() {
            let (given, width) = (plural(given.len(), "name"), plural(width, "column"));
            return Err(error!("`names` has {given}, but the table has {width}"));
        }
        layout.names = given.iter().map(ToString::to_string).collect();
    }
    Ok(layout)
}

fn find_header<'r>(
    rows: &'r [Row],
    stated: Option<usize>,
    may_have_titles: bool,
    locate: Locate,
) -> Result<Header<'r>> {
    let titles = if may_have_titles { count_titles(rows) } else { 0 };
    let header = Header::around(rows, titles, stated, locate)?;
    let top = header.span.start;
    if top == 1 && header.span.len() == 1 && may_be_names(&rows[0], &rows[1..]) {
        let (place, lead) = (locate(rows[0].start), rows[0].lead());
        return Err(error!("{place}, which has only {lead:?}, could be a title or the header")
            .hint(format!(
                "`skip = {}` passes it as a title, and `skip = 0` keeps it",
                place.number
            )));
    }
    if stated.is_none() && header.span.len() == 1 && is_like_data(&rows[top..]) {
        return Err(names_or_data(rows[top].lead(), locate(rows[top].start), top > 0));
    }
    Ok(header)
}

/// One word right above rows of nothing but words may name a column whose neighbours are unnamed.
fn may_be_names(top: &Row, below: &[Row]) -> bool {
    !top.is_comment()
        && !top.lead().trim().contains(' ')
        && below.first().is_some_and(|next| !next.follows_blank)
        && !below.iter().any(Row::has_values)
}

fn names_or_data(lead: &str, place: Place, follows_titles: bool) -> Diagnostic {
    let error = error!("{place}, which starts with {lead:?}, looks like data, not like names")
        .hint("say `header = false` if it is data, or `header = true` if it names the columns");
    match follows_titles {
        true => error.hint(format!(
            "what is above it looks like a title: `skip = {}` passes that, and `skip = 0` keeps it",
            place.number - 1
        )),
        false => error,
    }
}

/// A title is a row above the header that has less in it than the table's rows.
fn count_titles(rows: &[Row]) -> usize {
    let Some(extent) = usual_extent(rows) else { return 0 };
    let margin = |row: &Row| row.looks.iter().take_while(|&&look| look == Look::Empty).count();
    let width = extent - rows.iter().map(margin).min().unwrap_or(0);
    // `,score` is the header of two columns, one of them unnamed.
    let is_lone = |row: &&Row| row.filled() == 1 && (width > 2 || row.extent() < extent);
    let is_slight = |row: &&Row| {
        is_lone(row) || row.extent() < extent || row.filled() * 2 < width || row.is_comment()
    };
    let lone = rows.iter().take_while(is_lone).count();
    let mut slight = rows.iter().take_while(is_slight).count();
    slight += usize::from(is_title_with_unit(&rows[slight..], width));
    // Only a row that is plainly a header shows that those above it are not part of the table.
    let is_header = |at: usize| {
        let Some((row, below)) = rows[at..].split_first() else { return false };
        // `#id,name` above as many cells is a header, not a comment.
        let is_comment = |above: &Row| above.is_comment() && above.extent() != row.extent();
        let is_set_off = row.follows_blank || rows[..at].iter().all(is_comment);
        // Years may be an upper row of names.
        let is_datum = |look: &&Look| match **look {
            Look::Number(number) => !is_year(number),
            other => other.is_value(),
        };
        let has_data_above = rows[..at]
            .iter()
            .skip(lone + 1)
            .any(|row| row.looks.iter().filter(is_datum).count() > 1);
        !is_like_data(&rows[at..])
            && !has_data_above
            && (below.iter().any(Row::has_values) && has_names_over_values(row, below)
                || is_set_off && !row.has_values())
    };
    if slight > lone && is_header(slight) {
        return slight;
    }
    // Without padding, a gap or any values, this may as well be one column of texts with commas.
    let is_title = rows.get(lone).is_some_and(|header| {
        header.follows_blank
            || rows[0].is_comment()
            || rows[0].looks.len() > 1
            || rows[lone..].iter().any(Row::has_values)
    });
    if is_title { lone } else { 0 }
}

/// Two cells above names that are complete and distinct, and repeat neither of them.
fn is_title_with_unit(rows: &[Row], width: usize) -> bool {
    let [title, names, ..] = rows else { return false };
    let filled = || [title, names].into_iter().flat_map(|row| &row.texts).filter(|x| !x.is_empty());
    width > 2
        && (title.filled(), names.filled()) == (2, width)
        && filled().collect::<HashSet<_>>().len() == 2 + width
}

/// The commonest extent of the rows that have several cells, if those make a table.
fn usual_extent(rows: &[Row]) -> Option<usize> {
    let first = rows.iter().position(|row| row.filled() > 1)?;
    let extents: Vec<usize> = rows.iter().filter(|row| row.filled() > 1).map(Row::extent).collect();
    let is_table = extents.len() > 1 && extents.len() * 2 > rows.len() - first;
    let is_padded = rows[0].looks.len() >= extents[0] && rows[first].filled() > 2;
    commonest(&extents).filter(|_| is_table || is_padded)
}

/// Of equally common counts, the largest.
pub fn commonest(counts: &[usize]) -> Option<usize> {
    let frequency = |count: usize| counts.iter().filter(|&&other| other == count).count();
    counts.iter().copied().max_by_key(|&count| (frequency(count), count))
}

fn has_names_over_values(row: &Row, below: &[Row]) -> bool {
    let tops = tops_of_values(row, below);
    tops.iter().any(|top| top.look == Look::Word) || are_labels(&tops)
}

/// A filled cell above a column of values.
pub(super) struct Top<'r> {
    pub look: Look,
    text: &'r str,
    below: Look,
}

pub(super) fn tops_of_values<'r>(row: &'r Row, below: &[Row]) -> Vec<Top<'r>> {
    let filled =
        (0..row.looks.len()).filter(|&at| !matches!(row.looks[at], Look::Empty | Look::Gap));
    let top = |at| {
        Some(Top { look: row.looks[at], text: row.text(at), below: typical_value(below, at)? })
    };
    filled.filter_map(top).collect()
}

impl Top<'_> {
    /// A sheet's text cell may spell a value that the sheet has no other way to hold.
    pub fn is_name(&self) -> bool {
        self.look == Look::Word && !Look::of(self.text).is_value()
    }

    /// Whether it is a year, a month or a day above something else.
    pub fn is_period(&self) -> bool {
        match (self.look, self.below) {
            (Look::Number(top), Look::Number(_)) => is_year(top) || is_year_dot_month(self.text),
            (look, below) => look == Look::Date && below != Look::Date,
        }
    }
}

fn is_year(number: f64) -> bool {
    (1900.0..2100.0).contains(&number) && number.fract() == 0.0
}

/// Whether the first row has values wherever the others do, and of the same kinds.
fn is_like_data(rows: &[Row]) -> bool {
    let [top, below @ ..] = rows else { return false };
    if below.is_empty() {
        return top.has_values() && !top.looks.contains(&Look::Word);
    }
    let tops = tops_of_values(top, below);
    !tops.is_empty() && tops.iter().all(|top| top.look.is_like(top.below)) && !are_labels(&tops)
}

/// Whether numbers on top of other numbers are a run of years or months, or count the columns of
/// measurements. One or two numbers can look so by chance.
fn are_labels(tops: &[Top]) -> bool {
    let numbers = tops.iter().map(|top| match (top.look, top.below) {
        (Look::Number(top), Look::Number(below)) => Some((top, below)),
        _ => None,
    });
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return false };
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    let is_run = match steps[..] {
        [] => false,
        [step] => step != 0.0 && step.abs() <= 10.0,
        _ => steps.iter().all(|&step| step > 0.0) || steps.iter().all(|&step| step < 0.0),
    };
    let are_periods = is_run
        && tops.iter().all(Top::is_period)
        && !numbers.iter().all(|&(_, below)| (1900.0..2100.0).contains(&below));
    let are_counted = steps.len() > 1
        && numbers[0].0.fract() == 0.0
        && steps.iter().all(|&step| step == 1.0)
        && numbers.iter().any(|(_, below)| below.fract() != 0.0);
    are_periods || are_counted
}
