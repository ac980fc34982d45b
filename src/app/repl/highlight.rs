//! Colours for code at the prompt.

use crate::syntax::{Role, highlight};

pub fn colored(code: &str) -> String {
    let painted = |(role, text): (Option<Role>, &str)| match role {
        Some(role) => format!("\x1b[{}m{text}\x1b[0m", color(role)),
        None => text.to_owned(),
    };
    highlight(code).into_iter().map(painted).collect()
}

fn color(role: Role) -> u8 {
    match role {
        Role::Comment => 2,
        Role::Text => 32,
        Role::Constant => 33,
        Role::Call => 34,
        Role::Keyword => 35,
        Role::Column => 36,
    }
}
