//! A Kaplan–Meier estimate multiplied out, and the picture of the curves.

use super::KaplanMeier;
use crate::data::number::exact;
use crate::data::{Cells, table};
use crate::kernels::models::survival::kaplan_meier::Curve;
use crate::models::framework::explanation::{Abridged, Explanation};
use crate::models::framework::pictures::{chosen_kind, refuse_data};
use crate::models::survival::steps::{MOST_CURVES, corner_heights, corner_times, survival_chart};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Chart, Layer, Mark, Paint, Stroke};
use crate::view::figures::{figure, significant};

/// The intervals of more curves would hide each other.
const MOST_BANDS: usize = 3;
/// More marks of censoring would merge into a thick line.
const MOST_TICKS: usize = 200;
/// How far such a mark reaches above and below its curve.
const TICK: f64 = 0.012;

pub fn explain(model: &KaplanMeier, call: &Call) -> Result<Value> {
    let (group, time) = asked_place(model, call)?;
    let (curve, name) = (&model.curves[group], &model.follow_up.time);
    let (heights, passed) = (curve.survival(), curve.times.partition_point(|&event| event <= time));
    let survival = curve.height_at(&heights, time);
    if survival.is_nan() {
        let error = error!("no row of this group was followed as far as {name} = {}", exact(time));
        return Err(
            call.blame("row", error.hint(format!("the curve ends at {}", exact(curve.end()))))
        );
    }
    let steps = table! {
        "time" => curve.times[..passed].iter().copied(),
        "at_risk" => curve.at_risk[..passed].iter().copied(),
        "events" => curve.events[..passed].iter().copied(),
        "fraction" => curve.fractions().take(passed),
        "survival" => heights[..passed].iter().copied(),
    }?;
    let rows = plural(curve.rows, "row");
    let whose = match model.grouping.has_inputs() {
        true => format!("The group {} starts", model.grouping.names()[group]),
        false => "The curve starts".to_owned(),
    };
    let opening = Explanation::titled("Kaplan–Meier survival: one estimate, step by step")
        .paragraph(format!(
            "{whose} with {rows}. A row is at risk until its event, or until it is censored. Up to \
         {name} = {} there are events at {}.",
            exact(time),
            plural(passed, "time")
        ));
    let heading =
        "fraction = 1 − events / at_risk, and survival is the product of the fractions so far";
    let page =
        if passed > 0 { opening.step(heading, Abridged::head(&steps).block()) } else { opening };
    Ok(page
        .part("steps", steps)
        .answer("Survival", format!("{} at {name} = {}", figure(survival), exact(time)))
        .into_value(survival))
}

/// The row's group and time. Without a row, the first group at its median, or else at its end.
fn asked_place(model: &KaplanMeier, call: &Call) -> Result<(usize, f64)> {
    if !call.has("row") {
        let first = &model.curves[0];
        return Ok((0, first.median().min(first.end())));
    }
    let error = match model.places(call, "row")? {
        (_, groups, _) if groups.len() != 1 => {
            error!("`explain` takes one row, but got {}", groups.len())
                .hint("pick one, as in `data[0]`")
        }
        (_, groups, times) if groups[0] == Cells::ABSENT || times[0].is_nan() => {
            error!("this row lacks its time or its group").hint("fill in what it lacks")
        }
        (_, groups, times) => return Ok((groups[0] as usize, times[0])),
    };
    Err(call.blame("row", error))
}

pub fn draw(model: &KaplanMeier, call: &Call) -> Result<Chart> {
    chosen_kind(call, &[("curves", ())])?;
    refuse_data(call)?;
    let title = match &model.test {
        Some(test) => format!(
            "Survival by {}: log-rank p = {}",
            model.grouping.inputs(),
            significant(test.p_value, 2)
        ),
        None => "Kaplan–Meier survival".to_owned(),
    };
    let (mut chart, count) = (survival_chart(title, &model.follow_up.time), model.curves.len());
    let mut shown = Vec::from_iter(model.curves.iter().zip(model.grouping.names()).enumerate());
    shown.sort_by_key(|(_, (curve, _))| std::cmp::Reverse(curve.rows));
    shown.truncate(MOST_CURVES);
    shown.sort_by_key(|(group, _)| *group);
    let censored: usize = shown.iter().map(|(_, (curve, _))| curve.censored.len()).sum();
    let has_ticks = (1..=MOST_TICKS).contains(&censored);
    let mut lines = Vec::new();
    for (series, (_, (curve, name))) in shown.into_iter().enumerate() {
        let (x, paint) = (corner_times(&curve.times, curve.end()), Paint::Series(series));
        if count <= MOST_BANDS {
            let [lower, upper] = model.bounds(curve).map(corner_heights);
            chart =
                chart.with(Layer::new(Mark::Band { x: x.clone(), lower, upper }, paint.clone()));
        }
        lines.extend(has_ticks.then(|| Layer::new(ticks(curve), paint.clone())));
        let line = Layer::line(x, corner_heights(curve.survival())).painted(paint);
        lines.push(if model.grouping.has_inputs() { line.labelled(name.as_str()) } else { line });
    }
    chart.layers.extend(lines);
    let notes = [
        (
            count <= MOST_BANDS,
            format!("Bands are {}% intervals.", significant(100.0 * model.level, 6)),
        ),
        (has_ticks, "Ticks mark censored rows.".to_owned()),
        (count > MOST_CURVES, format!("These are the {MOST_CURVES} largest of {count} groups.")),
    ];
    let notes =
        Vec::from_iter(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
    Ok(if notes.is_empty() { chart } else { chart.noted(notes.join(" ")) })
}

fn ticks(curve: &Curve) -> Mark {
    let heights = curve.survival();
    let ends = curve.censored.iter().map(|&time| {
        let height = curve.height_at(&heights, time);
        [time, height - TICK, time, height + TICK]
    });
    Mark::Segments { ends: ends.collect(), stroke: Stroke::Solid }
}
