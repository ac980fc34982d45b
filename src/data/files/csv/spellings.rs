//! Gathers what a column's cells say block by block, then joins the blocks into texts.

use std::borrow::Cow;

use foldhash::HashMap;

use super::blocks::Block;
use super::guard;
use super::records::{Span, trimmed, unquoted};
use crate::data::files::ReadOptions;
use crate::data::files::encoding::joined;
use crate::data::{Run, Texts, composed};
use crate::kernels::exec::parallel::cut;
use crate::kernels::exec::shares::Share;

/// Once a block has had this many distinct cells with hardly a repeat, it stops looking for repeats.
const TRIAL: usize = 448;
/// The entry of a bare `NA`, until the other cells have shown what it means.
const BARE_NA: u32 = Texts::MISSING - 1;

/// The texts of a column in one block: each spelling once, unless nearly all differ.
pub struct Gatherer<'a> {
    run: Run,
    /// A cell of under 16 bytes is its own key, with its length, and is compared in one step.
    short: HashMap<u128, u32>,
    long: HashMap<&'a str, u32>,
    rows: usize,
    /// The block's rows and bytes.
    size: (usize, usize),
    all_differ: bool,
    /// `""` is then an empty text, and a bare `NA` never a code.
    is_quoted_as_text: bool,
}

impl<'a> Gatherer<'a> {
    pub fn new(block: &Block, is_quoted_as_text: bool) -> Self {
        let (run, short, long) = Default::default();
        let size = (block.rows, block.span.len());
        Gatherer { run, short, long, rows: 0, size, all_differ: false, is_quoted_as_text }
    }

    /// Gives each of some cells its entry.
    pub fn gather(
        &mut self,
        text: &'a str,
        cells: impl ExactSizeIterator<Item = Span>,
        options: &ReadOptions,
        entries: &mut Share<u32>,
    ) {
        if self.all_differ {
            let (run, is_quoted) = (&mut self.run, self.is_quoted_as_text);
            return entries.extend(cells.map(|cell| add(run, &text[cell], is_quoted, options)));
        }
        self.rows += cells.len();
        entries.extend(cells.map(|cell| self.look_up(text, cell, options)));
        let sought = self.short.len() + self.long.len();
        if sought >= TRIAL && self.rows - sought < self.rows / 64 {
            self.all_differ = true;
            self.run.expect(self.size.0.saturating_sub(self.rows), self.size.1);
        }
    }

    #[inline]
    fn look_up(&mut self, text: &'a str, cell: Span, options: &ReadOptions) -> u32 {
        let add = || add(&mut self.run, &text[cell.clone()], self.is_quoted_as_text, options);
        match text.as_bytes()[cell.start..].first_chunk() {
            Some(&bytes) if cell.len() < 16 => {
                let end = 1 << (8 * cell.len());
                *self.short.entry(u128::from_le_bytes(bytes) & (end - 1) | end).or_insert_with(add)
            }
            _ => *self.long.entry(&text[cell.clone()]).or_insert_with(add),
        }
    }

    pub fn finish(self) -> Run {
        // One look at all the texts is much quicker than one at each.
        if let Cow::Borrowed(_) = composed(self.run.end_to_end()) {
            return self.run.tightened();
        }
        let mut run = Run::default();
        self.run.iter().for_each(|text| _ = run.push(&joined(text)));
        run.tightened()
    }
}

/// Gives the cell's entry.
#[inline]
fn add(run: &mut Run, raw: &str, is_quoted_as_text: bool, options: &ReadOptions) -> u32 {
    match raw.as_bytes() {
        // It has no quotes, guard or padding, and is no `NA` or `#N/A`.
        [first, _, .., last]
            if *first > b'\''
                && first.is_ascii()
                && last.is_ascii_graphic()
                && options.missing_values.is_empty() =>
        {
            run.push(raw)
        }
        _ => add_with_care(run, raw, is_quoted_as_text, options),
    }
}

#[inline(never)]
fn add_with_care(run: &mut Run, raw: &str, is_quoted_as_text: bool, options: &ReadOptions) -> u32 {
    let raw = trimmed(raw);
    let text = match unquoted(raw) {
        text if options.guard == Some(false) => text,
        Cow::Borrowed(text) => guard::remove(text).into(),
        text if text.starts_with('\'') => guard::remove(&text).to_owned().into(),
        text => text,
    };
    let is_marker = !options.missing_values.is_empty() && options.calls_missing(&joined(&text));
    let is_empty = if is_quoted_as_text { raw.is_empty() } else { text.is_empty() };
    match raw {
        _ if is_empty || raw == "#N/A" || is_marker => Texts::MISSING,
        "NA" if is_quoted_as_text => Texts::MISSING,
        "NA" => BARE_NA,
        _ => run.push(&text),
    }
}

/// Each block's rows, as positions in that block's run.
pub struct Spellings {
    pub entries: Vec<u32>,
    pub runs: Vec<Run>,
}

impl Spellings {
    pub fn into_texts(mut self, blocks: &[Block]) -> Texts {
        let sizes: Vec<usize> = blocks.iter().map(|block| block.rows).collect();
        if self.entries.contains(&BARE_NA) {
            let is_namibia = are_two_letter_codes(&self.runs);
            for (entries, run) in cut(&mut self.entries, &sizes).zip(&mut self.runs) {
                let is_used = is_namibia && entries.contains(&BARE_NA);
                let meant = if is_used { run.push("NA") } else { Texts::MISSING };
                entries.iter_mut().filter(|entry| **entry == BARE_NA).for_each(|na| *na = meant);
            }
        }
        Texts::of_runs(self.entries, &sizes, self.runs)
    }
}

fn are_two_letter_codes(runs: &[Run]) -> bool {
    let is_code =
        |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    // Where the file quotes its "NA", the bare one is something else.
    !runs.iter().all(Run::is_empty)
        && runs.iter().flat_map(Run::iter).all(|text| is_code(text) && text != "NA")
}
