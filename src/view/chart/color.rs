//! The palette and the ramps, all of which people with any common colour blindness can read.

use super::Ramp;

pub type Rgb = [u8; 3];

pub const WHITE: Rgb = [255; 3];

/// Six of Okabe and Ito's colours, then darker ones that stay apart from them.
const PALETTE: [u32; 10] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x332288, 0x999933, 0x882255,
    0x5c4a32,
];
const RISING: [u32; 5] = [0xf6f9d8, 0xa5d9b4, 0x42aec0, 0x236cad, 0x182a68];
const DIVERGING: [u32; 5] = [0x1c5a9e, 0x7fb4d6, 0xf1efec, 0xeb9a78, 0xac2430];

pub const COLOR_NAMES: [(&str, u32); 13] = [
    ("blue", PALETTE[0]),
    ("orange", PALETTE[1]),
    ("green", PALETTE[2]),
    ("pink", PALETTE[3]),
    ("skyblue", PALETTE[4]),
    ("red", 0xcc3311),
    ("purple", 0x7a3e9d),
    ("yellow", 0xe6cf22),
    ("brown", 0x8a5a2b),
    ("gray", 0x8c8c8c),
    ("grey", 0x8c8c8c),
    ("black", 0x000000),
    ("white", 0xffffff),
];

/// A colour, and what it stands for where there are no colours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tone {
    pub role: Role,
    pub color: Rgb,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// No value.
    Blank,
    Muted,
    Ink,
    Series(u32),
    /// The ground of a series.
    Tint(u32),
    /// From the lowest amount to the highest.
    Level(u8),
}

impl Tone {
    pub const INK: Tone = Tone { role: Role::Ink, color: rgb(0x22262b) };
    pub const SOFT: Tone = Tone { role: Role::Muted, color: rgb(0x5f666e) };
    pub const MUTED: Tone = Tone { role: Role::Muted, color: rgb(0x959ba3) };
    pub const GRID: Tone = Tone { role: Role::Muted, color: rgb(0xe9ebee) };
    pub const BLANK: Tone = Tone { role: Role::Blank, color: rgb(0xd4d4d4) };
    /// The series that differ in more than lightness.
    pub const DISTINCT: usize = PALETTE.len();

    /// Past the palette's end its colours come back lighter, and then darker.
    pub fn series(index: usize) -> Tone {
        let base = rgb(PALETTE[index % PALETTE.len()]);
        let color = match index / PALETTE.len() % 3 {
            0 => base,
            1 => mix(base, WHITE, 0.4),
            _ => mix(base, [0; 3], 0.4),
        };
        Tone { role: Role::Series(index as u32), color }
    }

    /// Black is the terminal's own ink, which may be white.
    pub fn exact(color: Rgb) -> Tone {
        Tone { role: if color == [0; 3] { Role::Ink } else { Role::Series(0) }, color }
    }

    pub fn pixel(color: Rgb) -> Tone {
        Tone { role: Role::Level(brightness(color) as u8), color }
    }

    pub fn tinted(self) -> Tone {
        let role =
            if let Role::Series(index) = self.role { Role::Tint(index) } else { Role::Blank };
        Tone { role, color: mix(self.color, WHITE, 0.78) }
    }

    /// For words on a ground of this tone.
    pub fn contrasting(self) -> Tone {
        if brightness(self.color) < 135.0 { Tone { color: WHITE, ..Tone::INK } } else { Tone::INK }
    }
}

impl Ramp {
    pub(super) fn color(self, fraction: f64) -> Rgb {
        let stops = if self == Ramp::Rising { RISING } else { DIVERGING };
        let place = fraction * (stops.len() - 1) as f64;
        let below = (place as usize).min(stops.len() - 2);
        mix(rgb(stops[below]), rgb(stops[below + 1]), place - below as f64)
    }
}

/// One of `COLOR_NAMES`, or `#rrggbb`.
pub fn named_color(name: &str) -> Option<Rgb> {
    match name.strip_prefix('#') {
        Some(digits) => hex::decode(digits).ok()?.try_into().ok(),
        None => COLOR_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, code)| rgb(code)),
    }
}

pub fn mix(from: Rgb, to: Rgb, fraction: f64) -> Rgb {
    [0, 1, 2].map(|i| {
        (f64::from(from[i]) * (1.0 - fraction) + f64::from(to[i]) * fraction).round() as u8
    })
}

fn brightness([red, green, blue]: Rgb) -> f64 {
    0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue)
}

const fn rgb(code: u32) -> Rgb {
    [(code >> 16) as u8, (code >> 8) as u8, code as u8]
}
