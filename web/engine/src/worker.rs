//! All that crosses between the module and its worker, `src/engine/worker.ts`.

// Calling an import and naming an export are unsafe by definition.
#![allow(unsafe_code)]

use serde::Serialize;
use serde_json::Value as Json;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Message<'m> {
    /// Ends a request.
    Answer {
        answer: Json,
    },
    Panic {
        cause: &'m str,
    },
    Shown {
        html: &'m str,
    },
    Progress {
        label: &'m str,
        fraction: f64,
        figure: Option<String>,
    },
    ProgressEnded,
    /// The reply is the file's bytes.
    Read {
        name: &'m str,
    },
    /// The attachment is an SVG picture, and the reply is what `web/rasterizer` makes of it.
    Rasterize {
        zoom: f32,
        most_pixels: f32,
    },
    /// The attachment is the file's bytes.
    Write {
        name: &'m str,
    },
}

#[link(wasm_import_module = "worker")]
unsafe extern "C" {
    /// Gives the length of the reply, which is negative if there is none.
    fn post(json: *const u8, json_length: usize, bytes: *const u8, bytes_length: usize) -> isize;

    /// Copies the request or the reply that is waiting.
    fn collect(into: *mut u8, length: usize);

    pub safe fn seconds() -> f64;
}

#[unsafe(no_mangle)]
extern "C" fn serve(request_length: usize) {
    crate::serve(&waiting_bytes(request_length));
}

/// Gives the reply, if there is one.
pub fn send(message: &Message, attachment: &[u8]) -> Option<Vec<u8>> {
    let json = serde_json::to_vec(message).expect("a message has only texts for keys");
    // SAFETY: the worker only reads the two slices, and only during the call.
    let length = unsafe { post(json.as_ptr(), json.len(), attachment.as_ptr(), attachment.len()) };
    usize::try_from(length).ok().map(waiting_bytes)
}

fn waiting_bytes(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    // SAFETY: the worker writes at most `length` bytes.
    unsafe { collect(bytes.as_mut_ptr(), length) };
    bytes
}
