//! A scene as lines of text: braille for lines, blocks for areas, and a character for each symbol.

use std::ops::RangeInclusive;

use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use crate::view::chart::color::{Role, Tone};
use crate::view::chart::medium::{COLUMN, Font, ROW};
use crate::view::chart::scene::{
    Anchor, Edge, Growth, Pen, Point, Rect, Scene, Shape, Symbol, Words, point,
};
use crate::view::terminal::Page;

/// The side of a braille dot, in pixels.
const DOT: f64 = COLUMN / 2.0;
const SHADES: [char; 5] = [' ', '░', '▒', '▓', '█'];
/// For the bars and the grounds of groups, where there is no colour.
const BAR_FILLINGS: [char; 8] = ['█', '▒', '▓', '░', '▚', '▤', '▥', '▦'];
const GROUND_FILLINGS: [char; 10] = ['.', '-', ':', '/', '\'', '\\', '~', ',', '=', '"'];

/// A scene that is wider than the page follows in strips.
pub fn terminal(scene: &Scene, page: Page) -> Vec<String> {
    let canvas =
        Canvas::new((scene.width / COLUMN).ceil() as usize, (scene.height / ROW).ceil() as usize);
    let mut screen = Screen { canvas, has_color: page.color };
    scene.shapes.iter().for_each(|shape| screen.draw(shape));
    let (canvas, mut lines, mut start) = (screen.canvas, Vec::new(), 0);
    while start < canvas.columns {
        let end = canvas.strip_end(start, page.width.max(20));
        let strip = canvas.lines(start..end, page.color);
        let is_drawn = |line: &String| !line.is_empty();
        if let (Some(first), Some(last)) =
            (strip.iter().position(is_drawn), strip.iter().rposition(is_drawn))
        {
            if start > 0 {
                lines.extend([String::new(), "(continued)".to_owned()]);
            }
            lines.extend_from_slice(&strip[first..=last]);
        }
        start = end;
    }
    lines
}

struct Screen {
    canvas: Canvas,
    has_color: bool,
}

impl Screen {
    fn draw(&mut self, shape: &Shape) {
        match shape {
            Shape::Lines { pen: Pen::Grid, .. } => {}
            Shape::Lines { runs, tone, pen } => {
                runs.iter().for_each(|run| self.line(run, *tone, *pen))
            }
            Shape::Band { slices, tone } => {
                slices.windows(2).for_each(|pair| self.band(pair[0], pair[1], *tone))
            }
            Shape::Bars { rects, tone, growth, .. } => {
                rects.iter().for_each(|&rect| self.bar(rect, *tone, *growth))
            }
            Shape::Symbols { points, symbol, tone, .. } => {
                points.iter().for_each(|&at| self.symbol(at, *symbol, *tone))
            }
            Shape::Raster { rect, columns, tones } => self.raster(*rect, *columns, tones),
            Shape::Plate { rect, tone } => self.plate(*rect, *tone),
            Shape::Ruler { area, edge, ticks } => self.ruler(*area, *edge, ticks),
            Shape::Words(words) => self.words(words),
        }
    }

    fn dot(&mut self, at: Point, tone: Tone) {
        self.canvas.dot(place(at.x, DOT), place(at.y, DOT), tone);
    }

    fn line(&mut self, run: &[Point], tone: Tone, pen: Pen) {
        let mut travelled = 0.0;
        run.iter().take(1).for_each(|&start| self.dot(start, tone));
        for pair in run.windows(2) {
            let length = (pair[1].x - pair[0].x).abs().max((pair[1].y - pair[0].y).abs()) / DOT;
            let steps = length.ceil().max(1.0);
            for step in 1..=steps as usize {
                travelled += length / steps;
                if pen != Pen::Dashed || travelled % 4.0 < 2.0 {
                    self.dot(pair[0].towards(pair[1], step as f64 / steps), tone);
                }
            }
        }
    }

    fn band(&mut self, from: [Point; 2], to: [Point; 2], tone: Tone) {
        for column in centers(from[0].x.min(to[0].x), from[0].x.max(to[0].x), COLUMN) {
            let fraction =
                (((column as f64 + 0.5) * COLUMN - from[0].x) / (to[0].x - from[0].x)).max(0.0);
            let [a, b] = [0, 1].map(|end| from[end].towards(to[end], fraction.min(1.0)).y);
            centers(a.min(b), a.max(b), ROW)
                .for_each(|row| self.canvas.fill_behind(column, row, '░', tone));
        }
    }

    /// Its far end is drawn to an eighth of a character, where it grows up or to the right.
    fn bar(&mut self, rect: Rect, tone: Tone, growth: Growth) {
        let filling = match tone.role {
            _ if self.has_color => '█',
            Role::Series(index) => BAR_FILLINGS[index as usize % BAR_FILLINGS.len()],
            Role::Level(level) => shade(level),
            Role::Ink => '█',
            _ => '░',
        };
        let (columns, rows) =
            (centers(rect.left, rect.right, COLUMN), centers(rect.top, rect.bottom, ROW));
        for (column, row) in cells(columns.clone(), rows.clone()) {
            self.canvas.fill(column, row, filling, tone);
        }
        let eighths = |fraction: f64| ((8.0 * fraction).round() as usize).clamp(1, 8) - 1;
        let (column, row) = (place(rect.right, COLUMN), place(rect.top, ROW));
        if filling == '█' && growth == Growth::Right && rect.left <= column as f64 * COLUMN + 0.1
        {
            let end = ['▏', '▎', '▍', '▌', '▋', '▊', '▉', '█']
                [eighths(rect.right / COLUMN - column as f64)];
            rows.for_each(|row| self.canvas.fill(column, row, end, tone));
        } else if filling == '█'
            && growth == Growth::Up
            && rect.bottom >= (row + 1) as f64 * ROW - 0.1
        {
            let end = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█']
                [eighths((row + 1) as f64 - rect.top / ROW)];
            columns.for_each(|column| self.canvas.fill(column, row, end, tone));
        }
    }

    fn symbol(&mut self, at: Point, symbol: Symbol, tone: Tone) {
        let glyph = match (symbol, tone.role) {
            (_, Role::Level(level)) if !self.has_color => shade(level),
            (Symbol::Speck, _) => return self.dot(at, tone),
            (Symbol::Circle, _) => '●',
            (Symbol::Middling, _) => '•',
            (Symbol::Small, _) => '·',
            (Symbol::Triangle, _) => '▲',
            (Symbol::Square, _) => '■',
            (Symbol::Diamond, _) => '◆',
            (Symbol::Wedge, _) => '▼',
            (Symbol::Plus, _) => '+',
            (Symbol::Star, _) => '*',
            (Symbol::Ring, _) => '○',
            (Symbol::Cross, _) => 'X',
        };
        self.canvas.write(
            place(at.x, COLUMN),
            place(at.y, ROW),
            glyph.encode_utf8(&mut [0; 4]),
            tone,
        );
    }

    /// In colour a character shows two cells, one above the other.
    fn raster(&mut self, rect: Rect, columns: usize, tones: &[Tone]) {
        let index =
            |fraction: f64, count: usize| ((fraction * count as f64) as usize).min(count - 1);
        let tone_at = |at: Point| {
            let row = index((at.y - rect.top) / rect.height(), tones.len() / columns);
            tones[row * columns + index((at.x - rect.left) / rect.width(), columns)]
        };
        for (column, row) in
            cells(centers(rect.left, rect.right, COLUMN), centers(rect.top, rect.bottom, ROW))
        {
            let [upper, middle, lower] = [0.25, 0.5, 0.75].map(|down| {
                tone_at(point((column as f64 + 0.5) * COLUMN, (row as f64 + down) * ROW))
            });
            let filling = match middle.role {
                _ if self.has_color => {
                    if upper == lower {
                        ' '
                    } else {
                        '▀'
                    }
                }
                Role::Level(level) => shade(level),
                Role::Tint(index) => GROUND_FILLINGS[index as usize % GROUND_FILLINGS.len()],
                _ => ' ',
            };
            self.canvas.fill(column, row, filling, upper);
            if let Some(spot) = self.canvas.spot(column, row).filter(|_| self.has_color) {
                spot.ground = Some(lower.color);
            }
        }
    }

    fn plate(&mut self, rect: Rect, tone: Tone) {
        let (columns, rows) =
            (centers(rect.left, rect.right, COLUMN), centers(rect.top, rect.bottom, ROW));
        let part = |at: i64, all: &RangeInclusive<i64>| {
            usize::from(at > *all.start()) + usize::from(at == *all.end())
        };
        for (column, row) in cells(columns.clone(), rows.clone()) {
            let glyph = [["╭", "─", "╮"], ["│", " ", "│"], ["╰", "─", "╯"]][part(row, &rows)]
                [part(column, &columns)];
            self.canvas.write(column, row, glyph, tone);
        }
    }

    fn ruler(&mut self, area: Rect, edge: Edge, ticks: &[f64]) {
        let (left, bottom) = (place(area.left, COLUMN) - 1, place(area.bottom, ROW));
        let mut put = |column, row, glyph| self.canvas.fill(column, row, glyph, Tone::SOFT);
        if edge == Edge::Bottom {
            put(left, bottom, '└');
            centers(area.left, area.right, COLUMN).for_each(|column| put(column, bottom, '─'));
            ticks.iter().for_each(|&x| put(place(x, COLUMN), bottom, '┬'));
        } else {
            let (column, tick) =
                if edge == Edge::Left { (left, '┤') } else { (place(area.right, COLUMN), '├') };
            centers(area.top, area.bottom, ROW).for_each(|row| put(column, row, '│'));
            ticks.iter().for_each(|&y| put(column, place(y, ROW), tick));
        }
    }

    fn words(&mut self, words: &Words) {
        let width = words.text.width() as f64;
        let before = match words.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => width / 2.0,
            Anchor::End => width,
        };
        let start =
            (words.at.x / COLUMN - before).round().min(self.canvas.columns as f64 - width).max(0.0)
                as i64;
        let row = place(words.at.y, ROW);
        self.canvas.write(start, row, &words.text, words.tone);
        for column in start..start + width as i64 {
            if let Some(spot) = self.canvas.spot(column, row) {
                spot.is_bold = matches!(words.font, Font::Title | Font::Subtitle);
            }
        }
    }
}

fn place(pixel: f64, size: f64) -> i64 {
    (pixel / size).floor() as i64
}

/// The columns or rows whose centres lie between two pixels, or else the one that is nearest.
fn centers(from: f64, to: f64, size: f64) -> RangeInclusive<i64> {
    let (first, last) = ((from / size).round() as i64, (to / size).round() as i64 - 1);
    let middle = place(from.midpoint(to), size);
    if first <= last { first..=last } else { middle..=middle }
}

fn cells(
    columns: RangeInclusive<i64>,
    rows: RangeInclusive<i64>,
) -> impl Iterator<Item = (i64, i64)> {
    rows.flat_map(move |row| columns.clone().map(move |column| (column, row)))
}

fn shade(level: u8) -> char {
    SHADES[usize::from(level) * SHADES.len() / 256]
}
