//! The prompt, driven through a pseudo-terminal as a person would type at it.

use rexpect::session::{PtySession, spawn_command};

use crate::runner::Folder;

struct Prompt(PtySession);

impl Prompt {
    fn open(folder: &Folder, has_color: bool) -> Prompt {
        Prompt::with_options(folder, &[], has_color)
    }

    fn with_options(folder: &Folder, options: &[&str], has_color: bool) -> Prompt {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_mls"));
        command
            .args(options)
            .current_dir(folder.path(""))
            .env("TERM", "xterm")
            .env("NO_COLOR", if has_color { "" } else { "1" });
        command.env("HOME", folder.path("")).env_remove("XDG_DATA_HOME");
        let mut prompt = Prompt(spawn_command(command, Some(60_000)).unwrap());
        prompt.expect("mls> ");
        prompt
    }

    fn keys(&mut self, keys: &str) -> &mut Prompt {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    fn expect(&mut self, text: &str) -> &mut Prompt {
        self.0.exp_string(text).unwrap();
        self
    }

    /// Types keys and Enter, and waits for an answer and then for the next prompt.
    fn ask(&mut self, keys: &str, answer: &str) -> &mut Prompt {
        self.enter(keys).expect(answer).expect("mls> ")
    }

    /// Waits until the editor has let go of the terminal, so that its echo cannot pass for an answer.
    fn enter(&mut self, keys: &str) -> &mut Prompt {
        const END_OF_BRACKETED_PASTE_MODE: &str = "\x1b[?2004l";
        self.keys(keys).keys("\r").expect(END_OF_BRACKETED_PASTE_MODE)
    }

    fn leave(&mut self) {
        self.keys("\x04").0.exp_eof().unwrap();
    }
}

#[test]
fn variables_outlive_mistakes_and_the_last_value_is_kept() {
    let folder = Folder::new();
    let mut prompt = Prompt::open(&folder, false);
    prompt.ask("x = 40; x + 1", "41").ask("_ * 2", "82").ask("x = nonsense", "is not defined");
    prompt
        .ask("y = 5; x = [1][3]", "out of range")
        .ask("x * y", "200")
        .ask("?median", "middle value")
        .leave();
}

#[test]
fn input_goes_on_while_it_is_incomplete() {
    let folder = Folder::new();
    Prompt::open(&folder, false)
        .keys("fn double(x) {\r  x *\r  2\r")
        .expect("...> ")
        .ask("}; double(111)", "222")
        .ask("sort([1, 2],\rdesce\ttrue)", "[2, 1]")
        .leave();
}

#[test]
fn ctrl_c_stops_the_work_and_keeps_the_variables() {
    let folder = Folder::new();
    let mut prompt = Prompt::open(&folder, false);
    prompt
        .enter("x = 321; print(x + 1); while true { attempt(fn() { while true {} }) }")
        .expect("322");
    prompt.keys("\x03").expect("interrupted").expect("mls> ").ask("x * 2", "642");
    prompt.keys("half typed\x03").expect("\n").expect("mls> ").ask("x * 3", "963").leave();
}

#[test]
fn ctrl_c_abandons_a_decomposition_and_a_sort() {
    let folder = Folder::new();
    let mut prompt = Prompt::open(&folder, false);
    prompt.ask("t = table({x: uniform(4e6)}); len(t) + 1", "4000001");
    for work in ["_ = order(t.x)", "t.x[:] *= 1", "t.x += 0", "_ = svd(reshape(t.x, [2000, -1]))"] {
        prompt.enter(&format!("print(6 * 7); while true {{ {work} }}")).expect("42");
        std::thread::sleep(std::time::Duration::from_millis(200));
        prompt.keys("\x03").expect("interrupted").expect("mls> ").ask("len(t.x) + 2", "4000002");
    }
    prompt.leave();
}

#[test]
fn the_prompt_recovers_from_filling_the_memory() {
    let folder = Folder::new();
    Prompt::with_options(&folder, &["--max-memory", "20MB"], false)
        .ask("x = 321; chain = none; while true { chain = {chain} }", "memory limit")
        .ask("chain = none; x * 2", "642")
        .ask("sum(ones(1e6)) + x", "1000321")
        .leave();
}

#[test]
fn a_variable_outlives_a_failure_of_the_function_that_it_was_passed_to() {
    let folder = Folder::new();
    Prompt::open(&folder, false)
        .ask(
            "fn put(xs, i) { xs[i] = 7; xs }; fn late(xs) { xs = push(xs, 1); xs[99] }; 1 + 1",
            "2",
        )
        .ask("xs = [100, 200]; xs = put(xs, 0); xs = put(xs, 5)", "out of range")
        .ask("xs = late(xs)", "out of range")
        .ask("ys = put(xs, 1); sum(xs) * 10", "2070")
        .leave();
}

#[test]
fn the_room_comes_back_after_an_interruption_or_an_error() {
    let folder = Folder::new();
    let mut prompt = Prompt::with_options(&folder, &["--max-memory", "60MB"], false);
    prompt.ask("fn spin(x) { print(6 * 7); while true { y = -x } }; 1 + 1", "2");
    for _ in 0..3 {
        prompt.enter("spin(zeros(2e6))").expect("42");
        prompt.keys("\x03").expect("interrupted").expect("mls> ");
    }
    prompt
        .ask("s = join_text(full(2e6, \"가나\"), \"\"); c = s[5]; s = none; [1][2]", "out of range")
        .ask("fn hoard(xs) { while true { xs = list([xs, zeros(1e4)]) } }; hoard(0)", "memory")
        .ask("len(zeros(7e6)) + 1", "7000001")
        .leave();
}

/// At the prompt, where nothing ends the process, and by the system's own count.
#[cfg(target_os = "linux")]
#[test]
fn no_step_goes_far_past_the_memory_limit() {
    const PEAK: &str = r#"fn kb() => number(trim([l for l in read_lines("/proc/self/status") if "VmHWM" in l][0][6:-2]))"#;
    let greedy = [
        "join_text(full(1e5, \"x\"), \"\") + text(range(2e4))",
        "x = zeros(1e6); save([{x} for i in range(100)], \"x.mlsd\")",
        "write_json(table({s: full(1e4, join_text(full(1e5, \"x\"), \"\"))}), \"x.json\")",
        "write_csv(table({s: full(1e4, join_text(full(1e5, \"x\"), \"\"))}), \"x.csv\")",
        "show(table(uniform([2e6, 4])), rows = 1e9)",
        "enumerate(range(5e6))",
        "x = ones(1.1e7); cumsum(x)",
        "x = ones(1.1e7); median(x)",
        "x = ones(1.1e7); y = x; y[0] = 2",
        "x = ones([1.1e6, 10]); transpose(x)",
        "x = ones(5e6); mse(x, x)",
        "x = ones(1.1e7); lag(x)",
    ];
    for code in greedy {
        let folder = Folder::new();
        Prompt::with_options(&folder, &["--max-memory", "100MB"], false)
            .ask(&format!("{PEAK}; before = kb(); 6 * 7"), "42")
            .ask(code, "memory")
            .ask("print(max([kb() - before, 150e3]) / 2)", "75000")
            .leave();
    }
}

#[test]
fn tab_completes_names_options_columns_fields_and_paths() {
    let folder = Folder::new();
    folder.write("measurements.csv", "height\n1234\n");
    let mut prompt = Prompt::open(&folder, false);
    prompt
        .ask("cars = dataset(\"mtcars\"); len(cars) * 100", "3200")
        .ask("linsp\t(0, 5, 3)", "2.5");
    prompt
        .ask("sort([1, 2], desce\ttrue)", "[2, 1]")
        .ask("cars.qs\t[0]", "16.46")
        .ask("filter(cars, $qs\t > 22).car", "Merc 230");
    prompt
        .ask("regress(cars, mpg ~ qs\t).r2", "0.175")
        .ask("read_csv(\"measu\t\").height", "[1234]")
        .leave();
}

#[test]
fn history_outlives_the_session() {
    let folder = Folder::new();
    Prompt::open(&folder, false).ask("1234 * 2", "2468").leave();
    Prompt::open(&folder, false).ask("\x1b[A", "2468").leave();
}

#[test]
fn code_is_coloured_as_it_is_typed() {
    let folder = Folder::new();
    Prompt::open(&folder, true)
        .keys("not true")
        .expect("\x1b[35mnot\x1b[0m \x1b[33mtrue")
        .ask("", "false")
        .leave();
}

#[test]
fn typed_code_may_write_anywhere() {
    let (folder, outside) = (Folder::new(), Folder::new());
    Prompt::open(&folder, false)
        .ask(&format!("save(1, {:?}); 6 * 7", outside.path("x.mlsd")), "42")
        .leave();
    assert!(outside.path("x.mlsd").exists());
}
