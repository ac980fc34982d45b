//! `mls report`.

use std::fs;

use crate::runner::{Folder, project, read};

/// The exit status, and the page after its styles.
fn report_in(folder: &Folder, script: &str) -> (i32, String) {
    let run = folder.write("notes.mls", script).mls(&["report", "notes.mls"]);
    let page = read(&folder.path("notes.html"));
    (run.status.unwrap(), page.split_once("<body>").unwrap().1.to_owned())
}

fn report(script: &str) -> String {
    let (status, page) = report_in(&Folder::new(), script);
    assert_eq!(status, 0, "{page}");
    page
}

#[track_caller]
fn assert_in_order(page: &str, parts: &[&str]) {
    parts.iter().fold(page, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is absent or early in:\n{page}")).1
    });
}

#[track_caller]
fn assert_absent(page: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!page.contains(part), "`{part}` is in:\n{page}"));
}

#[test]
fn results_follow_their_code_among_the_prose() {
    let script = "#' # Sums\r\n#' Some *words*.\r\ntwice(21)\r\n\r\n#' ## More\r\nfor i in range(2) {\r\n  \
                  print(100 + i)\r\n}\r\nfn twice(x) => 2 * x\r\ntable({a: [1.5], b: ['x']})";
    assert_in_order(
        &report(script),
        &[
            "<h1 id=\"sums\">Sums</h1>",
            "<em>words</em>",
            "<a href=\"#more\">More</a>",
            "<span class=\"call\">twice</span>",
            ">42<",
            "<h2 id=\"more\">",
            "}</code>",
            ">100<",
            ">101<",
            ">fn<",
            "<th class=\"number\">a</th>",
            "<td>x</td>",
            "1 row × 2 columns",
        ],
    );
}

#[test]
fn formulas_become_mathml_and_prices_stay_text() {
    let page = report(
        "#' $\\operatorname{sign}(x^2) < 1$ costs $5 and $6, or $7-$8.\n#'\n#' $$\\frac{a}{b}$$ and $\\frak{$ $\\nosuch x$",
    );
    assert_in_order(
        &page,
        &[
            "<msup>",
            "costs $5 and $6, or $7-$8.",
            "display=\"block\"",
            "<mfrac>",
            "<span class=\"flaw\"><code>\\nosuch x</code>",
        ],
    );
}

#[test]
fn korean_prose_keeps_its_emphasis_and_ranges() {
    let page = report("#' ## 평균\n#' **평균(mean)**은 1~2개, 3~4개\n#' ## 평균");
    assert_in_order(
        &page,
        &["차례", "#평균\"", "#평균-1\"", "<strong>평균(mean)</strong>은 1~2개, 3~4개"],
    );
}

#[test]
fn neither_data_nor_prose_becomes_markup() {
    let page = report(
        r#"#' # <b>Title</b>
#' <script>alert(1)</script>
#'
#' [one](javascript:alert(1)) [two](JAVA&#9;SCRIPT:x) <vbscript:x> [fine](https://example.com/a)
#' ![far](https://example.com/a.png) $\text{<b>} < b$ $\nosuch <b>$
#' $\operatorname{<b>}$ $\operatorname{\lt b\gt}$
tag = "<b>&"
table([[1]], columns = [tag]) |> mutate(x = tag)
print(tag)
scatter([1], [2], title = tag)
"#,
    );
    assert_absent(&page, &["<b>", "<script", "<img", "href=\"j", "href=\"J", "href=\"v"]);
    assert_in_order(
        &page,
        &[
            "&lt;script&gt;",
            "one two",
            "href=\"https://example.com/a\"",
            ">far</a>",
            "&lt;b&gt;&amp;",
            "<svg",
        ],
    );
}

#[test]
fn pictures_in_prose_are_built_in_and_other_files_are_not() {
    let folder = Folder::new();
    folder
        .write("photo.jpg", fs::read(project("tests/images/sideways.jpg")).unwrap())
        .write("marks.png", "private");
    let (_, page) = report_in(&folder, "#' ![a photo](photo.jpg) ![](marks.png) ![](absent.png)");
    assert_in_order(
        &page,
        &[
            "<img src=\"data:image/jpeg;base64,/9j/",
            "alt=\"a photo\"",
            "not a PNG",
            "there is no file",
        ],
    );
    assert!(read(&folder.path("notes.html")).contains("content=\"default-src 'none';"));
}

#[test]
fn an_error_shows_in_place() {
    let (status, page) = report_in(&Folder::new(), "6 * 7\n#' Before\n[1][5]\n#' After\n7 * 8");
    assert_eq!(status, 1);
    assert_in_order(&page, &["an error", ">42<", "Before", "out of range", "notes.mls:3", "After"]);
    assert_absent(&page, &[">56<"]);

    let (status, page) =
        report_in(&Folder::new(), "6 * 7\n#' Before\nmeann([1])\n#' After\nmediann([1])");
    assert_eq!(status, 1);
    assert_in_order(&page, &["Before", "did you mean `mean`?", "After", "did you mean `median`?"]);
    assert_absent(&page, &[">42<"]);
}

#[test]
fn a_report_replaces_only_a_page() {
    let folder = Folder::new();
    folder.write("odd.html", "1").write("notes.mls", "print(args)").write("data.csv", "1");
    for (arguments, words) in [
        (&["report", "odd.html"][..], "its own script"),
        (&["report", "notes.mls", "-o", "./notes.mls"], "its own script"),
        (&["report", "notes.mls", "-o", "data.csv"], "ends in `.html`"),
        (&["report", "notes.mls", "-o", "absent/page.html"], "folder must exist"),
        (&["report", "-"], "needs a name"),
    ] {
        let run = folder.mls(arguments);
        assert!(run.status == Some(2) && run.err.contains(words), "{arguments:?}: {}", run.err);
    }
    assert_eq!(["odd.html", "data.csv"].map(|name| read(&folder.path(name))), ["1", "1"]);
    folder.mls(&["report", "notes.mls", "spring", "-o", "odd.html"]).succeeded().unwrap();
    assert!(read(&folder.path("odd.html")).contains("[&quot;spring&quot;]"));
}

#[cfg(unix)]
#[test]
fn a_report_does_not_follow_a_link_out_of_its_folder() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("lesson.mls", "1");
    elsewhere.write("index.html", "mine");
    std::os::unix::fs::symlink(elsewhere.path("index.html"), folder.path("lesson.html")).unwrap();
    assert!(folder.mls(&["report", "lesson.mls"]).err.contains("outside the working folder"));
    assert!(folder.mls(&["report", "lesson.mls", "-o", ".page.html"]).err.contains("hidden"));
    assert_eq!(std::fs::read_to_string(elsewhere.path("index.html")).unwrap(), "mine");
}

#[test]
fn prose_shows_values_as_they_are_at_its_place() {
    let script = "n = 2\r\n#' # `= n` cars\r\n#' `= n +\r\n#'   1` or **`= \"<b>*한*\"`**, not `=A1` or \
                  ``= n``.\r\n#'\r\n#' ```\r\n#' `= fenced`\r\n#' ```\r\nn = 50\r\n#' Now `= (n)`.";
    let page = report(script);
    assert_in_order(
        &page,
        &[
            ">2 cars</h1>",
            "3 or <strong>&lt;b&gt;*한*</strong>",
            "<code>=A1</code> or <code>= n</code>",
            "`= fenced`",
            "Now 50.",
        ],
    );
    assert_absent(&page, &["class=\"mls\""]);
}

#[test]
fn a_value_that_fails_is_an_error_at_its_words() {
    for (code, cause) in
        [("[1][5]", "out of range"), ("nn", "not defined"), ("x = 1", "one expression")]
    {
        let (status, page) =
            report_in(&Folder::new(), &format!("#' It is `= {code}`,\n#' and so on."));
        assert_eq!(status, 1);
        assert_in_order(&page, &["and so on.</p>", cause, "notes.mls:1:"]);
    }
}

#[test]
fn a_report_without_code_has_only_prose_and_results() {
    let folder = Folder::new();
    let script = "#' # Sales\nsecret = table({a: [7.5, 8.5]})\nsecret\n#' ## End\n{part: secret}";
    folder
        .write("notes.mls", script)
        .mls(&["report", "--no-code", "notes.mls"])
        .succeeded()
        .unwrap();
    let page = read(&folder.path("notes.html"));
    let page = page.split_once("<body>").unwrap().1;
    assert_in_order(page, &["Sales</h1>", "<nav>", ">7.5<", "End</h2>", ">8.5<"]);
    assert_absent(page, &["secret", "position", "2 rows"]);
}
