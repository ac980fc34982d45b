//! `mls learn`, and the lessons that it hands out.

use crate::runner::{Folder, check_all, files, project, read};

#[test]
fn every_lesson_is_built_in_and_makes_a_flawless_report() {
    let listed = Folder::new().mls(&["learn"]).succeeded().unwrap();
    let methods = read(&project("docs/teaching.md"));
    let mut lessons = files("examples", "mls");
    lessons.retain(|(name, _)| name.starts_with(|first: char| first.is_ascii_digit()));
    check_all(&lessons, |path| {
        let (folder, text) = (Folder::new(), read(path));
        let file = path.file_name().unwrap().to_str().unwrap();
        folder.mls(&["learn", &file[..2]]).succeeded()?;
        folder.mls(&["report", file, "-o", "page.html"]).succeeded()?;
        let page = read(&folder.path("page.html"));
        let title = text.lines().next().and_then(|line| line.strip_prefix("#' # "));
        let demands = [
            (read(&folder.path(file)) == text, "it is built in as it is"),
            (title.is_some_and(|title| listed.contains(title)), "its title is listed"),
            (methods.contains(file), "docs/teaching.md links to it"),
            (page.contains("<svg"), "it draws"),
            (text.contains("#' ## Exercise") || text.contains("#' ## 연습"), "it has an exercise"),
            (!page.contains("class=\"flaw\"") && !page.contains("$$"), "its formulas convert"),
        ];
        demands
            .iter()
            .find(|(is_met, _)| !is_met)
            .map_or(Ok(()), |(_, demand)| Err(format!("untrue: {demand}")))
    });
}

#[test]
fn a_lesson_is_found_by_number_or_name() {
    for name in ["2", "02", "cleaning", "Cleaning", "02-cleaning.mls"] {
        let printed = Folder::new().mls(&["learn", name]).succeeded().unwrap();
        assert!(printed.starts_with("Wrote 02-cleaning.mls"), "{printed}");
    }
    let run = Folder::new().mls(&["learn", "claening"]);
    assert!(run.status == Some(2) && run.err.contains("did you mean `cleaning`?"), "{}", run.err);
}

#[test]
fn a_students_work_is_never_replaced() {
    let folder = Folder::new();
    folder.mls(&["learn", "1"]).succeeded().unwrap();
    assert!(folder.mls(&["learn", "1"]).succeeded().unwrap().contains("already here"));
    let run = folder.write("01-language.mls", "# my answers").mls(&["learn", "1"]);
    assert!(run.status == Some(2) && run.err.contains("exists already"), "{}", run.err);
    assert_eq!(read(&folder.path("01-language.mls")), "# my answers");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
