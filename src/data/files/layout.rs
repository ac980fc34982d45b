//! Finds the header among the first rows of a grid, below any titles, and names the columns.

use std::fmt;

use super::ReadOptions;
use crate::data::parse::numbers::parse_either;
use crate::data::parse::{dates, is_gap, parse_bool};
use crate::data::{Cells, Names, Result, Table, Tensor, Text, composed};
use crate::syntax::{Diagnostic, error};

/// How many rows are looked at, blank ones aside.
pub const SAMPLE: usize = 50;

/// What a cell appears to be, taken alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Empty,
    /// A marker such as `NA`, which suits a column of any kind.
    Gap,
    Word,
    Number(f64),
    Date,
    Bool,
}

impl Look {
    pub fn of(text: &str) -> Look {
        let text = text.trim();

        if is_gap(text) {
            if text.is_empty() { Look::Empty } else { Look::Gap }
        } else if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            parse_bool(text).map_or(Look::Word, |_| Look::Bool)
        } else if let Some(number) = parse_either(text) {
            Look::Number(number.value)
        } else if dates::is_date(text) {
            Look::Date
        } else {
            Look::Word
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Look::Number(_) | Look::Date | Look::Bool)
    }

    fn is_like(self, other: Look) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

/// A row that is not blank.
#[derive(Clone, Debug)]
pub struct Row {
    pub looks: Vec<Look>,
    /// The first filled cell.
    pub lead: String,
    /// Where it is, in the reader's own terms. The reader turns this into a `Place` for an error.
    pub start: usize,
    pub follows_blank: bool,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.looks.iter().filter(|&&look| look != Look::Empty).count()
    }

    /// The number of cells up to the last filled one.
    pub fn extent(&self) -> usize {
        self.looks.iter().rposition(|&look| look != Look::Empty).map_or(0, |last| last + 1)
    }

    fn has_values(&self) -> bool {
        self.looks.iter().any(|look| look.is_value())
    }

    fn is_comment(&self) -> bool {
        self.lead.starts_with('#') && self.looks.first() == Some(&Look::Word)
    }
}

/// "line 58" of a file or "row 58" of a sheet.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub unit: &'static str,
    pub number: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.unit, self.number)
    }
}

pub type Locate<'a> = &'a (dyn Fn(usize) -> Place + Sync);

/// Positions among the sampled rows.
pub struct Layout {
    pub header: Option<usize>,
    pub first_data: usize,
}

pub fn find(rows: &[Row], options: &ReadOptions, locate: Locate) -> Result<Layout> {
    if rows.is_empty() {
        let error = error!("there is nothing in it to read");
        return Err(if options.skip.is_some() { error.hint("check `skip`") } else { error });
    }
    if options.header == Some(false) {
        return Ok(Layout { header: None, first_data: 0 });
    }
    let header = if options.skip.is_some() { 0 } else { count_titles(rows) };
    if header == 1 && may_be_names(&rows[0], &rows[1..]) {
        let (place, lead) = (locate(rows[0].start), &rows[0].lead);
        return Err(error!("{place}, which has only {lead:?}, could be a title or the header")
            .hint(format!(
                "`skip = {}` passes it as a title, and `skip = 0` keeps it",
                place.number
            )));
    }
    if options.header.is_none() && is_like_data(&rows[header..]) {
        return Err(names_or_data(&rows[header].lead, locate(rows[header].start), header > 0));
    }
    Ok(Layout { header: Some(header), first_data: header + 1 })
}

/// One word right above rows of nothing but words may name a column whose neighbours are unnamed.
fn may_be_names(top: &Row, below: &[Row]) -> bool {
    !top.is_comment()
        && !top.lead.trim().contains(' ')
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
    let slight = rows.iter().take_while(is_slight).count();
    // Only a row that is plainly a header shows that those above it are not part of the table.
    let is_header = |at: usize| {
        let Some((row, below)) = rows[at..].split_first() else { return false };
        // `#id,name` above as many cells is a header, not a comment.
        let is_comment = |above: &Row| above.is_comment() && above.extent() != row.extent();
        let is_set_off = row.follows_blank || rows[..at].iter().all(is_comment);
        let has_data_above = rows[..at]
            .iter()
            .skip(lone + 1)
            .any(|row| row.looks.iter().filter(|look| look.is_value()).count() > 1);
        !is_like_data(&rows[at..])
            && !has_data_above
            && (below.iter().any(Row::has_values) && has_word_over_values(row, below)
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

/// The first value in a column, if most of what is in it are values.
fn typical_value(rows: &[Row], column: usize) -> Option<Look> {
    let looks = || rows.iter().filter_map(|row| row.looks.get(column).copied());
    let words = looks().filter(|&look| look == Look::Word).count();
    let mut values = looks().filter(|look| look.is_value());
    values.next().filter(|_| values.count() + 1 > words)
}

fn has_word_over_values(row: &Row, below: &[Row]) -> bool {
    let mut columns = row.looks.iter().enumerate();
    columns.any(|(column, &look)| look == Look::Word && typical_value(below, column).is_some())
}

/// Whether the first row has values wherever the others do, and of the same kinds.
fn is_like_data(rows: &[Row]) -> bool {
    let [top, below @ ..] = rows else { return false };
    if below.is_empty() {
        return top.has_values() && !top.looks.contains(&Look::Word);
    }
    let pairs: Vec<(Look, Look)> = (top.looks.iter().enumerate())
        .filter(|(_, look)| !matches!(look, Look::Empty | Look::Gap))
        .filter_map(|(column, &look)| Some((look, typical_value(below, column)?)))
        .collect();
    !pairs.is_empty() && pairs.iter().all(|(top, below)| top.is_like(*below)) && !are_labels(&pairs)
}

/// Whether numbers on top of other numbers are years, or count the columns of measurements.
fn are_labels(pairs: &[(Look, Look)]) -> bool {
    let numbers = pairs.iter().map(|pair| match *pair {
        (Look::Number(top), Look::Number(below)) if top.fract() == 0.0 => Some((top, below)),
        _ => None,
    });
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return false };
    let is_year = |number: f64| (1900.0..2100.0).contains(&number) && number.fract() == 0.0;
    let are_years = numbers.iter().all(|&(top, _)| is_year(top))
        && !numbers.iter().all(|&(_, below)| is_year(below));
    let are_counted = numbers.len() > 1
        && numbers.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1.0)
        && numbers.iter().any(|(_, below)| below.fract() != 0.0);
    are_years || are_counted
}

/// A name of its own for each column: `column_3` for an empty one, `score_2` for a repeat.
pub fn unique_names<S: AsRef<str>>(written: &[S]) -> Vec<Text> {
    let written: Vec<Text> = written.iter().map(|name| composed(name.as_ref()).into()).collect();
    let reserved: Names = written.iter().cloned().collect();
    let mut uses = vec![0; reserved.len()];
    let mut names = Names::default();
    for (position, name) in written.iter().enumerate() {
        let uses = &mut uses[reserved.position(name).unwrap_or(0)];
        *uses += 1;
        if *uses == 1 && !name.is_empty() {
            names.insert(name.clone());
            continue;
        }
        let (stem, first) =
            if name.is_empty() { ("column", position + 1) } else { (&**name, *uses) };
        let is_free = |name: &String| reserved.position(name).or(names.position(name)).is_none();
        let free = (first..).map(|number| format!("{stem}_{number}")).find(is_free);
        names.intern(&free.unwrap_or_default());
    }
    names.to_vec()
}

/// The table, without the columns that have neither a name nor a value.
pub fn assemble<S: AsRef<str>>(
    written: &[S],
    names: Vec<Text>,
    columns: Vec<Cells>,
) -> Result<Table> {
    let kept = (written.iter().zip(names).zip(columns))
        .filter(|((written, _), cells)| !(written.as_ref().is_empty() && cells.is_blank()));
    Table::new(kept.map(|((_, name), cells)| (name, Tensor::from(cells))))
}
