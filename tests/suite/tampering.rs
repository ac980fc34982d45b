//! A saved file whose checksum is right but whose parts disagree is refused, or else harmless.

use std::fs;
use std::rc::Rc;

use mls::data::files::saved;
use mls::data::{Cell, Cells, Datum, Tensor};
use mls::kernels::exec::monitor::Unwatched;

use crate::runner::{Folder, check_all, files, project};
use crate::trials::{some, survive};

const NUMBERS: [f64; 8] = [0.0, 1.0, -1.0, 1e6, 9e15, 1e308, f64::INFINITY, f64::NAN];

fn sample(name: &str) -> Datum {
    let bytes = fs::read(project(&format!("tests/saved/1/{name}.mlsd"))).unwrap();
    saved::read(&bytes, &Unwatched).unwrap()
}

#[test]
fn every_sample_may_be_tampered_with() {
    let samples = files("tests/saved/1", "mlsd").into_iter().map(|(name, _)| (name.clone(), name));
    check_all(&samples.collect::<Vec<_>>(), |name| {
        let (folder, datum, is_model) =
            (Folder::new(), sample(name), !crate::contract::PLAIN_SAMPLES.contains(&name.as_str()));
        let mut changes = changes(&datum);
        changes.retain(|(path, _)| !is_model || path.starts_with(".m."));
        let trial = |(index, (path, datum)): (usize, &(String, Datum))| {
            folder.write(&format!("{index}.mlsd"), saved::write(datum).unwrap());
            format!("_ = attempt(fn() => ask(use_file(\"{index}.mlsd\"))) # {path}")
        };
        let trials: Vec<String> = some(changes, 40, name).iter().enumerate().map(trial).collect();
        let opening = match is_model {
            true => crate::contract::script(name, "fn ask(s) => text(answers(s.m, s.rows))"),
            false => "fn ask(s) => s".to_owned(),
        };
        survive(&folder, &opening, &trials)
    });
}

/// Each of these would otherwise give a wrong answer, a panic or an endless loop.
#[test]
fn parts_that_disagree_are_refused_on_loading() {
    let cases = [
        ("tree", "nodes[0].split.left = 0"),
        ("tree", "nodes[0].split.column = 1000000"),
        ("forest", "trees[0].parents: first = 1"),
        ("forest", "trees[0].parents: all = 0"),
        ("forest", "trees[0].inputs: first = 1000000"),
        ("forest", "trees[0].leaves: first = 0"),
        ("forest", "trees[0].outputs: first = 1000000"),
        ("regress", "line.weights: a column fewer"),
        ("regress", "encoder.columns: one fewer"),
        ("lda", "target.classes: a row twice"),
        ("knn", "k = 1000000"),
        ("svm", "fit.machines: one fewer"),
        ("kmeans", "precedence: first = 1000000"),
        ("agglomerative", "merges[0][0]: first = 1000000"),
        ("arima", "plain.differences = 9000000000000000"),
        ("ets", "last.seasons: a row fewer"),
        ("apriori", "offsets: first = 1000000"),
        ("mlp", "outputs.target.classes: a row fewer"),
        ("als", "users.ids: a row twice"),
    ];
    check_all(&cases.map(|case| (format!("{case:?}"), case)), |&(name, change)| {
        let changed = changes(&sample(name)).into_iter().find(|(path, _)| path.ends_with(change));
        let bytes = saved::write(&changed.ok_or("there is no such part")?.1).unwrap();
        Folder::new().write("m.mlsd", bytes).run("load(\"m.mlsd\")").failed_with(&["damaged"])
    });
}

/// Every tree that differs from this one in one place, with the way there and what was done.
fn changes(datum: &Datum) -> Vec<(String, Datum)> {
    let mut all = own_changes(datum);
    let mut within = |step: String, part: &Datum, rebuild: &dyn Fn(Datum) -> Datum| {
        all.extend(
            changes(part).into_iter().map(|(path, new)| (step.clone() + &path, rebuild(new))),
        );
    };
    match datum {
        Datum::Tagged(tag, part) => {
            within(String::new(), part, &|new| Datum::Tagged(tag.clone(), new.into()))
        }
        Datum::Record(fields) => (0..fields.len()).for_each(|at| {
            let key = &fields[at].0;
            let rebuild = |new| Datum::Record(replaced(fields, at, (key.clone(), new)));
            within(format!(".{key}"), &fields[at].1, &rebuild)
        }),
        Datum::List(items) => {
            (0..items.len()).filter(|&at| at < 3 || at + 1 == items.len()).for_each(|at| {
                within(format!("[{at}]"), &items[at], &|new| Datum::List(replaced(items, at, new)))
            })
        }
        _ => {}
    }
    all
}

fn replaced<T: Clone>(items: &[T], at: usize, new: T) -> Vec<T> {
    [&items[..at], &[new], &items[at + 1..]].concat()
}

fn own_changes(datum: &Datum) -> Vec<(String, Datum)> {
    let number = |number: f64| (format!(" = {number}"), Datum::Cell(Cell::Number(number)));
    let named = |what: &str, datum| (format!(": {what}"), datum);
    let mut all = match datum {
        Datum::None => return vec![number(0.0), number(9e15)],
        Datum::Cell(Cell::Number(old)) => {
            NUMBERS.into_iter().chain([old - 1.0, old + 1.0]).map(number).collect()
        }
        Datum::Cell(Cell::Bool(flag)) => vec![named("turned", Datum::Cell(Cell::Bool(!flag)))],
        Datum::Cell(_) => vec![named("empty", Datum::Cell(Cell::Text("".into())))],
        Datum::Tensor(tensor) => (tensor_changes(tensor).into_iter())
            .map(|(what, tensor)| named(&what, Datum::Tensor(Rc::new(tensor))))
            .collect(),
        Datum::Table(table) => vec![
            named("no rows", Datum::Table(table.take(&[]).into())),
            named("no columns", Datum::Table(Rc::default())),
        ],
        Datum::List(items) if !items.is_empty() => vec![
            named("empty", Datum::List(Vec::new())),
            named("one fewer", Datum::List(items[1..].to_vec())),
            named("one more", Datum::List([items, &items[..1]].concat())),
            named("reversed", Datum::List(items.iter().rev().cloned().collect())),
        ],
        _ => Vec::new(),
    };
    all.push(named("absent", Datum::None));
    all
}

fn tensor_changes(tensor: &Tensor) -> Vec<(String, Tensor)> {
    let (cells, rows) = (tensor.cells(), tensor.len() as u32);
    if cells.is_empty() {
        return vec![("filled".to_owned(), vec![1.0].into())];
    }
    let width = cells.len() / tensor.len();
    let of_rows = |rows: Vec<u32>| {
        let starts: Vec<u32> = rows.iter().map(|row| row * width as u32).collect();
        Tensor::new(&replaced(tensor.shape(), 0, rows.len()), cells.take_runs(&starts, width))
    };
    let mut all = vec![
        ("no rows".to_owned(), of_rows(Vec::new())),
        ("a row fewer".to_owned(), of_rows((1..rows).collect())),
        ("a row more".to_owned(), of_rows((0..rows).chain([0]).collect())),
        ("a row twice".to_owned(), of_rows((1..rows).chain([rows - 1]).collect())),
        ("reversed".to_owned(), of_rows((0..rows).rev().collect())),
    ];
    if tensor.axes() == 2 {
        let starts: Vec<u32> = (0..rows).map(|row| row * width as u32).collect();
        let narrow = Tensor::new(&[tensor.len(), width - 1], cells.take_runs(&starts, width - 1));
        all.push(("a column fewer".to_owned(), narrow));
    }
    let Cells::Numbers(numbers) = cells else {
        let gap = replaced(&Vec::from_iter(0..cells.len() as u32), 0, Cells::ABSENT);
        all.push(("a gap".to_owned(), tensor.with_cells(cells.take(&gap))));
        return all;
    };
    for number in NUMBERS {
        let of = |numbers| tensor.with_cells(Cells::Numbers(numbers));
        all.push((format!("first = {number}"), of(replaced(numbers, 0, number))));
        all.push((format!("all = {number}"), of(vec![number; numbers.len()])));
    }
    all
}
