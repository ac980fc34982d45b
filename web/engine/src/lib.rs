//! mls as a WebAssembly module. A worker hands it one `Request` at a time, as JSON.
//!
//! WebAssembly cannot unwind, so a panic or a failed allocation ends the module, and the page stops
//! a script by ending its worker.

mod assist;
mod folder;
mod host;
mod offsets;
mod running;
mod worker;

use std::cell::RefCell;
use std::sync::Arc;

use mls::library;
use mls::runtime::{Host, Session};
use mls::syntax::is_incomplete;
use mls::tools::dialogue;
use mls::view::html;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use self::assist::Place;
use self::host::{Browser, Surroundings};
use self::worker::Message;

/// `Requests` in `src/engine/protocol.ts` has the same shapes, with those of the answers.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    Run { name: String, text: String },
    Enter { text: String },
    IsIncomplete { text: String },
    Highlight { text: String },
    Check { name: String, text: String },
    Statement(Place),
    Complete(Place),
    Hover(Place),
    Signature(Place),
    Topics,
    Manual { name: String },
}

struct Engine {
    host: Arc<Browser>,
    /// The variables of the last script, and of the prompt since.
    session: Session,
}

thread_local! {
    static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) };
}

fn serve(message: &[u8]) {
    let (request, surroundings): (Request, Surroundings) =
        serde_json::from_slice(message).expect("the worker sends only requests");
    let answer = ENGINE.with_borrow_mut(|engine| {
        let engine = match engine {
            Some(engine) => {
                engine.host.begin(surroundings);
                engine
            }
            None => engine.insert(Engine::new(surroundings)),
        };
        // Not `Session::with_stack`, since a worker cannot start a thread.
        stacker::grow(engine.host.call_limits().stack_bytes, || engine.answer(request))
    });
    worker::send(&Message::Answer { answer }, &[]);
}

impl Engine {
    fn new(surroundings: Surroundings) -> Engine {
        std::panic::set_hook(Box::new(|panic| {
            worker::send(&Message::Panic { cause: &panic.to_string() }, &[]);
        }));
        let host = Arc::new(Browser::new(surroundings));
        Engine { session: new_session(&host), host }
    }

    fn answer(&mut self, request: Request) -> Json {
        let Engine { host, session } = self;
        match request {
            Request::Run { name, text } => {
                *session = new_session(host);
                running::run(session, host, name, text)
            }
            Request::Enter { text } => running::enter(session, &text),
            Request::IsIncomplete { text } => json!(is_incomplete(&text)),
            Request::Highlight { text } => assist::colours(&text),
            Request::Check { name, text } => assist::mistakes(&mut new_session(host), &name, &text),
            Request::Statement(place) => json!(place.statement()),
            Request::Complete(place) => place.completions(session),
            Request::Hover(place) => json!(place.hover(session)),
            Request::Signature(place) => json!(place.signature(session)),
            Request::Topics => json!(library::topics(&session.machine.library)),
            Request::Manual { name } => {
                json!(dialogue::manual(session, &name).ok().map(|page| html::render(&page)))
            }
        }
    }
}

/// With the command's default seed, so that a script gives the same numbers here as there.
fn new_session(host: &Arc<Browser>) -> Session {
    Session::new(host.clone(), library::standard(&[]), 0)
}
