//! Texts as sequences of ids: `tokenize`, and what a model of texts remembers.

use ndarray::Array2;
use unicode_normalization::char::is_combining_mark;

use crate::data::number::MISSING;
use crate::data::tensor::reserve;
use crate::data::{Cells, Datum, Names, Stored, Text, Texts, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::word_for;
use crate::runtime::{Builtin, Call, Record, Result, record};
use crate::syntax::{error, plural};

/// The first two entries of a vocabulary. No text splits into either.
const MARKERS: [&str; 2] = ["<pad>", "<unknown>"];
pub const UNKNOWN_ID: usize = 1;

const UNITS: [(&str, Unit); 2] = [("word", Unit::Word), ("char", Unit::Char)];

pub const LENGTH: (&str, &str) = (
    "length = none",
    "How many tokens each text is cut or padded to. By default, as many as the longest has.",
);
pub const UNIT: (&str, &str) = ("unit = \"word\"", "Or \"char\": what a text is split into.");

pub fn builtin() -> Builtin {
    Builtin::new("tokenize(texts)", tokenize)
        .about(
            "`{ids, vocabulary}`: a matrix with a row of ids for each text, ready for \
             `layer.embedding`, and the token that each id stands for. 0 is padding and 1 a token \
             that the vocabulary lacks; the others count up in order of first appearance.\n\n\
             A word is a run of letters and digits, in lower case; punctuation is dropped, but \
             for an apostrophe inside a word. Characters are kept as they are, and suit Korean, \
             where particles join their word. A long text loses its end. A short one is padded in \
             front, so that a recurrent layer reads its words last.",
        )
        .options(&[LENGTH])
        .option("vocabulary = none", "That of an earlier call, so that new texts get the same ids.")
        .options(&[UNIT])
        .example("tokenize([\"The cat saw the dog.\", \"A dog ran\"])")
}

fn tokenize(call: &mut Call) -> Result<Record> {
    let texts = complete_texts(call, "texts")?;
    let tokenizer = Tokenizer::learn(call, &texts)?;
    let ids = tokenizer.encode(&texts, call.monitor())?;
    Ok(record! {"ids" => ids, "vocabulary" => tokenizer.vocabulary()})
}

fn complete_texts(call: &Call, name: &str) -> Result<Texts> {
    let Ok(Cells::Texts(texts)) = call.get(name) else { return Err(call.wrong(name, "texts")) };
    let gap = texts.iter().position(|text| text.is_none());
    let Some(row) = gap else { return Ok(texts) };
    let error = error!("`{name}` is missing at position {row}");
    Err(call
        .blame(name, error.hint("remove it with `drop_missing`, or fill it with `fill_missing`")))
}

pub struct Tokenizer {
    /// A token's position is its id.
    vocabulary: Names,
    unit: Unit,
    pub length: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Word,
    Char,
}

stored!(Tokenizer { vocabulary, unit, length }
    if *length >= 1 && vocabulary.iter().take(2).eq(&MARKERS));
stored!(
    enum Unit {
        Word,
        Char,
    }
);

impl Stored for Names {
    fn store(&self) -> Datum {
        Cells::Texts(self.iter().cloned().map(Some).collect()).store()
    }

    fn restore(datum: &Datum) -> Option<Names> {
        Cells::restore(datum)?.texts().iter().map(|name| name.cloned()).collect()
    }
}

impl Tokenizer {
    /// Follows the call's `unit`, `length` and `vocabulary`. Tokens that are cut off are not
    /// learnt.
    pub fn learn(call: &Call, texts: &Texts) -> Result<Tokenizer> {
        let (unit, length) = (call.choice("unit", &UNITS)?, call.optional("length", Call::count)?);
        let given = call.optional_declared("vocabulary", complete_texts)?;
        let mut vocabulary: Names = MARKERS.into_iter().map(Text::from).collect();
        for token in given.iter().flat_map(Texts::iter).flatten() {
            vocabulary.intern(token);
        }
        let mut longest = 1;
        for text in texts.iter().flatten() {
            call.monitor().check()?;
            let mut count = 0;
            unit.split(text, length.unwrap_or(usize::MAX), |token| {
                count += 1;
                if given.is_none() {
                    vocabulary.intern(token);
                }
            });
            longest = longest.max(count);
        }
        Ok(Tokenizer { vocabulary, unit, length: length.unwrap_or(longest) })
    }

    /// A missing text gives a row of missing ids.
    pub fn encode(&self, texts: &Texts, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let rows = texts.codes().len();
        let mut ids = vec![0.0; reserve(&[rows, self.length], monitor)?];
        for (text, row) in texts.iter().zip(ids.chunks_mut(self.length.max(1))) {
            monitor.check()?;
            let Some(text) = text else {
                row.fill(MISSING);
                continue;
            };
            let mut count = 0;
            self.unit.split(text, self.length, |token| {
                row[count] = self.vocabulary.position(token).unwrap_or(UNKNOWN_ID) as f64;
                count += 1;
            });
            row.rotate_left(count);
        }
        Ok(Array2::from_shape_vec((rows, self.length), ids).expect("the cells were counted"))
    }

    pub fn vocabulary(&self) -> Vec<Text> {
        self.vocabulary.to_vec()
    }

    pub fn id_count(&self) -> usize {
        self.vocabulary.len()
    }

    pub fn describe(&self) -> String {
        let noun = word_for(&[("word", Unit::Word), ("character", Unit::Char)], &self.unit);
        let known = plural(self.id_count().saturating_sub(MARKERS.len()), noun);
        let length = plural(self.length, noun);
        format!("Each is cut or padded to {length}, and the vocabulary has {known}.")
    }
}

impl Unit {
    /// Visits the first `limit` tokens.
    fn split(self, text: &str, limit: usize, visit: impl FnMut(&str)) {
        if self == Unit::Char {
            return text.split_inclusive(|_| true).take(limit).for_each(visit);
        }
        let text = text.to_lowercase().replace('’', "'");
        let is_inside = |c: char| c.is_alphanumeric() || is_combining_mark(c) || c == '\'';
        let words = text.split(|c| !is_inside(c)).map(|word| word.trim_matches('\''));
        words.filter(|word| !word.is_empty()).take(limit).for_each(visit);
    }
}
