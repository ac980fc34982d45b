//! A whole page of prose, code and results, with a list of its contents.

use pulldown_cmark::HeadingLevel;

use super::prose::{Heading, Prose, ReadFile, is_hangul};
use super::{STYLE, code, escape};

const PAGE_STYLE: &str = include_str!("page.css");
const RESULTS_TAG: &str = "<div class=\"mls\">\n";
/// Should anything slip past the escaping, the browser still neither loads nor runs it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action \
     'none'";

/// A page that is written from the top down.
pub struct Article<'r> {
    body: String,
    prose: Prose<'r>,
    /// Letters of the prose, and those among them that are Hangul.
    letters: (usize, usize),
    has_error: bool,
}

impl<'r> Article<'r> {
    pub fn new(read_file: ReadFile<'r>) -> Article<'r> {
        Article {
            body: String::new(),
            prose: Prose::new(read_file),
            letters: (0, 0),
            has_error: false,
        }
    }

    /// With the values of its `expressions`, as far as they are known.
    pub fn prose(&mut self, markdown: &str, values: &[&str]) {
        self.letters.0 += markdown.chars().filter(|letter| letter.is_alphabetic()).count();
        self.letters.1 += markdown.chars().filter(|&letter| is_hangul(letter)).count();
        self.body += &self.prose.render(markdown, values);
    }

    pub fn code(&mut self, code: &str) {
        self.body += &code::listing(code);
    }

    /// Takes what `render` made of some documents.
    pub fn results(&mut self, rendered: &str) {
        self.body.extend([RESULTS_TAG, rendered, "</div>\n"]);
    }

    /// Takes an error as the terminal draws it.
    pub fn error(&mut self, drawn: &str) {
        let anchor = if self.has_error { "" } else { " id=\"_error\"" };
        self.body += &format!("<div class=\"error\"{anchor}>{}</div>\n", code::diagnostic(drawn));
        self.has_error = true;
    }

    /// `name` is the title of a page that has no main heading.
    pub fn finish(self, name: &str) -> String {
        let is_korean = 5 * self.letters.1 > self.letters.0;
        let (language, label) = if is_korean { ("ko", "차례") } else { ("en", "Contents") };
        let (title, sections) = match &self.prose.headings[..] {
            [first, rest @ ..] if first.level == HeadingLevel::H1 => (first.text.as_str(), rest),
            all => (name, all),
        };
        let (opening, rest) = self.body.split_at(self.end_of_opening(sections));
        let warning = match self.has_error {
            true => {
                "<p class=\"error\">The script stopped at <a href=\"#_error\">an error</a>, so \
                 results are missing.</p>\n"
            }
            false => "",
        };
        format!(
            r#"<!DOCTYPE html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{PAGE_STYLE}{STYLE}</style>
</head>
<body>
<main>
{warning}{opening}{}{rest}</main>
</body>
</html>
"#,
            escape(title),
            contents(sections, label),
        )
    }

    /// The contents follow the title and its opening words, before any code, result or section.
    fn end_of_opening(&self, sections: &[Heading]) -> usize {
        let start_of = |heading: &Heading| self.body.find(&heading.opening_tag());
        let section = sections.first().and_then(start_of).unwrap_or(0);
        let title = self.prose.headings.first().and_then(start_of).unwrap_or(0).min(section);
        let starts = ["<pre class", RESULTS_TAG].map(|tag| self.body[title..section].find(tag));
        starts.into_iter().flatten().min().map_or(section, |start| title + start)
    }
}

/// The two highest levels of headings.
fn contents(sections: &[Heading], label: &str) -> String {
    let Some(top) = sections.iter().map(|heading| heading.level as usize).min() else {
        return String::new();
    };
    let entry = |heading: &Heading| {
        let class = ["", " class=\"minor\""].get(heading.level as usize - top)?;
        Some(format!(
            "<li{class}><a href=\"#{}\">{}</a></li>\n",
            heading.anchor,
            escape(&heading.text)
        ))
    };
    let entries: String = sections.iter().filter_map(entry).collect();
    format!("<nav><p>{label}</p>\n<ul>\n{entries}</ul></nav>\n")
}
