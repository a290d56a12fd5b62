use std::io::{Cursor, Write};

use linkmill_files::InputFormat::Xlsx;
use linkmill_files::{Input, InputLimits};
use linkmill_model::Code;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::harness::*;

type Cells<'a> = &'a [&'a [&'a str]];

fn workbook(sheets: &[(&str, Cells)]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write_row_matrix(0, 0, rows.iter().map(|row| row.iter().copied())).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn cells_are_read_as_the_sheet_shows_them() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Spring campaign").unwrap();
    sheet.write_row(2, 1, ["ref", "phone", "Long URL", "expires_at", "unique"]).unwrap();
    sheet.write_with_format(3, 1, 7, &Format::new().set_num_format("000")).unwrap();
    sheet.write(3, 2, 15_550_100_123_u64).unwrap().write(3, 3, A).unwrap().write(3, 5, true).unwrap();
    let day = ExcelDateTime::from_ymd(2031, 4, 3).unwrap();
    sheet.write_with_format(3, 4, &day, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    sheet.write(900, 3, C).unwrap();
    let job = read(Xlsx, workbook.save_to_buffer().unwrap(), json!({})).unwrap();
    assert_eq!(job.cells()[0], ["", "007", "15550100123", A, "2031-04-03", "TRUE"]);
    assert_eq!(job.urls(), [A, C]);
}

#[test]
fn a_late_cell_beyond_the_header_gets_a_column() {
    let mut rows: Vec<&[&str]> = vec![&[C]; 300];
    rows.push(&[C, "", "note"]);
    let job = read(Xlsx, workbook(&[("Links", &rows)]), json!({"shareLinks": true})).unwrap();
    assert!(job.csv_results().ends_with(&format!("{C},,note,https://go.example/k301,created,\n")));
}

#[test]
fn the_sheet_with_urls_is_found_and_two_are_refused() {
    let notes: Cells = &[&["Read me"]];
    let (one, two): (Cells, Cells) = (&[&["url"], &[B]], &[&[C]]);
    assert_eq!(read(Xlsx, workbook(&[("Notes", notes), ("May", one)]), json!({})).unwrap().urls(), [B]);
    let file = workbook(&[("May", one), ("June", two)]);
    assert_problem(read(Xlsx, &file, json!({})), Code::ColumnAmbiguous, &["May", "June", "sheet"]);
    assert_eq!(read(Xlsx, &file, json!({"sheet": "june"})).unwrap().urls(), [C]);
    assert_problem(read(Xlsx, &file, json!({"sheet": "July"})), Code::InvalidField, &["July", "June"]);
}

#[test]
fn what_is_no_workbook_is_refused() {
    let file = workbook(&[("Links", &[&[C]])]);
    assert_problem(read(Xlsx, &file[..file.len() - 30], json!({})), Code::FileInvalid, &[]);
    assert_problem(read(Xlsx, fixture("clean.csv"), json!({})), Code::FileInvalid, &[]);
    assert_problem(read(Xlsx, workbook(&[("Empty", &[])]), json!({})), Code::NoRows, &[]);
}

#[test]
fn a_workbook_is_held_to_the_unpacked_limit() {
    let note = "n".repeat(30_000);
    let file = workbook(&[("Links", &[&[C, note.as_str()][..]; 20])]);
    let options = Default::default();
    let within = |bytes| {
        submit(
            &file[..],
            &Input { limits: InputLimits { rows: 99, bytes, ..LIMITS }, ..input(Xlsx, &options) },
        )
    };
    assert!(file.len() < 20_000 && within(700_000).is_ok());
    // The first is below the size of its XML, and the second below that of its cells.
    assert_problem(within(20_000), Code::BodyTooLarge, &[]);
    assert_problem(within(500_000), Code::BodyTooLarge, &[]);
}

#[test]
fn a_cell_that_no_spreadsheet_could_hold_is_refused_unread() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("xl/worksheets/sheet1.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![b'a'; 2 << 20]).unwrap();
    assert_problem(
        read(Xlsx, zip.finish().unwrap().into_inner(), json!({})),
        Code::BodyTooLarge,
        &["a cell"],
    );
}
