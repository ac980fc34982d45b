//! The answers to an editor's requests, in the protocol's types. `None` means "nothing here".

use std::path::Path;

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionParams, CompletionResponse,
    DocumentFormattingParams, Documentation, GotoDefinitionParams, GotoDefinitionResponse, Hover,
    HoverContents, HoverParams, Location, MarkupContent, MarkupKind, ParameterInformation,
    ParameterLabel, Range, SignatureHelp, SignatureHelpParams, SignatureInformation,
    TextDocumentPositionParams, TextEdit,
};

use super::location::{Lines, units};
use super::workspace::{File, Workspace};
use crate::app::assist::{Cursor, Offer, OfferKind, OpenCall, Parameter, Usage, WordKind};
use crate::runtime::{Manual, Session};
use crate::syntax::{Source, format};
use crate::view::markdown;

/// A request about a position.
struct Question<'w> {
    file: &'w File,
    lines: Lines<'w>,
    offset: usize,
    cursor: Cursor,
    session: Session,
}

impl<'w> Question<'w> {
    fn new(workspace: &'w Workspace, place: &TextDocumentPositionParams) -> Option<Question<'w>> {
        let file = workspace.file(&place.text_document.uri)?;
        let lines = Lines::of(&file.text);
        let offset = lines.offset(place.position);
        let cursor = Cursor::new(&file.path, &file.text, offset);
        Some(Question { file, lines, offset, cursor, session: workspace.session() })
    }
}

pub fn completion(workspace: &Workspace, params: CompletionParams) -> Option<CompletionResponse> {
    let Question { lines, offset, cursor, mut session, .. } =
        Question::new(workspace, &params.text_document_position)?;
    let found = cursor.completions(&mut session);
    let range = lines.range(found.start..offset);
    let items = found.offers.into_iter().map(|offer| item(offer, range)).collect();
    // The next letter may bring other kinds of offer, so the editor should ask again.
    Some(CompletionList { is_incomplete: true, items }.into())
}

fn item(Offer { text, kind }: Offer, range: Range) -> CompletionItem {
    let (kind, detail, about) = match kind {
        OfferKind::Function(manual) => {
            (CompletionItemKind::FUNCTION, manual.usages().into_iter().next(), summary(&manual))
        }
        OfferKind::Option(meaning) => (CompletionItemKind::PROPERTY, None, prose(meaning)),
        OfferKind::Keyword => (CompletionItemKind::KEYWORD, None, None),
        OfferKind::Variable => (CompletionItemKind::VARIABLE, None, None),
        OfferKind::Field => (CompletionItemKind::FIELD, None, None),
        OfferKind::Path => (CompletionItemKind::FILE, None, None),
    };
    let is_later = kind != CompletionItemKind::PROPERTY;
    CompletionItem {
        label: text.trim_end().to_owned(),
        kind: Some(kind),
        detail,
        documentation: about,
        sort_text: Some(format!("{}{text}", u8::from(is_later))),
        text_edit: Some(TextEdit::new(range, text).into()),
        ..CompletionItem::default()
    }
}

pub fn hover(workspace: &Workspace, params: HoverParams) -> Option<Hover> {
    let Question { file, lines, cursor, mut session, .. } =
        Question::new(workspace, &params.text_document_position_params)?;
    let word = cursor.word()?;
    let text = if let WordKind::Label(function) = &word.kind {
        Usage::all_of(&cursor.manual(&mut session, function)?).iter().find_map(|usage| {
            let found = usage.parameters.iter().find(|parameter| parameter.name == word.name)?;
            Some(format!("{}\n\n{}", code(&usage.label[found.bytes.clone()]), found.meaning))
        })?
    } else if let Some(manual) = cursor.manual_of(&mut session, &word) {
        markdown::render(&manual.document())
    } else {
        let (source, definition) = cursor.definition(&session, &word)?;
        let text = source.as_ref().map_or(&file.text, |source| &source.text);
        code(Lines::of(text).around(definition.name.span.start as usize).trim())
    };
    Some(Hover {
        contents: HoverContents::Markup(markup(text)),
        range: Some(lines.range(word.bytes)),
    })
}

pub fn signature_help(workspace: &Workspace, params: SignatureHelpParams) -> Option<SignatureHelp> {
    let Question { cursor, mut session, .. } =
        Question::new(workspace, &params.text_document_position_params)?;
    let call = cursor.call()?;
    let manual = cursor.manual(&mut session, &call.function)?;
    let usages = Usage::all_of(&manual);
    let fitting = usages.iter().position(|usage| usage.active(&call).is_some()).unwrap_or(0);
    let signatures: Vec<_> = usages.iter().map(|usage| signature(usage, &call, &manual)).collect();
    Some(SignatureHelp {
        active_signature: Some(fitting as u32),
        active_parameter: signatures[fitting].active_parameter,
        signatures,
    })
}

fn signature(usage: &Usage, call: &OpenCall, manual: &Manual) -> SignatureInformation {
    let parameter = |Parameter { bytes, meaning, .. }: &Parameter| ParameterInformation {
        label: ParameterLabel::LabelOffsets(
            [bytes.start, bytes.end].map(|end| units(&usage.label[..end])),
        ),
        documentation: prose(meaning),
    };
    SignatureInformation {
        label: usage.label.clone(),
        documentation: summary(manual),
        parameters: Some(usage.parameters.iter().map(parameter).collect()),
        // One past the last marks none.
        active_parameter: Some(usage.active(call).unwrap_or(usage.parameters.len()) as u32),
    }
}

pub fn definition(
    workspace: &Workspace,
    params: GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let Question { file, cursor, session, .. } =
        Question::new(workspace, &params.text_document_position_params)?;
    let (source, definition) = cursor.definition(&session, &cursor.word()?)?;
    let (uri, source) = match source {
        Some(source) => (workspace.uri(Path::new(&source.name))?, source),
        None => (file.uri.clone(), Source::detached(&file.text)),
    };
    Some(
        Location::new(uri, Lines::of(&source.text).range(source.bytes(definition.name.span)))
            .into(),
    )
}

/// A file with a syntax error stays as it is; its diagnostics say why.
pub fn formatting(
    workspace: &Workspace,
    params: DocumentFormattingParams,
) -> Option<Vec<TextEdit>> {
    let File { path, text, .. } = workspace.file(&params.text_document.uri)?;
    let formatted = format(&Source::named(path, text)).ok()?;
    let edit = TextEdit::new(Lines::of(text).range(0..text.len()), formatted);
    Some(if edit.new_text == *text { Vec::new() } else { vec![edit] })
}

fn summary(manual: &Manual) -> Option<Documentation> {
    prose(&manual.paragraphs().next()?)
}

fn prose(text: &str) -> Option<Documentation> {
    (!text.is_empty()).then(|| Documentation::MarkupContent(markup(text.to_owned())))
}

fn markup(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn code(text: &str) -> String {
    format!("```mls\n{text}\n```")
}
