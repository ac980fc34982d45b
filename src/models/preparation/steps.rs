//! The steps as a script asks for them. Each is a plain record, and has learned nothing yet.

use crate::data::{Kind, Names, Text, composed};
use crate::runtime::{Builtin, Call, FromValue, Record, Result, Value, record};
use crate::syntax::{Diagnostic, error};

/// The field of a step's record that names it.
const STEP: &str = "step";

pub struct Step {
    pub name: &'static str,
    /// Without them, every column that suits it.
    pub columns: Option<Names>,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    Impute { by_mean: bool, mark: bool },
    Lump { min_rows: usize },
    Clip { share: f64 },
    Standardize,
    Pca { components: usize },
    Words(WordSettings),
}

#[derive(Clone, Copy)]
pub struct WordSettings {
    pub max_words: usize,
    pub is_tfidf: bool,
    pub min_rows: usize,
}

struct Declaration {
    usage: &'static str,
    about: &'static str,
    example: &'static str,
    read: fn(&Settings) -> Result<Action>,
}

const DECLARATIONS: [Declaration; 6] = [
    Declaration {
        usage: "step.impute(columns = none, method = \"median\", mark = false)",
        about: "A step for `prepare` that fills gaps with the training rows' median, or with `method \
             = \"mean\"` their mean. A text or bool gets its most common value. Every column \
             learns its value, also one without gaps in training.\n\n\
             `mark = true` adds a bool `x_missing` for each column `x` that had gaps, so that a \
             model can learn what a gap means.",
        example: "lda(dataset(\"penguins\"), species ~ bill_length + sex, prepare = step.impute())",
        read: |settings| {
            let by_mean = settings.either("method", "mean", "median")?;
            Ok(Action::Impute { by_mean, mark: settings.get("mark")? })
        },
    },
    Declaration {
        usage: "step.lump(columns = none, min_rows = 10)",
        about: "A step for `prepare` that makes one level \"other\" of a text's levels with fewer \
             than `min_rows` training rows, and of any that training lacked. If training has no \
             \"other\", an unseen level becomes the most common one. Gaps stay.",
        example: "prepare(dataset(\"penguins\"), step.lump(\"island\", min_rows = 60))",
        read: |settings| Ok(Action::Lump { min_rows: settings.count("min_rows")? }),
    },
    Declaration {
        usage: "step.clip(columns = none, share = 0.01)",
        about: "A step for `prepare` that holds numbers between the training rows' quantiles `share` \
             and `1 - share`, so that a wild value cannot sway a fit or a prediction. Gaps stay.",
        example: "regress(dataset(\"mtcars\"), mpg ~ wt + hp, prepare = step.clip(share = 0.05))",
        read: |settings| {
            let is_tail = |share: &f64| (0.0..0.5).contains(share);
            Ok(Action::Clip {
                share: settings.such("share", "a number from 0 to under 0.5", is_tail)?,
            })
        },
    },
    Declaration {
        usage: "step.standardize(columns = none)",
        about: "A step for `prepare` that takes the training mean off each number, and divides it by \
             the training sd. A column that was constant becomes 0. Gaps stay.",
        example: "regress(dataset(\"mtcars\"), mpg ~ wt + hp, prepare = step.standardize())",
        read: |_| Ok(Action::Standardize),
    },
    Declaration {
        usage: "step.pca(components, columns = none)",
        about: "A step for `prepare` that replaces number columns by their first principal \
             components, `pc1`, `pc2`, …. It standardises them first, as `pca` does.",
        example: "regress(dataset(\"mtcars\"), mpg ~ . - car, prepare = step.pca(2))",
        read: |settings| Ok(Action::Pca { components: settings.count("components")? }),
    },
    Declaration {
        usage: "step.words(column, max_words = 2000, weighting = \"tfidf\", min_rows = 2)",
        about: "A step for `prepare` that replaces a text by a column `column:word` for each of the \
             `max_words` words that are in the most rows, and in `min_rows` at least. A word is a \
             run of two or more letters, digits or `_`, in lower case. A gap has no words.\n\n\
             With `weighting = \"count\"` a cell is how often the word occurs. \"tfidf\" \
             multiplies that by 1 + log((1 + rows) / (1 + rows with the word)), and scales each \
             row to length 1, as scikit-learn does.",
        example: "notes = table({note: [\"red apple\", \"green apple\", \"red wine\"]})\n\
             transform(prepare(notes, step.words(\"note\")), notes)",
        read: |settings| {
            Ok(Action::Words(WordSettings {
                max_words: settings.count("max_words")?,
                is_tfidf: settings.either("weighting", "tfidf", "count")?,
                min_rows: settings.count("min_rows")?,
            }))
        },
    },
];

pub fn builtins() -> impl Iterator<Item = Builtin> {
    DECLARATIONS.iter().map(|declaration| {
        let describe = move |call: &mut Call| {
            let mut record = record! {STEP => declaration.name()};
            for name in declaration.parameters() {
                record.set(name.into(), call.value(name).clone());
            }
            declaration.step(&record).map(|_| record)
        };
        Builtin::new(declaration.usage, describe)
            .about(declaration.about)
            .example(declaration.example)
    })
}

/// An argument that is a step, or a sequence of them.
pub fn read(call: &Call, name: &str) -> Result<Vec<Step>> {
    let values: Vec<Value> = match call.value(name) {
        sequence @ (Value::List(_) | Value::Tensor(_)) => sequence.elements()?.collect(),
        one => vec![one.clone()],
    };
    let read_one = |value: &Value| match value {
        Value::Record(record) if let Some(declaration) = Declaration::of(record) => {
            declaration.step(record)
        }
        _ => {
            Err(error!("`{}` needs steps for `{name}`, but got {}", call.name(), value.describe())
                .hint("make each with a call, as in `[step.impute(), step.lump()]`"))
        }
    };
    call.about(name, values.iter().map(read_one).collect())
}

impl Declaration {
    fn of(record: &Record) -> Option<&'static Declaration> {
        let name = Text::from_value(record.get(STEP)?)?;
        DECLARATIONS.iter().find(|declaration| declaration.name() == name)
    }

    fn name(&self) -> &'static str {
        self.usage.split(['.', '(']).nth(1).unwrap_or_default()
    }

    fn parameters(&self) -> impl Iterator<Item = &'static str> {
        self.usage.split(['(', ',', ')']).skip(1).filter_map(|part| part.split_whitespace().next())
    }

    /// A script may have changed the record since its function made it.
    fn step(&self, record: &Record) -> Result<Step> {
        let (name, known) = (self.name(), self.parameters().collect::<Vec<_>>());
        if let Some(key) =
            record.keys().iter().find(|key| *key != STEP && !known.contains(&&key[..]))
        {
            return Err(
                error!("`step.{name}` has no setting `{key}`").choices(key, "settings", &known)
            );
        }
        let settings = Settings { step: name, record };
        let columns: Option<Vec<Text>> = match settings.value("columns") {
            _ if known.contains(&"column") => Some(vec![settings.get("column")?]),
            Value::None => None,
            _ => Some(settings.get("columns")?),
        };
        let columns = columns.map(|names| names.iter().map(|name| composed(name).into()).collect());
        Ok(Step { name, columns, action: (self.read)(&settings)? })
    }
}

impl Step {
    pub fn suits(&self, kind: Kind) -> bool {
        self.kind().is_none_or(|own| own == kind)
    }

    /// The one kind of column that it works on, unless it takes all.
    pub fn kind(&self) -> Option<Kind> {
        match self.action {
            Action::Impute { .. } => None,
            Action::Lump { .. } | Action::Words(_) => Some(Kind::Text),
            Action::Clip { .. } | Action::Standardize | Action::Pca { .. } => Some(Kind::Number),
        }
    }

    /// Whether other columns come in place of those that it takes.
    pub fn replaces(&self) -> bool {
        matches!(self.action, Action::Pca { .. } | Action::Words(_))
    }
}

struct Settings<'r> {
    step: &'static str,
    record: &'r Record,
}

impl Settings<'_> {
    fn value(&self, name: &str) -> &Value {
        self.record.get(name).unwrap_or(&Value::None)
    }

    fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        self.such(name, T::EXPECTED, |_| true)
    }

    fn such<T: FromValue>(
        &self,
        name: &str,
        expected: &str,
        test: impl Fn(&T) -> bool,
    ) -> Result<T> {
        T::from_value(self.value(name)).filter(test).ok_or_else(|| self.wrong(name, expected))
    }

    fn count(&self, name: &str) -> Result<usize> {
        self.such(name, "a whole number from 1 up", |&count| count >= 1)
    }

    /// Whether it is the first of two words.
    fn either(&self, name: &str, first: &str, second: &str) -> Result<bool> {
        let is_known = |word: &Text| *word == first || *word == second;
        Ok(self.such(name, &format!("\"{first}\" or \"{second}\""), is_known)? == first)
    }

    fn wrong(&self, name: &str, expected: &str) -> Diagnostic {
        let found = self.value(name).describe();
        error!("`step.{}` needs {expected} for `{name}`, but got {found}", self.step)
    }
}
