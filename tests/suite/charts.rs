//! Pictures: what their files hold, and seeded properties of ticks and of any figure.

use mls::kernels::stats::random::Random;
use mls::view::chart::{
    Axis, Chart, Figure, Layer, Mark, Marker, Paint, Ramp, Scale, Sizes, Stroke,
};
use mls::view::terminal::Page;
use mls::view::{Block, Document};
use resvg::usvg::roxmltree;
use unicode_width::UnicodeWidthStr;

use crate::runner::Folder;

const NUMBERS: [f64; 14] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    3.0,
    1e-310,
    1e-9,
    1.7e12,
    1e15,
    f64::MAX,
    f64::MIN,
    f64::INFINITY,
    f64::NAN,
];
const TEXTS: [&str; 8] = [
    "",
    "a",
    "매출 (억 원)",
    "<b>&\"]]>",
    "\u{1}\u{1b}[31m\u{ffff}",
    "two\nlines",
    "e\u{301}",
    "a name that is a good deal longer than any room which a chart could have for it",
];

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())].clone()
}

/// Mostly ordinary numbers, so that the odd ones meet a chart that has something to draw.
fn numbers(random: &mut Random, count: usize) -> Vec<f64> {
    let choices = &NUMBERS[..pick(random, &[1, 6, 6, 14])];
    (0..count).map(|_| pick(random, choices)).collect()
}

fn texts(random: &mut Random, count: usize) -> Vec<String> {
    (0..count).map(|_| pick(random, &TEXTS).to_owned()).collect()
}

fn any_layer(random: &mut Random) -> Layer {
    let count = pick(random, &[0, 1, 2, 6]);
    let [x, y, z] = [(); 3].map(|()| numbers(random, count));
    let corners: Vec<[f64; 4]> = numbers(random, 4 * count + 4).as_chunks().0.to_vec();
    let (stroke, texts) =
        (pick(random, &[Stroke::Solid, Stroke::Dashed, Stroke::Arrow]), texts(random, count));
    let paints = [
        Paint::Next,
        Paint::Same,
        Paint::Muted,
        Paint::Series(37),
        Paint::Groups { codes: (0..count as u32).collect(), names: texts[..count / 2].to_vec() },
        Paint::Amounts { values: z.clone(), ramp: pick(random, &[Ramp::Rising, Ramp::Diverging]) },
        Paint::Pixels(vec![[9, 99, 199]; count]),
    ];
    let mark = match random.below(12) {
        0 => {
            Mark::Points { x, y, marker: pick(random, &[Marker::Dot, Marker::Ring, Marker::Cross]) }
        }
        1 => Mark::Line { x, y, stroke },
        2 => Mark::Band { x, lower: y, upper: z },
        3 => Mark::Rectangles(corners),
        4 => Mark::Segments { ends: corners, stroke },
        5 => Mark::Horizontal(corners[0][0]),
        6 => Mark::Vertical(corners[0][0]),
        7 => Mark::Labels { x, y, texts },
        8 => Mark::Boxes { x, y, texts },
        9 => Mark::Cells { extent: corners[0], columns: count.div_ceil(2), texts },
        10 => {
            let [is_lying, is_inside] = [(); 2].map(|()| random.below(2) == 0);
            Mark::BarLabels { bars: corners, texts, is_lying, is_inside }
        }
        _ => Mark::Contours { x, y, heights: numbers(random, count * count), levels: z, stroke },
    };
    let sizes = (random.below(3) == 0).then(|| Sizes {
        values: numbers(random, count),
        extent: pick(random, &[(0.0, 3.0), (1.0, 1.0), (f64::MIN, f64::MAX)]),
        label: pick(random, &TEXTS).to_owned(),
    });
    let layer = Layer::new(mark, pick(random, &paints)).labelled(pick(random, &TEXTS));
    Layer { sizes, is_stepped: random.below(3) == 0, ..layer }
}

fn any_axis(random: &mut Random) -> Axis {
    let count = pick(random, &[0, 3, 90]);
    let scales = [
        Scale::Linear,
        Scale::Whole,
        Scale::Log,
        Scale::Dates,
        Scale::Categories(texts(random, count)),
        Scale::Hidden,
    ];
    let (axis, ends) = (Axis::new(pick(random, &TEXTS), pick(random, &scales)), numbers(random, 2));
    if random.below(4) == 0 { axis.between(ends[0], ends[1]) } else { axis }
}

fn any_figure(random: &mut Random) -> Figure {
    let count = pick(random, &[0, 1, 1, 1, 2, 5]);
    let chart = |_| {
        let layers = (0..random.below(4)).map(|_| any_layer(random)).collect();
        let chart = Chart::new(any_axis(random), any_axis(random)).titled(pick(random, &TEXTS));
        Chart { layers, has_equal_units: random.below(4) == 0, ..chart }
    };
    let mut charts: Vec<Chart> = (0..count).map(chart).collect();
    let facet = (random.below(3) == 0).then(|| pick(random, &TEXTS).to_owned());
    for later in (1..charts.len()).filter(|_| facet.is_some()) {
        (charts[later].x, charts[later].y) = (charts[0].x.clone(), charts[0].y.clone());
    }
    Figure { facet, ..Figure::tiled(charts, random.below(4)) }
}

fn in_terminal(figure: Figure, page: Page) -> String {
    page.render(&Document::from(Block::Figure(figure.into())))
}

#[test]
fn any_figure_is_valid_svg_and_fits_the_terminal() {
    for seed in 0..600 {
        let figure = any_figure(&mut Random::new(seed));
        let side = |factor: usize| Some(1 + factor * seed as usize % 2000);
        let svg = if seed % 4 == 0 { figure.svg_of_size(side(7), side(31)) } else { figure.svg() };
        let document =
            roxmltree::Document::parse(&svg).unwrap_or_else(|cause| panic!("seed {seed}: {cause}"));
        for attribute in document
            .descendants()
            .flat_map(|node| node.attributes())
            .filter(|found| found.name() != "href")
        {
            let is_number =
                !attribute.value().contains("NaN") && !attribute.value().contains("inf");
            assert!(is_number && attribute.name() != "id", "seed {seed}: {attribute:?}");
        }
        let width = 20 + seed as usize % 100;
        let text = in_terminal(figure.clone(), Page { width, color: false });
        let is_sound = |line: &str| line.width() <= width && !line.contains(char::is_control);
        assert!(text.split('\n').all(is_sound), "seed {seed}:\n{text}");
        assert!(
            !in_terminal(figure, Page { width, color: true }).contains("\x1b[31m"),
            "seed {seed}"
        );
    }
}

/// Each text of a picture, with its x.
fn words(svg: &str) -> Vec<(String, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts
        .map(|node| {
            (
                node.text().unwrap_or_default().to_owned(),
                node.attribute("x").unwrap().parse().unwrap(),
            )
        })
        .collect()
}

fn ticks(scale: Scale, low: f64, high: f64) -> Vec<(String, f64)> {
    let chart = Chart::new(Axis::new("", scale).between(low, high), Axis::new("", Scale::Hidden));
    words(&Figure::from(chart).svg())
}

fn value_of(label: &str) -> f64 {
    let digit = |character| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().position(|raised| raised == character);
    let plain = label.replace(',', "").replace("×10", "e").replace(['−', '⁻'], "-");
    let plain: String = plain
        .chars()
        .map(|character| digit(character).map_or(character, |digit| (b'0' + digit as u8).into()))
        .collect();
    plain.parse().unwrap()
}

#[test]
fn ticks_are_inside_evenly_spaced_and_labelled_with_their_values() {
    let mut random = Random::new(1);
    for _ in 0..400 {
        let exponents = if random.below(2) == 0 { 20 } else { 560 };
        let span = (1.0 + 9.0 * random.uniform())
            * 10_f64.powi(random.below(exponents) as i32 - exponents as i32 / 2);
        let low = span * (random.uniform() - 0.5) * 10_f64.powi(random.below(11) as i32);
        let found = ticks(Scale::Linear, low, low + span);
        assert!((2..=12).contains(&found.len()), "{low} + {span}: {found:?}");
        let values: Vec<f64> = found.iter().map(|(label, _)| value_of(label)).collect();
        let last = found.len() - 1;
        for (index, (value, (_, x))) in values.iter().zip(&found).enumerate() {
            let share = index as f64 / last as f64;
            assert!((low..=low + span).contains(value), "{low} + {span}: {found:?}");
            assert!(
                ((value - values[0]) / (values[last] - values[0]) - share).abs() < 1e-3,
                "{found:?}"
            );
            assert!(
                (x - found[0].1 - share * (found[last].1 - found[0].1)).abs() < 0.3,
                "{found:?}"
            );
        }
    }
}

#[test]
fn ticks_read_as_a_textbook_would_print_them() {
    let (hour, day) = (3.6e6, 8.64e7);
    for (scale, low, high, expected) in [
        (Scale::Linear, -0.45, 0.45, "−0.4 −0.3 −0.2 −0.1 0.0 0.1 0.2 0.3 0.4"),
        (Scale::Linear, 0.0, 52_000.0, "0 10,000 20,000 30,000 40,000 50,000"),
        (Scale::Whole, -0.1, 2.1, "0 1 2"),
        (Scale::Whole, 2019.5, 2023.5, "2020 2021 2022 2023"),
        (Scale::Log, 0.008, 2000.0, "0.01 0.1 1 10 100 1000"),
        (Scale::Log, 5e-9, 2e-4, "10⁻⁸ 10⁻⁷ 10⁻⁶ 10⁻⁵ 10⁻⁴"),
        (
            Scale::Dates,
            0.5 * hour,
            4.5 * hour,
            "00:30 1970-01-01 01:00 01:30 02:00 02:30 03:00 03:30 04:00 04:30",
        ),
        (Scale::Dates, 0.0, 125.0 * day, "1970-01 1970-02 1970-03 1970-04 1970-05"),
        (Scale::Dates, -100_000.0 * day, 20_000.0 * day, "1700 1750 1800 1850 1900 1950 2000"),
    ] {
        let labels: Vec<String> =
            ticks(scale, low, high).into_iter().map(|(label, _)| label).collect();
        assert_eq!(labels.join(" "), expected);
    }
}

fn saved(plot: &str, name: &str) -> Vec<u8> {
    let folder = Folder::new();
    folder.run(&format!("{plot}\nsave(p, \"{name}\")")).succeeded().unwrap();
    std::fs::read(folder.path(name)).unwrap()
}

/// How many pixels of a PNG pass a test of their red, green and blue.
fn count_pixels(file: &[u8], test: impl Fn(&[u8; 3]) -> bool) -> usize {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels.as_chunks().0.iter().filter(|pixel| test(pixel)).count()
}

#[test]
fn a_png_has_its_words() {
    let ink = |title| {
        count_pixels(&saved(&format!("p = line([1, 2], title = \"{title}\")"), "p.png"), |pixel| {
            pixel[2] < 80
        })
    };
    assert!(ink("A title − with a minus") > ink("A") + 500);
}

#[test]
fn many_rows_make_a_small_picture_that_keeps_the_odd_ones() {
    let data =
        "n = 160000\nx = normal(n)\ny = normal(n)\ny[54321] = 100\nis_rare = range(n) == 0\n";
    for plot in [
        "scatter(x, y, is_rare)",
        "line(y)",
        "line(x, y)",
        "bar(y)",
        "heatmap(reshape(x, [400, 400]))",
    ] {
        let svg = String::from_utf8(saved(&format!("{data}p = {plot}"), "p.svg")).unwrap();
        assert!(svg.len() < 500_000, "{plot} takes {} bytes", svg.len());
        if plot.starts_with("heatmap") {
            continue;
        }
        // The outlier is the only thing in the top tenth of the picture.
        let document = roxmltree::Document::parse(&svg).unwrap();
        let is_blue = |node: &roxmltree::Node| {
            node.attributes().any(|attribute| attribute.value() == "#0072b2")
        };
        let marks: String =
            document.descendants().filter(is_blue).filter_map(|node| node.attribute("d")).collect();
        let heights = marks
            .split('M')
            .skip(1)
            .flat_map(|run| run.split(['h', 'H']).next().unwrap().split(' ').skip(1).step_by(2));
        let heights: Vec<f64> = heights.map(|height| height.parse().unwrap()).collect();
        assert!(
            heights.iter().any(|&height| height < 60.0 && height != heights[0])
                || plot == "bar(y)" && heights[0] < 60.0,
            "{plot}"
        );
    }
    let rare = saved(&format!("{data}p = scatter(x, y, is_rare)"), "p.svg");
    assert_eq!(
        String::from_utf8(rare).unwrap().matches("#e69f00").count(),
        2,
        "in the legend and on top"
    );
}

#[test]
fn the_users_text_stays_text() {
    let svg =
        saved("p = bar([\"<script>\", \"a & b\"], [1, 2], title = \"</svg>\\t매출\")", "p.svg");
    let found: Vec<String> =
        words(std::str::from_utf8(&svg).unwrap()).into_iter().map(|(text, _)| text).collect();
    assert!(
        ["<script>", "a & b", "</svg>\\t매출"].iter().all(|text| found.contains(&text.to_string())),
        "{found:?}"
    );
}
