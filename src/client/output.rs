//! Where a download goes. A file gets its name only once it is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use linkmill_model::api::{CsvDialect, OutputFormat};
use reqwest::Response;
use tempfile::NamedTempFile;

use super::flags::one_of;

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct OutputArgs {
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The output's format [default: by the file's extension]
    #[arg(long, value_parser = one_of::<OutputFormat>())]
    pub format: Option<OutputFormat>,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct DialectFlag {
    /// input writes CSV with your file's delimiter and a byte-order mark, which Excel needs [default: plain]
    #[arg(long, value_parser = one_of::<CsvDialect>())]
    pub dialect: Option<CsvDialect>,
}

pub enum Output {
    Stream(Box<dyn Write>),
    File(NamedTempFile, PathBuf),
}

pub fn format_by_name<Format: FromStr>(path: Option<&Path>) -> Option<Format> {
    match path?.extension()?.to_str()? {
        "json" | "ndjson" => "jsonl".parse().ok(),
        other => other.to_ascii_lowercase().parse().ok(),
    }
}

impl OutputArgs {
    /// Call it before any long work, so that a path that cannot be written fails at once.
    pub fn open(&self, otherwise: OutputFormat) -> Result<(Output, OutputFormat)> {
        let format = self.format.or(format_by_name(self.output.as_deref())).unwrap_or(otherwise);
        Ok((Output::open(self.output.as_deref(), 0o666, format == OutputFormat::Xlsx)?, format))
    }
}

impl Output {
    /// `mode` is before the umask.
    pub fn open(path: Option<&Path>, mode: u32, is_binary: bool) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            ensure!(
                !is_binary || !io::stdout().is_terminal(),
                "this output is not for a terminal: name a file with -o"
            );
            return Ok(Self::Stream(Box::new(io::stdout())));
        };
        let open = || -> io::Result<Self> {
            let earlier = fs::metadata(path).ok();
            // A device or a pipe must be written to, never replaced.
            if earlier.as_ref().is_some_and(|found| !found.is_file()) {
                return Ok(Self::Stream(Box::new(File::options().write(true).open(path)?)));
            }
            let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            // Results hold customers' data, so a private file stays private.
            let mode = earlier.map_or(mode, |found| mode & found.permissions().mode());
            let mut builder = tempfile::Builder::new();
            builder.prefix(".linkmill-").suffix(".part").permissions(Permissions::from_mode(mode));
            Ok(Self::File(builder.tempfile_in(path.parent().unwrap_or(&path))?, path))
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub async fn save(mut self, mut response: Response) -> Result<()> {
        let bar = match self {
            Self::File(..) => progress(None, "{spinner} Saving {bytes}"),
            Self::Stream(_) => ProgressBar::hidden(),
        };
        let out: &mut dyn Write = match &mut self {
            Self::Stream(stream) => stream,
            Self::File(file, _) => file,
        };
        while let Some(piece) = response.chunk().await.context("the download broke off")? {
            out.write_all(&piece)?;
            bar.inc(piece.len() as u64);
        }
        out.flush()?;
        if let Self::File(file, path) = self {
            file.as_file().sync_all()?;
            file.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

/// On standard error, if that is a terminal. It is cleared when dropped.
pub fn progress(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
