//! The summary of Kaplan–Meier curves: their medians, a few of their heights, and their comparison.

use super::KaplanMeier;
use crate::data::number::exact;
use crate::data::{Table, Tensor, table};
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

/// The times at which the curves are shown, at most.
const LANDMARKS: f64 = 5.0;

pub fn page(model: &KaplanMeier) -> Result<Document> {
    let rows = model.curves.iter().fold(0, |rows: usize, curve| rows.saturating_add(curve.rows));
    let events = model.curves.iter().flat_map(|curve| &curve.events);
    let events = events.fold(0, |all: usize, &events| all.saturating_add(events));
    let (time, level) = (&model.follow_up.time, significant(100.0 * model.level, 6));
    let mut page = Document::titled(format!("Kaplan–Meier survival: {}", model.formula))
        .paragraph(format!(
            "Fitted on {}: {} and {} censored.",
            plural(rows, "row"),
            plural(events, "event"),
            rows - events
        ))
        .table(format!("Median {time}, with its {level}% interval"), &model.group_table()?);
    if model.curves.iter().any(|curve| curve.median_of(&model.bounds(curve)[1]).is_nan()) {
        page = page.paragraph("A figure is missing where its curve is not seen to fall to 0.5.");
    }
    let landmarks = landmarks(model)?;
    if landmarks.width() > 1 {
        page = page.table(format!("Survival, by {time}"), &landmarks);
    }
    Ok(match &model.test {
        Some(test) => {
            let [statistic, p_value] = [test.steps[test.statistic].value, test.p_value].map(figure);
            let freedom = plural(test.df.first().map_or(0, |&df| df as usize), "degree");
            let line = format!("χ² = {statistic} on {freedom} of freedom (p = {p_value})");
            page.pairs([("Log-rank test", line)])
        }
        None if model.curves.len() > 1 => {
            page.paragraph("The groups have no events by which they could be compared.")
        }
        None => page,
    })
}

/// Each curve's height at a few round times.
fn landmarks(model: &KaplanMeier) -> Result<Table> {
    let end = model.curves.iter().fold(0.0, |end, curve| curve.end().max(end));
    let power = (end / (LANDMARKS + 1.0)).log10().floor().clamp(-300.0, 300.0) as i32;
    // Dividing by a whole power of 10 gives the float that is written shortest.
    let scaled =
        |whole: f64| if power < 0 { whole / 10f64.powi(-power) } else { whole * 10f64.powi(power) };
    let is_enough = |&step: &f64| scaled(step) * (LANDMARKS + 1.0) > end;
    let step = [1.0, 2.0, 5.0].into_iter().find(is_enough).unwrap_or(10.0);
    let times = (1..=LANDMARKS as u32).map(|count| scaled(step * f64::from(count)));
    let heights = Vec::from_iter(model.curves.iter().map(|curve| (curve, curve.survival())));
    let mut table = Table::new([("group", Tensor::from(model.grouping.labels.clone()))])?;
    for time in times.filter(|&time| time <= end) {
        let survival = heights.iter().map(|(curve, heights)| curve.height_at(heights, time));
        table.add_all(&table! {exact(time).as_str() => survival}?)?;
    }
    Ok(table)
}
