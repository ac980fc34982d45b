//! Takes one written date apart, leaving the order of its numbers open where the text does.

use super::{Stamp, midnight, milliseconds, time_of_day};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    DayMonthYear,
    MonthDayYear,
    YearMonthDay,
}

impl Order {
    pub const ALL: [Order; 3] = [Order::DayMonthYear, Order::MonthDayYear, Order::YearMonthDay];
}

#[derive(Clone, Copy, Debug)]
pub struct Written {
    day: Day,
    /// Milliseconds since midnight.
    clock: f64,
    /// Minutes east of Greenwich.
    zone: Option<i16>,
    century: Option<i16>,
}

#[derive(Clone, Copy, Debug)]
enum Day {
    /// Year, month and day.
    Settled(Digits, i16, i16),
    Unordered([Digits; 3]),
}

#[derive(Clone, Copy, Debug)]
struct Digits {
    value: i16,
    count: usize,
}

impl Digits {
    fn is_year(&self) -> bool {
        matches!(self.count, 2 | 4)
    }

    /// Without a century, two digits are a year from 1969 to 2068, as for strftime's `%y`.
    fn year(self, century: Option<i16>) -> Option<i16> {
        match self.count {
            4 => Some(self.value),
            2 => Some(self.value + century.unwrap_or(if self.value < 69 { 2000 } else { 1900 })),
            _ => None,
        }
    }
}

impl Written {
    pub fn needs_order(&self) -> bool {
        matches!(self.day, Day::Unordered(_))
    }

    pub fn is_possible(&self) -> bool {
        Order::ALL.into_iter().any(|order| self.stamp(order).is_some())
    }

    pub(super) fn stamp(&self, order: Order) -> Option<Stamp> {
        let (year, month, day) = match (self.day, order) {
            (Day::Settled(year, month, day), _) => (year, month, day),
            (Day::Unordered([d, m, y]), Order::DayMonthYear)
            | (Day::Unordered([m, d, y]), Order::MonthDayYear)
            | (Day::Unordered([y, m, d]), Order::YearMonthDay) => (y, m.value, d.value),
        };
        let (is_short, year) = (year.count == 2, year.year(self.century)?);
        let clock_time = midnight(year, month.try_into().ok()?, day.try_into().ok()?)? + self.clock;
        Some(Stamp { clock_time, offset: self.zone, short_year: is_short.then_some(year) })
    }
}

pub fn scan(text: &str, century: Option<i16>) -> Option<Written> {
    if starts_with_other_word(text) {
        return None;
    }
    let mut rest = Rest(text);
    rest.weekday();
    let day = rest.day()?;
    rest.take(".");
    rest.weekday();
    if rest.0.is_empty() {
        return Some(Written { day, clock: 0.0, zone: None, century });
    }
    rest.take_any(&["T", ","]);
    let (clock, zone) = (rest.clock()?, rest.attempt(Rest::zone));
    rest.0.is_empty().then_some(Written { day, clock, zone, century })
}

/// Spares a column of words the trial of every spelling.
fn starts_with_other_word(text: &str) -> bool {
    let Some(start) = text.as_bytes().first_chunk::<3>() else { return false };
    let start = start.map(|byte| byte.to_ascii_lowercase());
    let mut names = MONTHS.iter().chain(&WEEKDAYS);
    start[0].is_ascii_lowercase() && !names.any(|name| name.as_bytes().starts_with(&start))
}

/// The strftime formats that could be meant by a date whose order is open.
pub fn formats(text: &str) -> Vec<String> {
    let Some(written @ Written { day: Day::Unordered(parts), .. }) = scan(text, None) else {
        return Vec::new();
    };
    let joint = text.chars().find(|character| "/.-".contains(*character)).unwrap_or('/');
    let year = if parts[2].count == 4 { "%Y" } else { "%y" };
    let time = match (text.matches(':').count(), text.ends_with(['M', 'm'])) {
        (0, _) => "",
        (1, false) => " %H:%M",
        (1, true) => " %I:%M %p",
        (_, false) => " %H:%M:%S",
        (_, true) => " %I:%M:%S %p",
    };
    let possible = Order::ALL.into_iter().filter(|&order| written.stamp(order).is_some());
    let formats = possible.map(|order| match order {
        Order::DayMonthYear => format!("%d{joint}%m{joint}{year}{time}"),
        Order::MonthDayYear => format!("%m{joint}%d{joint}{year}{time}"),
        Order::YearMonthDay => format!("{year}{joint}%m{joint}%d{time}"),
    });
    formats.collect()
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const JOINTS: [&str; 3] = ["-", "/", "."];

/// The part of a text that is still to be read. Each step also passes the spaces after it.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn day(&mut self) -> Option<Day> {
        let spellings: [fn(&mut Self) -> Option<Day>; 6] = [
            Self::three_numbers,
            Self::with_units,
            Self::day_and_month_name,
            Self::month_name_first,
            Self::month_in_numbers,
            Self::compact,
        ];
        spellings.into_iter().find_map(|spelling| self.attempt(spelling))
    }

    /// `2024-03-05`, `2024. 3. 5.`, `3/5/24`
    fn three_numbers(&mut self) -> Option<Day> {
        let (a, joint) = (self.digits()?, self.take_any(&JOINTS)?);
        let (b, _, c) = (self.digits()?, self.take(joint)?, self.digits()?);
        match (a.count, b.count, c.count) {
            (4, 1..=2, 1..=2) => Some(Day::Settled(a, b.value, c.value)),
            (1..=2, 1..=2, 4) | (2, 2, 2) => Some(Day::Unordered([a, b, c])),
            // With points or dashes, this is a version or a code.
            (1..=2, 1..=2, 2) if joint == "/" => Some(Day::Unordered([a, b, c])),
            _ => None,
        }
    }

    /// `2024년 3월 5일`, `2024年3月`
    fn with_units(&mut self) -> Option<Day> {
        let year = self.counted(&["년", "年"]).filter(Digits::is_year)?;
        let month = self.counted(&["월", "月"])?.value;
        let day = self.attempt(|rest| rest.counted(&["일", "日"]));
        Some(Day::Settled(year, month, day.map_or(1, |day| day.value)))
    }

    /// `5 Mar 2024`, `05-Mar-24`, `2024-Mar-05`
    fn day_and_month_name(&mut self) -> Option<Day> {
        let (first, month, last) = (self.ordinal()?, self.month_name()?, self.digits()?);
        let (year, day) = if first.count == 4 { (first, last) } else { (last, first) };
        year.is_year().then_some(Day::Settled(year, month, day.value))
    }

    /// `March 5, 2024`, `Mar 2024`
    fn month_name_first(&mut self) -> Option<Day> {
        let (month, first) = (self.month_name()?, self.ordinal()?);
        if first.count == 4 {
            return Some(Day::Settled(first, month, 1));
        }
        self.take(",");
        Some(Day::Settled(self.digits().filter(Digits::is_year)?, month, first.value))
    }

    /// `2024-03`, `03/2024`
    fn month_in_numbers(&mut self) -> Option<Day> {
        let (a, joint, b) = (self.digits()?, self.take_any(&JOINTS)?, self.digits()?);
        let (year, month) = if a.count == 4 { (a, b) } else { (b, a) };
        // So short a spelling is also that of many codes, so it has to be a likely one.
        let is_likely = (1600..2200).contains(&year.value)
            && (month.count == 2 || month.count == 1 && joint != "-");
        is_likely.then_some(Day::Settled(year, month.value, 1))
    }

    /// `20240305`
    fn compact(&mut self) -> Option<Day> {
        let digits = Some(self.run(u8::is_ascii_digit)).filter(|digits| digits.len() == 8)?;
        let [year, month, day] = [0..4, 4..6, 6..8].map(|part| digits[part].parse().ok());
        Some(Day::Settled(Digits { value: year?, count: 4 }, month?, day?))
    }

    /// `14:30`, `2:30:15.5 PM`, `오후 2:30`
    fn clock(&mut self) -> Option<f64> {
        let korean_half = self.take_any(&["오전", "오후"]);
        let (mut hour, minute) = (self.counted(&[":"])?.value, self.digits()?.value);
        let second = if self.take(":").is_some() { self.digits()?.value } else { 0 };
        let fraction = match self.take_any(&[".", ","]) {
            Some(_) => milliseconds(self.run(u8::is_ascii_digit).as_bytes())?,
            None => 0,
        };
        if let Some(half) = korean_half.or_else(|| self.take_any(&["am", "pm"])) {
            let afternoon = if matches!(half, "pm" | "오후") { 12 } else { 0 };
            hour = (hour <= 12).then_some(hour % 12 + afternoon)?;
        }
        if (hour, minute, second, fraction) == (24, 0, 0, 0) {
            return Some(crate::data::date::DAY);
        }
        let [hour, minute, second] = [hour, minute, second].map(|part| part.try_into().ok());
        Some(time_of_day(hour?, minute?, second?)? + f64::from(fraction))
    }

    /// `Z`, `+09:00`, `-0500`
    fn zone(&mut self) -> Option<i16> {
        if self.take_any(&["Z", "UTC", "GMT"]).is_some() {
            return Some(0);
        }
        let sign = if self.take_any(&["+", "-"])? == "+" { 1 } else { -1 };
        let (hours, minutes) = match self.digits()? {
            Digits { value, count: 4 } => (value / 100, value % 100),
            Digits { value, count: 2 } if self.take(":").is_some() => (value, self.digits()?.value),
            Digits { value, count: 2 } => (value, 0),
            _ => return None,
        };
        Some(sign * (hours * 60 + minutes))
    }

    /// Passes `Tue,`, `화요일` or `(화)`, if one is next.
    fn weekday(&mut self) {
        self.attempt(|rest| {
            rest.take("(");
            if rest.take_any(&["월", "화", "수", "목", "금", "토", "일"]).is_some() {
                rest.take("요일");
            } else {
                rest.name(&WEEKDAYS)?;
            }
            rest.take_any(&[")", ",", "."]).or(Some(""))
        });
    }

    fn month_name(&mut self) -> Option<i16> {
        self.take_any(&JOINTS);
        let month = self.name(&MONTHS)?;
        self.take_any(&["-", "/", ".", ","]);
        Some(month as i16 + 1)
    }

    /// Which of the names comes next, in full or cut to three letters or more.
    fn name(&mut self, names: &[&str]) -> Option<usize> {
        let word = Some(self.run(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        names.iter().position(|name| Rest(name).take(word).is_some())
    }

    fn ordinal(&mut self) -> Option<Digits> {
        let digits = self.digits()?;
        self.take_any(&["st", "nd", "rd", "th"]);
        Some(digits)
    }

    fn counted(&mut self, units: &[&str]) -> Option<Digits> {
        let digits = self.digits()?;
        self.take_any(units).map(|_| digits)
    }

    fn digits(&mut self) -> Option<Digits> {
        let digits = Some(self.run(u8::is_ascii_digit)).filter(|digits| digits.len() <= 4)?;
        Some(Digits { value: digits.parse().ok()?, count: digits.len() })
    }

    fn run(&mut self, belongs: fn(&u8) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        self.0 = rest.trim_start();
        run
    }

    fn take<'w>(&mut self, word: &'w str) -> Option<&'w str> {
        let (start, rest) = self.0.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then(|| {
            self.0 = rest.trim_start();
            word
        })
    }

    fn take_any<'w>(&mut self, words: &[&'w str]) -> Option<&'w str> {
        words.iter().find_map(|word| self.take(word))
    }

    /// Moves on only if `step` succeeds.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        step(&mut ahead).inspect(|_| *self = ahead)
    }
}
