//! Round values along an axis: as many as have room for their labels.

use super::scale::Domain;
use crate::data::date::{self, DAY};
use crate::view::chart::{Axis, Scale, TickFormat};

/// No axis gets more than this.
const MOST: f64 = 40.0;

#[derive(Clone)]
pub struct Tick {
    pub value: f64,
    /// A second line gives the day of a time.
    pub label: String,
}

/// An axis' length, the usual distance between its ticks, and the room that a label takes along it.
pub struct Room<'a> {
    pub length: f64,
    pub spacing: f64,
    pub of_label: &'a dyn Fn(&str) -> f64,
}

pub fn ticks(axis: &Axis, domain: Domain, room: &Room) -> Vec<Tick> {
    let (low, high) = domain.bounds();
    let mut choices = match axis.scale {
        Scale::Dates if date::to_civil(low).or(date::to_civil(high)).is_some() => {
            dates(low, high, if domain.is_daily && high - low >= DAY { DAY } else { 0.0 })
        }
        Scale::Log if high / low >= 8.0 => logarithmic(low, high),
        Scale::Whole if high.floor() >= low => linear(low, high, 0),
        _ => linear(low, high, i32::MIN),
    };
    if let Some(format) = &axis.format {
        choices = formatted(choices, format);
    }
    let is_clear = |pair: &[Tick]| {
        let distance = (domain.fraction(pair[1].value) - domain.fraction(pair[0].value)).abs();
        distance * room.length
            >= (room.of_label)(&pair[0].label).midpoint((room.of_label)(&pair[1].label))
    };
    let mut chosen = Vec::new();
    for choice in choices {
        if choice.len() < 2 && !chosen.is_empty() {
            break;
        }
        let is_airy = choice.len() as f64 <= (room.length / room.spacing + 1.0).max(3.0);
        chosen = choice;
        if is_airy && !chosen.is_empty() && chosen.windows(2).all(is_clear) {
            return chosen;
        }
    }
    // Even the sparsest choice is crowded, so only its ends remain, or one of them.
    if chosen.len() > 2 {
        chosen.drain(1..chosen.len() - 1);
    }
    if !chosen.windows(2).all(is_clear) {
        chosen.truncate(1);
    }
    chosen
}

/// Without the choices that are too fine for the format to tell their ticks apart, unless all are.
fn formatted(mut choices: Vec<Vec<Tick>>, TickFormat(write): &TickFormat) -> Vec<Vec<Tick>> {
    for ticks in &mut choices {
        let relabel = |tick: &Tick| Some(Tick { value: tick.value, label: write(tick.value)? });
        *ticks = ticks.iter().filter_map(relabel).collect();
    }
    let is_fit = |ticks: &Vec<Tick>| {
        !ticks.is_empty() && ticks.windows(2).all(|pair| pair[0].label != pair[1].label)
    };
    if choices.iter().any(is_fit) {
        choices.retain(is_fit);
    }
    choices
}

/// At most `most` evenly spaced round numbers from `low` to `high`.
pub fn round_numbers(low: f64, high: f64, most: usize) -> Vec<f64> {
    round_ticks(low, high, most).iter().map(|tick| tick.value).collect()
}

pub fn round_ticks(low: f64, high: f64, most: usize) -> Vec<Tick> {
    let (low, high) = Domain::linear(low, high).bounds();
    linear(low, high, i32::MIN).into_iter().find(|ticks| ticks.len() <= most).unwrap_or_default()
}

/// Steps of 1, 2 and 5 times a power of ten, from fine to coarse.
fn linear(low: f64, high: f64, least_exponent: i32) -> Vec<Vec<Tick>> {
    let half_span = high / 2.0 - low / 2.0;
    if half_span <= 0.0 {
        return Vec::new();
    }
    let finest = ((half_span / MOST).log10().floor() as i32).max(least_exponent);
    let steps = (finest..finest + 4).flat_map(|exponent| [1, 2, 5].map(|step| (step, exponent)));
    let choice = |(step, exponent): (i64, i32)| {
        let size = decimal(step, exponent);
        let (first, last) = ((low / size).floor() as i64, (high / size).ceil() as i64);
        let multiples: Vec<i64> = (first..=last)
            .map(|index| index * step)
            .filter(|&multiple| (low..=high).contains(&decimal(multiple, exponent)))
            .collect();
        let largest = multiples.iter().map(|&multiple| decimal(multiple.abs(), exponent));
        let largest = largest.fold(0.0, f64::max);
        let is_plain = (1e-4..1e10).contains(&largest) || (largest >= 1.0 && exponent < 6);
        let tick = |&multiple: &i64| Tick {
            value: decimal(multiple, exponent),
            label: match is_plain {
                true => plain(multiple, exponent, largest >= 1e4),
                false => scientific(multiple, exponent),
            },
        };
        multiples.iter().map(tick).collect()
    };
    steps
        .filter(|&(step, exponent)| half_span / decimal(step, exponent) <= MOST)
        .map(choice)
        .collect()
}

fn logarithmic(low: f64, high: f64) -> Vec<Vec<Tick>> {
    let exponents = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let is_plain = low > 1e-5 && high < 1e7;
    let choice = |multiples: &[i64], stride: i32| {
        let tick = |(multiple, exponent): (i64, i32)| Tick {
            value: decimal(multiple, exponent),
            label: match multiple {
                _ if is_plain => plain(multiple, exponent, high >= 1e4),
                1 => power_of_ten(exponent),
                _ => scientific(multiple, exponent),
            },
        };
        (exponents.clone().filter(|exponent| exponent % stride == 0))
            .flat_map(|exponent| multiples.iter().map(move |&multiple| (multiple, exponent)))
            .map(tick)
            .filter(|tick| (low..=high).contains(&tick.value))
            .collect()
    };
    let sparse = [1, 2, 3, 5, 10, 20, 50, 100, 200].map(|stride| choice(&[1], stride));
    let dense = (high / low < 1e4).then(|| [choice(&[1, 2, 5], 1), choice(&[1, 3], 1)]);
    dense.into_iter().flatten().chain(sparse).collect()
}

fn dates(low: f64, high: f64, least_step: f64) -> Vec<Vec<Tick>> {
    const SECOND: f64 = 1e3;
    const MINUTE: f64 = 60.0 * SECOND;
    const HOUR: f64 = 60.0 * MINUTE;
    let sixtieths = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let steps = ([1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0].into_iter())
        .chain(sixtieths.map(|count| count * SECOND))
        .chain(sixtieths.map(|count| count * MINUTE))
        .chain(
            [1.0, 2.0, 3.0, 6.0, 12.0, 24.0, 48.0, 96.0, 168.0, 336.0].map(|count| count * HOUR),
        );
    let years = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000].map(|count| 12 * count);
    let is_few = |step: f64| (high - low) / step <= MOST;
    let months = [1, 2, 3, 6].into_iter().chain(years);
    let months = months.filter(|&count| is_few(f64::from(count) * 30.0 * DAY));
    (steps.filter(|&step| step >= least_step && is_few(step)).map(|step| by_clock(low, high, step)))
        .chain(months.map(|count| by_calendar(low, high, count)))
        .collect()
}

/// Steps of one length, counted from a Monday's midnight.
fn by_clock(low: f64, high: f64, step: f64) -> Vec<Tick> {
    let monday = 4.0 * DAY;
    let (first, last) = (((low - monday) / step).ceil(), ((high - monday) / step).floor());
    let tick = |index: i64| {
        let value = monday + index as f64 * step;
        let civil = date::to_civil(value)?;
        let time = civil.strftime(match step {
            _ if step < 1e3 => "%H:%M:%S%.3f",
            _ if step < 6e4 => "%H:%M:%S",
            _ => "%H:%M",
        });
        let label = match civil.date() {
            day if step >= DAY => day.to_string(),
            day if index == first as i64 || value % DAY == 0.0 => format!("{time}\n{day}"),
            _ => time.to_string(),
        };
        Some(Tick { value, label })
    };
    (first as i64..=last as i64).filter_map(tick).collect()
}

/// The first days of months, counted from the year 0.
fn by_calendar(low: f64, high: f64, months: i32) -> Vec<Tick> {
    let year =
        |moment, beyond| date::to_civil(moment).map_or(beyond, |civil| i32::from(civil.year()));
    let tick = |count: i32| {
        let (year, month) = (count / 12, count % 12 + 1);
        let first = jiff::civil::Date::new(year as i16, month as i8, 1).ok()?;
        let label = if months < 12 { format!("{year}-{month:02}") } else { year.to_string() };
        Some(Tick { value: date::from_civil(first.into()), label })
    };
    (12 * year(low, 1) / months..=12 * (year(high, 9999) + 1) / months)
        .filter_map(|index| tick(index * months))
        .filter(|tick| (low..=high).contains(&tick.value))
        .collect()
}

/// The float nearest to `multiple × 10^exponent`, which multiplying would miss.
fn decimal(multiple: i64, exponent: i32) -> f64 {
    format!("{multiple}e{exponent}").parse().unwrap_or(f64::NAN)
}

fn plain(multiple: i64, exponent: i32, has_commas: bool) -> String {
    let decimals = (-exponent).max(0) as usize;
    let zeros = "0".repeat(if multiple == 0 { 0 } else { exponent.max(0) as usize });
    let mut digits = format!("{:0>1$}{zeros}", multiple.abs(), decimals + 1);
    let whole = digits.len() - decimals;
    if decimals > 0 {
        digits.insert(whole, '.');
    }
    if has_commas {
        (1..whole).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    }
    if multiple < 0 { format!("−{digits}") } else { digits }
}

fn scientific(multiple: i64, exponent: i32) -> String {
    let Some(shift) = multiple.abs().checked_ilog10() else { return "0".to_owned() };
    let mantissa = plain(multiple, -(shift as i32), false);
    let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
    format!("{mantissa}×{}", power_of_ten(exponent + shift as i32))
}

fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |digit: char| digit.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raise)).collect()
}
