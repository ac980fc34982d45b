//! Random draws.

use super::arguments::{length, shape, take};
use crate::data::{Cells, Tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel;
use crate::kernels::exec::parallel::blocks;
use crate::kernels::stats::random::Random;
use crate::runtime::{Builtin, Call, Result, SEED, Value};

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
        Builtin::new("shuffle(xs)", shuffle)
            .about("The elements, or a table's rows, in random order.")
            .options(&[SEED])
            .example("shuffle(range(5))"),
    ]
}

fn seed(call: &mut Call) -> Result<()> {
    call.machine.random = Random::new(call.get("n")?);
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
    draw(call, |random| (low + random.below_wide(high.abs_diff(low)) as i64) as f64)
}

fn shuffle(call: &mut Call) -> Result<Value> {
    let mut positions: Vec<u32> = (0..length(call, "xs")? as u32).collect();
    call.random()?.shuffle(&mut positions);
    Ok(take(call.value("xs"), &positions))
}
