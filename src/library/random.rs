//! Random draws.

use super::arguments::{length, shape, take};
use crate::data::{Cells, Tensor, tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel;
use crate::kernels::exec::parallel::blocks;
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::random::Random;
use crate::runtime::{Builtin, Call, FromValue, Result, SEED, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("seed(n)", seed)
            .about(
                "Restarts the stream of random numbers. Every script begins as if with `seed(0)`, \
                 so it gives the same numbers on every run.",
            )
            .example("seed(42)\nuniform(2)")
            .with_effect(),
        Builtin::new("uniform() | uniform(shape)", uniform)
            .about("Numbers spread evenly between two bounds. Without a shape, one number.")
            .options(&[
                ("low = 0", "The least possible."),
                ("high = 1", "The bound above, never reached."),
                SEED,
            ])
            .by_name()
            .example("uniform(3, low = -1, high = 1)"),
        Builtin::new("normal() | normal(shape)", normal)
            .about("Numbers from the normal distribution. Without a shape, one number.")
            .options(&[
                ("mean = 0", "Their centre."),
                ("sd = 1", "Their standard deviation."),
                SEED,
            ])
            .by_name()
            .example("normal([2, 3], mean = 10, sd = 2)"),
        Builtin::new("integers() | integers(shape)", integers)
            .about("Whole numbers, each as likely as another. Without a shape, one number.")
            .options(&[
                ("low = 0", "The least possible."),
                ("high", "One more than the greatest possible."),
                SEED,
            ])
            .by_name()
            .example("integers(5, low = 1, high = 7)"),
        Builtin::new("sample(xs, n)", sample)
            .about("`n` elements, rows of a table, or values of a distribution, drawn at random.")
            .options(&[("replace = false", "Whether one may be drawn again."), SEED])
            .example("sample(range(100), 3)"),
        Builtin::new("shuffle(xs)", shuffle)
            .about("The elements, or a table's rows, in random order.")
            .options(&[SEED])
            .example("shuffle(range(5))"),
    ]
}

fn seed(call: &mut Call) -> Result<()> {
    call.machine.random = Random::new(call.get::<usize>("n")? as u64);
    Ok(())
}

fn draw(call: &mut Call, one: impl Fn(&mut Random) -> f64) -> Result<Tensor> {
    let ((shape, count), mut random) = (shape(call)?, call.random()?);
    let numbers = interrupt::steps(count).map(|_| one(&mut random));
    Ok(Tensor::new(&shape, Cells::Numbers(numbers.collect())))
}

fn uniform(call: &mut Call) -> Result<Tensor> {
    let low = call.finite("low")?;
    let high = call.number_where("high", "a finite number not below `low`", |high| {
        high >= low && (high - low).is_finite()
    })?;
    draw(call, |random| low + (high - low) * random.uniform())
}

fn normal(call: &mut Call) -> Result<Tensor> {
    let (mean, sd) = (call.finite("mean")?, call.non_negative("sd")?);
    let ((shape, count), mut random) = (shape(call)?, call.random()?);
    let mut numbers = Vec::with_capacity(count);
    for block in blocks(count, 8 * parallel::BLOCK) {
        let points: Vec<_> = block.map(|_| random.in_disc()).collect();
        numbers.extend(parallel::map_cells(&points, |point| mean + sd * point.normal()));
    }
    Ok(Tensor::new(&shape, Cells::Numbers(numbers)))
}

fn integers(call: &mut Call) -> Result<Tensor> {
    let (low, high): (i64, i64) = (call.get("low")?, call.get("high")?);
    if high <= low {
        return Err(call.wrong("high", "a whole number above `low`"));
    }
    draw(call, |random| (low + random.below((high - low) as usize) as i64) as f64)
}

fn sample(call: &mut Call) -> Result<Value> {
    if let Some(law) = Distribution::from_value(call.value("xs")) {
        call.refuse(&["replace"], "does not apply to a distribution, which never runs out")?;
        let count = tensor::reserve(&[call.get("n")?], call.monitor())?;
        return Ok(law.sample(count, &mut call.random()?).into());
    }
    let (available, wanted, replace) =
        (length(call, "xs")?, call.get::<usize>("n")?, call.get::<bool>("replace")?);
    if wanted > available && (!replace || available == 0) {
        return Err(call
            .blame("n", error!("cannot draw {wanted} from {}", plural(available, "element")))
            .hint("`replace = true` lets one be drawn again"));
    }
    let width = match call.value("xs") {
        Value::Tensor(tensor) => tensor.shape()[1..].iter().product(),
        Value::Table(table) => table.width(),
        _ => 2,
    };
    tensor::reserve(&[wanted, width], call.monitor())?;
    let mut random = call.random()?;
    let positions = match replace {
        true => interrupt::steps(wanted).map(|_| random.below(available) as u32).collect(),
        false => distinct_draws(&mut random, wanted, available),
    };
    Ok(take(call.value("xs"), &positions))
}

/// A shuffle that stops early. For a few of many, it notes only the places that it has disturbed.
fn distinct_draws(random: &mut Random, wanted: usize, available: usize) -> Vec<u32> {
    let places =
        interrupt::steps(wanted).map(|index| (index, index + random.below(available - index)));
    if wanted > available / 64 {
        let mut positions: Vec<u32> = (0..available as u32).collect();
        places.for_each(|(index, place)| positions.swap(index, place));
        positions.truncate(wanted);
        return positions;
    }
    let mut moved = foldhash::HashMap::default();
    let draw = |(index, place): (usize, usize)| {
        let displaced = moved.get(&index).copied().unwrap_or(index);
        moved.insert(place, displaced).unwrap_or(place) as u32
    };
    places.map(draw).collect()
}

fn shuffle(call: &mut Call) -> Result<Value> {
    let mut positions: Vec<u32> = (0..length(call, "xs")? as u32).collect();
    call.random()?.shuffle(&mut positions);
    Ok(take(call.value("xs"), &positions))
}
