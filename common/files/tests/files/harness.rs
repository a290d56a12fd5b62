use std::io::{Read, Write};
use std::sync::LazyLock;

use linkmill_files::{
    Input, InputFormat, InputLimits, ResultRow, ResultWriter, ResultsShape, interpret, read_rows,
};
use linkmill_model::api::{JobOptions, OutputFormat};
use linkmill_model::job::{Manifest, Outcome};
use linkmill_model::rows::{Field, Row, Rows};
use linkmill_model::tally::Totals;
use linkmill_model::{
    Code, Domain, Draft, Key, LinkId, Problem, RowAction, RowCreation, RowEdit, Site, SiteConfig, Time,
    Warning, limits,
};
use serde_json::Value;
pub use serde_json::json;

pub static CONFIG: LazyLock<SiteConfig> =
    LazyLock::new(|| SiteConfig::new(Site::parse("https://go.example").unwrap(), 1, Vec::new()));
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
    pub warnings: Vec<Warning>,
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// An option that may be repeated can be given as one string.
pub fn options(mut options: Value) -> JobOptions {
    for (name, value) in options.as_object_mut().unwrap() {
        if ["to", "urlColumn", "tagColumn", "ignoreColumn"].contains(&name.as_str()) && value.is_string() {
            *value = json!([value]);
        }
    }
    serde_json::from_value(options).unwrap()
}

pub fn input(format: InputFormat, options: &JobOptions) -> Input<'_> {
    Input { format, gzip: false, options, limits: LIMITS, config: &CONFIG, reserve: &|_| Ok(Box::new(())) }
}

pub fn submit(source: impl Read, input: &Input) -> Result<Job, Problem> {
    let mut chunks = Vec::new();
    let reading = read_rows(source, input, |_, chunk| {
        chunks.push(Rows::clone(chunk));
        Ok(())
    })?;
    Ok(Job { manifest: reading.manifest, chunks, warnings: reading.warnings })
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

/// A file with this header, and a row for each number from 0.
pub fn numbered(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |file, number| file + &row(number) + "\n")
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

    pub fn creation(&self, index: usize) -> RowCreation {
        let RowAction::Create(creation) = self.action(index).unwrap() else { panic!("an update") };
        creation
    }

    /// Of the row's first link.
    pub fn draft(&self, index: usize) -> Draft {
        self.creation(index).links.remove(0).draft
    }

    /// The drafts of each row's links, or its error.
    pub fn drafts(&self) -> Vec<Result<Vec<Draft>, Problem>> {
        let drafts = |index| self.creation(index).links.into_iter().map(|link| link.draft).collect();
        self.actions().into_iter().enumerate().map(|(index, action)| action.map(|_| drafts(index))).collect()
    }

    /// Each row's destinations with spaces between them, or its error's code.
    pub fn urls(&self) -> Vec<String> {
        let new_url = |row: &RowEdit| {
            let found = row.edit.values().find(|(field, _)| *field == Field::LongUrl);
            found.map_or(String::new(), |(_, value)| value.text().unwrap().to_owned())
        };
        let urls = |action| match action {
            Ok(RowAction::Create(row)) => {
                row.links.iter().map(|link| link.draft.long_url.to_string()).collect()
            }
            Ok(RowAction::Update(edits)) => edits.iter().map(new_url).collect(),
            Err(Problem { code, .. }) => vec![code.name().to_owned()],
        };
        self.actions().into_iter().map(|action| urls(action).join(" ")).collect()
    }

    pub fn warning_codes(&self) -> Vec<&str> {
        self.warnings.iter().map(|warning| warning.code.name()).collect()
    }

    pub fn results(&self, format: OutputFormat, with_clicks: bool) -> Result<Vec<u8>, Problem> {
        self.results_shaped(ResultsShape { format, with_clicks, ..ResultsShape::default() })
    }

    /// As if each good row had made the link `https://go.example/k{row}{label}`, and each had 3 clicks.
    pub fn results_shaped(&self, shape: ResultsShape) -> Result<Vec<u8>, Problem> {
        let (mut out, shape) = (Vec::new(), ResultsShape { rows: self.rows().count() as u64, ..shape });
        let mut writer = ResultWriter::new(&mut out, &self.manifest.layout, &CONFIG.site, shape)?;
        for (row, number) in self.rows().zip(1..) {
            let made = |draft: &Draft| {
                let label = draft.label.as_ref().map_or("", |label| label.as_str());
                let key = Key::parse(&format!("k{number}{label}")).unwrap();
                Outcome::Created(LinkId { domain: Domain::DEFAULT, key })
            };
            let outcome = Outcome::of_links(match interpret(&self.manifest, row, NOW) {
                Ok(RowAction::Update(edits)) => {
                    edits.into_iter().map(|edit| Outcome::Updated(edit.link)).collect()
                }
                Ok(RowAction::Create(row)) => row.links.iter().map(|link| made(&link.draft)).collect(),
                Err(problem) => vec![Outcome::Failed(problem)],
            });
            let clicks = vec![Totals { clicks: 3, ..Totals::default() }; outcome.links().len()];
            writer.write(ResultRow { number, row, outcome: &outcome, clicks: &clicks })?;
        }
        writer.finish()?;
        Ok(out)
    }

    pub fn csv_results(&self) -> String {
        String::from_utf8(self.results(OutputFormat::Csv, false).unwrap()).unwrap()
    }
}
