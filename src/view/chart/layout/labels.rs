//! Words beside points and on bars, which keep clear of each other.

use super::marks::Plot;
use super::paint::Painted;
use crate::kernels::exec::interrupt;
use crate::view::chart::Mark;
use crate::view::chart::color::{Role, Tone, mix};
use crate::view::chart::medium::{COLUMN, Font, ROW};
use crate::view::chart::scene::{Anchor, Pen, Point, Rect, Shape, Words, point};

const MOST_LABELS: usize = 400;
/// Labels keep off a mark only if it has no more items than this.
const MOST_OBSTACLES: usize = 1000;
const WIDEST: f64 = 260.0;
const MOST_LINES: usize = 3;
/// Where a label may stand, as seen from its point, the best first.
const SIDES: [(f64, f64); 8] = [
    (1.0, 0.0),
    (-1.0, 0.0),
    (0.0, -1.0),
    (0.0, 1.0),
    (1.0, -1.0),
    (-1.0, -1.0),
    (1.0, 1.0),
    (-1.0, 1.0),
];
/// Between a point and its label.
const GAPS: [f64; 8] = [5.0, 14.0, 26.0, 38.0, 52.0, 66.0, 82.0, 100.0];
/// A terminal draws no leaders. Among more points than this, a label that is not next to its own
/// would be taken for another's.
const FEW_POINTS: usize = 20;
/// From this far off, a line leads from the point to its label.
const LED: f64 = 12.0;
/// How much farther a label would rather go than cover a mark, or have its leader cross words.
const DETOUR: f64 = 45.0;

impl Plot<'_> {
    pub fn labels(&mut self, painted: &Painted, x: &[f64], y: &[f64], texts: &[String]) {
        let anchors = x.iter().zip(y).map(|(&x, &y)| self.at(x, y)).zip(texts).enumerate();
        let mut seen =
            anchors.filter(|(_, (at, text))| self.area.contains(*at) && !text.is_empty());
        let items: Vec<_> = seen.by_ref().take(MOST_LABELS).collect();
        let (mut crowded, mut obstacles) = (seen.count(), self.obstacles());
        obstacles.extend(items.iter().map(|&(_, (at, _))| [at; 2]));
        let (medium, line_height) = (self.medium, self.label_height());
        let is_diagram = self.chart.marks().any(|mark| matches!(mark, Mark::Boxes { .. }));
        let in_terminal = if is_diagram || items.len() <= FEW_POINTS { 3 } else { 1 };
        let gaps = &GAPS[..medium.pick(GAPS.len(), in_terminal)];
        for (item, (anchor, text)) in items {
            interrupt::checkpoint();
            let room = WIDEST.min(self.area.width() / 2.0);
            let lines = medium.wrap(text, Font::Small, room, MOST_LINES);
            let width = medium.widest(&lines, Font::Small) + medium.pick(2.0, 2.0 * COLUMN);
            let size = [width, lines.len() as f64 * line_height];
            let Some(rect) = self.free_place(anchor, size, gaps, &obstacles) else {
                crowded += 1;
                continue;
            };
            if let Some(ends) = self.leader(anchor, rect) {
                obstacles.push(ends);
                let runs = vec![ends.into()];
                self.shapes.push(Shape::Lines { runs, tone: Tone::MUTED, pen: Pen::Grid });
            }
            self.taken.push(rect);
            for (row, line) in lines.into_iter().enumerate() {
                let at = point(rect.center().x, rect.top + (row as f64 + 0.5) * line_height);
                let words = Words::new(line, at, Anchor::Middle, Font::Small);
                let tone = readable(painted.tone(item));
                self.shapes.push(Words { tone, has_halo: true, ..words }.into());
            }
        }
        self.note_omitted(crowded, "label", "for want of room");
    }

    fn label_height(&self) -> f64 {
        self.medium.pick(13.0, ROW)
    }

    /// The chart's lines piece by piece, and its points as pieces without length.
    fn obstacles(&self) -> Vec<[Point; 2]> {
        let (mut obstacles, area) = (Vec::new(), self.area);
        for mark in self.chart.marks() {
            match mark {
                Mark::Segments { ends, .. } if ends.len() <= MOST_OBSTACLES => obstacles.extend(
                    ends.iter().map(|&[x0, y0, x1, y1]| [self.at(x0, y0), self.at(x1, y1)]),
                ),
                Mark::Points { x, y, .. } if x.len() <= MOST_OBSTACLES => {
                    obstacles.extend(x.iter().zip(y).map(|(&x, &y)| [self.at(x, y); 2]))
                }
                Mark::Line { x, y, .. } if x.len() <= MOST_OBSTACLES => {
                    let points = x.iter().zip(y).map(|(&x, &y)| self.at(x, y));
                    obstacles.extend(points.clone().zip(points.skip(1)).map(<[Point; 2]>::from))
                }
                Mark::Horizontal(y) => {
                    obstacles.push([area.left, area.right].map(|x| point(x, self.y.at(*y))))
                }
                Mark::Vertical(x) => {
                    obstacles.push([area.top, area.bottom].map(|y| point(self.x.at(*x), y)))
                }
                _ => {}
            }
        }
        obstacles
    }

    fn leader(&self, anchor: Point, label: Rect) -> Option<[Point; 2]> {
        let end = label.nearest(anchor);
        (end.distance(anchor) > LED && !self.medium.is_terminal()).then_some([anchor, end])
    }

    /// Never on other words, and off lines and points if that is not too far.
    fn free_place(
        &self,
        anchor: Point,
        [width, height]: [f64; 2],
        gaps: &[f64],
        obstacles: &[[Point; 2]],
    ) -> Option<Rect> {
        let (mut best, mut least) = (None, f64::INFINITY);
        for &gap in gaps {
            for (across, down) in SIDES {
                if gap >= least {
                    return best;
                }
                let center = point(
                    anchor.x + across * (gap + width / 2.0),
                    anchor.y + down * (gap + height / 2.0),
                );
                let rect = self.on_grid(Rect::around(center, width, height));
                if !self.is_free(rect) {
                    continue;
                }
                // A point reaches beyond its centre.
                let rim = self.medium.pick(6.0, 0.0);
                let wider = Rect::around(rect.center(), width + rim, height + rim);
                let covered = obstacles.iter().filter(|&&ends| wider.clip(ends).is_some()).count();
                let crossed = self.leader(anchor, rect).map_or(0, |ends| {
                    self.taken.iter().filter(|words| words.clip(ends).is_some()).count()
                });
                let cost = gap + DETOUR * (covered + crossed) as f64;
                if cost < least {
                    (best, least) = (Some(rect), cost);
                }
            }
        }
        best
    }

    fn is_free(&self, rect: Rect) -> bool {
        self.area.contains(point(rect.left, rect.top))
            && self.area.contains(point(rect.right, rect.bottom))
            && !self.taken.iter().any(|taken| taken.overlaps(rect))
    }

    pub fn bar_labels(
        &mut self,
        painted: &Painted,
        bars: &[[f64; 4]],
        texts: &[String],
        is_lying: bool,
        is_inside: bool,
    ) {
        let (medium, mut crowded) = (self.medium, texts.len().saturating_sub(MOST_LABELS));
        for (item, (&[x0, y0, x1, y1], text)) in
            bars.iter().zip(texts).take(MOST_LABELS).enumerate()
        {
            let [foot, tip] =
                [(x0, y0), (x1, y1)].map(|(x, y)| point(self.x.edge_at(x), self.y.edge_at(y)));
            let bar = self.bar_between([foot, tip], y0.midpoint(y1));
            let text = medium.shorten(text, Font::Small, WIDEST);
            let (width, height) = (medium.width(&text, Font::Small), self.label_height());
            // Beyond the tip, or with -1 short of it.
            let beside = |side: f64| match is_lying {
                true => {
                    let outward = if tip.x < foot.x { -side } else { side };
                    point(
                        tip.x + outward * (width / 2.0 + medium.pick(4.0, COLUMN)),
                        bar.center().y,
                    )
                }
                false => {
                    let outward = if tip.y > foot.y { side } else { -side };
                    point(bar.center().x, tip.y + outward * medium.pick(height / 2.0 + 2.0, ROW))
                }
            };
            let has_room = bar.width() >= width && bar.height() >= medium.pick(0.8, 0.7) * height;
            let places = [
                (!is_inside).then(|| (beside(1.0), Tone::INK)),
                has_room.then(|| {
                    let center = if is_inside { bar.center() } else { beside(-1.0) };
                    (center, painted.tone(item).contrasting())
                }),
            ];
            // In a terminal, words take the row that their middle is in.
            let outline = |center: Point| {
                Rect::around(
                    center,
                    width + medium.pick(1.0, COLUMN / 2.0),
                    medium.pick(0.8, 0.7) * height,
                )
            };
            let mut free =
                places.into_iter().flatten().filter(|&(at, _)| self.is_free(outline(at)));
            let Some((center, tone)) = free.next() else {
                crowded += 1;
                continue;
            };
            self.taken.push(outline(center));
            let words = Words::new(text, center, Anchor::Middle, Font::Small);
            self.shapes.push(Words { tone, ..words }.into());
        }
        self.note_omitted(crowded, "label", "for want of room");
    }
}

/// Letters are thin, so they need a darker colour than marks do.
fn readable(tone: Tone) -> Tone {
    match tone.role {
        Role::Muted => Tone::SOFT,
        _ => Tone { color: mix(tone.color, [0; 3], 0.2), ..tone },
    }
}
