use super::*;
use crate::data::Text;
use crate::data::files::Totals;
use crate::data::files::testing::{awkward_table, mutations, shown};
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::stats::random::Random;

const WRITE: WriteOptions = WriteOptions { bom: None, encoding: None, guard: true };

/// The table on one line, or the error with its hints.
fn with(text: impl AsRef<[u8]>, set: impl FnOnce(&mut ReadOptions)) -> String {
    let mut options = ReadOptions::default();
    set(&mut options);
    match read(text.as_ref(), &options, &Unwatched) {
        Ok(table) => shown(&table),
        Err(error) => format!("error: {}", error.plain_text()),
    }
}

fn plain(text: impl AsRef<[u8]>) -> String {
    with(text, |_| {})
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, parts: &[&str]) {
    let result = plain(text);
    assert!(result.starts_with("error") && parts.iter().all(|p| result.contains(p)), "{result}");
}

#[test]
fn finds_the_table_however_it_is_saved() {
    for text in [
        "name,kg\nAnn,70.5\nBo,8",
        "\u{FEFF}name,kg\r\nAnn,70.5\r\nBo,8\r\n\x1A",
        "name,kg\rAnn,70.5\rBo,8\r",
        "name;kg\nAnn;70,5\nBo;8\n",
        "sep=|\nname|kg\nAnn|70.5\nBo|8\n",
        "name\tkg\nAnn\t70,5\nBo\t8\n",
        "\"name\",\"kg\"\n\"Ann\",\"70.5\"\n\"\",\"\"\n\"Bo\",\"8\"\n",
        " name , kg\n \"Ann\" ,  70.5\n\n  \nBo\u{A0},8 \n",
        "name,kg,,\nAnn,70.5,,\n,,,\nBo,8,,\n",
        "name,kg\nAnn,70.5,\nBo,8,\n",
        "Weights\nname,kg\nAnn,70.5\nBo,8\n",
        ",Weights,\n,,\n,name,kg\n,Ann,70.5\n,Bo,8\n",
        "Weights, 2024\nClinic, north\nname;kg\nAnn;70,5\nBo;8\n",
        "# made by a scale, model 3\nname,kg\nAnn,70.5\nBo,8\n",
    ] {
        assert_eq!(plain(text), "name: \"Ann\" \"Bo\" | kg: 70.5 8", "{text:?}");
    }
    assert_eq!(plain("Made:,today\n\na,b,c\n1,2,3\n4,5,6"), "a: 1 4 | b: 2 5 | c: 3 6");
    assert_eq!(plain("# by hand\na,b\nx,y\ne\u{301},z"), "a: \"x\" \"é\" | b: \"y\" \"z\"");
    assert_eq!(plain("a  b\n1  2.5\n 3 4\n"), "a: 1 3 | b: 2.5 4");
    assert_eq!(plain("price\n1,5\n2\n3,25\n"), "price: 1.5 2 3.25");
    assert_eq!(plain("full name\nAnn Lee\na;b\nBo"), "full name: \"Ann Lee\" \"a;b\" \"Bo\"");
    assert_eq!(plain("n,tags\n1,2;3;4\n2,5;6;7"), "n: 1 2 | tags: \"2;3;4\" \"5;6;7\"");
}

#[test]
fn names_every_column() {
    assert_eq!(plain(",s\n0,5\n1,7"), "column_1: 0 1 | s: 5 7");
    assert_eq!(plain("a,a,a_2,\n1,2,3,4"), "a: 1 | a_3: 2 | a_2: 3 | column_4: 4");
    assert_eq!(plain("#id,n\nA,\nB,5"), "#id: \"A\" \"B\" | n: missing 5");
    assert_eq!(plain("a,b\n"), "a: | b:");
    assert_eq!(plain("city,2023,2024\nX,5,6"), "city: \"X\" | 2023: 5 | 2024: 6");
    assert_refused("5.1,a\n4.9,b\n", &["line 1", "header = false"]);
    assert_eq!(
        with("x\n5,a\n", |o| (o.skip, o.header) = (Some(1), Some(0))),
        "column_1: 5 | column_2: \"a\""
    );
    assert_refused("\n \n", &["nothing"]);
}

#[test]
fn keeps_rows_apart() {
    assert_eq!(
        plain("a,b\n1,\"x\n\ny\"\n2,27\" tv\n3"),
        "a: 1 2 3 | b: \"x\\n\\ny\" \"27\\\" tv\" missing"
    );
    assert_refused("a,b\n1,\"x\ny\"\n2,3,4\n", &["line 4", "\"4\""]);
    assert_refused("a,b\n1,2,3\n4,5,6\n", &["line 2"]);
    assert_refused("a,b\n1,\"open\n2,x\n", &["line 2", "never closed"]);
    assert_refused("a,b\n1,\"open\n2,\"x\"\n", &["line 2", "closing quote"]);
    assert_refused("name\nKim, Ann\nLee, Bo\n", &["line 2"]);
}

#[test]
fn decides_kinds_from_all_rows() {
    let many = "1\n".repeat(100);
    assert!(plain(format!("a\n{many}007\n")).ends_with("\"1\" \"007\""));
    assert!(plain(format!("a\n{many}\"1,500\"\n")).ends_with("1 1500"));
    assert_refused(
        format!("a\n{many}\nsoon\n2\n"),
        &["`a`", "\"soon\" (line 103)", "missing_values"],
    );
    assert_eq!(
        plain("a,b,c\n-,?,NA\n$5,TRUE,null\n"),
        "a: missing 5 | b: missing true | c: missing missing"
    );
    assert_eq!(
        plain("a,b\nNA,NA\nKR,x\nDE,\"NA\""),
        "a: \"NA\" \"KR\" \"DE\" | b: missing \"x\" \"NA\""
    );
    assert_eq!(plain("a\n$5\n€5\n"), "a: \"$5\" \"€5\"");
    assert_refused("d\n2024-02-28\n2023-02-29\n2024-01-01\n", &["2023-02-29", "line 3"]);
}

#[test]
fn asks_where_a_file_could_mean_two_things() {
    assert_refused("a;b\nx;1,250\ny;3,125", &["1,250", "decimal"]);
    assert_refused("a;b\nx;1.250\ny;3", &["1.250", "decimal"]);
    assert_eq!(plain("a;b\n0,5;1.250\n2;3"), "a: 0.5 2 | b: 1250 3");
    assert_eq!(with("a;b\nx;1,250", |o| o.decimal = Some('.')), "a: \"x\" | b: 1250");
    assert_refused("a;b\nx;1,5\ny;1.5", &["mixes"]);
    assert_refused("name,,\nx,a,b\ny,c,d", &["title or the header", "skip = 1"]);
    assert_eq!(
        with("n,,\nx,a,b", |o| o.skip = Some(0)),
        "n: \"x\" | column_2: \"a\" | column_3: \"b\""
    );
    assert_refused("a\n5%\n7\n6%", &["percentages", "line 3"]);
    assert_eq!(plain("a\n5%\n0\n0.5"), "a: 0.05 0 0.5");
    assert_refused("d\n03/04/2024\n", &["03/04/2024", "date_format"]);
    let day_first = |o: &mut ReadOptions| o.dates.format = Some("%d/%m/%Y".into());
    assert_eq!(with("d,e\n03/04/2024,5 Mar 2024", day_first), "d: 2024-04-03 | e: 2024-03-05");
}

#[test]
fn asks_about_totals_and_notes() {
    let totalled = "k,n\na,1\nb,2\n합계,3\n\n";
    assert_refused(totalled, &["line 4", "합계", "skip_footer = 1"]);
    assert_eq!(with(totalled, |o| o.skip_footer = Some(1)), "k: \"a\" \"b\" | n: 1 2");
    assert!(with(totalled, |o| o.skip_footer = Some(0)).ends_with("1 2 3"));
    assert_refused("m,n\n1,2\n1,2\n1,3\n3,7", &["line 5", "skip_footer"]);
    assert!(plain("k,n\na,1\nb,2\nc,3").ends_with("1 2 3"));
    assert_refused("k,n\na,1\nb,2\n\nFrom a survey\nof 2024", &["line 5", "skip_footer = 2"]);
}

#[test]
fn joins_a_header_of_several_rows() {
    let expected = "구: \"a\" \"b\" | 2023_남: 1 5 | 2023_여: 2 6 | 2024_남: 3 7 | 2024_여: 4 9";
    for header in [
        "구,2023,,2024,\n,남,여,남,여",
        "구,2023,2023,2024,2024\n구,남,여,남,여",
        "인구,,,,\n,2023,,2024,\n구,남,여,남,여",
        "인구,,,,(명)\n\n구,2023,,2024,\n구,남,여,남,여",
    ] {
        let text = format!("{header}\na,1,2,3,4\nb,5,6,7,9");
        assert_eq!(plain(&text), expected, "{header}");
        assert_eq!(with(&text, |o| o.header = Some(2)), expected, "{header}");
    }
    assert_eq!(
        plain("k,n,,note\n,2023,2024,\na,1,2,x\nb,3,5,y"),
        "k: \"a\" \"b\" | n_2023: 1 3 | n_2024: 2 5 | note: \"x\" \"y\""
    );
    assert_refused("k,n,n\nyear,2023,2024\na,1,2\nb,3,5", &["line 2", "`header = 2`"]);
    assert_refused("kim,2000\nlee,3500\npark,4200", &["header = false"]);
    assert_eq!(
        plain("k,2022.10,2022.11\na,1,2\nb,3,5"),
        "k: \"a\" \"b\" | 2022.10: 1 3 | 2022.11: 2 5"
    );
}

#[test]
fn finds_totals_wherever_they_stand() {
    let tables = [
        ("k,n,rate\n전국,9,0.4\na,4,0.5\nb,5,0.3", "4 5 | rate: 0.5 0.3"),
        ("k,s,n\na,소계,3\na,x,1\na,y,2\nb,소계,9\nb,x,4\nb,y,5\nc,소계,7\nc,x,7", "n: 1 2 4 5 7"),
        (
            "k,year,n\n전국,2022,3\n전국,2023,9\na,2022,1\na,2023,4\nb,2022,2\nb,2023,5",
            "n: 1 4 2 5",
        ),
        ("year,n\n2021,1\n2022,2\n2023,4\n합계,7", "year: 2021 2022 2023 | n: 1 2 4"),
    ];
    for (text, ending) in tables {
        assert_refused(text, &["totals = \"drop\""]);
        let dropped = with(text, |o| o.totals = Some(Totals::Drop));
        assert!(dropped.ends_with(ending), "{dropped}");
        assert!(!with(text, |o| o.totals = Some(Totals::Keep)).starts_with("error"));
    }
    assert!(plain("firm,year,n\nBP,2023,5\nTotal,2023,5\nEni,2023,4").ends_with("5 5 4"));
}

#[test]
fn reads_the_rarer_dialects() {
    assert_eq!(
        plain("full name   age\nAnn Lee\t 30\nBo        4"),
        "full name: \"Ann Lee\" \"Bo\" | age: 30 4"
    );
    assert_eq!(
        plain("\"g\" \"n\"\n\"1\" \"a b\" 5\n\"2\" \"c\" 6"),
        "column_1: 1 2 | g: \"a b\" \"c\" | n: 5 6"
    );
    assert_eq!(plain("n\n\n1\n\n2\n3\n\n"), "n: missing 1 missing 2 3");
    let strays = "t,n\n\"a,1\nb,2\nc\",3\n";
    assert_refused(strays, &["line 2", "line 4", "quote = none"]);
    assert_eq!(with(strays, |o| o.quote = Quote::None), "t: \"\\\"a\" \"b\" \"c\\\"\" | n: 1 2 3");
    assert!(with(strays, |o| o.quote = Quote::Trusted).ends_with("n: 3"));
    assert!(plain("t,n\n\"Dear all, hello\nbye\",3\n").ends_with("n: 3"));
}

#[test]
fn follows_types_and_missing_values() {
    let typed = |kind| with("a\n01\n0\n", |o| o.types = vec![("a".into(), kind)]);
    assert_eq!(typed(Kind::Number), "a: 1 0");
    assert!(typed(Kind::Bool).contains("cannot be read as bools: it has \"01\" (line 2)"));
    assert!(with("ab\n1", |o| o.types = vec![("ba".into(), Kind::Text)]).contains("`ab`"));
    let markers = |o: &mut ReadOptions| o.missing_values = vec!["-9".into(), "none".into()];
    assert_eq!(
        with("a,b\n-9.0,none\nnone,x\n1,-9", markers),
        "a: missing missing 1 | b: missing \"x\" missing"
    );
}

#[test]
fn decodes_only_as_told() {
    assert_refused(b"a\nx\n\xB0\xA1\n", &["line 3", "cp949"]);
    assert_eq!(with(b"a\n\xB0\xA1\n", |o| o.encoding = Some("CP949".into())), "a: \"가\"");
    assert_eq!(plain(b"\xFF\xFEa\0\n\x001\0"), "a: 1");
    assert_refused(b"PK\x03\x04\0\0", &["read_excel"]);
    let table = read("a\n😀".as_bytes(), &ReadOptions::default(), &Unwatched).unwrap();
    let encoded = |label: &str| {
        write(&table, &WriteOptions { encoding: Some(label.into()), ..WRITE }, &Unwatched)
    };
    assert!(encoded("cp949").unwrap_err().message.contains("😀"));
    assert_eq!(plain(encoded("utf-16").unwrap()), "a: \"😀\"");
}

#[test]
fn reads_baskets_over_one_dictionary() {
    let baskets =
        read_baskets(b"tea;jam, red;\r\n\r\nNA\r\njam, red;tea", None, None, &Unwatched).unwrap();
    let items: Vec<Vec<&Text>> = baskets.iter().map(|b| b.iter().flatten().collect()).collect();
    assert_eq!(items, [vec!["tea", "jam, red"], vec!["NA"], vec!["jam, red", "tea"]]);
    assert_eq!(baskets[2].codes(), [1, 0]);
}

#[test]
fn what_is_written_comes_back() {
    let mut random = Random::new(3);
    for round in 0..600 {
        let table = awkward_table(&mut random, round % 12);
        let mut names = table.names().to_vec();
        names.retain(|name| name == "x" || random.below(2) == 0);
        random.shuffle(&mut names);
        let table = table.select(&names).unwrap();
        let bytes = write(&table, &WRITE, &Unwatched).unwrap();
        assert_eq!(plain(&bytes), shown(&table), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn large_files_read_the_same_on_any_number_of_threads() {
    let table = awkward_table(&mut Random::new(4), 15_000);
    // Blocks that start inside a quoted cell, one of them wholly.
    let long = format!("1,,,,\"{}\"\n\n", "a,\"\"b\"\"\n".repeat(160_000));
    let bytes = [write(&table, &WRITE, &Unwatched).unwrap(), long.into_bytes()].concat();
    let bytes = [&bytes[..], b"2\n"].concat();
    for threads in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| with(&bytes, |o| o.skip_footer = Some(2))) == shown(&table));
    }
    let options = ReadOptions::default();
    assert!(read(&bytes, &options, &Strict::STOPPED).unwrap_err().is_interruption);
    assert!(
        read(&bytes, &options, &Strict::with_budget(1e5)).unwrap_err().message.contains("memory")
    );
}

#[test]
fn no_text_causes_a_panic() {
    let text =
        "Title;\n\na;\"b\";é\r\n1,5;\"x\n\"\"y\";03/04/2024\n$2; NA ;5 Mar 2024 1:00\nTotal;3,5;\n";
    for (round, bytes) in mutations(text.as_bytes(), 6000).enumerate() {
        with(&bytes, |options| {
            options.encoding = (round % 2 == 0).then(|| "latin1".into());
            options.sep = [None, None, Some(' '), Some(',')][round / 2 % 4];
            options.header = [None, Some(1), Some(0), Some(2), None][round % 5];
            options.skip_footer = (round % 5 == 0).then_some(1);
        });
        drop(read_baskets(&bytes, None, None, &Unwatched));
    }
}
