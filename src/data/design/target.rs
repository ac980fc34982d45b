//! What a supervised model predicts: classes, or numbers that may have been transformed.

use crate::data::formula::{Factor, Function, Quantity};
use crate::data::{Cell, Cells, Groups, Kind, Result, Text, number};
use crate::kernels::exec::room;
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
    /// Of two classes, the one that their labels call positive.
    pub positive: Option<usize>,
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
        let mut target = Target {
            column: factor.columns()[0].clone(),
            transform,
            classes: None,
            positive: None,
        };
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
            return Ok((target, Response::Numbers(room::owned(numbers))));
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
            return Err(error!(
                "the target `{factor}` has {} different numbers, which look like amounts, not \
                 classes",
                groups.len()
            )
            .hint(format!(
                "use `regress`, or make bands with `cut`; if they are classes, write \
                 `category({factor})`"
            )));
        }
        target.positive = labelled_positive(&classes)
            .filter(|_| classes.len() == 2)
            .and_then(|positive| classes.iter().position(|class| class == positive));
        target.classes = Some(classes);
        Ok((target, Response::Classes(groups.codes)))
    }

    /// The position of the positive one of two classes: the last, unless the labels say otherwise.
    pub fn positive(&self) -> usize {
        self.positive.unwrap_or(1)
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

/// The positive class of one or two sorted classes, if their labels tell it. Of one class alone, such
/// as `false`, it may be the class that is absent.
pub fn labelled_positive(classes: &Cells) -> Option<Cell> {
    const POSITIVE: [&str; 8] = ["yes", "y", "true", "positive", "양성", "예", "1", "o"];
    const NEGATIVE: [&str; 8] = ["no", "n", "false", "negative", "음성", "아니오", "0", "x"];
    match classes {
        _ if classes.len() > 2 => None,
        Cells::Bools(_) => Some(Cell::Bool(true)),
        Cells::Numbers(numbers) => matches!(numbers[..], [0.0 | -1.0, 1.0] | [0.0 | -1.0 | 1.0])
            .then_some(Cell::Number(1.0)),
        Cells::Texts(texts) if texts.is_category() && texts.dictionary().len() == 2 => {
            Some(Cell::Text(texts.dictionary()[1].clone()))
        }
        Cells::Texts(texts) if texts.is_category() => classes.iter().nth(1),
        Cells::Texts(texts) => {
            let words: Vec<String> =
                texts.iter().flatten().map(|word| word.to_lowercase()).collect();
            // `O` and `1` are also a blood type and a code, so they count only against their opposites.
            let is_positive = |place: &usize| match (&*words[*place], words.get(1 - place)) {
                ("o", Some(other)) => other == "x",
                ("1", Some(other)) => other == "0" || other == "-1",
                ("y", Some(other)) => other != "x",
                (word, other) => {
                    POSITIVE.contains(&word)
                        && other.is_none_or(|other| !POSITIVE.contains(&&**other))
                }
            };
            let opposite = || match &words[..] {
                [only] => NEGATIVE.iter().position(|word| word == only),
                _ => None,
            };
            let present = (0..words.len()).find(is_positive).map(|place| classes.get(place));
            present.or_else(|| Some(Cell::Text(POSITIVE[opposite()?].into())))
        }
        Cells::Dates(_) => None,
    }
}

/// Whether values are classes or amounts. A few whole numbers could be either, and the error then
/// holds how many there are.
pub fn implied_task(cells: &Cells) -> std::result::Result<Task, usize> {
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
            Err(count)
        }
        _ => Ok(Task::Regress),
    }
}

fn guess_task(factor: &Factor, cells: &Cells) -> Result<Task> {
    implied_task(cells).map_err(|count| {
        error!(
            "the target `{factor}` has {count} different whole numbers, which could be classes or \
             amounts"
        )
        .hint("say which, with `task = \"classify\"` or `task = \"regress\"`")
    })
}
