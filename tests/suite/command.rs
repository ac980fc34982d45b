//! The `mls` command: its ways to take a script, its options and its exit status.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::runner::{Folder, Run};

#[test]
fn a_script_comes_from_a_file_a_line_or_standard_input() {
    let folder = Folder::new();
    folder.write("s.mls", "args");
    assert_eq!(folder.mls(&["s.mls", "a", "--seed", "doc"]).out, "[\"a\", \"--seed\", \"doc\"]\n");
    assert_eq!(folder.mls(&["--seed", "3", "run", "s.mls", "a"]).out, "[\"a\"]\n");
    assert_eq!(folder.mls(&["-e", "-6 * 7"]).out, "-42\n");
    assert_eq!(folder.piped(&[], "x = [1,\n  2]\nsum(x)").out, "3\n");
    assert_eq!(folder.piped(&["-", "a"], "args[0]").out, "a\n");
}

#[test]
fn the_status_tells_a_failed_script_from_wrong_usage() {
    let folder = Folder::new();
    let failed = folder.mls(&["-e", "print(1); error(\"no\")"]);
    assert_eq!((failed.status, &*failed.out), (Some(1), "1\n"));
    for wrong in [
        &["--threads", "0", "-e", "1"][..],
        &["--nonsense"],
        &["absent.mls"],
        &["doc", "absent"],
        &["--max-memory", "lots"],
    ] {
        assert_eq!(folder.mls(wrong).status, Some(2), "{wrong:?}");
    }
}

#[test]
fn check_reports_every_file_and_runs_none() {
    let folder = Folder::new();
    folder.write("good.mls", "print(1)").write("a.mls", "first").write("b.mls", "second(");
    assert_eq!(folder.mls(&["check", "good.mls"]).succeeded().unwrap(), "");
    folder.mls(&["check", "a.mls", "good.mls", "b.mls"]).failed_with(&["a.mls", "b.mls"]).unwrap();
}

#[test]
fn the_seed_option_is_the_seed_function() {
    let draw = |arguments: &[&str]| Folder::new().mls(arguments).out;
    assert_eq!(draw(&["--seed", "7", "-e", "uniform(3)"]), draw(&["-e", "seed(7); uniform(3)"]));
    assert_ne!(draw(&["--seed", "7", "-e", "uniform(3)"]), draw(&["-e", "uniform(3)"]));
}

#[test]
fn limits_on_time_and_memory_hold() {
    let folder = Folder::new();
    folder
        .mls(&["--timeout", "0.1", "-e", "while true { attempt(fn() { while true {} }) }"])
        .failed_with(&["timeout"])
        .unwrap();
    folder
        .mls(&["--max-memory", "1MB", "-e", "zeros(1e6)"])
        .failed_with(&["8.0 MB", "1.0 MB"])
        .unwrap();
}

#[test]
fn a_closed_pipe_ends_the_script_quietly() {
    let folder = Folder::new();
    let mut child = folder
        .command(&["-e", "while true { print(1) }"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, &*run.err), (Some(0), ""));
}

#[test]
fn every_subcommand_is_quiet_about_a_closed_pipe() {
    let folder = Folder::new();
    folder.write("a.mls", "fn test_a()  =>  assert(true)\nprint(1)");
    let commands = [
        "--help",
        "a.mls",
        "doc",
        "doc svm",
        "learn",
        "report a.mls",
        "test a.mls",
        "fmt a.mls",
        "completions bash",
    ];
    for words in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&Vec::from_iter(words.split(' ')));
        let run = Run::from(command.stdout(writer).output().unwrap());
        assert_eq!((run.status, &*run.err), (Some(0), ""), "{words}");
    }
}

#[test]
fn scripts_may_have_a_byte_order_mark_and_windows_line_ends() {
    let folder = Folder::new();
    assert_eq!(folder.run("\u{FEFF}이름 = [1,\r\n  2] # 값\r\n  |> sum()\r\n이름\r\n").out, "3\n");
    let cp949 = folder.write("old.mls", b"x = 1\n# \xC7\xD1").mls(&["old.mls"]);
    assert!(cp949.err.contains("line 2") && cp949.err.contains("UTF-8"), "{}", cp949.err);
}

#[test]
fn an_import_is_found_beside_its_importer_and_runs_once() {
    let folder = Folder::new();
    folder.write("lib/units.mls", "print(\"loaded\")\ninch = 2.54\nfn path() => here(\"x.csv\")");
    folder.write(
        "lib/shapes.mls",
        "import \"units.mls\" as u\nfactor = 2\nfn cm(x) => x * factor * u.inch",
    );
    let code = "import \"lib/shapes.mls\" as s\nimport \"lib/units.mls\" as u\nfactor = 9\ns.cm(1)\nstarts_with(u.path(), \"lib\")";
    assert_eq!(folder.run(code).succeeded().unwrap(), "loaded\n5.08\ntrue\n");
    folder
        .run("import \"lib/shapes.mls\" as s\ns.cn(1)\ns.cm()")
        .failed_with(&["does not define `cn`", "lacks `x`"])
        .unwrap();
    folder.write("a.mls", "import \"b.mls\" as b").write("b.mls", "import \"a.mls\" as a");
    folder.mls(&["a.mls"]).failed_with(&["circle"]).unwrap();
}

#[test]
fn doc_shows_the_source_of_what_is_written_in_mls() {
    let source = |name| Folder::new().mls(&["doc", name, "--source"]);
    let test = source("t_test").succeeded().unwrap();
    assert!(test.starts_with("fn _t_test(") && test.contains("\nfn _p_value("), "{test}");
    assert!(source("outliers").succeeded().unwrap().contains("\n_rounding = "));
    assert!(source("mean").err.contains("written in Rust"));
}
