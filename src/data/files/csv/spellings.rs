//! Codes a column against its distinct spellings block by block, then joins the blocks into texts.

use std::sync::Arc;

use foldhash::HashMap;

use super::blocks::{Block, each, is_worth_threads};
use super::columns::cut;
use super::guard;
use super::records::{Span, content, trimmed};
use crate::data::files::ReadOptions;
use crate::data::{Names, Result, Texts};
use crate::kernels::monitor::Monitor;

/// The code of a bare `NA` until the other cells have shown what it means.
const BARE_NA: u32 = Texts::MISSING - 1;

/// The distinct cells of a column in one block, quotes and padding included.
#[derive(Default)]
pub struct Distinct<'a> {
    pub cells: Vec<&'a str>,
    /// A cell of under 16 bytes is its own key, with its length, and is compared in one step.
    short: HashMap<u128, u32>,
    long: HashMap<&'a str, u32>,
}

impl<'a> Distinct<'a> {
    #[inline]
    pub fn code(&mut self, text: &'a str, cell: Span) -> u32 {
        let add = || {
            self.cells.push(&text[cell.clone()]);
            self.cells.len() as u32 - 1
        };
        match text.as_bytes()[cell.start..].first_chunk() {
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
        let mut dictionary = Names::default();
        let mut code_of = |raw: &str| {
            let raw = trimmed(raw);
            let text = content(raw);
            let text = if options.guard == Some(false) { &text } else { guard::remove(&text) };
            let is_empty = if is_quoted_as_text { raw.is_empty() } else { text.is_empty() };
            match raw {
                _ if is_empty || options.calls_missing(text) => Texts::MISSING,
                "NA" => BARE_NA,
                _ => dictionary.intern(text) as u32,
            }
        };
        let mut recodings: Vec<Vec<u32>> = Vec::with_capacity(blocks.len());
        for distinct in self.distinct {
            monitor.check()?;
            recodings.push(distinct.into_iter().map(&mut code_of).collect());
        }
        let is_namibia = !is_quoted_as_text && are_two_letter_codes(&dictionary);
        for code in recodings.iter_mut().flatten().filter(|code| **code == BARE_NA) {
            *code = if is_namibia { dictionary.intern("NA") as u32 } else { Texts::MISSING };
        }
        let sizes: Vec<usize> = blocks.iter().map(|block| block.rows).collect();
        let jobs = cut(&mut self.codes, &sizes).zip(recodings).collect();
        each(jobs, is_worth_threads(blocks.len()), |(codes, recoding)| {
            codes.iter_mut().for_each(|code| *code = recoding[*code as usize]);
        });
        Ok(Texts::coded(self.codes, Arc::new(dictionary)))
    }
}

fn are_two_letter_codes(texts: &Names) -> bool {
    let is_code =
        |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    // Where the file quotes its "NA", the bare one is something else.
    !texts.is_empty() && texts.iter().all(|text| is_code(text) && text != "NA")
}
