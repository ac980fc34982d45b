//! The language server, driven over standard input and output, and the files for editors and shells.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use mls::syntax::KEYWORDS;
use serde_json::{Value as Json, json};

use crate::runner::{Folder, project, read};

/// The folder `새 폴더`, in which the files lie.
const ENCODED: &str = "%EC%83%88%20%ED%8F%B4%EB%8D%94";

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    folder: Folder,
}

impl Editor {
    fn start() -> Editor {
        let folder = Folder::new();
        folder.write("새 폴더/도움.mls", "#' Half of it.\nfn 반(x, exact = true) => x / 2\n");
        let mut server =
            folder.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { server, replies, folder };
        assert_eq!(editor.request("shutdown", Json::Null), Err(-32002));
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor
    }

    fn uri(&self, name: &str) -> String {
        let folder =
            self.folder.path("").display().to_string().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}/{ENCODED}/{name}", folder.trim_matches('/'))
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Json) -> Result<Json, i32> {
        self.send(Request::new(1.into(), method.to_owned(), params));
        loop {
            if let Message::Response(response) = Message::read(&mut self.replies).unwrap().unwrap()
            {
                return response.response_result.map_err(|error| error.code);
            }
        }
    }

    /// Notifies the server, and gives the diagnostics of `main.mls` that follow.
    fn tell(&mut self, method: &str, params: Json) -> Vec<Json> {
        self.send(Notification::new(format!("textDocument/{method}"), params));
        loop {
            if let Message::Notification(note) = Message::read(&mut self.replies).unwrap().unwrap()
                && note.params["uri"] == self.uri("main.mls")
            {
                return note.params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    fn open(&mut self, name: &str, text: &str) -> Vec<Json> {
        let file = json!({"uri": self.uri(name), "languageId": "mls", "version": 1, "text": text});
        self.tell("didOpen", json!({"textDocument": file}))
    }

    /// Asks about the place of the `‸` in a text.
    fn ask(&mut self, method: &str, text: &str) -> Json {
        let (before, after) = text.split_once('‸').unwrap();
        self.open("main.mls", &[before, after].concat());
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let params = json!({"textDocument": {"uri": self.uri("main.mls")}, "position": position});
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    fn offers(&mut self, text: &str) -> Vec<String> {
        let list = self.ask("completion", text);
        let text = |item: &Json| item["textEdit"]["newText"].as_str().unwrap().to_owned();
        list["items"].as_array().unwrap().iter().map(text).collect()
    }

    fn hover(&mut self, text: &str) -> String {
        self.ask("hover", text)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    fn active_parameter(&mut self, text: &str) -> String {
        let help = self.ask("signatureHelp", text);
        let number = |json: &Json| json.as_u64().unwrap() as usize;
        let signature = &help["signatures"][number(&help["activeSignature"])];
        let ends = &signature["parameters"][number(&help["activeParameter"])]["label"];
        let label: Vec<u16> = signature["label"].as_str().unwrap().encode_utf16().collect();
        String::from_utf16(&label[number(&ends[0])..number(&ends[1])]).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn range(line: u32, start: u32, end: u32) -> Json {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn mistakes_are_placed_in_utf16_and_follow_the_edits() {
    let mut editor = Editor::start();
    let found = editor.open("main.mls", "save(1, \"ran.mlsd\")\r\n매출 = \"😀\" + meen\r\n");
    assert_eq!((found.len(), &found[0]["range"]), (1, &range(1, 12, 16)));
    assert!(found[0]["message"].as_str().unwrap().contains("did you mean `mean`"));
    let file = json!({"uri": editor.uri("main.mls"), "version": 2});
    let changes = json!([{"range": range(1, 12, 99), "text": "\"𠀀\""}, {"range": range(1, 13, 15), "text": "a"}]);
    assert!(
        editor
            .tell("didChange", json!({"textDocument": file, "contentChanges": changes}))
            .is_empty()
    );
    assert!(!editor.folder.path("ran.mlsd").exists());
}

#[test]
fn an_import_is_checked_as_it_stands_in_the_editor() {
    let mut editor = Editor::start();
    assert!(editor.open("main.mls", "x = 1\nimport \"도움.mls\" as h\nh.반(x)").is_empty());
    let helper = "%EB%8F%84%EC%9B%80.mls";
    let found = editor.open(helper, "\nfn 반(x) => y");
    assert_eq!((found.len(), &found[0]["range"]), (1, &range(1, 0, 20)));
    let place = json!({"uri": editor.uri(helper), "range": range(1, 11, 12)});
    assert_eq!(found[0]["relatedInformation"][0]["location"], place);
    assert!(
        editor.tell("didClose", json!({"textDocument": {"uri": editor.uri(helper)}})).is_empty()
    );
}

#[test]
fn completion_works_in_half_typed_code() {
    let mut editor = Editor::start();
    let cases: [(&str, &[&str]); 11] = [
        ("linsp‸", &["linspace"]),
        ("t |> sort_by(\"x\",\n  desce‸", &["descending = "]),
        ("round(x, digits = 1, dig‸)", &[]),
        ("fn f(매출액) {\n  매입 = 1\n  y = sqrt(매‸\n}\nfn g(매일) => 1", &["매입", "매출액"]),
        ("fn f(a, scale = 1) => a\nprint(\"open\nf(1, ‸", &["scale = "]),
        ("import \"도움.mls\" as h\nh.‸", &["반"]),
        ("import \"도‸\" as h", &["도움.mls"]),
        ("layer.den‸", &["dense"]),
        ("filter(t, $`a b` > 1 and $‸)", &["`a b`"]),
        ("x = 1  # linsp‸", &[]),
        ("f\"linsp‸\"", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(editor.offers(text), expected, "{text}");
    }
    let list = editor.ask("completion", "\"😀한\"; linsp‸");
    assert_eq!(list["items"][0]["textEdit"]["range"], range(0, 7, 12));
}

#[test]
fn hover_and_signatures_come_from_the_declarations() {
    let mut editor = Editor::start();
    assert!(editor.hover("median = med‸ian([1])").contains("middle value"));
    assert!(editor.hover("mean(x, skip_mi‸ssing = true)").contains("Leave missing cells out"));
    assert!(editor.hover("import \"도움.mls\" as h\nh.‸반(").contains("Half of it."));
    assert_eq!(editor.hover("median = 3\nmed‸ian"), "```mls\nmedian = 3\n```");
    assert_eq!(editor.hover("y ~ med‸ian"), "");
    assert_eq!(editor.active_parameter("x |> quantile([1, ‸"), "q");
    assert_eq!(editor.active_parameter("mean(sqrt(x), keep_axis = ‸)"), "keep_axis = false");
    assert_eq!(editor.active_parameter("fn 합(가 = f(1, 2), 나 = 2) => 1\n합(1, ‸"), "나 = 2");
}

#[test]
fn a_definition_is_the_one_in_scope() {
    let mut editor = Editor::start();
    let cases = [
        ("값 = 1\nfn f(값) => ‸값", range(1, 5, 6)),
        ("x = 1\nfn f() {\n  x = 2\n  g(x‸\n}", range(2, 2, 3)),
        ("x = 1\nx = 2\nx = ‸x + 1", range(1, 0, 1)),
        ("k = 1\n[‸k for k in xs]", range(1, 7, 8)),
        ("‸later()\r\n\"😀\"; fn later() => 1", range(1, 9, 14)),
        ("fn f(a, b) => 1\nf(1, ‸b = 2)", range(0, 8, 9)),
    ];
    for (text, expected) in cases {
        assert_eq!(editor.ask("definition", text)["range"], expected, "{text}");
    }
    let place = json!({"uri": editor.uri("%EB%8F%84%EC%9B%80.mls"), "range": range(1, 3, 4)});
    assert_eq!(editor.ask("definition", "import \"도움.mls\" as h\nh.반‸(1)"), place);
    assert_eq!(editor.ask("definition", "me‸an([1])"), Json::Null);
}

#[test]
fn formatting_replaces_the_text_unless_it_is_broken() {
    let mut editor = Editor::start();
    let options = json!({"tabSize": 8, "insertSpaces": false});
    let params = json!({"textDocument": {"uri": editor.uri("main.mls")}, "options": options});
    editor.open("main.mls", "값=\"😀\"");
    let edits = editor.request("textDocument/formatting", params.clone());
    assert_eq!(edits, Ok(json!([{"range": range(0, 0, 6), "newText": "값 = \"😀\"\n"}])));
    editor.open("main.mls", "값=(");
    assert_eq!(editor.request("textDocument/formatting", params), Ok(Json::Null));
}

#[test]
fn a_uri_may_hold_what_a_stricter_editor_would_escape() {
    let mut editor = Editor::start();
    let uri = editor.uri("[1] 가.mls");
    let file = json!({"uri": uri, "languageId": "mls", "version": 1, "text": "mean"});
    editor
        .send(Notification::new("textDocument/didOpen".to_owned(), json!({"textDocument": file})));
    let params = json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}});
    assert!(editor.request("textDocument/hover", params).unwrap().is_object());
}

#[test]
fn every_beginning_of_a_script_gets_answers() {
    let mut editor = Editor::start();
    let script = "fn 합(a, ...o) {\r\n  [f\"{a.b:>{w}}😀\" for {a} in $`x y`] # 끝\n}\nt |> g(y ~ ., k = 'a/')";
    for (end, _) in script.char_indices() {
        for method in ["completion", "hover", "signatureHelp", "definition"] {
            editor.ask(method, &format!("{}‸", &script[..end]));
            editor.ask(method, &format!("{}‸{}", &script[..end], &script[end..]));
        }
    }
    assert_eq!(editor.offers("linsp‸"), ["linspace"]);
}

#[test]
fn the_server_outlives_malformed_messages() {
    let mut editor = Editor::start();
    editor.server.stdin.as_mut().unwrap().write_all(b"Content-Length: 5\r\n\r\n{oops").unwrap();
    editor.send(Notification::new("textDocument/didOpen".to_owned(), json!([1])));
    assert_eq!(editor.request("textDocument/hover", json!({"position": 1})), Err(-32602));
    assert_eq!(editor.request("no/such", Json::Null), Err(-32601));
    editor.open("main.mls", "mean");
    let position = json!({"line": 70, "character": u32::MAX});
    let params = json!({"textDocument": {"uri": editor.uri("main.mls")}, "position": position});
    assert!(editor.request("textDocument/hover", params).unwrap().is_object());
    editor.request("shutdown", Json::Null).unwrap();
    editor.send(Notification::new("exit".to_owned(), Json::Null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn the_extension_has_the_keywords_and_the_version_of_the_language() {
    let json = |name: &str| -> Json {
        serde_json::from_str(&read(&project("editors/vscode").join(name))).unwrap()
    };
    let grammar = json("mls.tmLanguage.json");
    let rules = grammar["repository"]["keywords"]["patterns"].as_array().unwrap();
    let choices = rules.iter().map(|rule| rule["match"].as_str().unwrap().split(['(', ')']).nth(1));
    let mut found: Vec<&str> = choices.flat_map(|words| words.unwrap().split('|')).collect();
    let mut keywords = KEYWORDS;
    found.sort_unstable();
    keywords.sort_unstable();
    assert_eq!(found, keywords);
    assert_eq!(json("package.json")["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn shells_learn_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Folder::new().mls(&["completions", shell]).succeeded().unwrap();
        assert!(script.contains("fmt") && script.contains("max-memory"), "{shell}");
    }
    assert_eq!(Folder::new().mls(&["completions", "dos"]).status, Some(2));
}
