//! The write rules, for every writer: where a script may write, and that a file is never half written.

use std::fs;

use mls::library;

use crate::runner::{Folder, Run, check_all};

/// A call that lacks its path, and the extension.
type Writer = (&'static str, &'static str);

const WRITERS: [Writer; 9] = [
    ("write_csv(t", "csv"),
    ("write_excel(t", "xlsx"),
    ("write_parquet(t", "parquet"),
    ("write_json(t", "json"),
    ("write_npy(t.x", "npy"),
    ("write_safetensors({x: t.x}", "safetensors"),
    ("save(t", "mlsd"),
    ("save(histogram(t.x)", "svg"),
    ("save(histogram(t.x)", "png"),
];

/// A writer at work in the folder `work`, beside a folder `outside`.
struct Site {
    folder: Folder,
    writer: Writer,
}

fn check_writers(check: impl Fn(&Site) -> Result<(), String> + Sync) {
    check_all(&WRITERS.map(|writer| (writer.1.to_owned(), writer)), |&writer| {
        let site = Site { folder: Folder::new(), writer };
        for name in ["work/sub/old", "work/.hidden/old", "outside/old", "outside/.hidden/old"] {
            site.folder.write(&site.file(name), "old");
        }
        check(&site)
    });
}

impl Site {
    fn file(&self, name: &str) -> String {
        format!("{name}.{}", self.writer.1)
    }

    fn code(&self, path: &str) -> String {
        format!("t = table({{x: uniform(2000)}})\n{}, {path:?})", self.writer.0)
    }

    fn run(&self, options: &[&str], code: &str) -> Run {
        let mut command = self.folder.command(&[options, &["-e", code]].concat());
        command.current_dir(self.folder.path("work")).output().unwrap().into()
    }

    fn write(&self, name: &str) -> Run {
        self.run(&[], &self.code(&self.file(name)))
    }

    fn is_untouched(&self, folder: &str) -> Result<(), String> {
        let entries = fs::read_dir(self.folder.path(folder)).unwrap().flatten();
        let files = entries.filter(|entry| entry.path().is_file());
        let contents: Vec<Vec<u8>> = files.map(|entry| fs::read(entry.path()).unwrap()).collect();
        if contents == [b"old"] { Ok(()) } else { Err(format!("`{folder}` was changed")) }
    }
}

#[test]
fn every_writer_is_tried() {
    for name in library::standard(&[]).names().into_iter().filter(|name| name.starts_with("write"))
    {
        assert!(WRITERS.iter().any(|(call, _)| call.starts_with(name)), "{name}");
    }
}

#[test]
fn a_script_writes_only_where_it_is_allowed_to() {
    check_writers(|site| {
        let absolute = site.folder.path("outside/old").display().to_string();
        for name in [&*absolute, "../outside/new", "sub/../../outside/old"] {
            site.write(name).failed_with(&["--allow-write"])?;
        }
        for name in [".new", ".hidden/old", "sub/../.hidden/new"] {
            site.write(name).failed_with(&["hidden"])?;
        }
        site.run(&[], &site.code("sub/new.mls")).failed_with(&[site.writer.1])?;
        let allowed =
            |name| site.run(&["--allow-write", "../outside"], &site.code(&site.file(name)));
        allowed("../outside/.hidden/old").failed_with(&["hidden"])?;
        for folder in ["outside", "outside/.hidden", "work/.hidden", "work/sub"] {
            site.is_untouched(folder)?;
        }
        site.write("sub/../new").succeeded()?;
        allowed("../outside/new").succeeded()?;
        let exists = |name| site.folder.path(&site.file(name)).exists();
        if exists("work/new") && exists("outside/new") { Ok(()) } else { Err("no file".into()) }
    });
}

#[test]
fn an_import_has_no_more_rights_than_its_importer() {
    check_writers(|site| {
        let name = site.file("old");
        let beside = site.code(&name).replace(&format!("{name:?}"), &format!("here({name:?})"));
        site.folder.write("outside/lib/writer.mls", beside);
        site.run(&[], "import \"../outside/lib/writer.mls\" as w").failed_with(&["may not write"])
    });
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_a_write_astray() {
    check_writers(|site| {
        let link = |name: &str, target: &str| {
            std::os::unix::fs::symlink(site.folder.path(target), site.folder.path(name)).unwrap()
        };
        site.folder.write("work/code/run.sh", "old");
        link("work/out", "outside");
        link("work/open", "work/.hidden");
        link(&site.file("work/far"), &site.file("outside/old"));
        link(&site.file("work/code"), "work/code/run.sh");
        link(&site.file("work/dangling"), &site.file("outside/new"));
        let [old, twin] =
            ["outside/old", "work/twin"].map(|name| site.folder.path(&site.file(name)));
        fs::hard_link(old, twin).unwrap();
        for name in ["out/new", "out/../new", "open/old", "far", "code"] {
            site.write(name).failed_with(&["may not write"])?;
        }
        site.write("dangling").succeeded()?;
        site.write("twin").succeeded()?;
        ["outside", "work/.hidden", "work/code"].iter().try_for_each(|name| site.is_untouched(name))
    });
}

#[test]
fn an_extension_may_be_written_in_capitals() {
    check_writers(|site| {
        let name = format!("sub/old.{}", site.writer.1.to_uppercase());
        site.run(&[], &site.code(&name)).succeeded()?;
        let written = fs::read(site.folder.path("work").join(name)).unwrap();
        if written == b"old" { Err("nothing was written".into()) } else { Ok(()) }
    });
}

#[cfg(windows)]
#[test]
fn the_special_paths_of_windows_do_not_lead_a_write_astray() {
    check_writers(|site| {
        for name in ["NUL", "sub/com1", "sub/a.exe:b", "sub./new", ".hidden /old", "sub/a?"] {
            site.write(name).failed_with(&["on Windows"])?;
        }
        let outside = site.folder.path("outside/old").display().to_string();
        let (drive, rooted) = outside.split_at(2);
        for name in [rooted, &format!(r"{drive}..\outside\old"), &format!(r"\\?\{outside}")] {
            site.write(name).failed_with(&["--allow-write"])?;
        }
        site.write(&format!("{drive}new")).succeeded()?;

        site.folder.write(&site.file("work/AppData/old"), "old");
        let mut hide = std::process::Command::new("attrib");
        hide.arg("+h").arg(site.folder.path("work").join("AppData")).status().unwrap();
        site.write("appdata/old").failed_with(&["hidden"])?;
        ["outside", "work/sub", "work/AppData"].iter().try_for_each(|name| site.is_untouched(name))
    });
}

#[cfg(windows)]
#[test]
fn a_script_reaches_no_share_or_device_that_the_user_did_not_name() {
    let folder = Folder::new();
    for path in [r"\\.\pipe\a.csv", r"\\?\GLOBALROOT\a.csv", r"\??\a.csv", "//localhost/none/a.csv"]
    {
        for code in
            ["read_csv(#)", "list_files(#)", "write_csv(table({x: [1]}), #)", "import # as m"]
        {
            let run = folder.run(&code.replace('#', &format!("{path:?}")));
            run.failed_with(&["may not reach"]).unwrap();
        }
    }
}

/// Excel lets others read the file that it has open, and nothing more.
#[cfg(windows)]
#[test]
fn a_file_that_is_open_elsewhere_is_left_whole() {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    check_writers(|site| {
        let path = site.folder.path(&site.file("work/sub/old"));
        let held =
            fs::File::options().read(true).write(true).share_mode(FILE_SHARE_READ).open(path);
        site.write("sub/old").failed_with(&["has it open", "close it"])?;
        site.is_untouched("work/sub")?;
        drop(held.unwrap());
        site.write("sub/old").succeeded().map(drop)
    });
}

/// A limit on the size of files stands in for the disk. A process that passes it is killed, unless
/// it ignores the signal, and then its write fails.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_file_whole() {
    check_writers(|site| {
        let write_after = |setup: &str| {
            let shell = format!("{setup} ulimit -c 0; ulimit -f 1; exec \"$0\" -e \"$1\"");
            let code = site.code(&site.file("old"));
            let mut command = std::process::Command::new("sh");
            command.args(["-c", &shell, env!("CARGO_BIN_EXE_mls"), &code]);
            Run::from(command.current_dir(site.folder.path("work/sub")).output().unwrap())
        };
        write_after("trap '' XFSZ;").failed_with(&["cannot write"])?;
        site.is_untouched("work/sub")?;
        let status = write_after("").status;
        let old = fs::read(site.folder.path(&site.file("work/sub/old"))).unwrap();
        if status.is_none() && old == b"old" { Ok(()) } else { Err(format!("status {status:?}")) }
    });
}

#[test]
fn a_value_that_cannot_be_written_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    folder.write("t.csv", "old");
    folder
        .run("write_csv(table({x: [\"😀\"]}), \"t.csv\", encoding = \"cp949\")")
        .failed_with(&["😀"])
        .unwrap();
    assert_eq!(fs::read_to_string(folder.path("t.csv")).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
