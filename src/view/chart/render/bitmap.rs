//! SVG as PNG, with every character drawn or else an error.

use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{Database, FaceInfo, Source, Style, Weight};
use resvg::usvg::{FontdbResolver, Group, Node, Options, Resolvers, Tree};

use crate::data::Result;
use crate::kernels::exec::interrupt;
use crate::syntax::error;

/// Image pixels for each of the picture's, and the most that there may be in all.
#[derive(Clone, Copy)]
pub struct Resolution {
    pub zoom: f32,
    pub most_pixels: f32,
}

/// Stays sharp on slides and on paper.
pub const SHARP: Resolution = Resolution { zoom: 2.0, most_pixels: 24e6 };
pub const EXACT: Resolution = Resolution { zoom: 1.0, most_pixels: f32::INFINITY };
/// Tried before other fonts. Japanese and Chinese faces have Hangul too, but shaped less well.
const KOREAN_FAMILIES: [&str; 5] =
    ["Noto Sans CJK KR", "Noto Sans KR", "Apple SD Gothic Neo", "Malgun Gothic", "NanumGothic"];

static BUILT_IN: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_font_source(Source::Binary(Arc::new(dejavu::sans::regular())));
    fonts.into()
});

/// The built-in font, and then the system's in the order in which they are tried.
static ALL: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let system = system_fonts();
    // macOS has a font of placeholders for every character.
    let mut faces: Vec<&FaceInfo> =
        system.faces().filter(|face| !face.post_script_name.contains("LastResort")).collect();
    faces.sort_by_key(|face| {
        let is_korean =
            face.families.iter().any(|(family, _)| KOREAN_FAMILIES.contains(&family.as_str()));
        let oddness = (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0));
        (
            oddness,
            !is_korean,
            !face.post_script_name.contains("Sans"),
            face.monospaced,
            &face.post_script_name,
        )
    });
    let mut fonts = Database::clone(&BUILT_IN);
    for face in faces {
        fonts.push_face_info(face.clone());
    }
    fonts.into()
});

#[cfg(feature = "app")]
fn system_fonts() -> Database {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    fonts
}

#[cfg(not(feature = "app"))]
fn system_fonts() -> Database {
    Database::new()
}

pub fn png(svg: String, resolution: Resolution) -> Result<Vec<u8>> {
    interrupt::abandonable(true, move || rasterize(&svg, resolution))
}

fn rasterize(svg: &str, resolution: Resolution) -> Result<Vec<u8>> {
    let mut tree = parse(svg, BUILT_IN.clone())?;
    if missing_character(tree.root()).is_some() {
        tree = parse(svg, ALL.clone())?;
    }
    if let Some(character) = missing_character(tree.root()) {
        let code = u32::from(character);
        if cfg!(target_family = "wasm") {
            return Err(error!("in a browser, a PNG cannot have the character `{character}`")
                .hint("save the plot as `.svg`, which leaves fonts to the program that shows it"));
        }
        return Err(error!(
            "no font on this computer has the character `{character}` (U+{code:04X}), which the \
             plot needs"
        )
        .hint("save the plot as `.svg`, which leaves fonts to the program that shows it")
        .hint(
            "or install a font that has it, such as Noto Sans CJK for Korean, Chinese and Japanese",
        ));
    }
    let (width, height) = (tree.size().width(), tree.size().height());
    let zoom = resolution.zoom.min((resolution.most_pixels / (width * height)).sqrt());
    let mut pixmap = Pixmap::new((zoom * width).ceil() as u32, (zoom * height).ceil() as u32)
        .ok_or_else(|| error!("this plot is too large for a PNG").hint("save it as `.svg`"))?;
    pixmap.fill(Color::WHITE);
    resvg::render(&tree, Transform::from_scale(zoom, zoom), &mut pixmap.as_mut());
    let pixels: Vec<u8> = pixmap
        .pixels()
        .iter()
        .flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()])
        .collect();
    Ok(encode(pixmap.width() as usize, &pixels))
}

/// Whole rows of red, green and blue bytes as a PNG file.
pub fn encode(width: usize, pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, (pixels.len() / 3 / width) as u32);
    encoder.set_color(png::ColorType::Rgb);
    // Flat colours compress best as they are.
    encoder.set_filter(png::Filter::NoFilter);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("whole rows can be written to memory");
    file
}

fn parse(svg: &str, fonts: Arc<Database>) -> Result<Tree> {
    let font = FontdbResolver::new(move || fonts);
    Tree::from_str(svg, &Options::default(), &Resolvers { font: &font, ..Resolvers::default() })
        .map_err(|cause| {
            error!("cannot make a PNG of this plot: {cause}").hint("save it as `.svg`")
        })
}

fn missing_character(group: &Group) -> Option<char> {
    group.children().iter().find_map(|node| match node {
        Node::Group(group) => missing_character(group),
        Node::Text(text) => (text.layouted().iter().flat_map(|span| &span.positioned_glyphs))
            .filter(|glyph| glyph.id.0 == 0)
            .find_map(|glyph| glyph.text.chars().next()),
        _ => None,
    })
}
