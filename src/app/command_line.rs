//! What the command's arguments ask for.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use clap_complete::Shell;

use super::{format, report, test};
use crate::view::Document;

pub enum Action {
    Prompt,
    /// With the script's own arguments.
    Run(Script, Vec<String>),
    Check(Vec<Script>),
    Doc {
        name: Option<String>,
        as_markdown: bool,
        shows_source: bool,
    },
    Report(report::Request),
    Learn(Option<String>),
    /// Into the environment at this folder, or else for the user.
    InstallKernel(Option<PathBuf>),
    /// With its connection file.
    StartKernel(PathBuf),
    Format(format::Request),
    Test(test::Request),
    LanguageServer,
    Completions(Shell),
}

pub enum Script {
    File(String),
    StandardInput,
    Code(String),
}

pub struct Options {
    pub threads: Option<usize>,
    pub seed: u64,
    pub timeout: Option<Duration>,
    /// In bytes.
    pub max_memory: Option<f64>,
    pub writable: Vec<PathBuf>,
}

impl Options {
    /// What gives another `mls` the same options.
    pub fn as_arguments(&self) -> Vec<String> {
        let single = [
            self.threads.map(|threads| format!("--threads={threads}")),
            (self.seed != 0).then(|| format!("--seed={}", self.seed)),
            self.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64())),
            self.max_memory.map(|bytes| format!("--max-memory={bytes}")),
        ];
        let folders =
            self.writable.iter().map(|folder| format!("--allow-write={}", folder.display()));
        single.into_iter().flatten().chain(folders).collect()
    }
}

/// Exits with status 2 on wrong usage.
pub fn parse() -> (Action, Options) {
    // The shells of Windows leave `*.mls` to the program.
    let matches = command().get_matches_from(wild::args_os());
    let words = |matches: &ArgMatches| {
        let words = matches.try_get_many::<String>("words").unwrap_or_default();
        words.into_iter().flatten().cloned().collect::<Vec<_>>()
    };
    let script =
        |path: String| if path == "-" { Script::StandardInput } else { Script::File(path) };
    let (name, inner) = matches.subcommand().unwrap_or(("run", &matches));
    let (name, inner) = inner.subcommand().unwrap_or((name, inner));
    let mut words = words(inner);
    let action = match (name, matches.get_one::<String>("code")) {
        ("check", _) => Action::Check(words.into_iter().map(script).collect()),
        ("doc", _) => Action::Doc {
            name: words.pop(),
            as_markdown: inner.get_flag("markdown"),
            shows_source: inner.get_flag("source"),
        },
        ("report", _) => Action::Report(report::Request {
            script: script(words.remove(0)),
            arguments: words,
            output: inner.get_one("output").cloned(),
            shows_code: !inner.get_flag("no-code"),
        }),
        ("install", _) => Action::InstallKernel(inner.get_one("prefix").cloned()),
        ("start", _) => Action::StartKernel(words.remove(0).into()),
        ("learn", _) => Action::Learn(words.pop()),
        ("fmt", _) => {
            Action::Format(format::Request { paths: words, only_checks: inner.get_flag("check") })
        }
        ("test", _) => {
            Action::Test(test::Request { paths: words, with: inner.get_one("with").cloned() })
        }
        ("lsp", _) => Action::LanguageServer,
        ("completions", _) => Action::Completions(*inner.get_one("shell").expect("it is required")),
        (_, Some(code)) => Action::Run(Script::Code(code.clone()), words),
        _ if words.is_empty() => Action::Prompt,
        _ => Action::Run(script(words.remove(0)), words),
    };
    let options = Options {
        threads: inner.get_one::<u16>("threads").map(|&threads| threads.into()),
        seed: inner.get_one("seed").copied().unwrap_or(0),
        timeout: inner.get_one("timeout").copied(),
        max_memory: inner.get_one("max-memory").copied(),
        writable: inner.get_many("allow-write").into_iter().flatten().cloned().collect(),
    };
    (action, options)
}

/// The script that teaches a shell to complete the command's arguments.
pub fn completions(shell: Shell) -> Document {
    // Given both, zsh would take the first word for a script and the second for a command. So the
    // generator sees only the commands, and zsh is told of the scripts afterwards.
    let whole = command();
    let mut commands = Command::new("mls")
        .disable_help_subcommand(true)
        .args(whole.get_arguments().filter(|argument| !argument.is_positional()).cloned())
        .subcommands(whole.get_subcommands().cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut commands, "mls", &mut script);
    let script = String::from_utf8_lossy(&script)
        .replace(":: :_mls_commands", ":: :{_mls_commands; _files}");
    Document::default().verbatim(script.trim_end())
}

fn command() -> Command {
    let script = Arg::new("words")
        .value_names(["FILE", "ARG"])
        .num_args(1..)
        .trailing_var_arg(true)
        .help("A script, or - for standard input, and its arguments");
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help).global(true)
    };
    Command::new("mls")
        .version(env!("CARGO_PKG_VERSION"))
        .about("A small language for machine learning. Without a script, it opens a prompt.")
        .disable_help_subcommand(true)
        .arg(script.clone())
        .arg(
            Arg::new("code")
                .short('e')
                .value_name("CODE")
                .allow_hyphen_values(true)
                .help("Run this code"),
        )
        .arg(
            option("threads", "N", "How many threads to use; results do not depend on it")
                .value_parser(value_parser!(u16).range(1..=1024)),
        )
        .arg(
            option("seed", "N", "Where the random numbers start [default: 0]")
                .value_parser(value_parser!(u64)),
        )
        .arg(option("timeout", "SECONDS", "Stop a script that runs longer").value_parser(seconds))
        .arg(
            option("max-memory", "SIZE", "The most that a script may hold, such as 500MB or 2GB")
                .value_parser(size),
        )
        .arg(
            option("allow-write", "DIR", "Let the script write below this folder too")
                .action(ArgAction::Append)
                .value_parser(folder),
        )
        .subcommand(Command::new("run").about("Run a script").arg(script.clone().required(true)))
        .subcommand(
            Command::new("check")
                .about("Report mistakes without running")
                .arg(Arg::new("words").value_name("FILE").num_args(1..).required(true)),
        )
        .subcommand(
            Command::new("doc")
                .about("Show a function's manual, or list the functions")
                .arg(Arg::new("words").value_name("NAME"))
                .arg(
                    Arg::new("markdown")
                        .long("markdown")
                        .action(ArgAction::SetTrue)
                        .help("Write it as Markdown"),
                )
                .arg(
                    Arg::new("source")
                        .long("source")
                        .action(ArgAction::SetTrue)
                        .requires("words")
                        .help("Show its code, if it is written in mls, as the tests are"),
                ),
        )
        .subcommand(
            Command::new("report")
                .about("Run a script into one HTML page of prose, code and results")
                .arg(script.trailing_var_arg(false).required(true))
                .arg(
                    Arg::new("output")
                        .short('o')
                        .long("output")
                        .value_name("OUT.html")
                        .value_parser(value_parser!(PathBuf))
                        .help("Where to write the page [default: beside the script]"),
                )
                .arg(
                    Arg::new("no-code")
                        .long("no-code")
                        .action(ArgAction::SetTrue)
                        .help("Leave out the code and the tables' row numbers"),
                ),
        )
        .subcommand(
            Command::new("learn")
                .about("List the lessons, or write one into this folder")
                .arg(Arg::new("words").value_name("LESSON").help("Its number or name")),
        )
        .subcommands(tools())
        .subcommand(kernel_command())
}

fn kernel_command() -> Command {
    let prefix = Arg::new("prefix")
        .long("prefix")
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .help("Install into the environment at this folder, not for the user");
    // Some clients add arguments of their own.
    let file =
        Arg::new("words").value_name("FILE").num_args(1..).trailing_var_arg(true).required(true);
    Command::new("kernel")
        .about("Use mls in Jupyter")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(Command::new("install").about("Register the kernel with Jupyter").arg(prefix))
        .subcommand(
            Command::new("start").about("Serve a connection file, as Jupyter asks").arg(file),
        )
}

fn tools() -> [Command; 4] {
    let paths = Arg::new("words").value_name("PATH").num_args(1..).value_hint(ValueHint::AnyPath);
    [
        Command::new("test")
            .about("Run every `fn test_…()`")
            .arg(paths.clone().default_value(".").help("Scripts, or folders of them"))
            .arg(
                Arg::new("with")
                    .long("with")
                    .value_name("FILE")
                    .help("Run this file's tests on each script, in place of its own"),
            ),
        Command::new("fmt")
            .about("Format scripts")
            .arg(paths.required(true).help("Scripts, folders of them, or - for standard input"))
            .arg(
                Arg::new("check")
                    .long("check")
                    .action(ArgAction::SetTrue)
                    .help("Write nothing, and fail if a script would change"),
            ),
        Command::new("lsp").about("Serve an editor, as a language server"),
        Command::new("completions")
            .about("Print the script with which a shell completes mls commands")
            .arg(
                Arg::new("shell")
                    .value_name("SHELL")
                    .required(true)
                    .value_parser(value_parser!(Shell)),
            ),
    ]
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds above 0")
}

fn size(text: &str) -> Result<f64, &'static str> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].to_uppercase();
    let power =
        ["", "K", "M", "G", "T"].iter().position(|prefix| *prefix == unit.trim_end_matches('B'));
    let amount = digits.trim().parse::<f64>().ok().filter(|&amount| amount > 0.0);
    amount
        .zip(power)
        .map(|(amount, power)| amount * 1000f64.powi(power as i32))
        .ok_or("write a size such as 500MB or 2GB")
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    std::fs::canonicalize(text).ok().filter(|path| path.is_dir()).ok_or("there is no such folder")
}
