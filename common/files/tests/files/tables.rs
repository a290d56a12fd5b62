use linkmill_files::InputFormat::{self, Csv, Text};
use linkmill_model::Code;

use crate::harness::*;

#[test]
fn files_as_people_have_them_give_the_same_links() {
    for name in ["clean.csv", "excel-semicolons.csv", "excel-unicode.txt", "title-rows.csv", "plain-list.txt"]
    {
        for format in [Csv, Text] {
            let job = read(format, fixture(name), json!({})).unwrap();
            assert_eq!(job.urls(), [A, B, C], "{name} as {format:?}");
            assert!((0..3).all(|row| job.draft(row).key.is_none()), "{name}");
        }
    }
}

#[test]
fn delimiters_line_ends_and_padding_change_nothing() {
    for text in [
        format!("id;url\r1;{A}\r2;\"{B}\"\r3;{C}"),
        format!("\n\nid|Long-URL\n1|{A}\n \n2|{B}\n3|{C}\n\n"),
        format!("id , URL\n1 , \"{A}\" \n2 , {B}\n3 , {C}\n"),
        format!("id,url\n1,\"{A}\",\n2,{B},\n3,{C},\n"),
        format!("url,id\n\"{A}\",1,\n{B},2,\n{C},3,\n"),
        format!("1\t{A}\n2\t{B}\n3\t{C}\n"),
        format!("Doe, Jo;{A}\nRoe, Zoë;\"{B}\"\nPoe, Al;{C}\n"),
        format!("\"{A}\",Jo Doe\n{B},Al Poe\n{C},Zoë Roe\n"),
        format!("Source,https://crm.example/report\nid,name,url\n1,a,\"{A}\"\n2,b,{B}\n3,c,{C}\n"),
        format!("Campaign,Spring\n\nname,website\na,\"{A}\"\nb,{B}\nc,{C}\n"),
    ] {
        assert_eq!(csv(&text).urls(), [A, B, C], "{text:?}");
    }
}

#[test]
fn a_list_is_never_split_at_commas() {
    let text = |text: String| read(Text, text, json!({})).unwrap().urls();
    assert_eq!(text(format!("{A}\n{A}\n")), [A, A]);
    assert_eq!(text(format!("url\n{A}\n{A}\n")), [A, A]);
    assert_eq!(csv(format!("url\n{A}\n{A}\n")).urls(), [A, A]);
    assert_eq!(csv(format!("Website\n{A}\n\"{A}\"\n{C}\n{C}")).urls(), [A, A, C, C]);
}

#[test]
fn a_bad_line_of_a_list_fails_alone_even_if_it_is_first() {
    for bad in ["nonsense", "not a url, really", "john.smith", "a;b\tc"] {
        let job = read(Text, format!("{bad}\n{A}\n{bad}\n{C}\n"), json!({})).unwrap();
        let good: Vec<_> = job.actions().iter().map(Result::is_ok).collect();
        assert_eq!(good, [false, true, false, true], "{bad}");
    }
    assert_eq!(csv(format!("ftp://example.com/\n{C}")).urls(), ["url_scheme", C]);
}

#[test]
fn lines_that_could_be_urls_or_two_columns_are_refused() {
    let lines = format!("{C},17\n{C},18\n");
    assert_problem(read(Csv, &lines, json!({})), Code::ColumnAmbiguous, &["urlColumn=1"]);
    assert_eq!(csv_with(&lines, json!({"urlColumn": "1", "refColumn": "2"})).urls(), [C, C]);
    assert_problem(read(Text, format!("{C},Jo Doe\n"), json!({})), Code::ColumnAmbiguous, &["urlColumn=1"]);
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_header() {
    assert_eq!(csv(format!("007,none\n008,{C}\n")).urls(), ["url_invalid", C]);
    assert_eq!(csv(format!("name,site\nDoe, Jo,none\nAl,{C}\n")).urls(), ["row_extra_cells", C]);
}

#[test]
fn a_row_with_more_cells_than_the_header_fails_uncut() {
    let job = csv(fixture("ambiguous-extra-cell.csv"));
    assert_problem(job.action(0), Code::RowExtraCells, &["3 cells", "quotes"]);
    assert_eq!(job.cells()[0], ["Zoë Roe", A]);
    assert_eq!(job.urls()[1], C);
    assert_eq!(csv(format!("url,name,note\n{A},Zoë,\n{C},Jo,\n")).urls(), ["row_extra_cells", C]);
}

#[test]
fn an_unclosed_quote_fails_its_own_row() {
    for rest in [format!("Al,{B}\nJo,{C}\n"), format!("Al,{B}\n\"Doe, Jo\",{C}\n")] {
        let job = csv(format!("name,url\n\"Zoë,{C}\n{rest}"));
        assert_eq!(job.urls(), ["unclosed_quote", B, C]);
        assert_problem(job.action(0), Code::UnclosedQuote, &["Zoë"]);
    }
    assert_eq!(csv(format!("name,url\nAl,{C}\nJo,\"https://example.com/cu")).urls(), [C, "unclosed_quote"]);
}

#[test]
fn quotes_and_line_breaks_inside_cells_are_kept() {
    let job = csv(format!("ref,url\n\"a \"\"b\"\"\r\nc\",{C}\n\"Big\" Joe,{C}\n5\" disk,{C}\n"));
    assert_eq!(job.cells(), [["a \"b\"\r\nc", C], ["\"Big\" Joe", C], ["5\" disk", C]]);
}

#[test]
fn the_charset_is_named_and_never_guessed() {
    let file = fixture("ambiguous-windows-1252.csv");
    assert_problem(read(Csv, &file, json!({})), Code::NotUtf8, &["line 2", "charset="]);
    assert_eq!(csv_with(&file, json!({"charset": "windows-1252"})).urls(), ["https://example.com/caf%C3%A9"]);
    assert_problem(read(Csv, &file, json!({"charset": "ansi"})), Code::InvalidField, &["\"ansi\""]);
    let unmarked: Vec<_> = C.bytes().flat_map(|byte| [byte, 0]).collect();
    assert_problem(read(Text, &unmarked, json!({})), Code::NotUtf8, &["utf-16le"]);
    assert_eq!(csv_with(&unmarked, json!({"charset": "utf-16le"})).urls(), [C]);
    let marked = fixture("excel-unicode.txt");
    assert_problem(read(Text, &marked[..marked.len() - 1], json!({})), Code::NotUtf8, &["UTF-16LE"]);
}

#[test]
fn a_file_without_rows_is_refused() {
    for text in ["", "\u{feff}\r\n", "url\n", "name,url\n,\n", "name,website\n"] {
        assert_problem(read(Csv, text, json!({})), Code::NoRows, &[]);
    }
}

#[test]
fn formats_are_known_by_media_type_and_extension() {
    assert_eq!(InputFormat::of_media_type("Text/CSV; charset=utf-8"), Some(Csv));
    assert_eq!(InputFormat::of_media_type("application/vnd.ms-excel"), Some(Csv));
    assert_eq!(InputFormat::of_media_type("application/pdf"), None);
    for extension in ["json", "jsonl", "CSV", "txt", "xlsx"] {
        let format = InputFormat::of_extension(extension).unwrap();
        assert_eq!(InputFormat::of_media_type(format.media_type()), Some(format));
    }
}
