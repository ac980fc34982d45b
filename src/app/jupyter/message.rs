//! Jupyter's messages as signed frames.

use bytes::Bytes;
use foldhash::HashSet;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use sha2::Sha256;
use zeromq::ZmqMessage;

pub const PROTOCOL_VERSION: &str = "5.3";
/// Stands between a message's route and its signature.
const DELIMITER: &[u8] = b"<IDS|MSG>";

pub struct Request {
    /// The way back to whoever sent it.
    route: Vec<Bytes>,
    header: Json,
    pub content: Json,
}

/// Checks what comes in and signs what goes out.
pub struct Codec {
    /// An empty key turns signing off, as the protocol says.
    signer: Option<Hmac<Sha256>>,
    /// So that a recorded message cannot be played again.
    seen: HashSet<Vec<u8>>,
    session: String,
    sent: u64,
}

impl Request {
    /// Such as `execute`.
    pub fn kind(&self) -> &str {
        self.header["msg_type"].as_str().unwrap_or_default().trim_end_matches("_request")
    }

    pub fn code(&self) -> &str {
        self.content["code"].as_str().unwrap_or_default()
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        self.content[name].as_bool().unwrap_or(default)
    }
}

impl Codec {
    pub fn new(key: &str) -> Codec {
        Codec {
            signer: Hmac::new_from_slice(key.as_bytes()).ok().filter(|_| !key.is_empty()),
            seen: HashSet::default(),
            session: format!("mls-{}-{}", std::process::id(), Timestamp::now().as_microsecond()),
            sent: 0,
        }
    }

    /// `None` if it is malformed, wrongly signed or a repeat.
    pub fn read(&mut self, message: ZmqMessage) -> Option<Request> {
        let frames = message.into_vec();
        let (route, rest) = frames.split_at(frames.iter().position(|frame| frame == DELIMITER)?);
        let (signature, parts) = (rest.get(1)?, rest.get(2..6)?);
        if let Some(digest) = self.digest(parts) {
            let signature = hex::decode(signature).ok()?;
            digest.verify_slice(&signature).ok()?;
            self.seen.insert(signature).then_some(())?;
        }
        let parse = |part: &Bytes| serde_json::from_slice(part).ok().filter(Json::is_object);
        Some(Request {
            route: route.to_vec(),
            header: parse(&parts[0])?,
            content: parse(&parts[3])?,
        })
    }

    pub fn reply(&mut self, request: &Request, content: &Json) -> ZmqMessage {
        self.write(&request.route, &format!("{}_reply", request.kind()), request, content)
    }

    /// For every client that listens.
    pub fn broadcast(&mut self, kind: &str, cause: &Request, content: &Json) -> ZmqMessage {
        self.write(&[kind.to_owned().into()], kind, cause, content)
    }

    fn write(
        &mut self,
        route: &[Bytes],
        kind: &str,
        cause: &Request,
        content: &Json,
    ) -> ZmqMessage {
        self.sent += 1;
        let header = json!({
            "msg_id": format!("{}-{}", self.session, self.sent),
            "session": self.session,
            "username": "mls",
            "date": format!("{:.6}", Timestamp::now()),
            "msg_type": kind,
            "version": PROTOCOL_VERSION,
        });
        let parts =
            [&header, &cause.header, &json!({}), content].map(|part| Bytes::from(part.to_string()));
        let signature =
            self.digest(&parts).map(|digest| hex::encode(digest.finalize().into_bytes()));
        let seal = [Bytes::from(DELIMITER), Bytes::from(signature.unwrap_or_default())];
        [route, &seal, &parts].concat().try_into().expect("there are frames")
    }

    fn digest(&self, parts: &[Bytes]) -> Option<Hmac<Sha256>> {
        Some(parts.iter().fold(self.signer.clone()?, Mac::chain_update))
    }
}
