//! Python's format specs, for f-strings: `[[fill]align][sign][#][0][width][,|_][.precision][type]`.

use super::{Result, Value};
use crate::data::date;
use crate::data::number::{self, pad_exponent};
use crate::syntax::error;

/// The largest width or precision.
const LARGEST: usize = 10_000;

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

/// A tensor is formatted cell by cell, and a date takes strftime's codes.
pub fn write(out: &mut String, value: &Value, spec: &str) -> Result<()> {
    match value {
        _ if spec.is_empty() => value.write_text(out),
        Value::Traced(_) => write(out, value.plain(), spec)?,
        Value::Tensor(_) => {
            out.push('[');
            for (index, element) in value.elements()?.enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                write(out, &element, spec)?;
            }
            out.push(']');
        }
        Value::Date(moment) if spec.contains('%') => {
            out.push_str(&date::format(moment.get(), spec)?)
        }
        _ => {
            let parsed = Spec::parse(spec).ok_or_else(|| {
                error!("`{spec}` is not a format spec")
                    .hint("the usual ones are `.2f`, `,.0f`, `.1%`, `.3g`, `05d` and `>10`")
            })?;
            let text = parsed
                .format(value)
                .ok_or_else(|| error!("the format `{spec}` does not suit {}", value.describe()))?;
            out.push_str(&text);
        }
    }
    Ok(())
}

impl Spec {
    fn parse(text: &str) -> Option<Spec> {
        let (mut spec, mut characters) = (Spec::default(), text.chars().peekable());
        if text.chars().nth(1).is_some_and(|second| "<>^=".contains(second)) {
            spec.fill = characters.next();
        }
        let mut one_of = |allowed: &str| characters.next_if(|&next| allowed.contains(next));
        spec.align = one_of("<>^=");
        spec.sign = one_of("+- ");
        spec.alternate = one_of("#").is_some();
        spec.zero = one_of("0").is_some();
        let width: String = std::iter::from_fn(|| one_of("0123456789")).collect();
        spec.width = if width.is_empty() { 0 } else { width.parse().ok()? };
        spec.grouping = one_of(",_");
        if one_of(".").is_some() {
            spec.precision =
                Some(std::iter::from_fn(|| one_of("0123456789")).collect::<String>().parse().ok()?);
        }
        spec.kind = one_of("sdbxXofFeEgG%");
        (characters.next().is_none() && spec.width.max(spec.precision.unwrap_or(0)) <= LARGEST)
            .then_some(spec)
    }

    fn format(&self, value: &Value) -> Option<String> {
        let number = match value {
            _ if value.is_missing() => return Some(self.pad("", "missing", '>', ' ')),
            Value::Number(number) => number.get(),
            Value::True | Value::False if self.kind.is_some_and(|kind| kind != 's') => {
                matches!(value, Value::True).into()
            }
            _ => {
                let mut text = String::new();
                value.write_text(&mut text);
                let kept: String =
                    text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
                let suits =
                    matches!(self.kind, None | Some('s')) && self.sign.or(self.grouping).is_none();
                return suits.then(|| self.pad("", &kept, '<', if self.zero { '0' } else { ' ' }));
            }
        };
        let mut prefix = match self.sign {
            _ if number < 0.0 => "-".to_owned(),
            Some(sign @ ('+' | ' ')) => sign.to_string(),
            _ => String::new(),
        };
        if let Some(base @ ('b' | 'x' | 'X' | 'o')) = self.kind.filter(|_| self.alternate) {
            prefix.extend(['0', base]);
        }
        let digits = self.grouped(self.digits(number.abs())?, prefix.len());
        Some(if self.zero {
            self.pad(&prefix, &digits, '=', '0')
        } else {
            self.pad(&prefix, &digits, '>', ' ')
        })
    }

    fn digits(&self, size: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let integer = || number::whole(size).filter(|_| self.precision.is_none());
        let digits = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            Some('s') => return None,
            _ if size.is_infinite() => "inf".to_owned(),
            Some('d') => format!(
                "{:.0}",
                Some(size).filter(|size| size.fract() == 0.0 && self.precision.is_none())?
            ),
            Some('b') => format!("{:b}", integer()?),
            Some('o') => format!("{:o}", integer()?),
            Some('x') => format!("{:x}", integer()?),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            Some('e') => pad_exponent(&format!("{size:.precision$e}")),
            None if self.precision.is_none() => number::exact(size),
            _ => number::general(size, precision.max(1), self.alternate),
        };
        Some(if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            digits.to_uppercase()
        } else {
            digits
        })
    }

    /// Padding zeros are grouped like any other digit.
    fn grouped(&self, digits: String, prefix_length: usize) -> String {
        let Some(mark) = self.grouping else { return digits };
        let is_decimal = !matches!(self.kind, Some('b' | 'x' | 'X' | 'o'));
        let end = digits
            .find(|digit: char| is_decimal && !digit.is_ascii_digit())
            .unwrap_or(digits.len());
        let (whole, rest) = digits.split_at(end);
        let is_padded = self.zero && self.align.is_none() && !whole.is_empty();
        let least =
            if is_padded { self.width.saturating_sub(prefix_length + rest.len()) } else { 0 };
        let mut reversed = String::new();
        for (index, digit) in whole.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if index >= whole.len() && reversed.len() >= least {
                break;
            }
            reversed
                .extend((index > 0 && index % if is_decimal { 3 } else { 4 } == 0).then_some(mark));
            reversed.push(digit);
        }
        reversed.chars().rev().chain(rest.chars()).collect()
    }

    fn pad(&self, prefix: &str, body: &str, usual_align: char, usual_fill: char) -> String {
        let room = self.width.saturating_sub(prefix.len() + body.chars().count());
        if room == 0 {
            return [prefix, body].concat();
        }
        let fill = |count: usize| self.fill.unwrap_or(usual_fill).to_string().repeat(count);
        match self.align.unwrap_or(usual_align) {
            '<' => format!("{prefix}{body}{}", fill(room)),
            '^' => format!("{}{prefix}{body}{}", fill(room / 2), fill(room - room / 2)),
            '=' => format!("{prefix}{}{body}", fill(room)),
            _ => format!("{}{prefix}{body}", fill(room)),
        }
    }
}
