use linkmill_files::InputFormat::{self, Csv, Json, Text};
use linkmill_model::api::Preview;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Rulebook, WorkspaceName};
use serde_json::Value;

use crate::harness::*;

fn preview(format: InputFormat, start: impl AsRef<[u8]>) -> Preview {
    preview_with(format, start, json!({}), false)
}

fn preview_with(format: InputFormat, file: impl AsRef<[u8]>, given: Value, is_whole: bool) -> Preview {
    let rules = Rulebook {
        config: &CONFIG,
        workspace: &WorkspaceName::DEFAULT,
        now: NOW,
        key_length: 7,
        key_prefixes: &[],
    };
    linkmill_files::preview(
        file.as_ref(),
        &input(format, &options(given)),
        rules,
        is_whole,
        &mut |ids| Ok(vec![None; ids.len()]),
        |_, _| Ok(()),
    )
    .unwrap()
}

#[test]
fn rows_are_shown_as_they_will_come_out_and_a_whole_file_is_checked_to_its_end() {
    let long_name = "Zoë".repeat(20);
    let file =
        numbered("id,name", 1500, |row| format!("{row},{}", if row == 1400 { &long_name } else { "Ann" }));
    let options = json!({"to": format!("{C}/{{id}}"), "message": "Hi {name}: {short_url}", "maxSegments": 1});
    let [start, whole] = [false, true].map(|is_whole| preview_with(Csv, &file, options.clone(), is_whole));
    assert_eq!([start.checked, start.failing, whole.checked, whole.failing], [1000, 0, 1500, 1]);
    let first = &start.results[0];
    assert_eq!((first.file_row, &first.links[0].fields["longUrl"]), (2, &json!(format!("{C}/0"))));
    assert_eq!(first.message.message.as_deref(), Some("Hi Ann: https://go.example/xxxxxxx"));
    assert_eq!(whole.failures[0].file_row, 1402);
    assert_problem(Err::<(), _>(whole.failures[0].error.clone().unwrap()), Code::MessageTooLong, &["'ë'"]);
}

#[test]
fn ambiguous_columns_are_shown_with_the_problem() {
    let shown = preview(Csv, fixture("ambiguous-two-urls.csv"));
    assert_eq!(shown.header, ["name", "website", "profile"]);
    assert_eq!(shown.rows, [["Zoë Roe", "https://example.com/a", "https://example.org/zoe"]]);
    assert_eq!(shown.problem.unwrap().code, Code::ColumnAmbiguous);
}

#[test]
fn a_missing_ref_is_shown_with_ten_rows() {
    let shown = preview(Csv, (0..3000).fold("id,url\n".to_owned(), |file, id| format!("{file}{id},{C}\n")));
    assert_eq!((shown.rows.len(), shown.fields[&Field::LongUrl]), (10, 1));
    assert_eq!(shown.problem.unwrap().code, Code::RefMissing);
}

#[test]
fn a_cut_is_no_problem_wherever_it_falls() {
    let document =
        json!({"links": [{"longUrl": A}, {"longUrl": C, "title": "Zoë"}]}).to_string().into_bytes();
    for (format, file, first_row_end) in [(Text, fixture("excel-unicode.txt"), 140), (Json, document, 58)] {
        for end in first_row_end..file.len() {
            let shown = preview(format, &file[..end]);
            assert_eq!(shown.problem, None, "{format:?} cut at {end}");
            assert_eq!(shown.rows[0][shown.fields[&Field::LongUrl] as usize], A);
        }
    }
}

#[test]
fn a_refusal_is_in_the_preview_and_a_password_is_not() {
    assert_eq!(preview(Csv, fixture("ambiguous-windows-1252.csv")).problem.unwrap().code, Code::NotUtf8);
    let shown = preview(Csv, format!("url,password\n{C},hunter2\n"));
    assert_eq!(shown.rows, [[C, "(withheld)"]]);
    assert_eq!(shown.problem.unwrap().code, Code::InvalidField);
}

#[test]
fn a_file_without_urls_is_shown_under_its_header_and_not_its_title() {
    let shown = preview(Csv, "Customers;;\nOf April;;\n\nid;name;town\n1;Ann;\n2;Bo;Bonn\n");
    assert_eq!((shown.problem.unwrap().code, &shown.header[0][..]), (Code::ColumnMissing, "id"));
}
