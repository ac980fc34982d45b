//! The one path from a grid of cells to a table, for delimited text and worksheets alike.
//!
//! A reader describes its first and last rows (`sample`), and learns from them where the names are
//! (`layout`, `header`, `names`) and whether notes follow the data (`footer`). It then hands its
//! columns to `finish`, which settles their kinds (`kinds`) and looks for `totals`.

pub mod footer;
mod header;
pub mod kinds;
pub mod layout;
pub mod names;
pub mod options;
pub mod sample;
pub mod totals;

use std::convert::Infallible;

use self::kinds::{Context, Converted, Habit};
use self::options::{ReadOptions, Totals};
use self::sample::Locate;
use self::totals::Total;
use crate::data::parse::dates::ZONE_REMEDY;
use crate::data::{Cells, Kind, Result, Table, Tensor, Text, Texts};
use crate::kernels::exec::parallel;
use crate::syntax::{Diagnostic, error, list};

/// A column as a reader leaves it.
pub enum Raw {
    /// The file says what kind it is, or its spelling left no doubt.
    Typed(Cells),
    /// Every text of the dictionary is in use.
    Spelled(Texts),
}

/// What is known about a grid apart from its cells.
pub struct Grid<'a> {
    /// The names as they are written.
    pub written: &'a [String],
    pub names: Vec<Text>,
    pub wanted: Vec<Option<Kind>>,
    pub habit: Habit,
    /// Nothing in it is to be taken for something else, as in a file that `write_csv` marked.
    pub is_literal: bool,
    pub options: &'a ReadOptions,
    pub locate_row: Locate<'a>,
}

/// A column whose kind has been tried. It keeps its texts, in case a total's label spoilt the try.
struct Draft {
    spelling: Option<Texts>,
    outcome: Result<Converted>,
}

impl Grid<'_> {
    pub fn finish(&self, columns: Vec<Raw>) -> Result<Table> {
        let rows = columns.first().map_or(0, |raw| match raw {
            Raw::Typed(cells) => cells.len(),
            Raw::Spelled(texts) => texts.len(),
        });
        let work = 16 * rows * columns.len();
        let draft = |(at, raw)| Ok(self.draft(at, raw, self.locate_row));
        let Ok(mut drafts) =
            parallel::par_map::<_, _, Infallible>(columns.into_iter().enumerate(), work, draft);
        if self.options.totals != Some(Totals::Keep) {
            drafts = self.without_totals(drafts, rows)?;
        }
        let settled = |draft: Draft| match (draft.outcome, draft.spelling) {
            (Err(_), Some(texts)) if self.options.totals == Some(Totals::Keep) => {
                Ok(Converted::plain(Cells::Texts(texts)))
            }
            (outcome, _) => outcome,
        };
        let columns = drafts.into_iter().map(settled).collect::<Result<Vec<_>>>()?;
        self.check_dates(&columns, rows)?;
        // A column with neither a name nor a value is a margin.
        let kept = (self.written.iter().zip(&self.names).zip(columns))
            .filter(|((written, _), column)| !(written.is_empty() && column.cells.is_blank()));
        Table::new(kept.map(|((_, name), column)| (name, Tensor::from(column.cells))))
    }

    fn draft(&self, at: usize, raw: Raw, locate_row: Locate) -> Draft {
        let Grid { habit, is_literal, options, .. } = *self;
        let (name, wanted) = (&self.names[at], self.wanted[at]);
        let context = Context { name, wanted, habit, is_literal, options, locate_row };
        let (spelling, mut outcome) = match raw {
            Raw::Typed(cells) => (None, Ok(Converted::plain(cells))),
            Raw::Spelled(texts) if kinds::is_plainly_text(&texts, &context) => {
                (None, Ok(Converted::plain(Cells::Texts(texts))))
            }
            Raw::Spelled(texts) => {
                let texts = texts.into_coded();
                match kinds::convert(&texts, &context) {
                    Ok(None) => (None, Ok(Converted::plain(Cells::Texts(texts)))),
                    Ok(Some(converted)) => (None, Ok(converted)),
                    Err(error) => (has_labels(&texts).then_some(texts), Err(error)),
                }
            }
        };
        if let Ok(converted) = &mut outcome {
            kinds::clear_marked(&mut converted.cells, options);
        }
        Draft { spelling, outcome }
    }

    fn without_totals(&self, drafts: Vec<Draft>, rows: usize) -> Result<Vec<Draft>> {
        let spellings: Vec<Cells> =
            drafts.iter().filter_map(|draft| draft.spelling.clone()).map(Cells::Texts).collect();
        let settled = drafts.iter().filter_map(|draft| draft.outcome.as_ref().ok());
        let columns: Vec<&Cells> = settled.map(|column| &column.cells).chain(&spellings).collect();
        let mut totals = totals::find(&columns);
        if self.options.totals.is_none() {
            // `skip_footer` has said what the last row is.
            totals.retain(|total| self.options.skip_footer.is_none() || total.row + 1 < rows);
        }
        if totals.is_empty() {
            return Ok(drafts);
        } else if self.options.totals.is_none() {
            return Err(self.refusal(&totals, rows));
        }
        let is_total = |row: &u32| totals.binary_search_by_key(&(*row as usize), |total| total.row);
        let kept: Vec<u32> = (0..rows as u32).filter(|row| is_total(row).is_err()).collect();
        let locate_row = &|row: usize| (self.locate_row)(kept[row] as usize);
        // Without its label, a column of years is numbers again.
        let again = |at, texts: Texts| {
            let rest =
                texts.with_codes(kept.iter().map(|&row| texts.codes()[row as usize]).collect());
            self.draft(at, Raw::Spelled(rest.compacted()), locate_row)
        };
        let redrafted = |(at, draft): (usize, Draft)| match (draft.outcome, draft.spelling) {
            (_, Some(texts)) => again(at, texts),
            (Ok(Converted { cells: Cells::Texts(texts), .. }), _) if has_labels(&texts) => {
                again(at, texts)
            }
            (outcome, _) => Draft {
                spelling: None,
                outcome: outcome
                    .map(|column| Converted { cells: column.cells.take(&kept), ..column }),
            },
        };
        Ok(drafts.into_iter().enumerate().map(redrafted).collect())
    }

    fn refusal(&self, totals: &[Total], rows: usize) -> Diagnostic {
        const NAMED: usize = 4;
        let name = |total: &Total| format!("{}, {},", (self.locate_row)(total.row), total.label);
        let mut names: Vec<String> = totals.iter().take(NAMED).map(name).collect();
        names.extend((totals.len() > NAMED).then(|| format!("{} more", totals.len() - NAMED)));
        let names = list(names.into_iter()).replace(",,", ";");
        let error = match totals {
            [_] => {
                error!("{names} is the total of other rows, so every sum would count them twice")
            }
            _ => error!("{names} are totals of other rows, so every sum would count them twice"),
        };
        let error = error.hint(
            "`totals = \"drop\"` leaves totals out, and `totals = \"keep\"` reads them as data",
        );
        match totals {
            [only] if only.row + 1 == rows => {
                error.hint("for a last row, `skip_footer = 1` and `skip_footer = 0` do the same")
            }
            _ => error,
        }
    }

    /// Clock times of two zones cannot stand side by side, and a format must be of some use.
    fn check_dates(&self, columns: &[Converted], rows: usize) -> Result<()> {
        let mut zoned =
            self.names.iter().zip(columns).filter(|(_, column)| column.offset.is_some());
        if let Some((first, column)) = zoned.next()
            && let Some((other, _)) = zoned.find(|(_, other)| other.offset != column.offset)
        {
            return Err(error!("columns `{first}` and `{other}` are in different time zones")
                .hint(ZONE_REMEDY));
        }
        match &self.options.dates.format {
            Some(format) if rows > 0 && !columns.iter().any(|column| column.fits_format) => {
                Err(error!("`date_format` is {format:?}, which fits no column")
                    .hint(
                        "%Y is the year (%y with two digits), %m the month, %d the day, %H:%M:%S \
                         the time",
                    )
                    .hint(
                        "leave it out if the dates have a usual spelling, or are a sheet's date \
                         cells",
                    ))
            }
            _ => Ok(()),
        }
    }
}

fn has_labels(texts: &Texts) -> bool {
    texts.dictionary().iter().any(|text| totals::is_label(text))
}
