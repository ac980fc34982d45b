//! A scene as SVG.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fmt::{self, Display};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::bitmap::encode;
use crate::view::chart::color::{Rgb, Tone};
use crate::view::chart::scene::{
    Anchor, Edge, Pen, Point, Rect, Scene, Shape, Symbol, Words, point,
};
use crate::view::html::escape;

const FONTS: &str = "'DejaVu Sans', Verdana, 'Noto Sans CJK KR', 'Apple SD Gothic Neo', 'Malgun Gothic', \
     sans-serif";
/// More cells than this become an embedded image.
const MOST_DRAWN_CELLS: usize = 150;
const TICK: f64 = 4.0;

pub fn svg(scene: &Scene) -> String {
    let (own, summary) = ([scene.width.ceil(), scene.height.ceil()], escape(&scene.summary));
    // A scene of another shape than its frame stands in the middle.
    let [width, height] = scene.frame.unwrap_or(own);
    let zoom = f64::min(width / own[0], height / own[1]);
    let view = Rect::around(point(own[0] / 2.0, own[1] / 2.0), width / zoom, height / zoom);
    let [left, top, across, down] = [view.left, view.top, view.width(), view.height()].map(Short);
    let shapes: String = scene.shapes.iter().map(element).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{left} {top} {across} {down}\" \
         width=\"{width}\" height=\"{height}\" role=\"img\" aria-label=\"{summary}\" \
         style=\"max-width:100%;height:auto\" font-family=\"{FONTS}\" stroke-linejoin=\"round\">\n\
         <rect {} fill=\"#fff\"/>\n{shapes}</svg>\n",
        frame(view)
    )
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Lines { runs, tone, pen } => lines(runs, *tone, *pen),
        Shape::Band { slices, tone } => {
            let there = slices.iter().map(|[near, _]| *near);
            let outline: Vec<Point> =
                there.chain(slices.iter().rev().map(|[_, far]| *far)).collect();
            path(
                polyline(&outline) + "z",
                format!("fill=\"{}\" fill-opacity=\".22\"", css(tone.color)),
            )
        }
        Shape::Bars { rects, tone, is_sheer, .. } => {
            let opacity = if *is_sheer { ".6" } else { ".9" };
            let bars = rects.iter().map(|&rect| outline(parted(rect))).collect();
            path(bars, format!("fill=\"{}\" fill-opacity=\"{opacity}\"", css(tone.color)))
        }
        Shape::Symbols { points, symbol, tone, radius, opacity } => {
            symbols(points, *symbol, *tone, *radius, *opacity)
        }
        Shape::Raster { rect, columns, tones } if tones.len() > MOST_DRAWN_CELLS => {
            image(*rect, *columns, tones)
        }
        Shape::Raster { rect, columns, tones } => cells(*rect, *columns, tones),
        Shape::Plate { rect, tone } => {
            format!(
                "<rect {} rx=\"5\" fill=\"{}\" stroke=\"{}\"/>\n",
                frame(*rect),
                css(tone.tinted().color),
                css(tone.color)
            )
        }
        Shape::Ruler { area, edge, ticks } => ruler(*area, *edge, ticks),
        Shape::Words(words) => text(words),
    }
}

fn path(steps: String, style: String) -> String {
    if steps.is_empty() { steps } else { format!("<path {style} d=\"{steps}\"/>\n") }
}

fn lines(runs: &[Vec<Point>], tone: Tone, pen: Pen) -> String {
    let style = match pen {
        Pen::Grid => "stroke-width=\"1\"",
        Pen::Thin => "stroke-width=\"1.3\" stroke-linecap=\"round\"",
        Pen::Solid => "stroke-width=\"2\" stroke-linecap=\"round\"",
        Pen::Dashed => "stroke-width=\"1.4\" stroke-dasharray=\"6 4\"",
    };
    let alone: Vec<Point> = runs.iter().filter(|run| run.len() == 1).map(|run| run[0]).collect();
    let steps = runs.iter().filter(|run| run.len() > 1).map(|run| polyline(run)).collect();
    path(steps, format!("fill=\"none\" stroke=\"{}\" {style}", css(tone.color)))
        + &symbols(&alone, Symbol::Circle, tone, 2.0, 1.0)
}

fn symbols(points: &[Point], symbol: Symbol, tone: Tone, radius: f64, opacity: f64) -> String {
    let color = css(tone.color);
    // Each symbol is the same few relative steps, from its own centre.
    let stamped = |steps: &str| points.iter().map(|at| format!("M{at}{steps}")).collect::<String>();
    let stroked = |steps: &str, color: &str, width: f64, opacity: f64| {
        let pen = format!(
            "stroke-width=\"{}\" stroke-opacity=\"{opacity}\" stroke-linecap=\"round\"",
            Short(width)
        );
        path(stamped(steps), format!("fill=\"none\" stroke=\"{color}\" {pen}"))
    };
    let filled = |corners: usize, turn: f64, reaches: &[f64]| {
        let steps = polygon(corners, turn, |corner| radius * reaches[corner % reaches.len()]);
        path(stamped(&steps), format!("fill=\"{color}\" fill-opacity=\"{opacity}\""))
    };
    match symbol {
        Symbol::Circle | Symbol::Middling | Symbol::Small => {
            stroked("h.01", &color, 2.0 * radius, opacity)
        }
        Symbol::Speck => stroked("h.01", &color, 1.5 * radius, opacity),
        Symbol::Triangle => filled(3, 0.0, &[1.35]),
        Symbol::Wedge => filled(3, 0.5, &[1.35]),
        Symbol::Square => filled(4, 0.125, &[1.25]),
        Symbol::Diamond => filled(4, 0.0, &[1.3]),
        Symbol::Star => filled(10, 0.0, &[1.5, 0.65]),
        Symbol::Plus => {
            let (arm, span) = (Short(radius), Short(2.0 * radius));
            stroked(
                &format!("m-{arm} 0h{span}m-{arm}-{arm}v{span}"),
                &color,
                0.55 * radius,
                opacity,
            )
        }
        Symbol::Ring => {
            let (r, span) = (Short(radius + 2.8), Short(2.0 * radius + 5.6));
            stroked(
                &format!("m-{r} 0a{r} {r} 0 0 0 {span} 0a{r} {r} 0 0 0-{span} 0"),
                &color,
                1.1,
                opacity,
            )
        }
        Symbol::Cross => {
            let steps = "m-5-5l10 10m0-10l-10 10";
            stroked(steps, "#fff", 6.0, 1.0) + &stroked(steps, &color, 3.0, 1.0)
        }
    }
}

/// Relative steps around a centre, from straight up and a share of a `turn` on.
fn polygon(corners: usize, turn: f64, reach: impl Fn(usize) -> f64) -> String {
    let (mut steps, mut previous) = (String::new(), point(0.0, 0.0));
    for corner in 0..corners {
        let (sine, cosine) = (TAU * (turn + corner as f64 / corners as f64)).sin_cos();
        let at = point(reach(corner) * sine, -reach(corner) * cosine);
        steps += &format!(
            "{}{}",
            if corner == 0 { "m" } else { " " },
            point(at.x - previous.x, at.y - previous.y)
        );
        previous = at;
    }
    steps + "z"
}

fn cells(rect: Rect, columns: usize, tones: &[Tone]) -> String {
    let (width, height) =
        (rect.width() / columns as f64, rect.height() / (tones.len() / columns) as f64);
    let mut by_color: BTreeMap<Rgb, String> = BTreeMap::new();
    for (cell, tone) in tones.iter().enumerate() {
        let (left, top) = (
            rect.left + (cell % columns) as f64 * width,
            rect.top + (cell / columns) as f64 * height,
        );
        by_color
            .entry(tone.color)
            .or_default()
            .push_str(&outline(Rect::new(left, top, width, height)));
    }
    let paths: String = by_color
        .into_iter()
        .map(|(color, steps)| path(steps, format!("fill=\"{}\"", css(color))))
        .collect();
    format!("<g shape-rendering=\"crispEdges\">\n{paths}</g>\n")
}

fn image(rect: Rect, columns: usize, tones: &[Tone]) -> String {
    let pixels: Vec<u8> = tones.iter().flat_map(|tone| tone.color).collect();
    format!(
        "<image {} preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" \
         style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{}\"/>\n",
        frame(rect),
        STANDARD.encode(encode(columns, &pixels))
    )
}

fn ruler(area: Rect, edge: Edge, ticks: &[f64]) -> String {
    let (x, outwards) = if edge == Edge::Right { (area.right, TICK) } else { (area.left, -TICK) };
    let tick = |&at: &f64| match edge {
        Edge::Bottom => format!("M{}v{TICK}", point(at, area.bottom)),
        _ => format!("M{}h{outwards}", point(x, at)),
    };
    let end =
        if edge == Edge::Bottom { point(area.right, area.bottom) } else { point(x, area.top) };
    let steps =
        polyline(&[point(x, area.bottom), end]) + &ticks.iter().map(tick).collect::<String>();
    path(steps, format!("fill=\"none\" stroke=\"{}\"", css(Tone::SOFT.color)))
}

fn text(words: &Words) -> String {
    let Words { at, font, angle, .. } = *words;
    let anchor = match words.anchor {
        Anchor::Start => "",
        Anchor::Middle => " text-anchor=\"middle\"",
        Anchor::End => " text-anchor=\"end\"",
    };
    let turn =
        if angle == 0.0 { String::new() } else { format!(" transform=\"rotate(-{angle} {at})\"") };
    let halo = if words.has_halo {
        " stroke=\"#fff\" stroke-width=\"3\" stroke-opacity=\".8\" paint-order=\"stroke\""
    } else {
        ""
    };
    let (x, baseline) = (Short(at.x), Short(at.y + 0.35 * font.size()));
    format!(
        "<text x=\"{x}\" y=\"{baseline}\" font-size=\"{}\" \
         fill=\"{}\"{anchor}{turn}{halo}>{}</text>\n",
        font.size(),
        css(words.tone.color),
        escape(&words.text)
    )
}

fn polyline(points: &[Point]) -> String {
    points
        .iter()
        .enumerate()
        .map(|(index, at)| format!("{}{at}", if index == 0 { "M" } else { " " }))
        .collect()
}

fn outline(rect: Rect) -> String {
    format!(
        "M{}H{}V{}H{}z",
        point(rect.left, rect.top),
        Short(rect.right),
        Short(rect.bottom),
        Short(rect.left)
    )
}

/// A wide bar is drawn a little narrower, to part it from the next. None is too thin to see.
fn parted(rect: Rect) -> Rect {
    let width = rect.width() - if rect.width() > 4.0 { 1.0 } else { 0.0 };
    Rect::around(rect.center(), width.max(1.0), rect.height().max(1.0))
}

fn frame(rect: Rect) -> String {
    let [x, y, width, height] = [rect.left, rect.top, rect.width(), rect.height()].map(Short);
    format!("x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"")
}

fn css(color: Rgb) -> String {
    format!("#{}", hex::encode(color))
}

/// A length to a tenth of a pixel.
struct Short(f64);

impl Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        ((self.0 * 10.0).round() / 10.0 + 0.0).fmt(f)
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", Short(self.x), Short(self.y))
    }
}
