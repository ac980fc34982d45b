//! `mls learn`: the lessons in `examples/`, built in.

use std::path::Path;

use super::console::Console;
use super::writes;
use crate::runtime::{Host, Result};
use crate::syntax::error;
use crate::view::Document;

macro_rules! lessons {
    ($($name:literal),* $(,)?) => {
        &[$(Lesson { name: $name, text: include_str!(concat!("../../examples/", $name, ".mls")) }),*]
    };
}

/// A test finds any that is missing here.
const LESSONS: &[Lesson] = lessons![
    "01-language",
    "02-cleaning",
    "03-regression",
    "04-discriminant",
    "05-svm",
    "06-knn",
    "07-series",
    "08-clustering",
    "09-rules",
    "10-recommenders",
    "11-perceptron",
    "12-cnn",
    "13-recurrent",
    "14-korean",
    "15-report",
    "16-distributions",
    "17-tests",
    "18-glm",
    "19-penalties",
    "20-forests",
    "21-scoring",
    "22-components",
];

struct Lesson {
    /// Its number and topic, such as `05-svm`.
    name: &'static str,
    text: &'static str,
}

pub fn list() -> Document {
    Document::titled("Lessons")
        .pairs(LESSONS.iter().map(|lesson| (lesson.name, lesson.title().to_owned())))
        .paragraph("`mls learn 1` writes the first into this folder, to read, run and change.")
}

/// Writes a lesson into the working folder, unless a file there has its name.
pub fn hand_out(wanted: &str, console: &Console) -> Result<Document> {
    let lesson = LESSONS.iter().find(|lesson| lesson.answers_to(wanted)).ok_or_else(|| {
        error!("there is no lesson `{wanted}`")
            .suggest(wanted, LESSONS.iter().map(|lesson| lesson.parts().1))
            .hint("`mls learn` lists them")
    })?;
    let file = format!("{}.mls", lesson.name);
    let news = if console.read(Path::new(&file)).is_ok_and(|bytes| bytes == lesson.text.as_bytes())
    {
        format!("{file} is already here")
    } else {
        writes::create(Path::new(&file), lesson.text.as_bytes())?;
        format!("Wrote {file}")
    };
    Ok(Document::default().paragraph(format!("{news}: {}", lesson.title())).pairs([
        (format!("mls {file}"), "runs it".to_owned()),
        (format!("mls report {file}"), "makes a page of it, to read in a browser".to_owned()),
    ]))
}

impl Lesson {
    fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['#', '\'', ' '])
    }

    /// Its number and its topic.
    fn parts(&self) -> (&'static str, &'static str) {
        self.name.split_once('-').unwrap_or_default()
    }

    fn answers_to(&self, wanted: &str) -> bool {
        let (wanted, (number, topic)) = (wanted.to_lowercase(), self.parts());
        [self.name, number, number.trim_start_matches('0'), topic]
            .contains(&wanted.trim_end_matches(".mls"))
    }
}
