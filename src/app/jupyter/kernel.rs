//! Answering the requests that need the session: running, completing and inspecting code.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::message::Request;
use super::notebook::{Notebook, formats};
use super::sockets::{Outgoing, standard_reply};
use crate::app::assist::Cursor;
use crate::app::console::{Console, drawn};
use crate::app::{dialogue, guarded};
use crate::library;
use crate::runtime::{Host, Session, Watcher};
use crate::syntax::{Diagnostic, Source, is_incomplete, parse};
use crate::view::Document;

/// Cells that were sent together arrive within this of each other.
const BURST: Duration = Duration::from_millis(30);

pub struct Kernel {
    session: Session,
    console: Arc<Console>,
    notebook: Arc<Notebook>,
    requests: Receiver<Arc<Request>>,
    cells_run: u64,
}

/// A cell's last value, which a notebook shows apart from its other output.
struct LastValue(Option<Document>);

impl Watcher for LastValue {
    fn conclude(&mut self, _: &dyn Host, value: Document) -> Result<(), Diagnostic> {
        self.0 = Some(value);
        Ok(())
    }
}

impl Kernel {
    pub fn new(
        console: Arc<Console>,
        notebook: Arc<Notebook>,
        requests: Receiver<Arc<Request>>,
        seed: u64,
    ) -> Kernel {
        let session = Session::new(console.clone(), library::standard(&[]), seed);
        Kernel { session, console, notebook, requests, cells_run: 0 }
    }

    pub fn serve(mut self) {
        // The requests that were waiting when a cell failed. The cells among them are not run.
        let mut overtaken = Vec::new().into_iter();
        loop {
            let is_overtaken = overtaken.len() > 0;
            let Some(request) = overtaken.next().or_else(|| self.requests.recv().ok()) else {
                return;
            };
            self.notebook.send(&request, Outgoing::status("busy"));
            if let Some(reply) = self.answer(&request, is_overtaken) {
                if reply["status"] == "error"
                    && request.flag("stop_on_error", true)
                    && !request.flag("silent", false)
                {
                    let waiting = std::iter::from_fn(|| self.requests.recv_timeout(BURST).ok());
                    overtaken = overtaken.chain(waiting).collect::<Vec<_>>().into_iter();
                }
                self.notebook.send(&request, Outgoing::Reply(reply));
            }
            self.notebook.send(&request, Outgoing::status("idle"));
            if request.kind() == "shutdown" {
                return;
            }
        }
    }

    fn answer(&mut self, request: &Arc<Request>, is_overtaken: bool) -> Option<Json> {
        Some(match request.kind() {
            "execute" if is_overtaken => {
                json!({"status": "aborted", "execution_count": self.cells_run})
            }
            "execute" => self.execute(request),
            "complete" => self.complete(request),
            "inspect" => self.inspect(request),
            "is_complete" => completeness(request.code()),
            _ => return standard_reply(request),
        })
    }

    fn execute(&mut self, request: &Arc<Request>) -> Json {
        let is_silent = request.flag("silent", false);
        self.cells_run += u64::from(!is_silent && request.flag("store_history", true));
        let count = self.cells_run;
        *self.notebook.cell() = (!is_silent).then(|| request.clone());
        let mut reply = match self.run(request.code()) {
            Ok(value) => {
                if let Some(data) = value {
                    let result = json!({"execution_count": count, "data": data, "metadata": {}});
                    self.notebook.output(Outgoing::Broadcast("execute_result", result));
                }
                *self.notebook.cell() = None;
                json!({"status": "ok", "payload": [], "user_expressions": self.evaluate_extras(request)})
            }
            Err(failure) => {
                self.notebook.output(Outgoing::Broadcast("error", failure.clone()));
                failed(failure)
            }
        };
        reply["execution_count"] = count.into();
        reply
    }

    /// The last value's formats, or the error as the protocol has it.
    fn run(&mut self, code: &str) -> Result<Option<Json>, Json> {
        let Kernel { session, console, notebook, cells_run, .. } = self;
        let work = || {
            // Only now, so that an interrupt that answers this is not cleared by `timed`.
            let input = json!({"code": code, "execution_count": cells_run});
            notebook.output(Outgoing::Broadcast("execute_input", input));
            let mut last = LastValue(None);
            dialogue::respond(session, &format!("<cell {cells_run}>"), code, &mut last)?;
            Ok(last.0.as_ref().map(formats))
        };
        console.timed(|| guarded(work)).map_err(|errors| {
            json!({
                "ename": if errors[0].is_interruption { "Interrupted" } else { "Error" },
                "evalue": errors[0].message,
                "traceback": drawn(&errors, &session.machine.sources, false).lines().collect::<Vec<_>>(),
            })
        })
    }

    /// The expressions that a client wants to know after a cell.
    fn evaluate_extras(&mut self, request: &Request) -> Json {
        let evaluate = |(name, code): (&String, &Json)| {
            let answer = match self.run(code.as_str().unwrap_or_default()) {
                Ok(data) => {
                    json!({"status": "ok", "data": data.unwrap_or(json!({})), "metadata": {}})
                }
                Err(failure) => failed(failure),
            };
            (name.clone(), answer)
        };
        request.content["user_expressions"]
            .as_object()
            .into_iter()
            .flatten()
            .map(evaluate)
            .collect()
    }

    fn complete(&mut self, request: &Request) -> Json {
        let before = &request.code()[..cursor(request)];
        let found = self.assist(request, Cursor::completions);
        let (start, offers) =
            found.map_or((before.len(), Vec::new()), |found| (found.start, found.offers));
        json!({
            "status": "ok",
            "matches": offers.into_iter().map(|offer| offer.text).collect::<Vec<_>>(),
            "cursor_start": before[..start].chars().count(),
            "cursor_end": before.chars().count(),
            "metadata": {},
        })
    }

    fn inspect(&mut self, request: &Request) -> Json {
        let page = self.assist(request, Cursor::help).flatten();
        let data = page.as_ref().map_or(json!({}), formats);
        json!({"status": "ok", "found": page.is_some(), "data": data, "metadata": {}})
    }

    /// Guarded as a cell is, so that neither an interrupt nor a bug ends the kernel here.
    fn assist<T>(&mut self, request: &Request, ask: fn(&Cursor, &mut Session) -> T) -> Option<T> {
        let work = || Ok(ask(&Cursor::new("", request.code(), cursor(request)), &mut self.session));
        self.console.timed(|| guarded(work)).ok()
    }
}

fn failed(mut failure: Json) -> Json {
    failure["status"] = "error".into();
    failure
}

/// In bytes. The protocol counts code points.
fn cursor(request: &Request) -> usize {
    let (code, position) = (request.code(), request.content["cursor_pos"].as_u64());
    position
        .and_then(|position| code.char_indices().nth(position as usize))
        .map_or(code.len(), |(at, _)| at)
}

fn completeness(code: &str) -> Json {
    if is_incomplete(code) {
        json!({"status": "incomplete", "indent": "  "})
    } else if dialogue::question(code).is_some() || parse(&Source::detached(code)).is_ok() {
        json!({"status": "complete"})
    } else {
        json!({"status": "invalid"})
    }
}
