//! What every front end offers, be it a terminal, a notebook, an editor or a web page. Nothing here
//! touches the outside world but through `Host`.

pub mod assist;
pub mod dialogue;
pub mod report;
