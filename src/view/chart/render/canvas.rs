//! A grid of characters with colours, in which each can also be eight braille dots.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::view::chart::color::{Rgb, Role, Tone};

/// The bit of each dot, by column and row.
const DOT_BITS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];
const BRAILLE: u32 = 0x2800;

pub struct Canvas {
    pub columns: usize,
    rows: usize,
    spots: Vec<Spot>,
}

#[derive(Clone, Default)]
pub struct Spot {
    content: Content,
    tone: Option<Tone>,
    pub ground: Option<Rgb>,
    pub is_bold: bool,
}

#[derive(Clone, Default, PartialEq)]
enum Content {
    #[default]
    Empty,
    Dots(u8),
    /// Gives way to dots.
    Filling(char),
    /// One character, with the marks that combine with it.
    Glyph(String),
    /// The second half of a wide character.
    Covered,
}

impl Canvas {
    pub fn new(columns: usize, rows: usize) -> Canvas {
        Canvas { columns, rows, spots: vec![Spot::default(); columns * rows] }
    }

    pub fn spot(&mut self, column: i64, row: i64) -> Option<&mut Spot> {
        let is_inside =
            (0..self.columns as i64).contains(&column) && (0..self.rows as i64).contains(&row);
        is_inside.then(|| &mut self.spots[row as usize * self.columns + column as usize])
    }

    /// `x` and `y` count dots. Lines pass behind symbols.
    pub fn dot(&mut self, x: i64, y: i64, tone: Tone) {
        let Some(spot) = self.spot(x.div_euclid(2), y.div_euclid(4)) else { return };
        let before = match spot.content {
            Content::Dots(bits) => bits,
            Content::Empty | Content::Filling(_) => 0,
            Content::Glyph(_) | Content::Covered => return,
        };
        spot.content = Content::Dots(before | DOT_BITS[x as usize % 2][y as usize % 4]);
        spot.tone = Some(tone);
    }

    pub fn fill(&mut self, column: i64, row: i64, character: char, tone: Tone) {
        self.put(column, row, Content::Filling(character), tone);
    }

    /// Fills only where nothing is drawn yet.
    pub fn fill_behind(&mut self, column: i64, row: i64, character: char, tone: Tone) {
        if self.spot(column, row).is_some_and(|spot| spot.content == Content::Empty) {
            self.fill(column, row, character, tone);
        }
    }

    pub fn write(&mut self, mut column: i64, row: i64, text: &str, tone: Tone) {
        let mut last = column;
        for character in text.chars() {
            let width = character.width().unwrap_or(0) as i64;
            if width > 0 {
                self.put(column, row, Content::Glyph(character.into()), tone);
                (1..width).for_each(|part| self.put(column + part, row, Content::Covered, tone));
                (last, column) = (column, column + width);
            } else if let Some(Spot { content: Content::Glyph(glyph), .. }) = self.spot(last, row) {
                glyph.push(character);
            }
        }
    }

    /// A wide character that loses one half loses the other too, or the row would shift.
    fn put(&mut self, column: i64, row: i64, content: Content, tone: Tone) {
        let is_covering = content == Content::Covered;
        let Some(spot) = self.spot(column, row) else { return };
        let old = std::mem::replace(&mut spot.content, content);
        spot.tone = Some(tone);
        if let Some(before) =
            self.spot(column - 1, row).filter(|_| old == Content::Covered && !is_covering)
        {
            before.content = Content::Empty;
        }
        if let Some(after) =
            self.spot(column + 1, row).filter(|after| after.content == Content::Covered)
        {
            after.content = Content::Empty;
        }
    }

    /// Where a strip that starts at `start` and is at most `width` wide cuts through the least.
    pub fn strip_end(&self, start: usize, width: usize) -> usize {
        if start + width >= self.columns {
            return self.columns;
        }
        let cost = |column: usize| -> usize {
            let harm = |row: &[Spot]| match row[column].content {
                Content::Covered => self.rows,
                Content::Glyph(_) => 1,
                _ => 0,
            };
            self.spots.chunks(self.columns).map(harm).sum()
        };
        (start + width.div_ceil(2)..=start + width)
            .rev()
            .min_by_key(|&column| cost(column))
            .unwrap_or(self.columns)
    }

    pub fn lines(&self, columns: Range<usize>, has_color: bool) -> Vec<String> {
        self.spots.chunks(self.columns).map(|row| line(&row[columns.clone()], has_color)).collect()
    }
}

fn line(spots: &[Spot], has_color: bool) -> String {
    let is_seen = |spot: &Spot| {
        spot.ground.is_some() || !matches!(spot.content, Content::Empty | Content::Filling(' '))
    };
    let spots = &spots[..spots.iter().rposition(is_seen).map_or(0, |last| last + 1)];
    let (mut line, mut style) = (String::new(), String::new());
    for spot in spots {
        if let Some(new) = has_color.then(|| spot.style()).filter(|new| *new != style) {
            line += &format!("\x1b[0{new}m");
            style = new;
        }
        match &spot.content {
            Content::Empty => line.push(' '),
            Content::Dots(bits) => line.extend(char::from_u32(BRAILLE + u32::from(*bits))),
            Content::Filling(character) => line.push(*character),
            Content::Glyph(glyph) => line.push_str(glyph),
            Content::Covered => {}
        }
    }
    if style.is_empty() { line } else { line + "\x1b[0m" }
}

impl Spot {
    /// The parameters of an escape sequence, each after a `;`. Ink is the terminal's own.
    fn style(&self) -> String {
        let ink = match (self.tone.map(|tone| (tone.role, tone.color)), self.ground) {
            (Some((Role::Ink, _)), Some(ground)) => {
                format!(";38;5;{}", indexed(Tone::pixel(ground).contrasting().color))
            }
            (None | Some((Role::Ink, _)), _) => String::new(),
            (Some((Role::Muted, _)), None) => ";2".to_owned(),
            (Some((_, color)), _) => format!(";38;5;{}", indexed(color)),
        };
        let ground =
            self.ground.map(|ground| format!(";48;5;{}", indexed(ground))).unwrap_or_default();
        format!("{}{ink}{ground}", if self.is_bold { ";1" } else { "" })
    }
}

/// The nearest of the 256 colours that every colour terminal has. Only greys become greys.
fn indexed(color: Rgb) -> u8 {
    const STEPS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let [red, green, blue] = color;
    if red.max(green).max(blue) - red.min(green).min(blue) < 12 && (5..247).contains(&green) {
        return 232 + ((green - 3) / 10).min(23);
    }
    let nearest = |part: u8| {
        (0..6).min_by_key(|&step| STEPS[usize::from(step)].abs_diff(part)).unwrap_or(0_u8)
    };
    16 + 36 * nearest(red) + 6 * nearest(green) + nearest(blue)
}
