//! `docs/reference` is what the declarations say. `MLS_WRITE_REFERENCE=1` writes it again.

use std::fs;

use mls::library;
use rayon::prelude::*;

use crate::runner::{Folder, files, project, read};

const NOTICE: &str =
    "<!-- Made from the declarations by `MLS_WRITE_REFERENCE=1 cargo test reference`. -->";

struct Topic {
    title: String,
    functions: Vec<&'static str>,
}

impl Topic {
    fn file_name(&self) -> String {
        let title = self.title.to_lowercase();
        let words =
            title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-") + ".md"
    }

    fn links(&self, page: &str) -> String {
        let link = |name: &&str| format!("[`{name}`]({page}#{})", name.replace('.', ""));
        self.functions.iter().map(link).collect::<Vec<_>>().join(" ")
    }

    fn page(&self) -> String {
        let manual = |name: &&str| {
            let text = Folder::new().mls(&["doc", "--markdown", name]).succeeded().unwrap();
            format!("\n## {name}\n\n{text}")
        };
        let manuals: String = self.functions.par_iter().map(manual).collect();
        format!("{NOTICE}\n# {}\n\n{}\n{manuals}", self.title, self.links(""))
    }
}

/// Each file's name and text.
fn pages() -> Vec<(String, String)> {
    let topics = library::topics(&library::standard(&[]));
    let topics: Vec<Topic> =
        topics.into_iter().map(|(title, functions)| Topic { title, functions }).collect();
    let row = |topic: &Topic| {
        let file = topic.file_name();
        format!("| [{}]({file}) | {} |\n", topic.title, topic.links(&file))
    };
    let rows: String = topics.iter().map(row).collect();
    let index = format!(
        "{NOTICE}\n# Reference\n\nEvery function, as `mls doc NAME` describes it. Those under `stdlib/` are \
         [written in mls](../../stdlib).\n\n| Topic | Functions |\n|---|---|\n{rows}"
    );
    topics
        .iter()
        .map(|topic| (topic.file_name(), topic.page()))
        .chain([("README.md".to_owned(), index)])
        .collect()
}

#[test]
fn the_reference_is_current() {
    let (folder, pages) = (project("docs/reference"), pages());
    if std::env::var_os("MLS_WRITE_REFERENCE").is_some() {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        pages.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let is_current =
        |name: &str, text: &str| folder.join(name).exists() && read(&folder.join(name)) == text;
    let stale: Vec<&String> =
        pages.iter().filter(|(name, text)| !is_current(name, text)).map(|(name, _)| name).collect();
    let remedy = "run `MLS_WRITE_REFERENCE=1 cargo test reference`";
    assert!(stale.is_empty(), "{stale:?} are out of date: {remedy}");
    assert_eq!(files("docs/reference", "md").len(), pages.len(), "a page has no topic: {remedy}");
}
