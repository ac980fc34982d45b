//! Making, walking and ordering sequences.

use std::rc::Rc;

use super::arguments::{length, take, vector};
use crate::data::groups::{first_appearances, sorted_numbers};
use crate::data::hashing::{Index, hash};
use crate::data::table::Grouped;
use crate::data::table::stack::stack_rows;
use crate::data::tensor::compare::{flags, true_positions};
use crate::data::{Cells, Groups, Table, Tensor, tensor};
use crate::kernels::exec::{interrupt, parallel, room};
use crate::kernels::stats::ranks::{self, Ties};
use crate::kernels::stats::sort_key::sort_key;
use crate::runtime::{
    Builtin, Call, Derivative, FromValue, Intrinsic, List, Record, Result, Steps, Value,
};
use crate::syntax::error;

const DESCENDING: (&str, &str) = ("descending = false", "Largest first.");

const TIES: [(&str, Ties); 5] = [
    ("average", Ties::Average),
    ("min", Ties::Min),
    ("max", Ties::Max),
    ("dense", Ties::Dense),
    ("first", Ties::First),
];

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("range(start, stop) | range(stop)", range)
            .about(
                "The numbers from `start` (or 0) up to, but not including, `stop`. A `for` loop \
                 walks a range without building it.",
            )
            .option("step = 1", "The distance between them; a negative one counts down.")
            .example("range(1, 10, 2)")
            .intrinsic(Intrinsic::Range),
        Builtin::new("map(xs, f)", map)
            .about(
                "Calls `f` on each element, or on each row of a table, and collects the results.",
            )
            .example("map([1, 2, 3], fn(x) => x^2)")
            .with_effect()
            .derivative(Derivative::Carried),
        Builtin::new("reduce(xs, f, start)", reduce)
            .about(
                "Folds a sequence into one value: begins with `start`, and calls `f(so_far, x)` \
                 for each element.",
            )
            .example("reduce([1, 2, 3], fn(so_far, x) => so_far * 10 + x, 0)")
            .derivative(Derivative::Carried),
        Builtin::new("push(xs, v)", push)
            .about(
                "A sequence with one more element at its end. `xs` itself is unchanged, so write \
                 `xs = push(xs, v)`; that takes constant time.",
            )
            .example("push([1, 2], 3)")
            .intrinsic(Intrinsic::Push)
            .derivative(Derivative::Carried),
        Builtin::new("concat(parts)", concat)
            .about(
                "Joins sequences, tensors or tables end to end. The columns of tables are matched \
                 by name.",
            )
            .option("axis = 0", "0 adds rows; 1 sets matrices or tables side by side.")
            .example("concat([[1, 2], [3]])")
            .intrinsic(Intrinsic::Concat)
            .surplus_hint("put the parts in brackets: `concat([a, b])`")
            .derivative(Derivative::Moves(&["parts"])),
        Builtin::new("sort(xs)", sort)
            .about(
                "The elements in order: texts by code point, a category by its levels, `missing` \
                 last. For a table, see `sort_by`.",
            )
            .options(&[DESCENDING])
            .example("sort([3, 1, 2])")
            .for_all_groups(|call, x| {
                let (members, order) = (x.partition.members(), order_in_groups(call, x)?);
                let codes = &x.partition.codes;
                let source = |row: usize| members.of(codes[row] as usize)[order[row] as usize];
                let rows = parallel::generate(order.len(), 1, source);
                Some(x.with_cells(x.cells().take(&rows)).into())
            }),
        Builtin::new("order(xs)", |call| Ok(sort_order(call)?.into_iter().collect::<Tensor>()))
            .about("The positions that would sort a vector. Equal elements keep their order.")
            .options(&[DESCENDING])
            .example("order([30, 10, 20])")
            .for_all_groups(|call, x| {
                Some(x.with_cells(Cells::Numbers(order_in_groups(call, x)?)).into())
            })
            .derivative(Derivative::Flat),
        Builtin::new("reverse(xs)", |call| {
            Ok(take(call.value("xs"), &(0..length(call, "xs")? as u32).rev().collect::<Vec<_>>()))
        })
        .about("The elements, or a table's rows, from last to first.")
        .example("reverse([1, 2, 3])")
        .for_all_groups(|_, x| Some(x.moved(|position, size| Some(size - 1 - position)).into()))
        .derivative(Derivative::Moves(&["xs"])),
        Builtin::new("unique(xs)", unique)
            .about("Each distinct element once, in order of first appearance.")
            .example("unique([3, 1, 3, 2])")
            .for_all_groups(|_, x| {
                let groups = Cells::Numbers(parallel::map_cells(&x.partition.codes, f64::from));
                Some(x.only(&first_appearances(&[&groups, x.cells()], groups.len())).into())
            }),
        Builtin::new("which(mask)", which)
            .about("The positions at which a mask is `true`.")
            .example("which([5, 0, 7] > 1)")
            .for_all_groups(|_, mask| {
                let rows = true_positions(&flags(&mask.column, "").ok()?, false).ok()?;
                Some(mask.partition.row_numbers().only(&rows).into())
            }),
        Builtin::new("rank(xs)", rank)
            .about("Each element's place in the sort order, from 1. A missing one has none.")
            .option(
                "ties = \"average\"",
                "Equal elements share the mean of their places; or the \"min\" or the \"max\"; or \
                 one place with no gap after it (\"dense\"); or keep their order (\"first\").",
            )
            .options(&[DESCENDING])
            .for_all_groups(|call, x| {
                Some(x.with_cells(Cells::Numbers(x.changed(ranking(call).ok()?))).into())
            })
            .example("rank([10, 30, 10])")
            .derivative(Derivative::Flat),
        Builtin::new("list(xs)", |call| {
            Ok(call.about("xs", call.value("xs").elements())?.collect::<List>())
        })
        .about("The elements as a list, which unlike a tensor can go on to hold anything.")
        .example(r#"push(list([1, 2]), 3)"#)
        .derivative(Derivative::Carried),
        Builtin::new("zip(a, b)", zip)
            .about("Pairs up two sequences of one length.")
            .example(r#"zip(["a", "b"], [1, 2])"#)
            .derivative(Derivative::Carried),
        Builtin::new("enumerate(xs)", enumerate)
            .about("Pairs each element with its position.")
            .example(r#"for [i, name] in enumerate(["a", "b"]) { print(i, name) }"#)
            .derivative(Derivative::Carried),
        Builtin::new("keys(r)", keys)
            .about("The names of a record's or a model's fields.")
            .example("keys({a: 1, b: 2})")
            .intrinsic(Intrinsic::Keys)
            .derivative(Derivative::Carried),
        Builtin::new("values(r)", |call| {
            Ok(call.get::<Rc<Record>>("r")?.values().iter().cloned().collect::<Value>())
        })
        .about("The values of a record's fields.")
        .example("values({a: 1, b: 2})")
        .derivative(Derivative::Carried),
    ]
}

fn range(call: &mut Call) -> Result<Tensor> {
    let steps = Steps::of(call)?;
    tensor::reserve(&[steps.count], call.monitor())?;
    Ok(steps.to_tensor())
}

fn map(call: &mut Call) -> Result<Value> {
    let (elements, function) =
        (call.about("xs", call.value("xs").elements())?, call.function("f")?);
    elements.map(|element| call.apply(&function, &[element])).collect()
}

fn reduce(call: &mut Call) -> Result<Value> {
    let (mut elements, function) =
        (call.about("xs", call.value("xs").elements())?, call.function("f")?);
    let start = call.take("start");
    elements.try_fold(start, |so_far, element| {
        call.machine.apply_to_owned(&function, [so_far, element].into_iter(), call.span)
    })
}

fn push(call: &mut Call) -> Result<Value> {
    let (mut sequence, element) = (call.take("xs"), call.take("v"));
    call.about("xs", sequence.push(element))?;
    Ok(sequence)
}

fn concat(call: &mut Call) -> Result<Value> {
    let parts: Vec<Value> = call.about("parts", call.value("parts").elements())?.collect();
    let axis = call
        .get::<i64>("axis")
        .map_err(|error| error.hint("put the parts in brackets: `concat([a, b])`"))?;
    let is_empty = |part: &Value| matches!(part, Value::Tensor(tensor) if tensor.shape() == [0]);
    if parts.iter().any(|part| matches!(part, Value::Table(_))) {
        let tables = parts
            .iter()
            .filter(|part| !is_empty(part))
            .map(Rc::<Table>::from_value)
            .collect::<Option<Vec<_>>>();
        let tables = tables.ok_or_else(|| {
            error!("tables can be joined only with tables")
                .hint("`table([row])` makes a table of a record")
        })?;
        return Ok(match axis {
            0 => stack_rows(&tables, call.monitor())?,
            1 => Table::new(
                tables
                    .iter()
                    .flat_map(|table| table.iter())
                    .map(|(name, column)| (name, column.clone())),
            )?,
            _ => return Err(call.wrong("axis", "0 or 1")),
        }
        .into());
    }
    if let Some(other) =
        parts.iter().find(|part| !matches!(part, Value::Tensor(_) | Value::List(_)))
    {
        return Err(error!("`concat` joins sequences, but one part is {}", other.describe())
            .hint("put a single value in brackets of its own; `join_text` joins texts"));
    }
    let tensors: Vec<&Tensor> = parts
        .iter()
        .filter_map(|part| if let Value::Tensor(tensor) = part { Some(&**tensor) } else { None })
        .collect();
    if tensors.len() == parts.len() {
        return Ok(Tensor::concat(&tensors, axis as f64, call.monitor())?.into());
    }
    if axis != 0 {
        return Err(call.wrong("axis", "0, since a list has one axis,"));
    }
    Ok(parts.iter().flat_map(|part| part.elements().into_iter().flatten()).collect::<List>().into())
}

fn sort(call: &mut Call) -> Result<Value> {
    match call.value("xs") {
        Value::Tensor(tensor)
            if let (Cells::Numbers(numbers), 1) = (tensor.cells(), tensor.axes()) =>
        {
            Ok(sorted_numbers(numbers, call.get("descending")?).into())
        }
        other => Ok(take(other, &sort_order(call)?)),
    }
}

fn sort_order(call: &Call) -> Result<Vec<u32>> {
    let keys = vector(call, "xs").map_err(|mut error| {
        if matches!(call.value("xs"), Value::Table(_)) {
            error.hints = vec!["sort a table with `sort_by(t, \"column\")`".to_owned()];
        }
        error
    })?;
    Ok(Groups::directed([(keys.cells(), call.get("descending")?)], keys.len()).order())
}

/// `order` within each group.
fn order_in_groups(call: &Call, x: &Grouped) -> Option<Vec<f64>> {
    let sign = if call.get("descending").ok()? { -1.0 } else { 1.0 };
    Some(x.changed(|keys, order| {
        order.iter_mut().zip(0..).for_each(|(cell, position)| *cell = f64::from(position));
        let key = |position: f64| (sort_key(sign * keys[position as usize]), position as usize);
        parallel::sort_by(order, |&a, &b| key(a).cmp(&key(b)));
    }))
}

fn unique(call: &mut Call) -> Result<Value> {
    let firsts = match call.value("xs") {
        Value::Tensor(tensor) if tensor.axes() > 1 => {
            let width = tensor.cells().len() / tensor.len().max(1);
            let cells_of = |column: usize| {
                (0..tensor.len()).map(|row| (row * width + column) as u32).collect::<Vec<_>>()
            };
            let columns: Vec<_> =
                (0..width).map(|column| tensor.cells().take(&cells_of(column))).collect();
            first_appearances(&Vec::from_iter(&columns), tensor.len())
        }
        Value::List(list) if vector(call, "xs").is_err() => {
            let (mut firsts, mut seen) = (Vec::new(), Index::with_room(list.len()));
            for (position, element) in list.iter().enumerate() {
                call.monitor().check()?;
                let is_match = |known: usize| list[known].equals(element);
                if seen.find_or_add(digest(element, 0), position, is_match) == position {
                    firsts.push(position as u32);
                }
            }
            firsts
        }
        Value::Table(_) => {
            return Err(call.wrong("xs", "a sequence").hint("for a table's rows, use `distinct`"));
        }
        _ => vector(call, "xs").map(|keys| first_appearances(&[keys.cells()], keys.len()))?,
    };
    Ok(take(call.value("xs"), &firsts))
}

/// The same for equal values. What lies deep inside them is left to the comparison.
fn digest(value: &Value, depth: usize) -> u32 {
    interrupt::checkpoint();
    match value.plain() {
        Value::Number(number) | Value::Date(number) => hash(sort_key(number.get())),
        Value::Text(text) => hash(text.as_str()),
        Value::True => 1,
        _ if depth == 3 => 0,
        Value::Record(record) => record
            .iter()
            .fold(0, |sum, (key, field)| sum ^ hash((key.as_str(), digest(field, depth + 1)))),
        other => (other.elements().into_iter().flatten())
            .fold(0, |so_far, element| hash((so_far, digest(&element, depth + 1)))),
    }
}

fn which(call: &mut Call) -> Result<Tensor> {
    let mask = vector(call, "mask")?;
    Ok(call
        .about("mask", flags(&mask, "`which`").and_then(|flags| true_positions(&flags, false)))?
        .into_iter()
        .collect())
}

fn rank(call: &mut Call) -> Result<Vec<f64>> {
    let keys = vector(call, "xs")?;
    let mut ranks = vec![0.0; keys.len()];
    ranking(call)?(&keys.cells().sortable(), &mut ranks);
    Ok(ranks)
}

/// What writes the ranks that a call asks for.
fn ranking(call: &Call) -> Result<impl Fn(&[f64], &mut [f64]) + use<>> {
    let (ties, descending) = (call.choice("ties", &TIES)?, call.get("descending")?);
    Ok(move |keys: &[f64], places: &mut [f64]| ranks::rank(keys, ties, descending, places))
}

fn pairs(a: impl Iterator<Item = Value>, b: impl Iterator<Item = Value>) -> List {
    a.zip(b).map(|(a, b)| List::from_iter([a, b]).into()).collect()
}

fn zip(call: &mut Call) -> Result<List> {
    let (a, b) = (
        call.about("a", call.value("a").elements())?,
        call.about("b", call.value("b").elements())?,
    );
    if a.len() != b.len() {
        return Err(error!(
            "`zip` needs sequences of one length, but these have {} and {}",
            a.len(),
            b.len()
        )
        .hint("slice the longer one first"));
    }
    Ok(pairs(a, b))
}

fn enumerate(call: &mut Call) -> Result<List> {
    Ok(pairs((0usize..).map(Value::from), call.about("xs", call.value("xs").elements())?))
}

fn keys(call: &mut Call) -> Result<Value> {
    match call.value("r") {
        Value::Record(record) => Ok(room::collect(record.keys().iter().cloned()).into()),
        Value::Model(model) => Ok(model.field_names().into_iter().map(Value::from).collect()),
        Value::Table(_) => Err(call.wrong("r", "a record").hint("for a table, use `columns(t)`")),
        _ => Err(call.wrong("r", "a record")),
    }
}
