//! What a supervised model predicts: classes, or numbers that may have been transformed.

use crate::data::formula::{Factor, Function, Quantity};
use crate::data::{Cells, Groups, Kind, Result, Text, number};
use crate::syntax::error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Classify,
    Regress,
}

#[derive(Clone, Debug)]
pub struct Target {
    /// The column, or `y` where the target was passed by itself.
    pub column: Text,
    pub transform: Option<Function>,
    /// Sorted, and of the column's own kind. `None` for regression.
    pub classes: Option<Cells>,
}

/// The target in each training row, as a kernel takes it.
pub enum Response {
    Classes(Vec<u32>),
    Numbers(Vec<f64>),
}

impl Response {
    /// Empty for regression.
    pub fn codes(&self) -> &[u32] {
        if let Response::Classes(codes) = self { codes } else { &[] }
    }

    /// Empty for classification.
    pub fn numbers(&self) -> &[f64] {
        if let Response::Numbers(numbers) = self { numbers } else { &[] }
    }
}

impl Target {
    /// `cells` are the factor's values, without gaps. Without a task, they decide it.
    pub fn learn(factor: &Factor, cells: &Cells, task: Option<Task>) -> Result<(Target, Response)> {
        let transform = if let Factor::Computed(Quantity::Apply(function, _)) = factor {
            Some(*function)
        } else {
            None
        };
        let mut target = Target { column: factor.columns()[0].clone(), transform, classes: None };
        let implied = match factor {
            Factor::Category(_) => Some(Task::Classify),
            _ => transform.map(|_| Task::Regress),
        };
        if task.zip(implied).is_some_and(|(task, implied)| task != implied) {
            return Err(error!("the form of the target does not suit this task").hint(
                "`category(y)` is for classification, and `log(y)` or `sqrt(y)` for regression",
            ));
        }
        if task.or(implied).map_or_else(|| guess_task(factor, cells), Ok)? == Task::Regress {
            let numbers = cells.numbers().ok_or_else(|| {
                error!(
                    "the target `{factor}` holds {}s, and regression needs numbers",
                    cells.kind()
                )
                .hint("to predict classes, use a classifier such as `lda`, `knn` or `svm`")
            })?;
            return Ok((target, Response::Numbers(numbers.into_owned())));
        }
        let groups = Groups::of(cells);
        let classes = cells.take(&groups.firsts);
        if groups.len() < 2 {
            return Err(error!(
                "the target `{factor}` is {} in every row",
                classes.get(0).quoted()
            )
            .hint("a classifier needs rows of two classes or more"));
        }
        if implied.is_none()
            && groups.len() > 20
            && cells.kind() == Kind::Number
            && (!are_whole(&classes) || 2 * groups.len() > cells.len())
        {
            return Err(error!("the target `{factor}` has {} different numbers, which look like amounts, not classes", groups.len())
                .hint(format!("use `regress`, or make bands with `cut`; if they are classes, write `category({factor})`")));
        }
        target.classes = Some(classes);
        Ok((target, Response::Classes(groups.codes)))
    }

    pub fn class_count(&self) -> usize {
        self.classes.as_ref().map_or(0, Cells::len)
    }

    pub fn class_names(&self) -> Vec<Text> {
        self.classes.iter().flat_map(Cells::iter).map(|class| class.to_text()).collect()
    }

    /// A kernel's answers, on the column's own scale and of its kind.
    pub fn decode(&self, response: Response) -> Cells {
        match (response, &self.classes) {
            (Response::Classes(codes), Some(classes)) => classes.take(&codes),
            (Response::Classes(codes), None) => {
                Cells::Numbers(codes.into_iter().map(f64::from).collect())
            }
            (Response::Numbers(numbers), _) => match self.transform.and_then(Function::inverse) {
                Some(undo) => Cells::Numbers(numbers.into_iter().map(undo).collect()),
                None => Cells::Numbers(numbers),
            },
        }
    }

    /// A value of the column, on the scale that the model is fitted on.
    pub fn transformed(&self, value: f64) -> f64 {
        self.transform.map_or(value, |function| function.apply(value))
    }

    /// `y`, or `log(y)`.
    pub fn label(&self) -> String {
        self.transform.map_or_else(
            || self.column.to_string(),
            |function| format!("{}({})", function.name(), self.column),
        )
    }
}

fn are_whole(cells: &Cells) -> bool {
    cells
        .numbers()
        .is_some_and(|numbers| numbers.iter().all(|&value| number::whole(value).is_some()))
}

fn guess_task(factor: &Factor, cells: &Cells) -> Result<Task> {
    let Cells::Numbers(numbers) = cells else { return Ok(Task::Classify) };
    let mut distinct = Vec::new();
    for number in numbers {
        if distinct.len() > 20 {
            return Ok(Task::Regress);
        } else if !distinct.contains(number) {
            distinct.push(*number);
        }
    }
    match distinct.len() {
        2 => Ok(Task::Classify),
        count @ 3..=20 if numbers.len() >= 2 * count && are_whole(&Cells::Numbers(distinct)) => {
            Err(error!("the target `{factor}` has {count} different whole numbers, which could be classes or amounts")
                .hint("say which, with `task = \"classify\"` or `task = \"regress\"`"))
        }
        _ => Ok(Task::Regress),
    }
}
