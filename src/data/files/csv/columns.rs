//! Reads blocks of rows straight into their places in the columns.
//!
//! Plain numbers and ISO dates are converted on the spot. Of any other column only the spellings
//! are gathered, and `kinds` decides later what those mean.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::blocks::{Block, each, is_worth_threads};
use super::records::{Source, Span, trimmed};
use super::spellings::{Gatherer, Spellings};
use super::strays;
use crate::data::files::{Quote, ReadOptions};
use crate::data::number::MISSING;
use crate::data::parse::dates::parse_iso;
use crate::data::parse::is_gap;
use crate::data::parse::numbers::{Mark, parse_plain};
use crate::data::parse::short_numbers::parse_short;
use crate::data::{Cells, Result, Run};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::shares::{Share, Shares};
use crate::syntax::{Diagnostic, error, plural};

/// Cells split off before they are converted: few enough to stay in the nearest cache.
const BATCH_CELLS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plan {
    /// Without a mark, whole numbers only.
    Numbers(Option<Mark>),
    Dates,
    Spellings,
}

pub enum Column {
    Converted(Cells),
    Spelled(Spellings),
}

pub struct Reader<'a, 'r> {
    pub source: Source<'a>,
    pub plans: &'r [Plan],
    /// Which columns have quotes to show that they are text.
    pub quoted: &'r [bool],
    pub options: &'r ReadOptions,
    pub monitor: &'r dyn Monitor,
}

impl<'a> Reader<'a, '_> {
    /// Every column, by its plan if all its cells allow that, and else in a second pass as spellings.
    pub fn read(&self, blocks: &mut [Block]) -> Result<Vec<Column>> {
        let plans = self.plans;
        let rows: usize = blocks.iter().map(|block| block.rows).sum();
        self.monitor.reserve(rows as f64 * plans.len() as f64 * 8.0)?;
        let mut columns = self.pass(blocks, plans.iter().copied().map(Some).collect())?;
        let failed = columns.iter().map(|column| column.is_none().then_some(Plan::Spellings));
        if columns.iter().any(Option::is_none) {
            let again = self.pass(blocks, failed.collect())?;
            columns =
                columns.into_iter().zip(again).map(|(first, again)| first.or(again)).collect();
        }
        Ok(columns.into_iter().flatten().collect())
    }

    /// The columns that have a plan and keep to it. Leaves each block with its true count of rows.
    fn pass(&self, blocks: &mut [Block], plans: Vec<Option<Plan>>) -> Result<Vec<Option<Column>>> {
        let room: Vec<usize> = blocks.iter().map(|block| block.rows).collect();
        let mut stores: Vec<Store> = plans.iter().map(|&plan| Store::new(plan, &room)).collect();
        let mut by_block: Vec<Vec<Part>> = blocks.iter().map(|_| Vec::new()).collect();
        for (store, &is_quoted) in stores.iter_mut().zip(self.quoted) {
            let shares = store.parts(blocks, is_quoted);
            by_block.iter_mut().zip(shares).for_each(|(parts, part)| parts.push(part));
        }
        let jobs: Vec<_> = blocks.iter_mut().zip(by_block).collect();
        let done = AtomicUsize::new(0);
        let results =
            each(jobs, is_worth_threads(room.len()), |(block, mut parts)| -> Result<Vec<_>> {
                self.monitor.check()?;
                block.rows = self.read_block(block.span.clone(), &mut parts)?;
                self.monitor.report(done.fetch_add(1, Relaxed) + 1, room.len(), None);
                Ok(parts.into_iter().map(Part::into_run).collect())
            });
        let mut runs = vec![Vec::new(); plans.len()];
        for result in results {
            runs.iter_mut().zip(result?).for_each(|(column, run)| column.extend(run));
        }
        Ok(stores.into_iter().zip(runs).map(|(store, runs)| store.finish(runs)).collect())
    }

    /// Gives the number of rows.
    fn read_block(&self, span: Span, parts: &mut [Part<'a, '_>]) -> Result<usize> {
        let (source, width) = (self.source, parts.len());
        let mut records = source.records(span.start);
        let mut cells = Vec::with_capacity(BATCH_CELLS + width);
        let mut rows = 0;
        while records.position() < span.end {
            cells.clear();
            while cells.len() < BATCH_CELLS.max(16 * width) && records.position() < span.end {
                let (first, start) = (cells.len(), records.position());
                records.read(&mut cells).map_err(|quote| source.explain(quote))?;
                if records.has_quoted_lines || cells.len() < first + width {
                    records.has_quoted_lines = false;
                    self.check_quotes(start..records.position())?;
                }
                if source.is_blank(&cells[first..]) {
                    cells.truncate(first);
                } else if cells.len() != first + width {
                    self.check_surplus(&cells[first..], width)?;
                    cells.resize(first + width, 0..0);
                }
            }
            for (column, part) in parts.iter_mut().enumerate() {
                self.convert(cells.chunks_exact(width).map(|row| row[column].clone()), part);
            }
            rows += cells.len() / width;
        }
        Ok(rows)
    }

    #[cold]
    fn check_quotes(&self, record: Span) -> Result<()> {
        let are_stray = self.options.quote == Quote::Doubted
            && strays::are_in(self.source, record.clone(), self.plans);
        if are_stray { Err(strays::refusal(self.source, record)) } else { Ok(()) }
    }

    fn check_surplus(&self, row: &[Span], width: usize) -> Result<()> {
        let is_filled = |cell: &&Span| !self.source.content(cell).trim().is_empty();
        match row.iter().skip(width).find(is_filled) {
            Some(cell) => Err(self.surplus(cell, row.len(), width)),
            None => Ok(()),
        }
    }

    fn surplus(&self, cell: &Span, count: usize, width: usize) -> Diagnostic {
        let (place, text) = (self.source.place(cell.start), self.source.content(cell));
        let (separator, columns) = (char::from(self.source.separator), plural(width, "column"));
        error!("{place} has {count} cells, but the table has {columns}: {text:?} is left over")
            .hint(format!(
                "put quotes around a cell that has {separator:?} in it, or name every column"
            ))
            .hint("`sep` names another separator, and `skip` passes the lines above the header")
    }

    fn convert(&self, cells: impl Batch, part: &mut Part<'a, '_>) {
        match part {
            Part::Floats { has_failed, .. } if has_failed.load(Relaxed) => {}
            Part::Floats { plan, out, has_failed } => {
                let out = out.grow(cells.len(), 0.0);
                let done = match *plan {
                    Plan::Numbers(mark) => self.numbers(cells, mark, out),
                    _ => self.dates(cells, out),
                };
                if done.is_none() {
                    has_failed.store(true, Relaxed);
                }
            }
            Part::Entries { out, gatherer } => {
                gatherer.gather(self.source.text, cells, self.options, out);
            }
            Part::Passed => {}
        }
    }

    #[inline(never)]
    fn numbers(&self, cells: impl Batch, mark: Option<Mark>, out: &mut [f64]) -> Option<()> {
        let bytes = self.source.text.as_bytes();
        parse_short(bytes, cells.clone(), mark, out);
        if out.iter().fold(false, |any, number| any | number.is_nan()) {
            for (number, cell) in out.iter_mut().zip(cells).filter(|(number, _)| number.is_nan()) {
                let parse = |text: &[u8]| parse_plain(text, mark);
                *number = parse(&bytes[cell.clone()]).or_else(|| self.with_care(&cell, &parse))?;
            }
        }
        Some(())
    }

    #[inline(never)]
    fn dates(&self, cells: impl Batch, out: &mut [f64]) -> Option<()> {
        // Rows in time order repeat their day.
        let mut last = (b"1970-01-01", 0.0);
        let has_markers = !self.options.missing_values.is_empty();
        for (moment, cell) in out.iter_mut().zip(cells) {
            let text = &self.source.text.as_bytes()[cell.clone()];
            let day = <&[u8; 10]>::try_from(text).ok();
            let quick = if day == Some(last.0) { Some(last.1) } else { parse_iso(text) };
            *moment =
                quick.filter(|_| !has_markers).or_else(|| self.with_care(&cell, &parse_iso))?;
            last = day.map_or(last, |day| (day, *moment));
        }
        Some(())
    }

    /// For a cell that has quotes or padding, or is missing.
    #[inline(never)]
    fn with_care(&self, cell: &Span, parse: &dyn Fn(&[u8]) -> Option<f64>) -> Option<f64> {
        let text = self.source.content(cell);
        let text = trimmed(&text);
        if text.is_empty() || self.options.calls_missing(text) {
            return Some(MISSING);
        }
        parse(text.as_bytes()).or_else(|| is_gap(text).then_some(MISSING))
    }
}

/// One column's cells in some neighbouring rows.
trait Batch: ExactSizeIterator<Item = Span> + Clone {}

impl<I: ExactSizeIterator<Item = Span> + Clone> Batch for I {}

/// Room for a whole column.
enum Store {
    Floats(Plan, Shares<f64>, AtomicBool),
    Entries(Shares<u32>),
    Passed,
}

/// One block's share of a store.
enum Part<'a, 's> {
    Floats { plan: Plan, out: Share<'s, f64>, has_failed: &'s AtomicBool },
    Entries { out: Share<'s, u32>, gatherer: Gatherer<'a> },
    Passed,
}

impl Store {
    fn new(plan: Option<Plan>, sizes: &[usize]) -> Store {
        match plan {
            Some(Plan::Spellings) => Store::Entries(Shares::new(sizes)),
            Some(plan) => Store::Floats(plan, Shares::new(sizes), AtomicBool::new(false)),
            None => Store::Passed,
        }
    }

    fn parts<'a>(&mut self, blocks: &[Block], is_quoted: bool) -> Vec<Part<'a, '_>> {
        match self {
            Store::Floats(plan, floats, has_failed) => {
                let (plan, has_failed) = (*plan, &*has_failed);
                floats.each().map(|out| Part::Floats { plan, out, has_failed }).collect()
            }
            Store::Entries(entries) => (entries.each().zip(blocks))
                .map(|(out, block)| Part::Entries {
                    out,
                    gatherer: Gatherer::new(block, is_quoted),
                })
                .collect(),
            Store::Passed => blocks.iter().map(|_| Part::Passed).collect(),
        }
    }

    fn finish(self, runs: Vec<Run>) -> Option<Column> {
        Some(match self {
            Store::Passed => return None,
            Store::Floats(_, _, has_failed) if has_failed.load(Relaxed) => return None,
            Store::Floats(Plan::Dates, dates, _) => Column::Converted(Cells::Dates(dates.join())),
            Store::Floats(_, numbers, _) => Column::Converted(Cells::Numbers(numbers.join())),
            Store::Entries(entries) => Column::Spelled(Spellings { entries: entries.join(), runs }),
        })
    }
}

impl Part<'_, '_> {
    fn into_run(self) -> Option<Run> {
        if let Part::Entries { gatherer, .. } = self { Some(gatherer.finish()) } else { None }
    }
}
