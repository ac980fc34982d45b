//! Running many one-line trials, none of which may panic, abort, hang or outgrow the memory limit.

use mls::kernels::stats::random::Random;

use crate::runner::{Folder, project, read};

const BEGINS: &str = "<trial>";
/// Few enough that an honest batch ends long before the timeout.
const BATCH: usize = 400;
const MOST_FAULTS: usize = 4;

/// How many times more trials to make than usual.
pub fn effort() -> usize {
    std::env::var("MLS_EFFORT").map_or(1, |effort| effort.parse().expect("a whole number"))
}

/// At most `usual` of the trials for each unit of effort. The choice depends only on `name`.
pub fn some<T>(mut trials: Vec<T>, usual: usize, name: &str) -> Vec<T> {
    random(name).shuffle(&mut trials);
    trials.truncate(usual * effort());
    trials
}

pub fn random(name: &str) -> Random {
    Random::new(crc32fast::hash(name.as_bytes()).into())
}

/// Runs the lines after `saved/use.mls` and `opening`, and tells which of them failed.
pub fn survive(folder: &Folder, opening: &str, lines: &[String]) -> Result<(), String> {
    let opening = format!("{}{opening}\n", read(&project("tests/saved/use.mls")));
    let mut faults = Vec::new();
    lines.chunks(BATCH).for_each(|batch| find_faults(folder, &opening, batch, &mut faults));
    println!("{} trials", lines.len());
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}

fn find_faults(folder: &Folder, opening: &str, lines: &[String], faults: &mut Vec<String>) {
    if lines.is_empty() || faults.len() >= MOST_FAULTS {
        return;
    }
    let trials: String = lines.iter().map(|line| format!("print({BEGINS:?})\n{line}\n")).collect();
    folder.write("case.mls", format!("{opening}{trials}"));
    let run =
        folder.mls(&["--timeout", "60", "--max-memory", "50MB", "--threads", "1", "case.mls"]);
    let mut note = |line: &str| {
        let cause: Vec<&str> = run.err.lines().take(6).collect();
        faults.push(format!("{line}\n  status {:?}: {}", run.status, cause.join("\n  ")));
    };
    match (run.status, run.out.matches(BEGINS).count()) {
        (Some(0), _) => {}
        (Some(1), 0) => note("before the first trial"),
        (Some(1), begun) => {
            note(&lines[begun - 1]);
            find_faults(folder, opening, &lines[begun..], faults);
        }
        _ if lines.len() == 1 => note(&lines[0]),
        // What a process that died had printed is lost.
        _ => lines
            .chunks(lines.len().div_ceil(2))
            .for_each(|half| find_faults(folder, opening, half, faults)),
    }
}
