use rust_xlsxwriter::{Format, Formula, Workbook};

use super::*;
use crate::data::files::testing::{awkward_table, mutations, shown};
use crate::data::{Tensor, date};
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::stats::random::Random;

/// A workbook whose second sheet, `data`, has these rows. A cell in quotes is text.
fn workbook(rows: &[&str]) -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_hidden(true).write(0, 0, "hidden").unwrap();
    let sheet = workbook.add_worksheet().set_name("data").unwrap().set_active(true);
    for (line, row) in rows.iter().zip(0..) {
        for (cell, column) in line.split(',').zip(0..) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell.trim_matches('"')).unwrap(),
            };
        }
    }
    workbook
}

fn result(mut workbook: Workbook, sheet: Option<Sheet>, options: &ReadOptions) -> String {
    let table = read(&workbook.save_to_buffer().unwrap(), sheet, options, &Unwatched);
    table.map_or_else(|error| error.plain_text(), |table| shown(&table))
}

fn plain(rows: &[&str]) -> String {
    result(workbook(rows), None, &ReadOptions::default())
}

#[test]
fn asks_before_reading_a_cover_sheet() {
    let with_second_sheet = |rows, cell| {
        let mut workbook = workbook(rows);
        workbook.add_worksheet().set_name("sales").unwrap().write(0, 0, cell).unwrap();
        result(workbook, None, &ReadOptions::default())
    };
    assert!(with_second_sheet(&["Report", "Prepared in May"], "n").contains("`sheet = \"sales\"`"));
    assert_eq!(with_second_sheet(&["name", "a"], ""), "name: \"a\"");
    assert_eq!(with_second_sheet(&["n", "1", "2"], "n"), "n: 1 2");
}

#[test]
fn finds_the_table_as_in_a_csv_file() {
    let rows = ["", ",Sales", "", ",shop ,n,code", ",a,1,\"007\"", "", ",b,-,\"12\"", ",c,\"3\""];
    assert_eq!(
        plain(&rows),
        "shop: \"a\" \"b\" \"c\" | n: 1 missing 3 | code: \"007\" \"12\" missing"
    );
    assert!(plain(&["k,n", "a,1", "b,2", "Total,3"]).starts_with("row 4, \"Total\""));
    assert!(plain(&["n", "1", "soon", "2"]).contains("\"soon\" (row 3)"));
    let options =
        ReadOptions { skip: Some(1), skip_footer: Some(1), header: Some(0), ..Default::default() };
    assert_eq!(result(workbook(&["a", "1", "2", "3"]), None, &options), "column_1: 1 2");
}

#[test]
fn a_decimal_comma_applies_to_text_cells_only() {
    let mut book = workbook(&["n", "1.125", "2"]);
    book.worksheet_from_index(1).unwrap().write(3, 0, "1,250").unwrap();
    let options = ReadOptions { decimal: Some(','), ..Default::default() };
    assert_eq!(result(book, None, &options), "n: 1.125 2 1.25");
}

#[test]
fn text_cells_show_the_decimal_mark_to_each_other() {
    let mut book = workbook(&["a,b", "\"1.200\",4", "1.125"]);
    book.worksheet_from_index(1).unwrap().write(2, 1, "2,5").unwrap();
    assert_eq!(result(book, None, &ReadOptions::default()), "a: 1200 1.125 | b: 4 2.5");
}

#[test]
fn chooses_a_sheet() {
    let chosen = |sheet| result(workbook(&["a", "1"]), Some(sheet), &ReadOptions::default());
    assert_eq!(chosen(Sheet::Name("data".into())), "a: 1");
    assert_eq!(chosen(Sheet::Position(0)), "hidden:");
    assert!(chosen(Sheet::Position(2)).contains("2 sheets"));
    assert!(chosen(Sheet::Name("date".into())).contains("did you mean `data`"));
}

#[test]
fn reads_results_times_and_far_cells() {
    let mut book = workbook(&["f,time,day"]);
    let sheet = book.worksheet_from_index(1).unwrap();
    sheet.write_formula(1, 0, Formula::new("=1+2").set_result("3")).unwrap();
    sheet.write_with_format(1, 1, 0.5, &Format::new().set_num_format("hh:mm")).unwrap();
    sheet
        .write_with_format(1, 2, 45355.9999999999, &Format::new().set_num_format("d/m/yy"))
        .unwrap();
    assert_eq!(
        result(book, None, &ReadOptions::default()),
        "f: 3 | time: \"12:00:00\" | day: 2024-03-05"
    );
    let mut book = workbook(&["a,b", "1,2"]);
    book.worksheet_from_index(1).unwrap().write(1_048_575, 16_383, 5).unwrap();
    assert!(result(book, None, &ReadOptions::default()).contains("XFD1048576"));
}

/// A sheet's cells are trimmed when they are read.
fn trimmed_table(rows: usize) -> Table {
    let table = awkward_table(&mut Random::new(6), rows);
    let trimmed = |cells: &Cells| match cells {
        Cells::Texts(texts) => Cells::Texts(texts.map_texts(|text, out| out.push_str(text.trim()))),
        other => other.clone(),
    };
    Table::new(table.iter().map(|(name, column)| (name, Tensor::from(trimmed(column.cells())))))
        .unwrap()
}

#[test]
fn what_is_written_comes_back() {
    let odd = [
        ("n", Cells::Numbers(vec![f64::NEG_INFINITY, f64::NAN, 1.5])),
        ("d", Cells::Dates(vec![-30_000.0 * date::DAY, f64::NAN, 0.0])),
    ];
    let odd = Table::new(odd.map(|(name, cells)| (name, Tensor::from(cells)))).unwrap();
    for table in [odd, trimmed_table(0), trimmed_table(200)] {
        let bytes = write(&[("Sheet1", &table)], &Unwatched).unwrap();
        assert_eq!(
            shown(&read(&bytes, None, &ReadOptions::default(), &Unwatched).unwrap()),
            shown(&table)
        );
    }
}

#[test]
fn damage_never_changes_the_table() {
    let table = trimmed_table(20);
    let (bytes, options) =
        (write(&[("Sheet1", &table)], &Unwatched).unwrap(), ReadOptions::default());
    for bytes in mutations(&bytes, 500) {
        assert!(
            read(&bytes, None, &options, &Unwatched).ok().is_none_or(|read| read.equals(&table))
        );
    }
    assert!(read(&bytes, None, &options, &Strict::STOPPED).unwrap_err().is_interruption);
    assert!(
        read(&bytes, None, &options, &Strict::with_budget(1e3))
            .unwrap_err()
            .message
            .contains("memory")
    );
}
