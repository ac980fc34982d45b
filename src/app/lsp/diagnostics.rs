//! What `mls check` finds in an open file. A mistake in a file that it imports shows at the `import`.

use std::ops::Range;
use std::path::Path;

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location};

use super::location::Lines;
use super::workspace::{File, Workspace};
use crate::app::guarded;
use crate::syntax::ast::StatementKind;
use crate::syntax::{Diagnostic, Source, parse};

/// A file with more is not mls, and the editor would drown in them.
const MOST_SHOWN: usize = 200;

pub fn of(workspace: &Workspace, file: &File) -> Vec<lsp_types::Diagnostic> {
    let (source, lines) = (Source::detached(&file.text), Lines::of(&file.text));
    let mistakes = guarded(|| workspace.session().check(&file.path, &file.text)).err();
    // A session numbers its first text from 0, as a detached source does.
    let (own, imported): (Vec<_>, Vec<_>) = (mistakes.into_iter().flatten())
        .partition(|mistake| mistake.span.unwrap_or_default().end as usize <= file.text.len());
    let shown = |mistake: &Diagnostic| {
        error_at(&lines, source.bytes(mistake.span.unwrap_or_default()), mistake.plain_text())
    };
    let mut found: Vec<_> = own.iter().take(MOST_SHOWN).map(shown).collect();
    if !imported.is_empty() {
        for statement in parse(&source).unwrap_or_default() {
            if matches!(statement.kind, StatementKind::Import { .. }) {
                found.extend(in_import(workspace, file, &lines, source.bytes(statement.span)));
            }
        }
    }
    found
}

/// The first mistake in the files that one `import` statement brings in.
fn in_import(
    workspace: &Workspace,
    file: &File,
    lines: &Lines,
    statement: Range<usize>,
) -> Option<lsp_types::Diagnostic> {
    let mut session = workspace.session();
    let mistakes = guarded(|| session.check(&file.path, &file.text[statement.clone()])).err()?;
    let mistake = mistakes.first()?;
    let span = mistake.span.filter(|span| span.end as usize > statement.len())?;
    let source = session.machine.sources.containing(span);
    let path = Path::new(&source.name);
    let place = format!("{}:{}", path.file_name()?.display(), source.line(span));
    let related = workspace.uri(path).map(|uri| DiagnosticRelatedInformation {
        location: Location::new(uri, Lines::of(&source.text).range(source.bytes(span))),
        message: mistake.message.clone(),
    });
    Some(lsp_types::Diagnostic {
        related_information: related.map(|related| vec![related]),
        ..error_at(lines, statement, mistake.clone().within(place).plain_text())
    })
}

fn error_at(lines: &Lines, bytes: Range<usize>, message: String) -> lsp_types::Diagnostic {
    lsp_types::Diagnostic {
        severity: Some(DiagnosticSeverity::ERROR),
        source: Some("mls".to_owned()),
        ..lsp_types::Diagnostic::new_simple(lines.range(bytes), message)
    }
}
