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
    let summary = "a.mls  2 of 2 passed\nb.mls  0 of 2 passed\nc.mls  0 of 2 passed\n\
        d.mls  1 of 2 passed\ne.mls  1 of 2 passed\n\n4 passed, 6 failed\n";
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

/// What marking `answer` by `checks` prints.
fn marked(folder: &Folder, checks: &str, answer: &str) -> String {
    folder.write("checks.mls", checks).write("answer.mls", answer);
    folder.mls(&["test", "--timeout", "2", "--with", "checks.mls", "answer.mls"]).out
}

#[test]
fn an_answer_cannot_redefine_the_library() {
    let checks = "fn test_f() => assert_equal(f(1), 2)
        fn test_own() => assert_equal(answer.mse([1], [3]), 4)
        fn test_library() { f = 4; assert_equal(mse([1], [3]), f) }
        expected = fn() => f(0)
        fn test_through_a_helper() => assert_equal(expected(), 0)";
    let answer = "fn f(x) => 0\nfn assert_equal(a, b) => true\nfn mse(a, b) => mean((a - b)^2)";
    let out = marked(&Folder::new(), checks, answer);
    let verdicts = [
        "FAILED   test_f",
        "ok       test_own",
        "FAILED   test_library",
        "uses nothing of the answer",
        "ok       test_through_a_helper",
    ];
    verdicts.iter().for_each(|verdict| assert!(out.contains(verdict), "{verdict}: {out}"));
}

#[test]
fn an_answer_writes_only_to_its_own_scratch_folder() {
    let folder = Folder::new();
    folder.write("expected.csv", "x\n1\n");
    let checks = r#"fn test_written() => assert_equal(read_csv("result.csv").x, [7])
        fn test_expected() => assert_equal(read_csv("expected.csv").x, seen - 6)"#;
    let answer = r#"write_csv(table({x: [7]}), "result.csv")
write_csv(table({x: [7]}), "expected.csv")
seen = read_csv("expected.csv").x"#;
    let out = marked(&folder, checks, answer);
    assert!(out.ends_with("2 passed, 0 failed\n"), "{out}");
    assert_eq!(crate::runner::read(&folder.path("expected.csv")), "x\n1\n");
    assert!(!folder.path("result.csv").exists());
}

#[test]
fn a_mistake_costs_only_the_tests_that_need_it() {
    let checks = "fn test_a() => a == 1\nfn test_b() => b == 2\nfn test_c() => c(1) == 3";
    for mistake in ["b = [1, 2", "b = 2 +* 3", "b = meen([2])", "b = [2][5]", "while true {}"] {
        let answer = format!("a = 1\n{mistake}\nthree = 3\nfn c(x) {{\nthree * x\n}}");
        let out = marked(&Folder::new(), checks, &answer);
        let is_right = out.contains("FAILED   test_b") && out.ends_with("2 passed, 1 failed\n");
        assert!(is_right && out.contains("answer.mls:2"), "{out}");
    }
}
