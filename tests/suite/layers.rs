//! Each layer imports only from those below it, as `docs/architecture.md` draws them.

use std::path::{Path, PathBuf};

use crate::runner::{project, read};

const TOP_DOWN: [&str; 9] =
    ["app", "tools", "library", "models", "runtime", "view", "data", "kernels", "syntax"];

#[test]
fn no_layer_reaches_up() {
    let mut faults = Vec::new();
    for (floor, layer) in TOP_DOWN.into_iter().enumerate() {
        let stands_alone = matches!(layer, "kernels" | "syntax");
        let is_barred =
            |&(other, _): &(usize, &&str)| other < floor || stands_alone && other != floor;
        for path in sources_below(&project("src").join(layer)) {
            let text = read(&path);
            // A group would hide its layers from the search below.
            assert!(
                !text.contains("crate::{"),
                "{}: import from one layer at a time",
                path.display()
            );
            for (_, barred) in TOP_DOWN.iter().enumerate().filter(is_barred) {
                if text.contains(&format!("crate::{barred}")) {
                    faults.push(format!("{} imports {barred}", path.display()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn sources_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { sources_below(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}
