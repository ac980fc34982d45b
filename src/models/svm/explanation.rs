//! From one row's likeness to the support vectors to the decision value, and on to the answer.

use super::{SupportVectors, worded};
use crate::data::{Table, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::svm::{Machine, class_pairs};
use crate::kernels::stats::descriptive::{argmax, norm, sum};
use crate::models::framework::explanation::{Abridged, Explanation, Row, Sum, highest_wins};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::view::figures::{faithful, figure};

pub fn explain(
    model: &SupportVectors,
    schema: &Schema,
    row: &Row,
    winner: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let decisions =
        model.fit.decisions(row.matrix(), monitor).map_err(|error| worded(error, &[]))?;
    let (decisions, classes) = (decisions.row(0).to_vec(), schema.target.class_names());
    let case = Case { model, schema, row, classes: &classes, decisions };
    let opening = Explanation::default().paragraph(format!(
        "The kernel is {}. It says how alike the row, u, and a support vector, v, are.",
        model.kernel_text()
    ));
    Ok(opening.then(match winner {
        None => case.machine(0, None)?.paragraph(case.in_target_units()),
        Some(_) if classes.len() == 2 => case.machine(0, Some((0, 1)))?,
        Some(winner) => case.tournament(winner, monitor)?,
    }))
}

fn is_inside_margin(decision: f64) -> bool {
    decision.abs() < 1.0
}

struct Case<'c> {
    model: &'c SupportVectors,
    schema: &'c Schema,
    row: &'c Row,
    classes: &'c [Text],
    /// Of each machine.
    decisions: Vec<f64>,
}

impl Case<'_> {
    /// One machine's sum. `pair` is the classes that it parts.
    fn machine(&self, index: usize, pair: Option<(usize, usize)>) -> Result<Explanation> {
        let (machine, decision) = (&self.model.fit.machines[index], self.decisions[index]);
        let support = self.support(machine, pair)?;
        let shown = Abridged::head(&support).adding(&["contribution"]).with_total("sum").block();
        let total = sum(&support.numbers("contribution")?);
        let mut steps = Explanation::default()
            .step("The support vectors, nearest first: contribution = kernel × coefficient", shown)
            .paragraph(format!(
                "The decision value is that sum, {}, plus the bias, {}, which makes {}.",
                figure(total),
                figure(machine.bias),
                faithful(decision, |shown| is_inside_margin(shown) == is_inside_margin(decision))
            ))
            .part("support", support)
            .part("bias", machine.bias)
            .part("decision", decision);
        if let Some(weights) = &machine.weights {
            let names = self.schema.encoder.names();
            let sum =
                Sum::new(Some(("bias", machine.bias)), names, self.row.cells(), weights.clone())?;
            let heading = "A linear kernel gives the same from one weight for each input";
            steps = steps.step(heading, sum.block("decision value")).part("terms", sum.terms);
        }
        Ok(steps.paragraph(pair.map_or(String::new(), |(first, last)| {
            let side = if decision > 0.0 { "above 0" } else { "not above 0" };
            let place = if is_inside_margin(decision) { "inside" } else { "clear of" };
            let class = &self.classes[if decision > 0.0 { last } else { first }];
            format!(
                "That is {side}, which means {class}. The row lies {place} the margin, which runs \
                 from −1 to 1."
            )
        })))
    }

    fn support(&self, machine: &Machine, pair: Option<(usize, usize)>) -> Result<Table> {
        let (fit, cells) = (&self.model.fit, self.row.cells());
        let measured = machine.terms.iter().map(|&(position, coefficient)| {
            let vector = fit.vectors.row(position).to_vec();
            let apart: Vec<f64> = vector.iter().zip(cells).map(|(a, b)| a - b).collect();
            (fit.support[position], norm(&apart), fit.kernel.value(cells, &vector), coefficient)
        });
        let mut measured: Vec<_> = measured.collect();
        measured.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut support = table! {"row" => measured.iter().map(|&(row, ..)| row)}?;
        if let Some((first, last)) = pair {
            let class =
                |coefficient| self.classes[if coefficient > 0.0 { last } else { first }].clone();
            support.add_all(
                &table! {"class" => measured.iter().map(|&(.., coefficient)| class(coefficient))}?,
            )?;
        }
        support.add_all(&table! {
            "distance" => measured.iter().map(|&(_, distance, ..)| distance),
            "kernel" => measured.iter().map(|&(_, _, kernel, _)| kernel),
            "coefficient" => measured.iter().map(|&(.., coefficient)| coefficient),
            "contribution" => measured.iter().map(|&(_, _, kernel, coefficient)| kernel * coefficient),
        }?)?;
        Ok(support)
    }

    fn in_target_units(&self) -> String {
        self.model.target_scaling.as_ref().map_or(String::new(), |scaling| {
            let (value, mean, sd) = (self.decisions[0], scaling.centers[0], scaling.spreads[0]);
            let [value, mean, sd, fitted] = [value, mean, sd, mean + sd * value].map(figure);
            format!(
                "The target was standardised too. Its mean, {mean}, plus its sd, {sd}, × {value} \
                 makes {fitted}."
            )
        })
    }

    /// Every pair's vote, with the winner's closest contest worked out.
    fn tournament(&self, winner: usize, monitor: &dyn Monitor) -> Result<Explanation> {
        let pairs: Vec<(usize, usize)> = class_pairs(self.classes.len()).collect();
        let name = |class: usize| self.classes[class].clone();
        let contests = || pairs.iter().zip(&self.decisions);
        let closeness = contests().map(|(&(first, last), decision)| {
            if first == winner || last == winner { -decision.abs() } else { f64::NEG_INFINITY }
        });
        let closeness: Vec<f64> = closeness.collect();
        let closest = argmax(&closeness);
        let machines = table! {
            "first" => pairs.iter().map(|pair| name(pair.0)),
            "last" => pairs.iter().map(|pair| name(pair.1)),
            "decision" => self.decisions.clone(),
            "vote" => contests().map(|(&(first, last), &decision)| name(if decision > 0.0 { last } else { first })),
        }?;
        let counts = self
            .model
            .fit
            .scores(self.row.matrix(), monitor)
            .map_err(|error| worded(error, &[]))?;
        let counts = counts.row(0).to_vec();
        let votes = table! {"class" => self.classes.iter().cloned(), "votes" => counts.clone()}?;
        let [first, last, best] = [pairs[closest].0, pairs[closest].1, winner].map(name);
        Ok(Explanation::default()
            .paragraph(format!(
                "Each pair of classes has a machine of its own. Here is the one for {first} \
                 against {last}, the closest contest that {best} is in."
            ))
            .then(self.machine(closest, Some(pairs[closest]))?)
            .step(
                "Each machine votes for its last class if its decision value is above 0",
                Abridged::by_rank(&machines, &closeness).block(),
            )
            .step("Votes", Abridged::by_rank(&votes, &counts).adding(&["votes"]).block())
            .paragraph(highest_wins(self.classes, &counts, winner, "most votes"))
            .part("machine", closest)
            .part("machines", machines)
            .part("votes", votes))
    }
}
