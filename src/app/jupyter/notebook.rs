//! Documents as a notebook's outputs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value as Json, json};
use tokio::sync::mpsc::Sender;

use super::message::Request;
use super::sockets::{Letter, Outgoing};
use crate::app::console::Audience;
use crate::runtime::Result;
use crate::view::terminal::Page;
use crate::view::{Block, Document, html};

pub struct Notebook {
    letters: Sender<Letter>,
    /// The cell that is running, unless it asked for silence.
    cell: Mutex<Option<Arc<Request>>>,
}

impl Notebook {
    pub fn new(letters: Sender<Letter>) -> Notebook {
        Notebook { letters, cell: Mutex::default() }
    }

    /// Waits while the sockets are behind. They close only as the process ends.
    pub fn send(&self, request: &Arc<Request>, outgoing: Outgoing) {
        _ = self.letters.blocking_send((request.clone(), outgoing));
    }

    pub fn cell(&self) -> MutexGuard<'_, Option<Arc<Request>>> {
        self.cell.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn output(&self, outgoing: Outgoing) {
        self.cell().as_ref().inspect(|cell| self.send(cell, outgoing));
    }
}

impl Audience for Notebook {
    fn show(&self, document: &Document) -> Result<()> {
        self.output(match document.is_plain() {
            true => Outgoing::Printed(Page::PLAIN.render(document) + "\n"),
            false => Outgoing::Broadcast(
                "display_data",
                json!({"data": formats(document), "metadata": {}}),
            ),
        });
        Ok(())
    }

    fn sees_progress(&self) -> bool {
        false
    }
}

/// By media type, for each client to take the best that it can show.
pub fn formats(document: &Document) -> Json {
    let mut formats = json!({"text/plain": Page::PLAIN.render(document)});
    if let [Block::Figure(figure)] = &document.blocks[..] {
        formats["image/svg+xml"] = figure.svg().into();
    } else if !document.is_plain() {
        let (style, body) = (html::STYLE, html::render(document));
        formats["text/html"] =
            format!("<div class=\"mls\"><style>\n{style}</style>\n{body}</div>").into();
    }
    formats
}
