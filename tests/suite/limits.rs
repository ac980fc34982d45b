//! The limits of `docs/limits.md`: each is refused clearly, and long work can be stopped.

use std::io::Write;
use std::process::Stdio;

use crate::runner::{Folder, Run, check_all};

fn named<const N: usize>(cases: [&str; N]) -> [(String, &str); N] {
    cases.map(|code| (code.to_owned(), code))
}

#[test]
fn growth_without_end_meets_the_memory_limit() {
    let cases = named([
        "xs = []; while true { xs = push(xs, 1) }",
        "xs = list([]); while true { xs = push(xs, zeros(1e5)) }",
        "x = none; while true { x = {next: x} }",
        "r = {}; for i in range(1e9) { r[text(i)] = i }",
        "s = \"a\"; while true { s += s }",
        "s = \"a\"; while true { s = f\"{s}{s}{s}\" }",
        "s = \"aa\"; while true { s = replace(s, \"a\", s) }",
        "s = \"a\"; while true { s = join_text(full(1000, 1), s) }",
        "fn deeper(x) => deeper(x + 1) + x; deeper(zeros(1e5))",
        "enumerate(range(2e6))",
        "text(range(2e6))",
        "map(range(1e4), fn(i) => zeros(1e5))",
        "xs = list([]); while true { xs = push(xs, attempt(fn() => f\"{len(xs):1000}\")) }",
    ]);
    check_all(&cases, |code| {
        let run = Folder::new().mls(&["--timeout", "120", "--max-memory", "20MB", "-e", code]);
        run.failed_with(&["memory", "limit"])
    });
}

#[test]
fn a_script_is_ended_before_one_step_takes_far_too_much() {
    let code = "print(\"so far\")\nx = ones(1.1e7)\ny = x\ny[0] = 2\nprint(\"never\")";
    let run = Folder::new().write("copy.mls", code).mls(&["--max-memory", "100MB", "copy.mls"]);
    run.failed_with(&["memory limit", "copy.mls:4"]).unwrap();
    assert_eq!(run.out, "so far\n");
}

#[test]
fn memory_that_was_freed_can_be_used_again() {
    let code = "for i in range(50) { x = ones(1e6); x = eye(200) @ eye(200) }";
    Folder::new().mls(&["--threads", "2", "--max-memory", "50MB", "-e", code]).succeeded().unwrap();
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let chain = format!("1{}", "+1".repeat(5000));
    let nest = format!("{}1{}", "(".repeat(201), ")".repeat(201));
    let cases = [
        (&*chain, "long"),
        (&*nest, "deep"),
        ("fn f(n) => 1 + f(n); f(1)", "20000"),
        ("zeros(2^32)", "4294967294"),
        ("zeros(ones(33))", "32 axes"),
        ("s = f\"{1:10000}\"; replace(replace(s, \" \", \"aaaaaaaaaaaa\"), \"a\", s)", "1.0 GB"),
        ("t = table({k: zeros(1e5)}); join(t, t, on = \"k\")", "rows"),
        ("regress(table(eye(30)), x0 ~ .:.:.:.:.:.:.:.)", "terms"),
    ];
    check_all(&cases.map(|case| (case.1.to_owned(), case)), |&(code, word)| {
        let folder = Folder::new();
        folder
            .write("case.mls", code)
            .mls(&["--max-memory", "1TB", "case.mls"])
            .failed_with(&[word])
    });
}

#[test]
fn a_file_is_refused_by_its_unpacked_size() {
    let folder = Folder::new();
    let code = "t = table({x: zeros(2e5)}); write_parquet(t, \"t.parquet\"); write_excel(t[0:5e4], \"t.xlsx\")";
    folder.run(code).succeeded().unwrap();
    let mut picture = Vec::new();
    let mut writer = png::Encoder::new(&mut picture, 1000, 1000).write_header().unwrap();
    writer.write_image_data(&vec![0; 1_000_000]).unwrap();
    writer.finish().unwrap();
    folder.write("t.png", picture);
    for code in ["read_parquet(\"t.parquet\")", "read_excel(\"t.xlsx\")", "read_image(\"t.png\")"] {
        folder.mls(&["--max-memory", "1MB", "-e", code]).failed_with(&["memory"]).unwrap();
    }
}

#[test]
fn a_script_without_end_is_refused_at_its_size_limit() {
    let folder = Folder::new();
    let mut command = folder.command(&["-"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    while input.write_all(&[b' '; 1 << 16]).is_ok() {}
    assert!(Run::from(child.wait_with_output().unwrap()).err.contains("64 MB"));
}

#[test]
fn the_timeout_stops_a_decomposition_and_a_wait() {
    let folder = Folder::new();
    folder
        .mls(&["--timeout", "1", "-e", "svd(uniform([3000, 3000]))"])
        .failed_with(&["timeout"])
        .unwrap();
    let mut command = folder.command(&["--timeout", "0.1", "-"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _silent_input = child.stdin.take();
    Run::from(child.wait_with_output().unwrap()).failed_with(&["timeout"]).unwrap();
}

#[cfg(unix)]
#[test]
fn devices_and_pipes_neither_hang_nor_fill_the_memory() {
    let folder = Folder::new();
    folder.run("read_csv(\"/dev/zero\")").failed_with(&["a device"]).unwrap();
    folder.run("import \"/dev/zero\" as z").failed_with(&["a device"]).unwrap();
    let pipe = folder.path("pipe.csv");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    folder.run("read_csv(\"pipe.csv\")").failed_with(&["nothing writes"]).unwrap();

    let read_from = |write: fn(std::fs::File)| {
        let pipe = pipe.clone();
        let writer = std::thread::spawn(move || write(std::fs::File::create(pipe).unwrap()));
        let run = folder.mls(&["--max-memory", "20MB", "-e", "read_csv(\"pipe.csv\").x"]);
        writer.join().unwrap();
        run
    };
    assert_eq!(read_from(|mut pipe| pipe.write_all(b"x\n7\n").unwrap()).out, "[7]\n");
    let endless = read_from(|mut pipe| while pipe.write_all(&[b'1'; 1 << 16]).is_ok() {});
    endless.failed_with(&["memory"]).unwrap();
}
