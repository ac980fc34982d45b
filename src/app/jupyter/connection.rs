//! The connection file, in which Jupyter says where the kernel listens and how messages are signed.

use serde_json::Value as Json;

use crate::runtime::Result;
use crate::syntax::error;

const SIGNATURE_SCHEME: &str = "hmac-sha256";

/// Each socket's address, and the key.
pub struct Connection {
    pub shell: String,
    pub control: String,
    pub iopub: String,
    pub stdin: String,
    pub heartbeat: String,
    pub key: String,
}

impl Connection {
    /// No address has a default: the kernel listens where it is told, or not at all.
    pub fn parse(bytes: &[u8]) -> Result<Connection> {
        let file: Json =
            serde_json::from_slice(bytes).map_err(|cause| error!("this is not JSON: {cause}"))?;
        let text =
            |field: &str| file[field].as_str().ok_or_else(|| error!("`{field}` must be a text"));
        let scheme = &file["signature_scheme"];
        if !scheme.is_null() && scheme != SIGNATURE_SCHEME {
            return Err(error!("the signature scheme {scheme} is not supported")
                .hint(format!("use Jupyter's default, \"{SIGNATURE_SCHEME}\"")));
        }
        let (transport, host) = (text("transport")?, text("ip")?);
        let address = |field: &str| {
            let port = file[field].as_u64().filter(|port| (1..=65535).contains(port));
            let port = port.ok_or_else(|| error!("`{field}` must be a number from 1 to 65535"))?;
            match transport {
                _ if host.is_empty() => Err(error!("`ip` is empty")),
                "tcp" => Ok(format!("tcp://{host}:{port}")),
                "ipc" => Ok(format!("ipc://{host}-{port}")),
                _ => Err(error!("the transport must be \"tcp\" or \"ipc\", not \"{transport}\"")),
            }
        };
        Ok(Connection {
            shell: address("shell_port")?,
            control: address("control_port")?,
            iopub: address("iopub_port")?,
            stdin: address("stdin_port")?,
            heartbeat: address("hb_port")?,
            key: text("key")?.to_owned(),
        })
    }
}
