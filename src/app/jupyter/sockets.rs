//! The kernel's sockets, on a thread of their own, so that heartbeats, interrupts and shutdown are
//! answered while a cell runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::sync::mpsc::Receiver;
use tokio::time::{MissedTickBehavior, interval, sleep};
use zeromq::{PubSocket, RouterSocket, Socket, SocketRecv, SocketSend, ZmqMessage};

use super::connection::Connection;
use super::message::{Codec, PROTOCOL_VERSION, Request};
use super::parent::Parent;
use crate::runtime::Result;
use crate::syntax::error;

/// Printed lines are gathered for this long, as a message for each would swamp a browser.
const GATHERING: Duration = Duration::from_millis(50);
/// Time for the last messages to leave before the process ends.
const LINGER: Duration = Duration::from_millis(100);

/// What the evaluating thread has to say about a request.
pub enum Outgoing {
    Reply(Json),
    Broadcast(&'static str, Json),
    Printed(String),
}

pub type Letter = (Arc<Request>, Outgoing);

pub struct Sockets {
    shell: RouterSocket,
    control: RouterSocket,
    iopub: PubSocket,
    heartbeat: RouterSocket,
    /// mls never asks for input, but clients connect all the same.
    _stdin: RouterSocket,
    codec: Codec,
    printed: Option<(Arc<Request>, String)>,
}

impl Outgoing {
    pub fn status(state: &str) -> Outgoing {
        Outgoing::Broadcast("status", json!({"execution_state": state}))
    }
}

impl Sockets {
    pub async fn bind(connection: &Connection) -> Result<Sockets> {
        Ok(Sockets {
            shell: bound(&connection.shell).await?,
            control: bound(&connection.control).await?,
            iopub: bound(&connection.iopub).await?,
            heartbeat: bound(&connection.heartbeat).await?,
            _stdin: bound(&connection.stdin).await?,
            codec: Codec::new(&connection.key),
            printed: None,
        })
    }

    /// Until a client asks for shutdown or Jupyter is gone. A client that has left misses its
    /// messages, which is no fault of the kernel's, so failures to send are passed over.
    pub async fn serve(
        mut self,
        requests: mpsc::Sender<Arc<Request>>,
        mut letters: Receiver<Letter>,
        stop: Arc<AtomicBool>,
    ) {
        let (mut tick, mut parent) = (interval(GATHERING), Parent::to_end_with());
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut is_wanted = true;
        while is_wanted {
            tokio::select! {
                Ok(ping) = self.heartbeat.recv() => drop(self.heartbeat.send(ping).await),
                Ok(message) = self.control.recv() => is_wanted = self.steer(message, &stop).await,
                Ok(message) = self.shell.recv() => {
                    _ = self.accept(message).map(|request| requests.send(request));
                }
                letter = letters.recv() => match letter {
                    Some((request, outgoing)) => self.send(request, outgoing).await,
                    None => is_wanted = false,
                },
                _ = tick.tick() => {
                    self.send_printed().await;
                    is_wanted = parent.as_mut().is_none_or(Parent::is_running);
                }
            }
        }
        stop.store(true, Ordering::Relaxed);
        sleep(LINGER).await;
    }

    fn accept(&mut self, message: ZmqMessage) -> Option<Arc<Request>> {
        let request = self.codec.read(message);
        if request.is_none() {
            eprintln!(
                "mls kernel: ignored a message that is malformed, repeated or wrongly signed"
            );
        }
        request.map(Arc::new)
    }

    /// Answers a control message, and says whether to go on.
    async fn steer(&mut self, message: ZmqMessage, stop: &AtomicBool) -> bool {
        let Some(request) = self.accept(message) else { return true };
        if request.kind() == "interrupt" {
            stop.store(true, Ordering::Relaxed);
        }
        self.send(request.clone(), Outgoing::status("busy")).await;
        if let Some(content) = standard_reply(&request) {
            _ = self.control.send(self.codec.reply(&request, &content)).await;
        }
        self.send(request.clone(), Outgoing::status("idle")).await;
        request.kind() != "shutdown"
    }

    async fn send(&mut self, request: Arc<Request>, outgoing: Outgoing) {
        if !matches!(outgoing, Outgoing::Printed(_)) {
            self.send_printed().await;
        }
        match outgoing {
            Outgoing::Printed(text) => {
                self.printed.get_or_insert((request, String::new())).1 += &text
            }
            Outgoing::Reply(content) => {
                _ = self.shell.send(self.codec.reply(&request, &content)).await
            }
            Outgoing::Broadcast(kind, content) => self.broadcast(kind, &request, &content).await,
        }
    }

    async fn send_printed(&mut self) {
        if let Some((request, text)) = self.printed.take() {
            self.broadcast("stream", &request, &json!({"name": "stdout", "text": text})).await;
        }
    }

    async fn broadcast(&mut self, kind: &str, cause: &Request, content: &Json) {
        _ = self.iopub.send(self.codec.broadcast(kind, cause, content)).await;
    }
}

/// For the requests that need no session.
pub fn standard_reply(request: &Request) -> Option<Json> {
    let version = env!("CARGO_PKG_VERSION");
    Some(match request.kind() {
        "kernel_info" => json!({
            "status": "ok",
            "protocol_version": PROTOCOL_VERSION,
            "implementation": "mls",
            "implementation_version": version,
            "banner": format!("mls {version}. `?` lists the functions, and `?name` explains one."),
            "help_links": [],
            "language_info": {
                "name": "mls",
                "version": version,
                "mimetype": "text/x-mls",
                "file_extension": ".mls",
                // Of the languages that Jupyter can colour, R looks most like mls.
                "codemirror_mode": "r",
                "pygments_lexer": "r",
            },
        }),
        "shutdown" => json!({"status": "ok", "restart": request.flag("restart", false)}),
        "interrupt" => json!({"status": "ok"}),
        "comm_info" => json!({"status": "ok", "comms": {}}),
        "history" => json!({"status": "ok", "history": []}),
        _ => return None,
    })
}

async fn bound<S: Socket>(address: &str) -> Result<S> {
    let mut socket = S::new();
    socket.bind(address).await.map_err(|cause| error!("cannot listen at {address}: {cause}"))?;
    Ok(socket)
}
