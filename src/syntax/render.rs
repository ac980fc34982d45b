//! Drawing a diagnostic with its source line. The only module that talks to ariadne.

use std::fmt::Write;

use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};

use super::{Author, Caller, Diagnostic, Sources, Span, printable};

/// Calls to list at each end of a long stack.
const CALLS_SHOWN: usize = 5;
/// A longer line is quoted by number only.
const LONGEST_QUOTE: usize = 1000;

pub fn render(diagnostic: &Diagnostic, sources: &Sources, color: bool) -> String {
    let is_users = |span: &Span| sources.containing(*span).author == Author::User;
    let mut calls: Vec<&Caller> =
        diagnostic.trace.iter().filter(|caller| is_users(&caller.call)).collect();
    // A fault inside the library is shown at the user's call of it.
    let span = diagnostic
        .span
        .filter(is_users)
        .or_else(|| (!calls.is_empty()).then(|| calls.remove(0).call));
    let mut text = match span {
        Some(span) => quote(diagnostic, span, sources, color),
        None => format!("Error: {}\n", printable(&diagnostic.message)),
    };
    // Writing to a `String` cannot fail.
    for hint in &diagnostic.hints {
        let label = if color { "\x1b[36mHelp:\x1b[0m" } else { "Help:" };
        let _ = writeln!(text, "{label} {}", printable(hint));
    }
    let runs: Vec<&[&Caller]> = calls.chunk_by(|a, b| a == b).collect();
    for (index, run) in runs.iter().enumerate() {
        let Caller { function, call } = run[0];
        let source = sources.containing(*call);
        let times = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        if index < CALLS_SHOWN || index + CALLS_SHOWN >= runs.len() {
            let _ = writeln!(
                text,
                "  in {function}, called at {}:{}{times}",
                printable(&source.name),
                source.line(*call)
            );
        } else if index == CALLS_SHOWN {
            text.push_str("  …\n");
        }
    }
    text
}

fn quote(diagnostic: &Diagnostic, span: Span, sources: &Sources, color: bool) -> String {
    let source = sources.containing(span);
    let (line, message, name) =
        (source.line(span), printable(&diagnostic.message), printable(&source.name));
    if source.text.lines().nth(line - 1).is_some_and(|line| line.len() > LONGEST_QUOTE) {
        return format!("Error: {message}\n  at {name}:{line}\n");
    }
    let mut bytes = source.bytes(span);
    // Of a span over several lines, the first says enough.
    let first_line = source.slice(span).lines().next().unwrap_or_default();
    bytes.end = bytes.start + first_line.len();
    let place = (&*name, bytes);
    let report = Report::build(ReportKind::Error, place.clone())
        .with_config(Config::new().with_index_type(IndexType::Byte).with_color(color))
        .with_message(&message)
        .with_label(Label::new(place).with_color(Color::Red).with_message("here"))
        .finish();
    // Stand-ins of the same size keep the offsets.
    let harmless = |character: char| match character {
        '\t' | '\n' | '\r' => character,
        '\u{80}'..='\u{9f}' => '¿',
        _ if character.is_control() => '?',
        _ => character,
    };
    let (text, mut out) = (source.text.chars().map(harmless).collect::<String>(), Vec::new());
    // Writing to memory cannot fail.
    let _ = report.write((&*name, ariadne::Source::from(text)), &mut out);
    String::from_utf8_lossy(&out).lines().map(|line| format!("{}\n", line.trim_end())).collect()
}
