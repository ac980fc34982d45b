//! Installing the Jupyter kernel, and its connection file. `tests/jupyter` has the real client.

use serde_json::{Value, json};

use crate::runner::{Folder, Run, read};

#[test]
fn the_kernel_is_installed_where_asked_with_the_options_given() {
    let folder = Folder::new();
    let command_in = |place: &str| {
        let text = read(&folder.path(place).join("kernels/mls/kernel.json"));
        serde_json::from_str::<Value>(&text).unwrap()["argv"].as_array().unwrap()[1..].to_vec()
    };
    let mut install = folder.command(&["kernel", "install"]);
    Run::from(install.env("JUPYTER_DATA_DIR", folder.path("data")).output().unwrap())
        .succeeded()
        .unwrap();
    assert_eq!(command_in("data"), ["kernel", "start", "{connection_file}"]);

    folder
        .mls(&["--timeout", "90", "kernel", "install", "--prefix", "env", "--seed", "7"])
        .succeeded()
        .unwrap();
    assert_eq!(command_in("env/share/jupyter")[..2], ["--seed=7", "--timeout=90"]);
}

#[test]
fn a_connection_file_that_cannot_be_followed_is_refused() {
    for (file, words) in [
        (json!({"signature_scheme": "hmac-md5"}), "\"hmac-md5\" is not supported"),
        (json!({"transport": "tcp"}), "`ip` must be a text"),
        (json!({"transport": "tcp", "ip": "127.0.0.1", "shell_port": 0}), "`shell_port` must be"),
    ] {
        let run =
            Folder::new().write("c.json", file.to_string()).mls(&["kernel", "start", "c.json"]);
        assert!(run.status == Some(2) && run.err.contains(words), "{}", run.err);
    }
}
