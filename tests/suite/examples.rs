//! Every example runs: those in `examples/`, in the docs and in the help.

use mls::library;

use crate::runner::{Folder, check_all, files, project, read};
use crate::shown::is_printed;

#[test]
fn every_example_script_runs_alike_at_any_thread_count() {
    check_all(&files("examples", "mls"), |path| {
        let printed = |threads| {
            Folder::new().mls(&["--threads", threads, path.to_str().unwrap()]).succeeded()
        };
        let one = printed("1")?;
        if one == printed("2")? && one == printed("8")? {
            Ok(())
        } else {
            Err("the output differs".to_owned())
        }
    });
}

/// The contents of a page's fenced blocks that have this tag.
fn blocks<'p>(page: &'p str, tag: &str) -> Vec<&'p str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(tag)?.strip_prefix('\n'))
        .collect()
}

/// A page's `mls` blocks run as one script, and its `output` blocks are what that prints.
#[test]
fn the_docs_say_what_happens() {
    let pages = [files("docs", "md"), vec![("README".to_owned(), project("README.md"))]].concat();
    check_all(&pages, |path| {
        let page = read(path);
        let printed = Folder::new().run(&blocks(&page, "mls").concat()).succeeded()?;
        match blocks(&page, "output").into_iter().find(|shown| !is_printed(shown, &printed)) {
            Some(stale) => Err(format!("this is not printed:\n{stale}\nbut this is:\n{printed}")),
            None => Ok(()),
        }
    });
}

#[test]
fn every_function_has_a_manual_whose_example_runs() {
    let library = library::standard(&[]);
    let functions = library
        .names()
        .into_iter()
        .filter(|name| library.native(name).is_none_or(|value| value.is_function()));
    let functions: Vec<(String, &str)> = functions.map(|name| (name.to_owned(), name)).collect();
    check_all(&functions, |name| {
        let folder = Folder::new();
        let manual = folder.mls(&["doc", name]).succeeded()?;
        let (_, example) = manual.split_once("\nExample\n").ok_or("it has no example")?;
        if !example.contains(&format!("{name}(")) || manual.split("\n\n").count() < 3 {
            return Err(format!("it is not described, or its example does not use it:\n{manual}"));
        }
        folder.run(example).succeeded().map(drop)
    });
}
