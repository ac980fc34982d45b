//! What a picture shows, in the data's units. Nothing here knows a size, a font or a format.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// Above all the charts.
    pub title: Option<String>,
    /// Row by row.
    pub charts: Vec<Chart>,
    /// Facets may leave this at 0, for what suits the picture's shape.
    pub columns: usize,
    /// Makes the charts facets, which share their axes and their legend. Their titles are values of
    /// this variable, which is empty if those speak for themselves.
    pub facet: Option<String>,
}

/// One pair of axes. Later layers lie on top.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: Option<String>,
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
    /// Whether a unit is as long across as it is up, as images and distances need.
    pub has_equal_units: bool,
    /// Sentences in small print below the figure, such as what was left out.
    pub notes: Vec<String>,
    /// For the groups and the labelled layers of these names, in place of the palette's.
    pub colors: Vec<(String, [u8; 3])>,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: Option<String>,
    pub scale: Scale,
    /// By default, what the layers cover. From high to low, it turns the axis round.
    pub range: Option<(f64, f64)>,
    pub format: Option<TickFormat>,
}

/// Gives a tick's label, unless it cannot write that value.
#[derive(Clone)]
pub struct TickFormat(pub Rc<dyn Fn(f64) -> Option<String>>);

impl fmt::Debug for TickFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("TickFormat")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    /// Ticks only at whole numbers.
    Whole,
    Log,
    /// Positions are dates, as a date column holds them.
    Dates,
    /// The names of the positions 0, 1, 2, …
    Categories(Vec<String>),
    /// No line, ticks or grid, as for a diagram.
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub mark: Mark,
    pub paint: Paint,
    /// Its entry in the legend, or the heading of its groups or its colour bar.
    pub label: Option<String>,
    /// Of points.
    pub sizes: Option<Sizes>,
    /// Whether a line keeps each height until the next x.
    pub is_stepped: bool,
}

/// A value for each point, which its area shows.
#[derive(Clone, Debug)]
pub struct Sizes {
    pub values: Vec<f64>,
    /// The values of the smallest point and of the largest.
    pub extent: (f64, f64),
    pub label: String,
}

/// The vectors of one mark are equally long. An item with a missing position is not drawn.
#[derive(Clone, Debug)]
pub enum Mark {
    Points {
        x: Vec<f64>,
        y: Vec<f64>,
        marker: Marker,
    },
    /// One line for each group. A missing position breaks it.
    Line {
        x: Vec<f64>,
        y: Vec<f64>,
        stroke: Stroke,
    },
    /// A see-through area, such as an interval.
    Band {
        x: Vec<f64>,
        lower: Vec<f64>,
        upper: Vec<f64>,
    },
    /// Filled rectangles, each between two opposite corners `[x0, y0, x1, y1]`.
    Rectangles(Vec<[f64; 4]>),
    /// Each from one point to another, `[x0, y0, x1, y1]`.
    Segments {
        ends: Vec<[f64; 4]>,
        stroke: Stroke,
    },
    /// Across the whole chart, at this y.
    Horizontal(f64),
    /// Across the whole chart, at this x.
    Vertical(f64),
    /// Words beside their points, moved clear of each other where there is room.
    Labels {
        x: Vec<f64>,
        y: Vec<f64>,
        texts: Vec<String>,
    },
    /// Words at the ends of bars, each from its foot to its tip, `[x0, y0, x1, y1]`, or else in their
    /// middles. The paint is the bars'.
    BarLabels {
        bars: Vec<[f64; 4]>,
        texts: Vec<String>,
        is_lying: bool,
        is_inside: bool,
    },
    /// Lines of text centred in tinted boxes, such as a tree's nodes. The figure grows to fit them.
    Boxes {
        x: Vec<f64>,
        y: Vec<f64>,
        texts: Vec<String>,
    },
    /// Equal cells that fill `extent`, `[x0, y0, x1, y1]`, row by row from `(x0, y0)`. The paint has
    /// an item for each; groups are tinted, so that points show on them. `texts` is empty, or has
    /// each cell's words.
    Cells {
        extent: [f64; 4],
        columns: usize,
        texts: Vec<String>,
    },
    /// Where `heights`, which holds a row of `x` for each `y`, crosses each of `levels`.
    Contours {
        x: Vec<f64>,
        y: Vec<f64>,
        heights: Vec<f64>,
        levels: Vec<f64>,
        stroke: Stroke,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Groups also differ in shape, so that they can be told apart without colour.
    Dot,
    /// Around a dot, to single it out.
    Ring,
    /// Large, for a centre or a best value.
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Solid,
    Dashed,
    /// Solid, with a head at the end of each segment.
    Arrow,
}

#[derive(Clone, Debug)]
pub enum Paint {
    /// The first colour of the palette that the chart has not used yet.
    Next,
    /// The latest colour of the layers below, or else that of the next layer to take one.
    Same,
    /// This colour of the palette, so that several layers can share one.
    Series(usize),
    /// As dark as text.
    Ink,
    /// Grey, for guides and for what matters less.
    Muted,
    Exact([u8; 3]),
    /// Each item's place in `names` and in the palette. Any other code is muted.
    Groups {
        codes: Vec<u32>,
        names: Vec<String>,
    },
    /// Each item's value, with a colour bar.
    Amounts {
        values: Vec<f64>,
        ramp: Ramp,
    },
    /// Each item's own colour, as in a photograph.
    Pixels(Vec<[u8; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ramp {
    /// From low to high.
    Rising,
    /// Away from 0 on both sides.
    Diverging,
}

impl Figure {
    pub fn tiled(charts: Vec<Chart>, columns: usize) -> Figure {
        Figure { charts, columns, ..Figure::default() }
    }

    pub fn titled(self, title: impl Into<String>) -> Figure {
        Figure { title: Some(title.into()), ..self }
    }
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        Figure::tiled(vec![chart], 1)
    }
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Chart {
        Chart { x, y, ..Chart::default() }
    }

    pub fn titled(self, title: impl Into<String>) -> Chart {
        Chart { title: Some(title.into()), ..self }
    }

    pub fn with(mut self, layer: Layer) -> Chart {
        self.layers.push(layer);
        self
    }

    pub fn noted(mut self, note: impl Into<String>) -> Chart {
        self.notes.push(note.into());
        self
    }

    pub fn with_equal_units(self) -> Chart {
        Chart { has_equal_units: true, ..self }
    }
}

impl Axis {
    /// An empty label is none.
    pub fn new(label: impl Into<String>, scale: Scale) -> Axis {
        let label = Some(label.into()).filter(|label| !label.is_empty());
        Axis { label, scale, ..Axis::default() }
    }

    pub fn linear(label: impl Into<String>) -> Axis {
        Axis::new(label, Scale::Linear)
    }

    pub fn hidden() -> Axis {
        Axis::new("", Scale::Hidden)
    }

    pub fn between(self, start: f64, end: f64) -> Axis {
        Axis { range: Some((start, end)), ..self }
    }
}

impl Layer {
    pub fn new(mark: Mark, paint: Paint) -> Layer {
        Layer { mark, paint, label: None, sizes: None, is_stepped: false }
    }

    pub fn points(x: Vec<f64>, y: Vec<f64>) -> Layer {
        Layer::new(Mark::Points { x, y, marker: Marker::Dot }, Paint::Next)
    }

    pub fn line(x: Vec<f64>, y: Vec<f64>) -> Layer {
        Layer::new(Mark::Line { x, y, stroke: Stroke::Solid }, Paint::Next)
    }

    pub fn painted(self, paint: Paint) -> Layer {
        Layer { paint, ..self }
    }

    pub fn labelled(self, label: impl Into<String>) -> Layer {
        Layer { label: Some(label.into()), ..self }
    }
}
