use std::io::{Read, Write};

use linkmill_files::{Input, InputFormat, InputLimits, ResultWriter, interpret, read_rows, url_and_ref};
use linkmill_model::api::{JobOptions, OutputFormat, RowResult};
use linkmill_model::fields::FieldValue;
use linkmill_model::job::{Manifest, Outcome};
use linkmill_model::rows::{Field, Row, Rows};
use linkmill_model::{Code, Defaults, Domain, Draft, Key, LinkId, Problem, RowAction, Site, Time, limits};
use serde_json::Value;
pub use serde_json::json;

pub const LIMITS: InputLimits =
    InputLimits { rows: limits::JOB_ROWS, bytes: limits::JOB_BYTES, chunk_rows: Rows::MAX_ROWS };
pub const NOW: Time = Time::from_seconds(1_800_000_000);
pub const A: &str = "https://example.com/a?at=52.5,13.4";
pub const B: &str = "https://example.com/b;v=2";
pub const C: &str = "https://example.com/c";

#[derive(Debug)]
pub struct Job {
    pub manifest: Manifest,
    pub chunks: Vec<Rows>,
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn options(options: Value) -> JobOptions {
    serde_json::from_value(options).unwrap()
}

pub fn input(format: InputFormat, options: &JobOptions) -> Input<'_> {
    Input { format, gzip: false, options, limits: LIMITS }
}

pub fn submit(source: impl Read, input: &Input) -> Result<Job, Problem> {
    let mut chunks = Vec::new();
    let layout = read_rows(source, input, |chunk| {
        chunks.push(chunk);
        Ok(())
    })?;
    let (mode, defaults) = (input.options.mode.unwrap_or_default(), Defaults::new(input.options)?);
    Ok(Job { manifest: Manifest { mode, layout, defaults, chunk_rows: Vec::new() }, chunks })
}

pub fn read(format: InputFormat, bytes: impl AsRef<[u8]>, given: Value) -> Result<Job, Problem> {
    submit(bytes.as_ref(), &input(format, &options(given)))
}

pub fn csv(bytes: impl AsRef<[u8]>) -> Job {
    csv_with(bytes, json!({}))
}

pub fn csv_with(bytes: impl AsRef<[u8]>, options: Value) -> Job {
    read(InputFormat::Csv, bytes, options).unwrap()
}

pub fn input_format(format: OutputFormat) -> InputFormat {
    InputFormat::of_extension(linkmill_files::output_extension(format)).unwrap()
}

#[track_caller]
pub fn assert_problem<T: std::fmt::Debug>(result: Result<T, Problem>, code: Code, words: &[&str]) {
    let problem = result.unwrap_err();
    assert_eq!(problem.code, code, "{problem}");
    for word in words {
        assert!(problem.message.contains(word), "{word:?} is not in: {problem}");
    }
}

impl Job {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.chunks.iter().flat_map(Rows::iter)
    }

    pub fn cells(&self) -> Vec<Vec<&str>> {
        self.rows().map(|row| row.cells().collect()).collect()
    }

    pub fn actions(&self) -> Vec<Result<RowAction, Problem>> {
        self.rows().map(|row| interpret(&self.manifest, row, NOW)).collect()
    }

    pub fn action(&self, index: usize) -> Result<RowAction, Problem> {
        self.actions().remove(index)
    }

    pub fn draft(&self, index: usize) -> Draft {
        let RowAction::Create { draft, .. } = self.action(index).unwrap() else { panic!("an update") };
        draft
    }

    /// Each row's destination, or its error's code.
    pub fn urls(&self) -> Vec<String> {
        let url = |action| match action {
            Ok(RowAction::Create { draft, .. }) => draft.long_url.to_string(),
            Ok(RowAction::Update { edit, .. }) => {
                edit.value_of(Field::LongUrl).and_then(FieldValue::text).unwrap_or("").to_owned()
            }
            Err(Problem { code, .. }) => code.name().to_owned(),
        };
        self.actions().into_iter().map(url).collect()
    }

    /// As if each good row had made the link `https://go.example/k{row}`.
    pub fn results(&self, format: OutputFormat, with_clicks: bool) -> Result<Vec<u8>, Problem> {
        let (mut out, layout) = (Vec::new(), &self.manifest.layout);
        let site = Site::parse("https://go.example").unwrap();
        let mut writer =
            ResultWriter::new(&mut out, format, layout, with_clicks, self.rows().count() as u64)?;
        for (row, number) in self.rows().zip(1..) {
            let outcome = match interpret(&self.manifest, row, NOW) {
                Ok(RowAction::Update { link, .. }) => Outcome::Updated(link),
                Ok(_) => Outcome::Created(LinkId {
                    domain: Domain::DEFAULT,
                    key: Key::parse(&format!("k{number}"))?,
                }),
                Err(problem) => Outcome::Failed(problem),
            };
            let (url, reference) =
                if writer.needs_url_and_ref() { url_and_ref(layout, row) } else { (None, None) };
            let mut result = RowResult::new(&site, number, url, reference, &outcome);
            result.clicks.clicks = with_clicks.then_some(3);
            writer.write(row, &result)?;
        }
        writer.finish()?;
        Ok(out)
    }

    pub fn csv_results(&self) -> String {
        String::from_utf8(self.results(OutputFormat::Csv, false).unwrap()).unwrap()
    }
}
