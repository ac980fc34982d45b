//! How many rows a header takes. Statistics portals and pandas' pivots write two or more.

use std::ops::Range;

use foldhash::HashSet;

use super::layout::{Top, tops_of_values};
use super::names::joined_names;
use super::sample::{Locate, Look, Row, typical_value};
use crate::data::Result;
use crate::syntax::{error, plural};

/// The most rows that are taken for a header unasked.
const TALLEST: usize = 5;

pub struct Header<'r> {
    rows: &'r [Row],
    pub span: Range<usize>,
}

/// What the row below a header is.
#[derive(PartialEq)]
enum Below {
    Names,
    /// Years, or pandas' row for the name of the index.
    NamesOrData,
    Data,
}

impl<'r> Header<'r> {
    /// Grows from the first row that is no title: upwards while the names do not tell the columns
    /// apart, and downwards over rows that cannot be data.
    pub fn around(
        rows: &'r [Row],
        first: usize,
        stated: Option<usize>,
        locate: Locate,
    ) -> Result<Self> {
        let mut header = Header { rows, span: first..first + 1 };
        let most = stated.unwrap_or(TALLEST);
        while header.span.len() < most && header.is_lacking() && header.may_reach_up() {
            header.span.start -= 1;
        }
        let mut doubtful = None;
        while header.span.len() < most {
            match header.below() {
                Below::Data => break,
                Below::NamesOrData => _ = doubtful.get_or_insert(header.span.end),
                Below::Names => {}
            }
            header.span.end += 1;
        }
        let Some(stated) = stated else {
            let Some(at) = doubtful else { return Ok(header) };
            let (place, lead) = (locate(rows[at].start), rows[at].lead());
            let (height, above) = (header.span.len(), at - header.span.start);
            let above = if above == 1 { "true".to_owned() } else { above.to_string() };
            return Err(error!("{place}, which starts with {lead:?}, could be names or data")
                .hint(format!(
                    "`header = {height}` joins the names of {height} rows, and `header = {above}` \
                     takes this one as data"
                )));
        };
        while header.span.len() < stated {
            if header.may_reach_up() {
                header.span.start -= 1;
            } else if header.span.end < rows.len() {
                header.span.end += 1;
            } else {
                let found = plural(header.span.len(), "row");
                return Err(error!(
                    "`header` is {stated}, but there is room for only {found} of names"
                ));
            }
        }
        Ok(header)
    }

    pub fn names(&self) -> Vec<String> {
        let header = &self.rows[self.span.clone()];
        let mut names = joined_names(header);
        // Above the name of pandas' index stand those of the levels, which are no part of it.
        if let [_, _, .., last] = header
            && self.is_index_row(last)
        {
            names[..last.extent()].clone_from_slice(&last.texts[..last.extent()]);
        }
        names
    }

    fn body(&self) -> &'r [Row] {
        &self.rows[self.span.end..]
    }

    /// The columns that have something in them below the header.
    fn columns(&self) -> Vec<usize> {
        let width = self.body().iter().map(Row::extent).max().unwrap_or(0);
        let is_filled =
            |&column: &usize| self.body().iter().any(|row| row.look(column) != Look::Empty);
        (0..width).filter(is_filled).collect()
    }

    /// Whether a name is repeated or absent. The first column often has none, unless it is above.
    fn is_lacking(&self) -> bool {
        let (names, mut seen) = (joined_names(&self.rows[self.span.clone()]), HashSet::default());
        let above = self.span.start.checked_sub(1).map(|above| &self.rows[above]);
        self.columns().into_iter().enumerate().any(|(place, column)| {
            match names.get(column).filter(|name| !name.is_empty()) {
                Some(name) => !seen.insert(name),
                None => place > 0 || above.is_some_and(|row| row.look(column) != Look::Empty),
            }
        })
    }

    /// A title is set off by a blank row, or has nothing beyond its first cell.
    fn may_reach_up(&self) -> bool {
        let Some(above) = self.span.start.checked_sub(1).map(|above| &self.rows[above]) else {
            return false;
        };
        let first = self.columns().first().copied().unwrap_or(0);
        !self.rows[self.span.start].follows_blank
            && !above.is_comment()
            && above.extent() > first + 1
    }

    fn below(&self) -> Below {
        let [row, data @ ..] = self.body() else { return Below::Data };
        let Some(&first) = self.columns().first().filter(|_| !row.follows_blank) else {
            return Below::Data;
        };
        let tops = tops_of_values(row, data);
        let words = tops.iter().filter(|top| top.look == Look::Word).count();
        let above = &self.rows[self.span.end - 1];
        let is_keyed = data.iter().all(|row| row.look(first) != Look::Empty);
        let repeats = row.look(first) == Look::Word && row.text(first) == above.text(first);
        let has_no_key = is_keyed && row.look(first) == Look::Empty;
        let are_words = words > 0 && 2 * words >= tops.len();
        let are_periods = tops.len() > 1 && tops.iter().all(Top::is_period);
        let is_wanted = self.is_lacking() && self.is_completed_by_next();
        if are_words && (is_wanted || repeats || has_no_key && words > 1)
            || !tops.is_empty() && (is_wanted || are_periods) && repeats
            || are_periods && is_wanted && has_no_key
        {
            Below::Names
        } else if is_wanted && tops.len() > 1 && (are_periods || has_no_key || self.recurs(row))
            || words > 1 && tops.iter().all(Top::is_name) && data.len() < 3
            || self.span.len() > 1 && self.is_index_row(row)
        {
            Below::NamesOrData
        } else {
            Below::Data
        }
    }

    /// Whether the next row would give the columns more different names.
    fn is_completed_by_next(&self) -> bool {
        let distinct = |end: usize| {
            let names = joined_names(&self.rows[self.span.start..end]);
            names.into_iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len()
        };
        distinct(self.span.end + 1) > distinct(self.span.end)
    }

    /// Whether a row's numbers go round, as the quarters `1,2,3,4,1,2,3,4` below their years do.
    fn recurs(&self, row: &Row) -> bool {
        let numbers: Vec<&Look> = row.looks.iter().filter(|look| look.is_value()).collect();
        let period = numbers.iter().skip(1).position(|look| *look == numbers[0]).map(|at| at + 1);
        period.is_some_and(|period| {
            period > 1
                && numbers.len() >= 2 * period
                && numbers.iter().zip(&numbers[period..]).all(|(a, b)| a == b)
        })
    }

    /// Names for the leading columns, and nothing above the values, under a blank corner.
    fn is_index_row(&self, row: &Row) -> bool {
        let last = self.rows.iter().map(Row::extent).max().unwrap_or(0).saturating_sub(1);
        self.rows[self.span.start].look(0) == Look::Empty
            && typical_value(self.body(), last).is_some()
            && row.extent() <= last
            && row.looks[..row.extent()].iter().all(|&look| look == Look::Word)
            && (row.extent()..=last).all(|column| typical_value(self.body(), column).is_some())
    }
}
