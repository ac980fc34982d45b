//! Markdown as HTML. Raw HTML and links that could run something stay text, and pictures are built in.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::math::Typesetter;
use super::{code, escape};

const DIALECT: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_MATH);

/// Code that opens like this stands for its value.
const VALUE_OPENING: &str = "`= ";
const JOINER: char = '\u{2060}';

/// Gives the bytes of a file that the prose names, or says why not.
pub type ReadFile<'r> = &'r dyn Fn(&str) -> Result<Vec<u8>, String>;

/// What the passages of one page share.
pub struct Prose<'r> {
    pub headings: Vec<Heading>,
    anchors: HashSet<String>,
    typesetter: Typesetter,
    read_file: ReadFile<'r>,
}

pub struct Heading {
    pub level: HeadingLevel,
    pub anchor: String,
    pub text: String,
}

impl Heading {
    pub fn opening_tag(&self) -> String {
        format!("<{} id=\"{}\">", self.level, self.anchor)
    }
}

impl<'r> Prose<'r> {
    pub fn new(read_file: ReadFile<'r>) -> Prose<'r> {
        Prose {
            headings: Vec::new(),
            anchors: HashSet::default(),
            typesetter: Typesetter::default(),
            read_file,
        }
    }

    /// `values` go in the places that `expressions` finds. Those left over stay code.
    pub fn render(&mut self, markdown: &str, values: &[&str]) -> String {
        let (markdown, mut values) = (&*with_joiners(markdown), values.iter());
        let parsed = Parser::new_ext(markdown, DIALECT).into_offset_iter();
        let mut events = parsed.map(|(event, bytes)| match event {
            // In `$5-$6` the dollars are prices.
            Event::InlineMath(_)
                if markdown[bytes.end..].starts_with(|next: char| next.is_ascii_digit()) =>
            {
                Event::Text(markdown[bytes].into())
            }
            Event::Code(_) if markdown[bytes.start..].starts_with(VALUE_OPENING) => {
                values.next().map_or(event, |&value| Event::Text(value.into()))
            }
            other => other,
        });
        let (mut safe, mut open_heading, mut open_links) = (Vec::new(), 0, Vec::new());
        while let Some(event) = events.next() {
            let event = match event {
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
                    let is_kept = link_type == LinkType::Email || is_harmless(dest_url);
                    open_links.push(is_kept);
                    if is_kept { event } else { continue }
                }
                Event::End(TagEnd::Link) if open_links.pop() == Some(false) => continue,
                Event::Start(Tag::Image { dest_url, .. }) => {
                    let inside: Vec<Event> = until(&mut events, TagEnd::Image);
                    Event::InlineHtml(self.picture(&dest_url, &words(&inside)).into())
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))) if &*tag == "mls" => {
                    let inside = until(&mut events, TagEnd::CodeBlock);
                    Event::Html(code::listing(words(&inside).trim_end()).into())
                }
                Event::Start(Tag::Heading { .. }) => {
                    open_heading = safe.len();
                    event
                }
                Event::End(TagEnd::Heading(level)) => {
                    let tag = self.note_heading(level, words(&safe[open_heading..]));
                    safe[open_heading] = Event::Html(tag.into());
                    event
                }
                other => other,
            };
            safe.push(event);
        }
        let typeset = safe.into_iter().map(|event| match event {
            Event::InlineMath(latex) => Event::InlineHtml(self.typesetter.inline(&latex).into()),
            Event::DisplayMath(latex) => Event::InlineHtml(self.typesetter.display(&latex).into()),
            other => other,
        });
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, typeset);
        html.replace(JOINER, "")
    }

    /// Gives its opening tag. Its anchor is its words in lower case, numbered if they have been used.
    fn note_heading(&mut self, level: HeadingLevel, text: String) -> String {
        let lower = text.to_lowercase();
        let words =
            lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut anchor = words.collect::<Vec<_>>().join("-");
        while anchor.is_empty() || !self.anchors.insert(anchor.clone()) {
            anchor = format!("{anchor}-{}", self.headings.len());
        }
        self.headings.push_mut(Heading { level, anchor, text }).opening_tag()
    }

    /// One on the web becomes a link, since the page loads nothing.
    fn picture(&self, address: &str, description: &str) -> String {
        let label = escape(if description.is_empty() { address } else { description });
        let embedded = match scheme(address).as_deref() {
            Some("http" | "https") => {
                return format!("<a href=\"{}\">{label}</a>", escape(address));
            }
            Some("data") if address.starts_with("data:image/") => Ok(escape(address)),
            // One letter is a drive.
            Some(scheme) if scheme.len() > 1 => Err("a picture must be a file".to_owned()),
            _ if address.starts_with("//") || address.starts_with("\\\\") => {
                Err("a picture must be a file on this machine".to_owned())
            }
            _ => (self.read_file)(address).and_then(|bytes| data_address(&bytes)),
        };
        match embedded {
            Ok(source) => format!("<img src=\"{source}\" alt=\"{}\">", escape(description)),
            Err(reason) => format!("<span class=\"flaw\">{label}: {}</span>", escape(&reason)),
        }
    }
}

/// Where a passage has expressions whose values belong in their place.
pub fn expressions(markdown: &str) -> Vec<Range<usize>> {
    let events = Parser::new_ext(markdown, DIALECT).into_offset_iter();
    let code = events.filter(|(event, _)| matches!(event, Event::Code(_))).map(|(_, bytes)| bytes);
    code.filter(|bytes| markdown[bytes.start..].starts_with(VALUE_OPENING))
        .map(|bytes| bytes.start + VALUE_OPENING.len()..bytes.end - 1)
        .collect()
}

/// Markdown ends no emphasis between a sign and a letter, where Korean puts its particles:
/// `**평균(mean)**은`. An invisible character before the stars lets it end.
fn with_joiners(markdown: &str) -> String {
    let mut joined = String::with_capacity(markdown.len());
    for (at, character) in markdown.char_indices() {
        if character == '*'
            && joined.ends_with([')', ']', '"', '\'', '”', '’', '%', '`', '$', '.', '?', '!'])
            && markdown[at..].trim_start_matches('*').starts_with(is_hangul)
        {
            joined.push(JOINER);
        }
        joined.push(character);
    }
    joined
}

pub fn is_hangul(letter: char) -> bool {
    ('가'..='힣').contains(&letter)
}

/// The events inside an element whose start has been taken.
fn until<'m>(events: &mut impl Iterator<Item = Event<'m>>, end: TagEnd) -> Vec<Event<'m>> {
    let mut depth = 1;
    let is_inside = |event: &Event| {
        depth += match event {
            Event::Start(tag) if tag.to_end() == end => 1,
            Event::End(tag) if *tag == end => -1,
            _ => 0,
        };
        depth > 0
    };
    events.take_while(is_inside).collect()
}

/// Without their markup.
fn words(events: &[Event]) -> String {
    let text = |event: &Event| match event {
        Event::Text(text) | Event::Code(text) => text.to_string(),
        Event::InlineMath(latex) => latex.replace(['\\', '{', '}'], ""),
        Event::SoftBreak => " ".to_owned(),
        _ => String::new(),
    };
    events.iter().map(text).collect::<String>().replace(JOINER, "")
}

fn is_harmless(address: &str) -> bool {
    matches!(scheme(address).as_deref(), None | Some("http" | "https" | "mailto"))
}

/// Whatever stands before a colon counts, since browsers overlook spaces and controls in a scheme.
fn scheme(address: &str) -> Option<String> {
    let (scheme, _) = address.split(['/', '?', '#']).next()?.split_once(':')?;
    Some(scheme.to_ascii_lowercase())
}

/// The format is told from the bytes, so that no other kind of file ends up in a page.
fn data_address(bytes: &[u8]) -> Result<String, String> {
    let is_svg = || {
        let text = String::from_utf8_lossy(bytes);
        text.contains("<svg") && text.trim_end().ends_with("</svg>")
    };
    let format = match bytes {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        _ if is_svg() => "svg+xml",
        _ => return Err("this is not a PNG, JPEG, GIF, WebP or SVG picture".to_owned()),
    };
    Ok(format!("data:image/{format};base64,{}", BASE64_STANDARD.encode(bytes)))
}
