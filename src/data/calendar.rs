//! Infers the frequency of a series' dates, and from it their seasonal period and continuation.

use super::Result;
use super::date::{self, DAY, Unit};
use crate::data::{storage, stored};
use crate::kernels::exec::interrupt;
use crate::syntax::{Diagnostic, error, plural};

const WEEK: f64 = 7.0 * DAY;
const AVERAGE_MONTH: f64 = 30.436875 * DAY;
/// As a day of the month, this is the last of any.
const MONTH_END: usize = 31;
/// Only over this long can a weekday that never occurs be told from a skipped date.
const MIN_WEEKDAY_SPAN: f64 = 3.0 * WEEK;
const MONDAY_TO_FRIDAY: [usize; 5] = [0, 1, 2, 3, 4];

/// Dates that follow one another without a gap.
#[derive(Clone, Debug)]
pub struct Calendar {
    first: f64,
    last: f64,
    spacing: Spacing,
}

#[derive(Clone, Debug)]
enum Spacing {
    /// In milliseconds.
    Fixed { step: f64 },
    /// Every day that is one of these, which are not none. Monday is 0.
    Weekdays { open: Vec<usize> },
    /// On this day of the month, or the last of a shorter one.
    Months { count: usize, day: usize },
}

stored!(Calendar { first, last, spacing }
    if first < last && date::checked(*first).and(date::checked(*last)).is_ok());
stored!(enum Spacing {
    Fixed { step } if (1.0..f64::INFINITY).contains(step),
    Weekdays { open } if !open.is_empty() && storage::are_below(7, open),
    Months { count, day } if *count >= 1 && (1..=MONTH_END).contains(day),
});

impl Calendar {
    /// A missing, repeated, out-of-order or skipped date is an error that names it.
    pub fn of(dates: &[f64]) -> Result<Calendar> {
        check_order(dates)?;
        let &[first, .., last] = dates else {
            return Err(error!("{} cannot make a series", plural(dates.len(), "date")));
        };
        let spacing = Spacing::candidates(dates)
            .into_iter()
            .min_by_key(|spacing| spacing.breaks(dates).count())
            .expect("a fixed step is always a candidate");
        spacing.check(dates)?;
        Ok(Calendar { first, last, spacing })
    }

    /// Refuses other dates that do not keep this frequency. They may start at any time.
    pub fn check(&self, dates: &[f64]) -> Result<()> {
        check_order(dates)?;
        self.spacing.check(dates)
    }

    /// The steps in a day, a week or a year, whichever is the shortest that holds several.
    pub fn period(&self) -> Option<usize> {
        let steps = match &self.spacing {
            Spacing::Fixed { step } if *step < DAY => DAY / step,
            Spacing::Fixed { step } if *step < WEEK => WEEK / step,
            Spacing::Fixed { step } => 52.0 * WEEK / step,
            Spacing::Weekdays { open } => open.len() as f64,
            Spacing::Months { count, .. } => 12.0 / *count as f64,
        };
        (steps >= 2.0 && steps.fract() == 0.0).then_some(steps as usize)
    }

    /// The dates that follow the last.
    pub fn future(&self, steps: usize) -> Result<Vec<f64>> {
        self.spacing.following(self.last).take(steps).collect()
    }

    /// From the first on.
    pub fn dates(&self, count: usize) -> Result<Vec<f64>> {
        std::iter::once(Ok(self.first))
            .chain(self.spacing.following(self.first))
            .take(count)
            .collect()
    }

    /// "monthly from 1949-01-01 to 1960-12-01".
    pub fn describe(&self) -> String {
        let (first, last) = (date::show(self.first), date::show(self.last));
        format!("{} from {first} to {last}", self.spacing.describe())
    }
}

impl Spacing {
    /// Those that the dates suggest. Of two that fit, the earlier is the likelier.
    fn candidates(dates: &[f64]) -> Vec<Spacing> {
        let mut steps: Vec<f64> = dates.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let middle = (steps.len() - 1) / 2;
        let step = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
        let mut candidates = Vec::new();
        if step >= 4.0 * WEEK {
            let count = (step / AVERAGE_MONTH).round() as usize;
            let mut days: Vec<usize> = dates.iter().map(|&moment| day_of_month(moment)).collect();
            let usual = *days.select_nth_unstable(dates.len() / 2).1;
            // No step leads to the first date, so only this shows whether it ends its month.
            let month_end = (day_of_month(dates[0] + DAY) == 1).then_some(MONTH_END);
            let days = month_end.into_iter().chain([usual]);
            candidates.extend(days.map(|day| Spacing::Months { count, day }));
        }
        candidates.push(Spacing::Fixed { step });
        if (DAY..WEEK).contains(&step) {
            let occurs = |day: &usize| dates.iter().any(|&moment| weekday(moment) == *day);
            let open: Vec<usize> = (0..7).filter(occurs).collect();
            if open.iter().all(|day| MONDAY_TO_FRIDAY.contains(day)) {
                candidates.push(Spacing::Weekdays { open: MONDAY_TO_FRIDAY.to_vec() });
            }
            if dates[dates.len() - 1] - dates[0] >= MIN_WEEKDAY_SPAN {
                candidates.push(Spacing::Weekdays { open });
            }
        }
        candidates
    }

    fn following(&self, mut moment: f64) -> impl Iterator<Item = Result<f64>> {
        interrupt::steps(usize::MAX).map(move |_| self.after(moment).inspect(|&next| moment = next))
    }

    fn after(&self, moment: f64) -> Result<f64> {
        match self {
            Spacing::Fixed { step } => date::checked(moment + step),
            Spacing::Weekdays { open } => {
                let today = weekday(moment);
                let wait = (1..7).find(|days| open.contains(&((today + days) % 7))).unwrap_or(7);
                date::advance(moment, wait as i64, Unit::Day)
            }
            Spacing::Months { count, day } => {
                let start = moment - (day_of_month(moment) as f64 - 1.0) * DAY;
                let start = date::advance(start, *count as i64, Unit::Month)?;
                let length = date::part(start, |civil| civil.days_in_month().into());
                Ok(start + (length.min(*day as f64) - 1.0) * DAY)
            }
        }
    }

    fn check(&self, dates: &[f64]) -> Result<()> {
        self.breaks(dates).next().map_or(Ok(()), |row| Err(self.broken_at(dates, row)))
    }

    /// The rows whose date is not the one due after the row before.
    fn breaks(&self, dates: &[f64]) -> impl Iterator<Item = usize> {
        interrupt::steps(dates.len())
            .skip(1)
            .filter(move |&row| self.after(dates[row - 1]).ok() != Some(dates[row]))
    }

    fn broken_at(&self, dates: &[f64], row: usize) -> Diagnostic {
        let due = match self.after(dates[row - 1]) {
            Ok(due) => due,
            Err(error) => return error,
        };
        let is_skipped = self.after(due).is_ok_and(|next| next <= dates[row]);
        let [before, due, found] = [dates[row - 1], due, dates[row]].map(date::show);
        let frequency = self.describe();
        if is_skipped {
            error!(
                "the dates run {frequency}, but skip {due}: {before} is followed by {found} in \
                 row {row}"
            )
            .hint(
                "add the rows that are absent, by a `join` onto a `date_range`; `arima` allows \
                 `missing` values, and `fill_missing` fills them for other models",
            )
            .hint(
                "if nothing can happen on those dates, as on a market's holidays, leave the dates \
                 out",
            )
        } else {
            error!(
                "the dates are not evenly spaced: {before} is followed by {found} in row {row}, \
                 where {due} was due"
            )
            .hint("`floor_date` moves dates to the start of their day, week or month")
        }
    }

    fn describe(&self) -> String {
        let every = |count: f64, unit: &str, once: &str| match count {
            1.0 => once.to_owned(),
            _ => format!("every {count} {unit}s"),
        };
        match *self {
            Spacing::Fixed { step } => {
                let units = [
                    (WEEK, "week", "weekly"),
                    (DAY, "day", "daily"),
                    (DAY / 24.0, "hour", "hourly"),
                    (60_000.0, "minute", "every minute"),
                ];
                let whole = units.into_iter().find(|(length, ..)| step % length == 0.0);
                let (length, unit, once) = whole.unwrap_or((1000.0, "second", "every second"));
                every(step / length, unit, once)
            }
            Spacing::Weekdays { ref open } if *open == MONDAY_TO_FRIDAY => "on weekdays".to_owned(),
            Spacing::Weekdays { ref open } => format!("on {} days a week", open.len()),
            Spacing::Months { count: 3, .. } => "quarterly".to_owned(),
            Spacing::Months { count: 12, .. } => "yearly".to_owned(),
            Spacing::Months { count, .. } => every(count as f64, "month", "monthly"),
        }
    }
}

fn check_order(dates: &[f64]) -> Result<()> {
    if let Some(row) = dates.iter().position(|moment| moment.is_nan()) {
        return Err(error!("the date in row {row} is missing").hint("every value needs its date"));
    }
    let Some(row) = (1..dates.len()).find(|&row| dates[row] <= dates[row - 1]) else {
        return Ok(());
    };
    let (before, found) = (date::show(dates[row - 1]), date::show(dates[row]));
    Err(match dates[..row].iter().position(|&earlier| earlier == dates[row]) {
        Some(earlier) => error!("the date {found} is repeated, in rows {earlier} and {row}").hint(
            "a series has one value a date: pick one series with `filter`, or add them up with \
             `summarize`",
        ),
        None => error!("the dates are out of order: {before} is followed by {found} in row {row}")
            .hint("put the oldest first, with `sort_by`"),
    })
}

fn weekday(moment: f64) -> usize {
    date::part(moment, date::weekday) as usize
}

fn day_of_month(moment: f64) -> usize {
    date::part(moment, |civil| civil.day().into()) as usize
}
