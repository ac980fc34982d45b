//! Decides from all the texts of a column whether it holds numbers, dates, bools or text.
//! Each distinct text is looked at once.

use super::options::ReadOptions;
use super::sample::{Locate, Place};
use crate::data::number::MISSING;
use crate::data::parse::dates::{self, Fault, Parsed};
use crate::data::parse::numbers::{Mark, Spelled, implies_point, parse_either, parse_spelled};
use crate::data::parse::{is_gap, parse_bool};
use crate::data::{Cells, Kind, Names, Result, Texts};
use crate::kernels::exec::parallel;
use crate::syntax::{Diagnostic, error, list, spell_name};

/// Among numbers or dates, so many words are taken for slips, as is a word in so many rows.
const SLIP_WORDS: usize = 3;
const ROWS_TO_A_SLIP: usize = 20;

/// How to read `1,250` or `1.250` in a column where no other cell shows the decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    /// The script said so, and no other mark is accepted.
    Stated(Mark),
    Usual(Mark),
    /// A point, unless every number has a comma.
    LikelyPoint,
    Unknown,
}

/// What is known about a column apart from its cells.
pub struct Context<'a> {
    pub name: &'a str,
    pub wanted: Option<Kind>,
    pub habit: Habit,
    /// `2022.10` is then a number.
    pub is_literal: bool,
    pub options: &'a ReadOptions,
    pub locate_row: Locate<'a>,
}

/// A column with its kind.
pub struct Converted {
    pub cells: Cells,
    /// Of dates that all named one zone: its minutes east of Greenwich.
    pub offset: Option<i16>,
    /// They are dates of the script's `date_format`.
    pub fits_format: bool,
}

impl Converted {
    pub fn plain(cells: Cells) -> Converted {
        Converted { cells, offset: None, fits_format: false }
    }
}

/// The cells that the texts spell, or `None` if they are text. Every text of the dictionary is in use.
pub fn convert(texts: &Texts, context: &Context) -> Result<Option<Converted>> {
    let column = || Column::new(texts, context);
    match context.wanted {
        Some(Kind::Text) => Ok(None),
        Some(Kind::Bool) => column().bools(parse_answer).map(Some),
        Some(Kind::Date) => column().dates().map(Some),
        Some(Kind::Number) => column().amounts().map(Some),
        None => column().infer(),
    }
}

/// Whether `convert` would surely find text, as far as that shows without making a dictionary.
pub fn is_plainly_text(texts: &Texts, context: &Context) -> bool {
    if context.wanted.is_some() || texts.has_dictionary() {
        return context.wanted == Some(Kind::Text);
    }
    let format = context.options.dates.format.as_deref();
    let is_word = |text: &&str| {
        let text = text.trim();
        !(is_gap(text)
            || parse_bool(text).is_some()
            || parse_either(text).is_some()
            || dates::is_date(text)
            || format.is_some_and(|format| dates::fits_format(text, format)))
    };
    let (mut kinds, enough) = (Names::default(), texts.len() / ROWS_TO_A_SLIP + 1);
    let words =
        (0..texts.len().min(2 * enough)).filter_map(|row| texts.str_at(row)).filter(is_word);
    let mut counted = words.zip(1..).map(|(word, count)| {
        if kinds.len() <= SLIP_WORDS {
            kinds.intern(word);
        }
        count >= enough && kinds.len() > SLIP_WORDS
    });
    counted.any(|are_too_many| are_too_many)
}

/// Turns the numbers among `missing_values` into missing cells, however the file spells them.
pub fn clear_marked(cells: &mut Cells, options: &ReadOptions) {
    let Cells::Numbers(numbers) = cells else { return };

    for marker in options
        .missing_values
        .iter()
        .filter_map(|marker| parse_either(marker))
        .map(|number| number.value)
    {
        numbers.iter_mut().filter(|number| **number == marker).for_each(|number| *number = MISSING);
    }
}

/// Under `types`, the other usual ways to say yes and no are bools too.
fn parse_answer(text: &str) -> Option<bool> {
    parse_bool(text).or(match text.to_ascii_lowercase().as_str() {
        "yes" | "y" | "t" | "1" => Some(true),
        "no" | "n" | "f" | "0" => Some(false),
        _ => None,
    })
}

struct Column<'a> {
    texts: &'a Texts,
    context: &'a Context<'a>,
    /// The distinct texts that are no markers of a gap. An *entry* is a position in here.
    filled: Vec<&'a str>,
    /// The code of each entry.
    codes: Vec<u32>,
}

impl<'a> Column<'a> {
    fn new(texts: &'a Texts, context: &'a Context<'a>) -> Self {
        let distinct = texts.dictionary().iter().map(|text| text.trim()).zip(0..);
        let (filled, codes) = distinct.filter(|(text, _)| !is_gap(text)).unzip();
        Column { texts, context, filled, codes }
    }

    /// `None` if the column is text.
    fn infer(&self) -> Result<Option<Converted>> {
        let format = self.context.options.dates.format.as_deref();
        let fits_format =
            |text: &str| format.is_some_and(|format| dates::fits_format(text, format));
        if self.filled.is_empty() {
            return Ok(Some(Converted::plain(Cells::missing(Kind::Number, self.texts.len()))));
        }
        if self.filled.iter().all(|text| parse_bool(text).is_some()) {
            return self.bools(parse_bool).map(Some);
        }
        let all_are = |test: &dyn Fn(&str) -> bool| self.filled.iter().all(|text| test(text));
        if all_are(&fits_format) || !self.context.is_literal && all_are(&dates::is_year_dot_month) {
            return self.dates().map(Some);
        }
        if self.filled.len() > 1 && all_are(&dates::is_season) {
            return Ok(None);
        }
        let rows = self.count_rows();

        if let Some(odd) = self.few_odd(&rows, |text| parse_either(text).is_some()) {
            if is_no_quantity(self.filled.iter().filter_map(|text| parse_either(text))) {
                return Ok(None);
            }
            self.refuse_odd(&odd, Kind::Number)?;
            return self.amounts().map(Some);
        }
        if let Some(odd) = self.few_odd(&rows, |text| dates::is_date(text) || fits_format(text)) {
            self.refuse_odd(&odd, Kind::Date)?;
            return self.dates().map(Some);
        }
        Ok(None)
    }

    /// How many rows hold each entry.
    fn count_rows(&self) -> Vec<usize> {
        let mut counts = vec![0; self.texts.dictionary().len()];
        for &code in self.texts.codes() {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        self.codes.iter().map(|&code| counts[code as usize]).collect()
    }

    /// The entries that do not fit, if they look like slips: three words at most in under half of
    /// the rows, or any number of words in a twentieth.
    fn few_odd(&self, rows: &[usize], fits: impl Fn(&str) -> bool) -> Option<Vec<usize>> {
        let total: usize = rows.iter().sum();
        let (mut odd, mut odd_rows) = (Vec::new(), 0);
        for entry in (0..self.filled.len()).filter(|&entry| !fits(self.filled[entry])) {
            odd.push(entry);
            odd_rows += rows[entry];
            if odd_rows * 2 >= total || odd.len() > SLIP_WORDS && odd_rows * ROWS_TO_A_SLIP > total
            {
                return None;
            }
        }
        Some(odd)
    }

    fn bools(&self, parse: fn(&str) -> Option<bool>) -> Result<Converted> {
        let flags: Vec<Option<bool>> = self.filled.iter().map(|text| parse(text)).collect();
        self.refuse_odd(&absent(&flags), Kind::Bool)?;
        Ok(Converted::plain(Cells::Bools(self.spread(flags, None))))
    }

    fn dates(&self) -> Result<Converted> {
        let conventions = &self.context.options.dates;
        let mut format = conventions.format.as_deref();
        let mut parsed = dates::parse_all(&self.filled, format, conventions);
        // The format may be meant for another column.
        if format.is_some() && matches!(parsed, Err(Fault::NoDate(_))) {
            match dates::parse_all(&self.filled, None, conventions) {
                Err(Fault::NoDate(_) | Fault::Ambiguous(_) | Fault::MixedOrders(..)) => {}
                usual => (format, parsed) = (None, usual),
            }
        }
        let explain = |fault: Fault| {
            let mut error = fault.explain(&self.filled, format, "date_format");
            let (name, place) = (self.context.name, self.place(fault.position()));
            error.message = format!("column `{name}`, {place}: {}", error.message);
            error.hint(self.keep_as_text())
        };
        let Parsed { moments, offset } = parsed.map_err(explain)?;
        let cells = Cells::Dates(self.spread(moments, MISSING));
        Ok(Converted { cells, offset, fits_format: format.is_some() })
    }

    /// The number of each entry, under the one decimal mark that suits them all.
    fn numbers(&self) -> Result<Vec<Spelled>> {
        let read = |mark| -> Vec<Option<Spelled>> {
            parallel::map_cells(&self.filled, |text| parse_spelled(text, mark))
        };
        let numbers = match self.context.habit {
            Habit::Stated(mark) => read(mark),
            _ => self.choose(read(Mark::Point), read(Mark::Comma))?,
        };
        self.refuse_odd(&absent(&numbers), Kind::Number)?;
        let numbers: Vec<Spelled> = numbers.into_iter().flatten().collect();
        self.refuse_mixed_units(&numbers)?;
        Ok(numbers)
    }

    /// Beside `5%`, a `7` may have lost its sign, and would count a hundred times over.
    fn refuse_mixed_units(&self, numbers: &[Spelled]) -> Result<()> {
        let percent = numbers.iter().position(|number| number.is_percent);
        let plain =
            numbers.iter().position(|number| !number.is_percent && number.value.abs() >= 1.0);
        let Some((percent, plain)) = percent.zip(plain) else { return Ok(()) };
        let (name, percent, plain) = (self.context.name, self.cite(percent), self.cite(plain));
        Err(error!("column `{name}` mixes percentages and plain numbers: {percent} and {plain}")
            .hint("correct the file, so that all of them have a `%` or none does")
            .hint(self.keep_as_text()))
    }

    fn choose(
        &self,
        points: Vec<Option<Spelled>>,
        commas: Vec<Option<Spelled>>,
    ) -> Result<Vec<Option<Spelled>>> {
        let only = |these: &[Option<Spelled>], those: &[Option<Spelled>]| {
            these.iter().zip(those).position(|(this, that)| this.is_some() && that.is_none())
        };
        let differs = |entry: &usize| points[*entry] != commas[*entry];
        let mark = match (only(&points, &commas), only(&commas, &points)) {
            (Some(point), Some(comma)) => return Err(self.mixed_marks(point, comma)),
            (Some(_), None) => Mark::Point,
            (None, Some(_)) => Mark::Comma,
            (None, None) => match (0..points.len()).find(differs) {
                Some(entry) => {
                    self.habitual_mark(&points).ok_or_else(|| self.either_mark(entry))?
                }
                None => Mark::Point,
            },
        };
        Ok(if mark == Mark::Point { points } else { commas })
    }

    fn habitual_mark(&self, numbers: &[Option<Spelled>]) -> Option<Mark> {
        let mut currencies = numbers.iter().filter_map(|number| number.as_ref()?.currency);
        match self.context.habit {
            Habit::Stated(mark) | Habit::Usual(mark) => Some(mark),
            _ if currencies.any(implies_point) => Some(Mark::Point),
            Habit::LikelyPoint if !self.filled.iter().all(|t| t.contains(',')) => Some(Mark::Point),
            _ => None,
        }
    }

    fn amounts(&self) -> Result<Converted> {
        let values = self.numbers()?.into_iter().map(|number| number.value);
        Ok(Converted::plain(Cells::Numbers(self.spread(values, MISSING))))
    }

    /// From a value for each entry to a value for each row.
    fn spread<T: Copy + Send + Sync>(
        &self,
        values: impl IntoIterator<Item = T>,
        missing: T,
    ) -> Vec<T> {
        let mut by_code = vec![missing; self.texts.dictionary().len()];
        for (&code, value) in self.codes.iter().zip(values) {
            by_code[code as usize] = value;
        }
        parallel::map_cells(self.texts.codes(), |code| {
            *by_code.get(code as usize).unwrap_or(&missing)
        })
    }

    fn refuse_odd(&self, odd: &[usize], kind: Kind) -> Result<()> {
        const SHOWN: usize = 3;
        let Some(&first) = odd.first() else { return Ok(()) };
        let mut cells: Vec<String> =
            odd.iter().take(SHOWN).map(|&entry| self.cite(entry)).collect();
        if odd.len() > SHOWN {
            cells.push(format!("{} more", odd.len() - SHOWN));
        }
        let (name, cells) = (self.context.name, list(cells.into_iter()));
        let markers = odd.iter().take(SHOWN).map(|&entry| format!("{:?}", self.filled[entry]));
        let markers = markers.collect::<Vec<_>>().join(", ");
        let mut error = match self.context.wanted {
            Some(_) => error!("column `{name}` cannot be read as {kind}s: it has {cells}"),
            None => error!("column `{name}` holds {kind}s, but also {cells}"),
        };
        if self.first_row(first) + 1 == self.texts.len() {
            error =
                error.hint("if the last row is a total or a note, `skip_footer = 1` leaves it out");
        }
        if self.first_row(first) == 0 && self.context.wanted.is_none() {
            error = error.hint(
                "if that row has names too, `header = 2` joins them; `skip` passes the lines \
                 above the names",
            );
        }
        let remedy = format!("`missing_values = [{markers}]` reads such cells as missing");
        Err(error.hint(remedy).hint(self.keep_as_text()))
    }

    fn either_mark(&self, entry: usize) -> Diagnostic {
        let (name, cell) = (self.context.name, self.cite(entry));
        error!("in column `{name}`, {cell} could have a fraction or grouped thousands")
            .hint("say which mark comes before a fraction: `decimal = \",\"` or `decimal = \".\"`")
    }

    fn mixed_marks(&self, point: usize, comma: usize) -> Diagnostic {
        let (name, point, comma) = (self.context.name, self.cite(point), self.cite(comma));
        error!("column `{name}` mixes decimal points and commas: {point} and {comma}")
            .hint("correct the file, so that the column has one `decimal` mark")
            .hint(self.keep_as_text())
    }

    fn keep_as_text(&self) -> String {
        let name = self.context.name;
        let key = if spell_name(name) == name { name.to_owned() } else { format!("{name:?}") };
        format!("`types = {{{key}: \"text\"}}` keeps the column as it is written")
    }

    fn cite(&self, entry: usize) -> String {
        format!("{:?} ({})", self.filled[entry], self.place(entry))
    }

    fn place(&self, entry: usize) -> Place {
        (self.context.locate_row)(self.first_row(entry))
    }

    fn first_row(&self, entry: usize) -> usize {
        self.texts.codes().iter().position(|&code| code == self.codes[entry]).unwrap_or(0)
    }
}

/// Whether numbers would lose something of these cells: a code's digits, or which currency is meant.
fn is_no_quantity(numbers: impl Iterator<Item = Spelled>) -> bool {
    let (mut first_currency, mut are_all_bracketed) = (None, true);
    for number in numbers {
        first_currency = first_currency.or(number.currency);
        if number.is_code || number.currency.is_some() && number.currency != first_currency {
            return true;
        }
        are_all_bracketed &= number.is_bracketed;
    }
    are_all_bracketed
}

fn absent<T>(values: &[Option<T>]) -> Vec<usize> {
    (0..values.len()).filter(|&position| values[position].is_none()).collect()
}
