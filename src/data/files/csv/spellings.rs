//! Codes a column against its distinct spellings block by block, then joins the blocks into texts.

use std::borrow::Cow;

use foldhash::HashMap;

use super::blocks::{Block, each, is_worth_threads};
use super::guard;
use super::records::{Span, content, trimmed};
use crate::data::files::ReadOptions;
use crate::data::{Names, Result, Texts};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::kernels::exec::parallel::cut;

/// Once a block has had this many distinct cells with hardly a repeat, it stops looking for repeats.
const TRIAL: usize = 1024;

/// The cells of a column in one block, quotes and padding included: each once, unless nearly all differ.
#[derive(Default)]
pub struct Distinct<'a> {
    pub cells: Vec<&'a str>,
    /// A cell of under 16 bytes is its own key, with its length, and is compared in one step.
    short: HashMap<u128, u32>,
    long: HashMap<&'a str, u32>,
    rows: usize,
}

impl<'a> Distinct<'a> {
    #[inline]
    pub fn code(&mut self, text: &'a str, cell: Span) -> u32 {
        let all_differ = self.cells.len() >= TRIAL && self.rows - self.cells.len() < TRIAL / 64;
        self.rows += 1;
        let mut add = || {
            self.cells.push(&text[cell.clone()]);
            self.cells.len() as u32 - 1
        };
        match text.as_bytes()[cell.start..].first_chunk() {
            _ if all_differ => add(),
            Some(&bytes) if cell.len() < 16 => {
                let end = 1 << (8 * cell.len());
                *self.short.entry(u128::from_le_bytes(bytes) & (end - 1) | end).or_insert_with(add)
            }
            _ => *self.long.entry(&text[cell.clone()]).or_insert_with(add),
        }
    }
}

/// Each block's rows, coded against that block's distinct cells.
pub struct Spellings<'a> {
    pub codes: Vec<u32>,
    pub distinct: Vec<Vec<&'a str>>,
}

impl Spellings<'_> {
    /// In a column that `is_quoted_as_text`, `""` is an empty text and a bare `NA` never a code.
    pub fn into_texts(
        mut self,
        blocks: &[Block],
        is_quoted_as_text: bool,
        options: &ReadOptions,
        monitor: &dyn Monitor,
    ) -> Result<Texts> {
        monitor.check()?;
        let counts: Vec<usize> = self.distinct.iter().map(Vec::len).collect();
        let cells = std::mem::take(&mut self.distinct).concat();
        let mut texts =
            Texts::of(&parallel::map_cells(&cells, |raw| text_of(raw, is_quoted_as_text, options)));
        let is_namibia = !is_quoted_as_text && are_two_letter_codes(texts.dictionary());
        if is_namibia && !options.calls_missing("NA") {
            let bare = (0..cells.len()).filter(|&at| trimmed(cells[at]) == "NA");
            bare.for_each(|at| texts.set(at, Some("NA".into())));
        }
        let sizes: Vec<usize> = blocks.iter().map(|block| block.rows).collect();
        let mut rest = texts.codes();
        let recodings = counts.iter().map(|&count| rest.split_off(..count).unwrap_or_default());
        let jobs = cut(&mut self.codes, &sizes).zip(recodings).collect();
        each(jobs, is_worth_threads(blocks.len()), |(codes, recoding)| {
            codes.iter_mut().for_each(|code| *code = recoding[*code as usize]);
        });
        Ok(texts.with_codes(self.codes))
    }
}

/// `None` for a missing cell, and for a bare `NA` until the other cells have shown what it means.
fn text_of<'a>(
    raw: &'a str,
    is_quoted_as_text: bool,
    options: &ReadOptions,
) -> Option<Cow<'a, str>> {
    let raw = trimmed(raw);
    let text = match content(raw) {
        text if options.guard == Some(false) => text,
        Cow::Borrowed(text) => guard::remove(text).into(),
        Cow::Owned(text) => guard::remove(&text).to_owned().into(),
    };
    let is_empty = if is_quoted_as_text { raw.is_empty() } else { text.is_empty() };
    (!is_empty && raw != "NA" && raw != "#N/A" && !options.calls_missing(&text)).then_some(text)
}

fn are_two_letter_codes(texts: &Names) -> bool {
    let is_code =
        |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    // Where the file quotes its "NA", the bare one is something else.
    !texts.is_empty() && texts.iter().all(|text| is_code(text) && text != "NA")
}
