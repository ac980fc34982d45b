//! `mls test`, as a student and a teacher use it.

use crate::runner::Folder;

#[test]
fn a_failure_shows_its_line_its_values_and_what_it_printed() {
    let folder = Folder::new();
    let script = r#"print("from the top level")
fn double(x) => x + 2
fn test_two() { print("unseen"); assert_equal(double(2), 4) }
fn test_three() {
  print("trying 3")
  assert_equal(double(3), 6)
}
fn test_bare() => double([2, 3]) == [4, 6]
fn test_error(model) => 1
fn test_twice() => error("never run")
fn test_twice() => true
"#;
    let run = folder.write("double.mls", script).mls(&["test"]);
    assert_eq!((run.status, &*run.err), (Some(1), ""));
    insta::assert_snapshot!(run.out);
}

#[test]
fn each_test_has_the_same_random_stream_and_a_timeout_of_its_own() {
    let folder = Folder::new();
    let script = "seed(5); first = uniform(2); seed(5)
        fn test_a() { assert_equal(uniform(2), first); seed(9) }
        fn test_endless() { while true { print(uniform(1)) } }
        fn test_b() => assert_equal(uniform(2), first)";
    let run = folder.write("s.mls", script).mls(&["test", "--timeout", "1", "s.mls"]);
    assert!(
        run.out.contains("timeout") && run.out.ends_with("2 passed, 1 failed\n"),
        "{}",
        run.out
    );
    assert!(run.out.lines().count() < 50);
}

#[test]
fn shared_tests_mark_each_answer_by_itself() {
    let folder = Folder::new();
    folder
        .write("checks.mls", "fn test_f() => assert_equal(f(1), 2)\nfn test_g() => assert(g())")
        .write("a.mls", "fn f(x) => x + 1\nfn g() => true\nfn test_own() => false")
        .write("b.mls", "fn f(x")
        .write("c.mls", "while true {}")
        .write("d.mls", "fn f(x) => 2")
        .write("e.mls", "fn f() => 2\nfn g() => true");
    let run = folder.mls(&["test", "--timeout", "1", "--with", "checks.mls"]);
    let summary = "a.mls  2 of 2 passed\nb.mls  could not run\nc.mls  could not run\n\
        d.mls  1 of 2 passed\ne.mls  1 of 2 passed\n\n4 passed, 2 failed; 2 files could not run\n";
    assert!(run.status == Some(1) && run.out.ends_with(summary), "{}", run.out);
}

#[test]
fn a_file_without_tests_is_not_run() {
    let folder = Folder::new();
    folder.write("plain.mls", "error(\"ran\")");
    folder.mls(&["test"]).failed_with(&["there are no tests", "fn test_"]).unwrap();
    assert_eq!(folder.mls(&["test", "absent.mls"]).status, Some(2));
    let out =
        folder.write("t.mls", "fn test_a() => assert(true)").mls(&["test"]).succeeded().unwrap();
    assert!(out.contains("plain.mls  no tests") && out.ends_with("1 passed, 0 failed\n"), "{out}");
}
