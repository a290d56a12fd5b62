use std::io::{self, Read};

use linkmill_files::InputFormat::{Csv, Json, JsonLines, Text};
use linkmill_model::api::OutputFormat;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::*;

/// Gives its bytes a few at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

fn text(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn cell() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        ",", ";", "\t", "|", "\"", "'", "\n", "\r\n", " ", "=", "+", "-", "@", "0", "a", "é", "🍋", "<",
        "_x0041_",
    ];
    text(PIECES, 6)
}

fn table() -> impl Strategy<Value = Vec<[String; 3]>> {
    let url = "[a-z,;|'=é]{0,8}".prop_map(|path| format!("https://example.com/{path}"));
    vec((cell(), url, cell()).prop_map(|(reference, url, note)| [reference, url, note]), 1..12)
}

fn written(rows: &[[String; 3]], delimiter: u8, quotes_all: bool) -> Vec<u8> {
    let style = if quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
    writer.write_record(["ref", "url", "note"]).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

/// Random rows can have one URL and no ref.
fn sharing() -> serde_json::Value {
    json!({"shareLinks": true})
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_table_is_read_cell_for_cell(
        rows in table(), delimiter in select(&b",;\t|"[..]), quotes_all: bool, is_utf16: bool, step in 1..40_usize,
    ) {
        let mut file = written(&rows, delimiter, quotes_all);
        if is_utf16 {
            let text = format!("\u{feff}{}", String::from_utf8(file).unwrap());
            file = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        let job = submit(Trickle(&file, step), &input(Csv, &options(sharing()))).unwrap();
        prop_assert_eq!(job.cells(), rows);
    }

    #[test]
    fn any_results_are_the_same_input_again(rows in table(), is_sheet: bool, with_clicks: bool) {
        let format = if is_sheet { OutputFormat::Xlsx } else { OutputFormat::Csv };
        let job = csv_with(written(&rows, b',', false), sharing());
        let again = read(input_format(format), job.results(format, with_clicks).unwrap(), sharing()).unwrap();
        prop_assert_eq!(again.cells(), rows);
        prop_assert_eq!(again.manifest.layout.used_columns(), job.manifest.layout.used_columns());
    }

    #[test]
    fn any_cell_reaches_its_destination_as_one_value(rows in table()) {
        let options = json!({"to": "https://example.com/p?n={note}&z=1", "shareLinks": true, "ignoreColumn": "ref"});
        let job = csv_with(written(&rows, b',', false), options);
        for (url, [_, _, note]) in job.urls().iter().zip(&rows).filter(|(_, row)| !row[2].trim().is_empty()) {
            let value = url.strip_prefix("https://example.com/p?n=").and_then(|rest| rest.strip_suffix("&z=1")).unwrap();
            prop_assert!(!value.contains(['&', '=', '#', '+', ';']), "{url}");
            prop_assert_eq!(percent_encoding::percent_decode_str(value).decode_utf8().unwrap(), note.trim());
        }
    }

    #[test]
    fn no_cell_of_csv_results_starts_a_formula(rows in table()) {
        let results = csv_with(written(&rows, b',', false), sharing()).csv_results();
        for record in csv::Reader::from_reader(results.as_bytes()).records() {
            for cell in &record.unwrap() {
                let is_signed_text = cell.starts_with(['+', '-']) && cell.contains(['a', '=', '|', '@']);
                prop_assert!(!cell.starts_with(['=', '@', '\t', '\r']) && !is_signed_text, "{cell:?}");
            }
        }
    }

    #[test]
    fn any_text_is_refused_or_gives_one_result_a_row(
        file in text(&[
            ",", ";", "\t", "\"", "\n", "\r", " ", "é", "url", "key", "sep=", "short_url,status,error", "password",
            C, "{", "}", "[", "]", ":", "\"links\"", "\"longUrl\"", "1",
        ], 30),
        format in select(&[Csv, Text, Json, JsonLines][..]),
        mode in select(&["create", "update", "import"][..]),
    ) {
        match read(format, &file, json!({"mode": mode})) {
            Ok(job) => {
                let results = job.csv_results();
                let records: Result<Vec<_>, _> = csv::Reader::from_reader(results.as_bytes()).records().collect();
                prop_assert_eq!(records.unwrap().len(), job.rows().count());
            }
            Err(problem) => prop_assert!(problem.code.status() < 500, "{problem}"),
        }
    }
}
