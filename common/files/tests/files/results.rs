use linkmill_files::InputFormat::JsonLines;
use linkmill_files::{ResultWriter, ResultsShape, interpret, single_row};
use linkmill_model::Code;
use linkmill_model::api::{CsvDialect, OutputFormat};
use linkmill_model::job::Manifest;
use linkmill_model::rows::Layout;

use crate::harness::*;

#[test]
fn csv_has_the_callers_cells_and_then_ours() {
    assert_eq!(
        csv(fixture("clean.csv")).csv_results(),
        format!(
            "customer_id,name,phone,url,short_url,status,error\n\
             007,Zoë Roe,+1 555 0100,\"{A}\",https://go.example/k1,created,\n\
             008,'=1+1,+1 555 0101,{B},https://go.example/k2,created,\n\
             009,\"Doe, Jo\",+1 555 0102,{C},https://go.example/k3,created,\n"
        )
    );
}

#[test]
fn only_what_a_spreadsheet_would_run_is_guarded() {
    let written = |cell: &str| {
        let results = csv(format!("note,url\n\"{cell}\",{C}\n")).csv_results();
        csv::Reader::from_reader(results.as_bytes()).records().next().unwrap().unwrap()[0].to_owned()
    };
    for formula in ["=A1", "@SUM(1)", "+A1", "-2+3", "\t=1", "\r=1", " =1", "+1|cmd"] {
        assert_eq!(written(formula), format!("'{formula}"));
    }
    for plain in ["-5", "-1,234.50", "+49 (0)30 123-456", "'tis", "a=b", "-"] {
        assert_eq!(written(plain), plain);
    }
    assert!(csv(format!("=x,url\n1,{C}\n")).csv_results().starts_with("'=x,url,"));
}

#[test]
fn json_lines_have_the_stored_url_or_the_one_sent() {
    let results = csv("url,ref\nEXAMPLE.com,7\nnone,\n").results(OutputFormat::Jsonl, false).unwrap();
    let lines: Vec<serde_json::Value> =
        serde_json::Deserializer::from_slice(&results).into_iter().flatten().collect();
    let created = json!({
        "row": 1, "status": "created", "longUrl": "https://example.com/", "shortUrl": "https://go.example/k1",
        "key": "k1", "ref": "7", "error": null,
    });
    assert_eq!(lines[0], created);
    assert_eq!((&lines[1]["longUrl"], &lines[1]["error"]["code"]), (&json!("none"), &json!("url_invalid")));
}

#[test]
fn our_columns_give_way_to_the_callers() {
    let job = csv(format!("Status,clicks,url\nlead,1,{C}\n"));
    let results = String::from_utf8(job.results(OutputFormat::Csv, true).unwrap()).unwrap();
    assert_eq!(
        results,
        format!(
            "Status,clicks,url,short_url,linkmill_status,error,linkmill_clicks,bot_clicks,first_click_at,last_click_at\n\
             lead,1,{C},https://go.example/k1,created,,3,0,,\n"
        )
    );
    assert_eq!(csv(results).csv_results(), job.csv_results());
}

#[test]
fn results_sent_again_give_the_same_links_in_every_format() {
    let job = csv(format!("ref,website\n-a,\"{A}\"\n'=b,{B}\nc,none\n"));
    for format in [OutputFormat::Csv, OutputFormat::Xlsx, OutputFormat::Jsonl] {
        let again = read(input_format(format), job.results(format, true).unwrap(), json!({})).unwrap();
        assert_eq!(again.drafts(), job.drafts(), "{format:?}");
    }
}

#[test]
fn a_row_whose_password_version_0_1_0_left_out_keeps_failing_however_often_it_was_sent() {
    for error in [
        "invalid_field: password is for single links, not the rows of a bulk job",
        "restriction_not_carried: password cannot be imported",
        "invalid_field: the row failed before, and may have lost or misplaced a part: correct it, and clear its error",
    ] {
        let job = csv(format!("url,short_url,status,error\n{C},,failed,\"{error}\"\n"));
        assert_problem(job.action(0), Code::PasswordInBulk, &["password", "clear its error"]);
    }
}

#[test]
fn a_row_that_lost_a_part_keeps_failing_until_its_error_is_cleared() {
    let objects =
        format!("{}\n{}", json!({"longUrl": C, "password": "x"}), json!({"longUrl": C, "maxclicks": 1}));
    let table = format!("url,name,max_clicks\n{A},Jo,1\n{C},\"Jo,1\n");
    for job in [read(JsonLines, objects, json!({})).unwrap(), csv(table)] {
        for format in [OutputFormat::Csv, OutputFormat::Jsonl] {
            let resend = |job: &Job| {
                read(input_format(format), job.results(format, false).unwrap(), json!({})).unwrap()
            };
            let third = resend(&resend(&job));
            assert_eq!(third.urls(), job.urls(), "{format:?}");
            assert!(third.action(0).unwrap_err().message.contains("clear its error"));
        }
    }
    assert_eq!(csv(format!("url,name,short_url,status,error\n\"{A}\",Jo,,failed,\n")).urls(), [A]);
    assert_eq!(csv(csv(fixture("ambiguous-extra-cell.csv")).csv_results()).urls(), [A, C]);
}

#[test]
fn results_of_a_file_without_a_header_keep_its_meanings() {
    let job = csv_with(format!("7,Jo,{C}\n"), json!({"refColumn": "1"}));
    assert!(job.csv_results().starts_with("ref,column_2,url,short_url,"));
    assert_eq!(csv(job.csv_results()).drafts(), job.drafts());
}

#[test]
fn what_does_not_fit_a_sheet_is_refused_before_a_byte_is_written() {
    let mut out = Vec::new();
    let mut start = |rows| {
        let shape = ResultsShape { format: OutputFormat::Xlsx, rows, ..ResultsShape::default() };
        ResultWriter::new(&mut out, &Layout::default(), &CONFIG.site, shape).map(drop)
    };
    assert_eq!(start(1_048_575), Ok(()));
    assert_problem(start(1_048_576), Code::SheetTooLarge, &["csv"]);
    assert!(out.is_empty());
    let with_note =
        |length| csv(format!("url,note\n{C},{}\n", "n".repeat(length))).results(OutputFormat::Xlsx, false);
    assert!(with_note(32_767).is_ok());
    assert_problem(with_note(32_768), Code::SheetTooLarge, &["csv"]);
}

#[test]
fn a_single_link_becomes_a_row_that_asks_for_it() {
    let link = json!({
        "longUrl": A, "key": "sale", "ref": "7", "tags": ["a,b"], "expiresAt": "2031-04-03", "maxClicks": 2,
        "rules": [{"device": "ios", "longUrl": B}], "utmTerm": "x", "forwardQuery": true,
    });
    let job = read(JsonLines, link.to_string(), json!({})).unwrap();
    let (layout, rows) = single_row(&job.draft(0));
    assert_eq!(layout.columns.len(), 9);
    assert_eq!(
        interpret(&Manifest { layout, ..job.manifest.clone() }, rows.iter().next().unwrap(), NOW),
        job.action(0)
    );
}

#[test]
fn the_inputs_dialect_is_what_excel_opens_rightly() {
    let results = |file: &[u8]| {
        let shape =
            ResultsShape { format: OutputFormat::Csv, dialect: CsvDialect::Input, ..ResultsShape::default() };
        csv(file).results_shaped(shape).unwrap()
    };
    let wanted =
        format!("\u{feff}name;url;short_url;status;error\r\nZoë;{C};https://go.example/k1;created;\r\n");
    let file = format!("name;url\nZoë;{C}\n");
    assert_eq!(String::from_utf8(results(file.as_bytes())).unwrap(), wanted);
    let utf16 =
        |text: String| Vec::from_iter(text.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(results(&utf16(format!("\u{feff}{file}"))), utf16(wanted));
}

#[test]
fn a_row_has_the_number_that_a_spreadsheet_shows() {
    let numbers = |job: Job| Vec::from_iter(job.rows().map(|row| row.number.unwrap()));
    assert_eq!(numbers(csv(format!("Report\n\nname,url\n\"A\nB\",{A:?}\n\n,\nC,{C}\n"))), [4, 7]);
    assert_eq!(numbers(csv(format!("sep=;\r\nname;url\r\nA;{C}\r\n"))), [2]);
    let line = json!({"longUrl": C});
    assert_eq!(numbers(read(JsonLines, format!("\n{line}\r\n\r\n{line}"), json!({})).unwrap()), [2, 4]);
}
