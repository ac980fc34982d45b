//! The Jupyter kernel. Cells run on the calling thread, and the sockets have another.

mod connection;
mod install;
mod kernel;
mod message;
mod notebook;
mod parent;
mod sockets;

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

use self::connection::Connection;
pub use self::install::install;
use self::kernel::Kernel;
use self::notebook::Notebook;
use self::sockets::Sockets;
use super::command_line::Options;
use super::console::Console;
use crate::runtime::{Host, Result};
use crate::syntax::error;

/// How far a cell's output may run ahead of the sockets.
const LETTERS_WAITING: usize = 1024;

/// Serves the clients of a connection file until one asks for shutdown.
pub fn start(file: &Path, options: &Options) -> Result<()> {
    let (letters, inbox) = tokio::sync::mpsc::channel(LETTERS_WAITING);
    let notebook = Arc::new(Notebook::new(letters));
    // A notebook is passed around as a script is, and so has a script's write rules.
    let console = Arc::new(Console::new(options, false).showing_to(notebook.clone()));
    let connection = Connection::parse(&console.read(file)?)
        .map_err(|error| error.within(format_args!("the connection file `{}`", file.display())))?;

    let failed = |cause: &dyn std::error::Error| error!("cannot start the kernel: {cause}");
    // Some clients interrupt by a signal, whatever the kernel asks for.
    let stop = console.stop_flag();
    ctrlc::set_handler(move || stop.store(true, Ordering::Relaxed))
        .map_err(|cause| failed(&cause))?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| failed(&cause))?;
    let sockets = runtime.block_on(Sockets::bind(&connection))?;

    let ((sender, requests), stop) = (mpsc::channel(), console.stop_flag());
    let network = std::thread::spawn(move || {
        runtime.block_on(sockets.serve(sender, inbox, stop));
        // A cell may be in the middle of work that cannot be interrupted.
        std::process::exit(0);
    });
    Kernel::new(console, notebook, requests, options.seed).serve();
    network.join().map_err(|_| error!("the kernel's sockets failed"))
}
