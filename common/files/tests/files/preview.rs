use linkmill_files::InputFormat::{self, Csv, Json, Text};
use linkmill_model::Code;
use linkmill_model::api::Preview;
use linkmill_model::rows::Field;

use crate::harness::*;

fn preview(format: InputFormat, start: impl AsRef<[u8]>) -> Preview {
    linkmill_files::preview(start.as_ref(), &input(format, &Default::default())).unwrap()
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
