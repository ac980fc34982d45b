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

/// Once a block has had this many distinct cells with hardly a repeat, it stops looking for repeats.
const TRIAL: usize = 896;
/// The entry of a bare `NA`, until the other cells have shown what it means.
const BARE_NA: u32 = Texts::MISSING - 1;

/// The texts of a column in one block: each spelling once, unless nearly all differ.
pub struct Gatherer<'a> {
    run: Run,
    /// A cell of under 16 bytes is its own key, with its length, and is compared in one step.
    short: HashMap<u128, u32>,
    long: HashMap<&'a str, u32>,
    rows: usize,
    /// `""` is then an empty text, and a bare `NA` never a code.
    is_quoted_as_text: bool,
}

impl<'a> Gatherer<'a> {
    pub fn new(is_quoted_as_text: bool) -> Self {
        let (run, short, long) = Default::default();
        Gatherer { run, short, long, rows: 0, is_quoted_as_text }
    }

    #[inline]
    pub fn entry(&mut self, text: &'a str, cell: Span, options: &ReadOptions) -> u32 {
        let sought = self.short.len() + self.long.len();
        let all_differ = sought >= TRIAL && self.rows - sought < TRIAL / 64;
        self.rows += usize::from(!all_differ);
        let mut add = || add(&mut self.run, &text[cell.clone()], self.is_quoted_as_text, options);
        match text.as_bytes()[cell.start..].first_chunk() {
            _ if all_differ => add(),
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
fn add(run: &mut Run, raw: &str, is_quoted_as_text: bool, options: &ReadOptions) -> u32 {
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
