use std::io::{Cursor, Write};

use calamine::{Data, Reader};
use linkmill_files::InputFormat::Xlsx;
use linkmill_files::{Input, InputLimits};
use linkmill_model::Code;
use linkmill_model::api::OutputFormat;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Url, Workbook};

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
fn number_formats_are_applied() {
    let job = read(Xlsx, fixture("phone-formats.xlsx"), json!({})).unwrap();
    let results = job.csv_results();
    for phone in ["07700 900123", "+447700900123", "06 39 98 12 34"] {
        assert!(results.contains(&format!("{phone},")), "{phone} in {results}");
    }
}

#[test]
fn prices_and_times_of_day_are_what_the_sheet_shows() {
    let mut workbook = Workbook::new();
    let sheet =
        workbook.add_worksheet().write_row(0, 0, ["url", "price", "until"]).unwrap().write(1, 0, C).unwrap();
    sheet.write_with_format(1, 1, 1.005, &Format::new().set_num_format("0.00")).unwrap();
    sheet.write_with_format(1, 2, 0.75, &Format::new().set_num_format("hh:mm")).unwrap();
    assert_eq!(
        read(Xlsx, workbook.save_to_buffer().unwrap(), json!({})).unwrap().cells(),
        [[C, "1.01", "18:00"]]
    );
}

#[test]
fn a_hyperlinks_target_counts_and_not_its_label() {
    let urls = read(Xlsx, fixture("hyperlink-label.xlsx"), json!({})).unwrap().urls();
    assert!(!urls.is_empty() && urls.iter().all(|url| url.contains("?code=")), "{urls:?}");

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["name", "url"]).unwrap();
    sheet.write(1, 0, Url::new("https://crm.example/7").set_text("Ann")).unwrap();
    sheet.write(1, 1, Url::new(format!("{C}#top")).set_text(B)).unwrap();
    sheet.write(2, 1, Formula::new(format!("HYPERLINK({B:?},\"Offer\")")).set_result("Offer")).unwrap();
    sheet
        .write(3, 1, Formula::new(format!("HYPERLINK({B:?}&A2,\"example.com\")")).set_result("example.com"))
        .unwrap();
    let job = read(Xlsx, workbook.save_to_buffer().unwrap(), json!({})).unwrap();
    assert_eq!(job.urls(), [&format!("{C}#top"), B, "cell_unreadable"]);
    assert_eq!((job.cells()[0][0], job.warning_codes()), ("Ann", vec!["hyperlink_differs"]));
}

#[test]
fn a_formula_with_no_stored_value_fails_its_row() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["url", "ref"]).unwrap();
    sheet.write_column(1, 0, [C; 3]).unwrap();
    for (row, result) in (1..).zip(["c-1", "", "#N/A"]) {
        sheet.write(row, 1, Formula::new("VLOOKUP(A2,Other!A:B,2)").set_result(result)).unwrap();
    }
    let job = read(Xlsx, workbook.save_to_buffer().unwrap(), json!({})).unwrap();
    assert_eq!(job.urls(), [C, "cell_unreadable", "cell_unreadable"]);
    assert_problem(job.action(1), Code::CellUnreadable, &["column 2", "no stored value"]);
}

#[test]
fn a_sheet_of_recipients_is_not_passed_over_for_a_sheet_of_notes() {
    let notes: Cells = &[&["See our page"], &[C]];
    let people: Cells = &[&["id", "name"], &["1", "Ann"], &["2", "Bo"]];
    let file = workbook(&[("Notes", notes), ("People", people)]);
    assert_problem(read(Xlsx, &file, json!({})), Code::ColumnAmbiguous, &["Notes", "People"]);
    let job = read(Xlsx, &file, json!({"to": format!("{B}/{{id}}")})).unwrap();
    assert_eq!((job.manifest.layout.sheet.as_deref(), job.rows().count()), (Some("People"), 2));
}

#[test]
fn our_counts_are_numbers_and_the_callers_cells_stay_text() {
    let job = csv_with(format!("id,url\n007,{C}\n"), json!({"message": "{short_url}"}));
    let mut results =
        calamine::Xlsx::new(Cursor::new(job.results(OutputFormat::Xlsx, true).unwrap())).unwrap();
    let sheet = results.worksheet_range_at(0).unwrap().unwrap();
    let [id, segments, clicks] = [0, 5, 8].map(|column| sheet[(1, column)].clone());
    assert_eq!([id, segments, clicks], [Data::String("007".into()), Data::Float(1.0), Data::Float(3.0)]);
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

#[test]
fn a_workbook_asks_for_the_memory_of_its_strings_even_if_they_are_empty() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all("<si/>".repeat(100_000).as_bytes()).unwrap();
    let (file, options) = (zip.finish().unwrap().into_inner(), Default::default());
    let reserve = |bytes: u64| Err(Code::BodyTooLarge.because(bytes.to_string()));
    let refusal = submit(&file[..], &Input { reserve: &reserve, ..input(Xlsx, &options) }).err().unwrap();
    assert!(refusal.message.parse::<usize>().unwrap() >= 100_000 * size_of::<String>());
}
