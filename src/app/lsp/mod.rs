//! `mls lsp`: a language server on standard input and output. It keeps only the texts of the open
//! files; each answer comes from a session of its own, in which nothing is run.

mod answers;
mod diagnostics;
mod location;
mod workspace;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit,
    LogMessage, Notification as NotificationKind, PublishDiagnostics,
};
use lsp_types::request::{
    Completion, Formatting, GotoDefinition, HoverRequest, Initialize, Request as RequestKind,
    Shutdown, SignatureHelpRequest,
};
use lsp_types::{LogMessageParams, MessageType, PublishDiagnosticsParams, Uri};
use serde_json::{Value as Json, json};

use self::location::with_strict_uri;
use self::workspace::Workspace;
use super::guarded;

#[derive(Default)]
struct Server {
    stage: Stage,
    workspace: Workspace,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    New,
    Serving,
    ShutDown,
}

type Answer = Result<Json, (ErrorCode, String)>;

pub fn serve() -> ExitCode {
    let mut server = Server::default();
    match server.converse() {
        Ok(()) => u8::from(server.stage != Stage::ShutDown).into(),
        Err(cause) => {
            eprintln!("Error: the connection to the editor is lost: {cause}");
            ExitCode::FAILURE
        }
    }
}

impl Server {
    fn converse(&mut self) -> io::Result<()> {
        loop {
            let outcome = match Message::read(&mut io::stdin().lock()) {
                Ok(None) => return Ok(()),
                Ok(Some(Message::Notification(note))) if note.method == Exit::METHOD => {
                    return Ok(());
                }
                Ok(Some(Message::Notification(note))) => self.heed(note),
                Ok(Some(Message::Request(request))) => send(self.respond(request)),
                Ok(Some(Message::Response(_))) => Ok(()),
                Err(cause) => Err(cause),
            };
            match outcome {
                Err(cause) if cause.kind() == ErrorKind::InvalidData => {
                    let message = format!("a message was passed over: {cause}");
                    notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message })?;
                }
                other => other?,
            }
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let refusal = |code, reason| Err((code, format!("cannot answer `{method}`: {reason}")));
        let answer = match (self.stage, method.as_str()) {
            (Stage::New, Initialize::METHOD) => {
                self.stage = Stage::Serving;
                Ok(introduction())
            }
            (Stage::New, _) => refusal(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            (Stage::ShutDown, _) => refusal(ErrorCode::InvalidRequest, "the server is shut down"),
            (_, Initialize::METHOD) => refusal(ErrorCode::InvalidRequest, "it came before"),
            (_, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Ok(Json::Null)
            }
            (_, Completion::METHOD) => self.answer::<Completion>(params, answers::completion),
            (_, HoverRequest::METHOD) => self.answer::<HoverRequest>(params, answers::hover),
            (_, SignatureHelpRequest::METHOD) => {
                self.answer::<SignatureHelpRequest>(params, answers::signature_help)
            }
            (_, GotoDefinition::METHOD) => {
                self.answer::<GotoDefinition>(params, answers::definition)
            }
            (_, Formatting::METHOD) => self.answer::<Formatting>(params, answers::formatting),
            _ => refusal(ErrorCode::MethodNotFound, "mls does not offer it"),
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer<R: RequestKind>(
        &self,
        params: Json,
        answer: fn(&Workspace, R::Params) -> R::Result,
    ) -> Answer {
        let params = serde_json::from_value(with_strict_uri(params))
            .map_err(|cause| (ErrorCode::InvalidParams, cause.to_string()))?;
        guarded(|| Ok(json!(answer(&self.workspace, params))))
            .map_err(|errors| (ErrorCode::InternalError, errors[0].plain_text()))
    }

    fn heed(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let changed = match method.as_str() {
            _ if self.stage != Stage::Serving => return Ok(()),
            DidOpenTextDocument::METHOD => {
                let file = read::<DidOpenTextDocument>(params)?.text_document;
                self.workspace.open(&file.uri, file.version, &file.text);
                file.uri
            }
            DidChangeTextDocument::METHOD => {
                let change = read::<DidChangeTextDocument>(params)?;
                let file = change.text_document;
                self.workspace.change(&file.uri, file.version, change.content_changes);
                file.uri
            }
            DidSaveTextDocument::METHOD => read::<DidSaveTextDocument>(params)?.text_document.uri,
            DidCloseTextDocument::METHOD => {
                let uri = read::<DidCloseTextDocument>(params)?.text_document.uri;
                self.workspace.close(&uri);
                notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                    uri.clone(),
                    vec![],
                    None,
                ))?;
                uri
            }
            _ => return Ok(()),
        };
        self.publish(&changed)
    }

    /// Checks a file that has changed, and those that may import it.
    fn publish(&self, changed: &Uri) -> io::Result<()> {
        for file in self.workspace.files() {
            if file.uri == *changed || file.text.contains("import") {
                let found = diagnostics::of(&self.workspace, file);
                let params =
                    PublishDiagnosticsParams::new(file.uri.clone(), found, Some(file.version));
                notify::<PublishDiagnostics>(params)?;
            }
        }
        Ok(())
    }
}

fn introduction() -> Json {
    json!({
        "serverInfo": {"name": "mls", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
                "save": true,
            },
            "completionProvider": {"triggerCharacters": [".", "$"]},
            "hoverProvider": true,
            "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": ["="]},
            "definitionProvider": true,
            "documentFormattingProvider": true,
        },
    })
}

fn read<N: NotificationKind>(params: Json) -> io::Result<N::Params> {
    serde_json::from_value(with_strict_uri(params))
        .map_err(|cause| io::Error::new(ErrorKind::InvalidData, cause))
}

fn notify<N: NotificationKind>(params: N::Params) -> io::Result<()> {
    send(Notification::new(N::METHOD.to_owned(), params))
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}
