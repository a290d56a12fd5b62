use std::io::{self, Read};

use linkmill_files::InputFormat::{Csv, Json, JsonLines, Text};
use linkmill_files::{Input, InputLimits, read_rows};
use linkmill_model::limits::ROW_BYTES;
use linkmill_model::{Code, Problem};

use crate::harness::*;

fn within(limits: InputLimits, gzip: bool, source: impl Read) -> Result<Job, Problem> {
    submit(source, &Input { gzip, limits, ..input(Text, &Default::default()) })
}

#[test]
fn the_limits_of_rows_and_bytes_are_exact_packed_or_not() {
    let list = format!("{C}\n").repeat(2001);
    let (rows, bytes) = (2001, list.len() as u64);
    for (is_packed, file) in [(false, list.clone().into_bytes()), (true, gzip(list.as_bytes()))] {
        let read = |rows, bytes| within(InputLimits { rows, bytes, ..LIMITS }, is_packed, &file[..]);
        let sizes: Vec<_> = read(rows, bytes).unwrap().chunks.iter().map(|chunk| chunk.len()).collect();
        assert_eq!(sizes, [1000, 1000, 1]);
        assert_problem(read(rows - 1, bytes), Code::TooManyRows, &["2000"]);
        assert_problem(read(rows, bytes - 1), Code::BodyTooLarge, &[]);
    }
}

#[test]
fn an_endless_line_ends_at_the_limit() {
    let limits = InputLimits { rows: 10, bytes: 4 << 20, ..LIMITS };
    assert_problem(within(limits, false, io::repeat(b'a')), Code::BodyTooLarge, &[]);
}

#[test]
fn a_row_fails_alone_one_byte_past_its_limit() {
    let of_size = |bytes: usize| format!("url,note\n{C},{}\n{B},\n", "n".repeat(bytes - C.len() - 2));
    assert_eq!(csv(of_size(ROW_BYTES)).urls(), [C, B]);
    let job = csv(of_size(ROW_BYTES + 1));
    assert_eq!(job.urls(), ["row_too_large", B]);
    assert_eq!(job.cells()[0], [C, ""]);
}

#[test]
fn a_huge_row_fails_alone_in_every_format() {
    for bytes in [100 << 10, 3 << 20] {
        let long = "é".repeat(bytes / 2);
        let (huge, good) = (json!({"longUrl": C, "rules": [[long, "]\"}"]]}), json!({"longUrl": C}));
        for (format, file) in [
            (Text, format!("{C}\n{C}{long}\n{C}")),
            (Csv, format!("url,note\n{C},\n{C},\"{long}\"\r\n{C},")),
            (Csv, format!("url,note\n{C},\n{C}{}\n{C},", ",x".repeat(bytes / 2))),
            (JsonLines, format!("{good}\n{huge}\n{good}")),
            (Json, format!("[{good},{huge},{good}]")),
        ] {
            assert_eq!(
                read(format, file, json!({})).unwrap().urls(),
                [C, "row_too_large", C],
                "{format:?} {bytes}"
            );
        }
    }
}

#[test]
fn an_unclosed_quote_in_a_long_file_swallows_nothing() {
    let job = csv(format!("url,note\n{C},\"open\n{}", format!("{C},\n").repeat(60_000)));
    assert_eq!(job.rows().count(), 60_001);
    assert_eq!(job.rows().filter(|row| row.problem.is_some()).count(), 1);
}

#[test]
fn a_file_has_2000_columns_at_most() {
    let of_width = |columns: usize| format!("url{}\n{C}\n", ",c".repeat(columns - 1));
    assert_eq!(csv(of_width(2000)).urls(), [C]);
    assert_problem(read(Csv, of_width(2001), json!({})), Code::FileInvalid, &["2000"]);
}

#[test]
fn a_cut_or_damaged_gzip_is_refused() {
    let packed = gzip(&fixture("clean.csv"));
    for end in 0..packed.len() {
        assert_problem(within(LIMITS, true, &packed[..end]), Code::UploadIncomplete, &[]);
    }
    let mut damaged = packed.clone();
    damaged[packed.len() - 6] ^= 1;
    assert_problem(within(LIMITS, true, &damaged[..]), Code::UploadIncomplete, &[]);
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

#[test]
fn errors_of_the_source_and_of_the_store_are_passed_on() {
    for (is_packed, start) in [(false, C.as_bytes().to_vec()), (true, gzip(C.as_bytes())[..15].to_vec())] {
        let read = |error| within(LIMITS, is_packed, start.chain(Failing(Some(error))));
        assert_problem(
            read(io::Error::other(Code::RequestTimeout.because("late"))),
            Code::RequestTimeout,
            &["late"],
        );
        assert_problem(read(io::ErrorKind::ConnectionReset.into()), Code::UploadIncomplete, &[]);
    }
    assert_problem(
        read_rows(C.as_bytes(), &input(Text, &Default::default()), |_, _| {
            Err(Code::Unavailable.because("down"))
        }),
        Code::Unavailable,
        &["down"],
    );
}

#[test]
fn a_chunk_has_fewer_rows_if_its_template_makes_them_large() {
    let options = options(serde_json::json!({"to": format!("https://example.com/?{}", "{id}".repeat(300))}));
    let file: String = (0..1000).map(|row| format!("{row:0100}\n")).collect();
    let file = format!("id\n{file}");
    let reading = linkmill_files::read_rows(
        file.as_bytes(),
        &input(linkmill_files::InputFormat::Csv, &options),
        |_, _| Ok(()),
    );
    let chunk_rows = reading.unwrap().manifest.chunk_rows;
    assert!(chunk_rows.iter().all(|rows| *rows < 100) && chunk_rows.iter().sum::<u16>() == 1000);
}
