//! What a figure is laid out for, and how much room text takes there.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::view::terminal::{Page, visible};

/// A terminal's character counts as this many pixels across, and this many down.
pub const COLUMN: f64 = 8.0;
pub const ROW: f64 = 16.0;

#[derive(Clone, Copy)]
pub enum Medium {
    Picture,
    Terminal(Page),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Font {
    Title,
    /// The title of one chart among several.
    Subtitle,
    Label,
    Small,
    Note,
}

impl Font {
    pub fn size(self) -> f64 {
        match self {
            Font::Title => 16.0,
            Font::Subtitle | Font::Label => 13.0,
            Font::Small | Font::Note => 11.5,
        }
    }
}

impl Medium {
    pub fn is_terminal(self) -> bool {
        matches!(self, Medium::Terminal(_))
    }

    pub fn has_color(self) -> bool {
        !matches!(self, Medium::Terminal(Page { color: false, .. }))
    }

    pub fn pick<T>(self, picture: T, terminal: T) -> T {
        if self.is_terminal() { terminal } else { picture }
    }

    /// Rounds a width down to whole pixels or characters.
    pub fn snap_width(self, width: f64) -> f64 {
        let step = self.pick(1.0, COLUMN);
        (width / step).floor().max(1.0) * step
    }

    pub fn snap_height(self, height: f64) -> f64 {
        let step = self.pick(1.0, ROW);
        (height / step).round().max(1.0) * step
    }

    pub fn line_height(self, font: Font) -> f64 {
        self.pick((1.35 * font.size()).round(), ROW)
    }

    pub fn width(self, line: &str, font: Font) -> f64 {
        match self {
            Medium::Picture => font.size() * line.chars().map(advance).sum::<f64>(),
            Medium::Terminal(_) => COLUMN * line.width() as f64,
        }
    }

    pub fn widest<S: AsRef<str>>(self, lines: impl IntoIterator<Item = S>, font: Font) -> f64 {
        lines.into_iter().map(|line| self.width(line.as_ref(), font)).fold(0.0, f64::max)
    }

    /// One legible line. It loses its middle if it must, since names often differ only at the end.
    pub fn shorten(self, text: &str, font: Font, room: f64) -> String {
        let text = legible(text);
        if self.width(&text, font) <= room {
            return text;
        }
        let room = room - self.width("…", font);
        let head: String = self.fitting(text.chars(), font, 0.7 * room).collect();
        let rest = room - self.width(&head, font);
        let tail: Vec<char> = self.fitting(text.chars().rev(), font, rest).collect();
        head.chars().chain(['…']).chain(tail.into_iter().rev()).collect()
    }

    /// Legible lines, broken at spaces where possible. The last one allowed is shortened.
    pub fn wrap(self, text: &str, font: Font, room: f64, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for paragraph in text.lines().map(legible) {
            let mut rest = paragraph.trim();
            while lines.len() + 1 < most && self.width(rest, font) > room {
                let fits: usize = self.fitting(rest.chars(), font, room).map(char::len_utf8).sum();
                let at_space = rest[fits..].starts_with(' ').then_some(fits);
                let end = at_space.or_else(|| rest[..fits].rfind(' ')).unwrap_or(fits);
                if end == 0 {
                    break;
                }
                lines.push(rest[..end].to_owned());
                rest = rest[end..].trim_start();
            }
            lines.push(rest.to_owned());
        }
        if lines.len() > most {
            let rest = lines.split_off(most - 1).join(" ");
            lines.push(rest);
        }
        lines.iter().map(|line| self.shorten(line, font, room)).collect()
    }

    fn fitting(
        self,
        characters: impl Iterator<Item = char>,
        font: Font,
        mut room: f64,
    ) -> impl Iterator<Item = char> {
        characters.take_while(move |character| {
            room -= self.width(character.encode_utf8(&mut [0; 4]), font);
            room >= 0.0
        })
    }
}

/// Spells out what neither a terminal nor XML can hold.
pub fn legible(text: &str) -> String {
    visible(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace(['\u{2028}', '\u{2029}'], " ")
}

/// About a character's width in DejaVu Sans, in ems. The fonts that stand in for it are narrower.
fn advance(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | 'I' | 'J' | '\'' => 0.29,
        ' ' | '.' | ',' | ':' | ';' | '|' | '/' => 0.33,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '!' => 0.39,
        'c' | 's' | 'z' | '_' => 0.53,
        'm' | 'M' | 'W' | '%' | '@' | '…' => 0.98,
        'w' | '−' | '+' | '=' | '<' | '>' | '≤' | '≥' | '×' => 0.84,
        'a'..='z' => 0.62,
        'A'..='Z' => 0.71,
        _ => [0.0, 0.64, 1.0][character.width().unwrap_or(0).min(2)],
    }
}
