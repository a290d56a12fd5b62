//! `shorten`, `update` and `import`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use futures_util::TryStreamExt;
use linkmill_files::InputFormat;
use linkmill_model::api::{JobOptions, JobView, Me, OutputFormat, ResultsQuery};
use linkmill_model::job::Mode;
use linkmill_model::{Code, Defaults, LongUrl};
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Body, RequestBuilder};
use serde_json::json;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

use super::api::{ApiClient, Refused};
use super::flags::{QueryFlags, flag_for};
use super::loopback::note_if_loopback;
use super::output::{DialectFlag, OutputArgs, progress};
use super::{dry_run, jobs, links, print, report};

pub const SHORTEN_EXAMPLES: &str = "\
Examples:
  linkmill shorten https://example.com/offer
  linkmill shorten crm.csv --campaign spring --ref-column customer_id -o sms.csv \\
    --to 'https://example.com/offer?c={customer_id}' --message 'Hi {first_name}: {short_url}'
  linkmill shorten sms.csv --like JOB -o corrected.csv
  cat urls.txt | linkmill shorten - --format jsonl

`linkmill links create` makes one link with a key of your own, a password, rules and more.";

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct SubmitArgs {
    /// A CSV, xlsx, JSON, JSON Lines or text file, perhaps gzipped; - for standard input; or a URL to shorten
    #[arg(value_name = "FILE")]
    input: String,
    /// The input's format [default: by its extension, or csv]
    #[arg(long, value_parser = ["csv", "txt", "json", "jsonl", "xlsx"], value_name = "FORMAT")]
    input_format: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    dialect: DialectFlag,
    /// Check the whole file and show its first rows as they would come out, but make nothing
    #[arg(long, conflicts_with = "no_wait")]
    dry_run: bool,
    /// Print the job's id, and do not wait for its results
    #[arg(long, conflicts_with_all = ["output", "format"])]
    no_wait: bool,
    /// Sending the same file under the same key again gives the same job
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten, next_help_heading = "Job options")]
    options: QueryFlags<JobOptions>,
}

impl SubmitArgs {
    pub async fn run(self, api: &ApiClient, mode: Mode) -> Result<()> {
        self.submit(api, mode).await.map_err(with_flags_to_use)
    }

    async fn submit(mut self, api: &ApiClient, mode: Mode) -> Result<()> {
        let is_url = mode == Mode::Create && self.is_url();
        let is_plain =
            !self.no_wait && !self.dry_run && self.output.output.is_none() && self.output.format.is_none();
        if is_url
            && is_plain
            && self.options.0.message.is_none()
            && self.options.0.like.is_none()
            && self.options.0.to.is_empty()
        {
            return self.shorten_one(api).await;
        }
        let (format, gzip) = if is_url { (InputFormat::Text, false) } else { self.format()? };
        // Before a long upload, in case the server or the key is wrong.
        let me: Me = api.json(api.get(&["me"])).await?;
        self.options.0.mode = Some(mode);
        if self.dry_run {
            let request =
                self.upload(api, &["jobs", "preview"], format, gzip).await?.query(&[("whole", true)]);
            return dry_run::show(api, api.json(request).await?);
        }
        let is_json = api.as_json || matches!(format, InputFormat::Json | InputFormat::JsonLines);
        let (output, output_format) =
            self.output.open(if is_json { OutputFormat::Jsonl } else { OutputFormat::Csv })?;

        let file_name = Path::new(&self.input).file_name().filter(|_| !is_url && self.input != "-");
        self.options.0.name = self.options.0.name.take().or_else(|| Some(print::plain(file_name?.to_str()?)));
        let request = self.with_key(self.upload(api, &["jobs"], format, gzip).await?);
        api.advice.set(Some("If all of the file had arrived, `linkmill jobs` lists its job.".into()));
        let answer = api.json(request).await;
        api.advice.set(None);
        let job: JobView = answer?;
        if self.no_wait {
            report::reading(&job.columns, job.sheet.as_deref(), &job.warnings);
            return if api.as_json { api.print(&json!(job)) } else { print::line(job.id) };
        }
        let query = ResultsQuery {
            format: Some(output_format),
            dialect: self.dialect.dialect,
            ..ResultsQuery::default()
        };
        let job = jobs::wait_and_save(api, job, &query, output, self.output.output.as_deref()).await?;
        note_if_loopback(&me.base_url);
        jobs::require_success(&job)
    }

    async fn upload(
        &self,
        api: &ApiClient,
        path: &[&str],
        format: InputFormat,
        gzip: bool,
    ) -> Result<RequestBuilder> {
        // reqwest's own encoder cannot repeat an option.
        let mut request = api.post(path).header(CONTENT_TYPE, format.media_type());
        for (name, value) in
            serde_html_form::from_str::<Vec<(String, String)>>(&serde_html_form::to_string(&self.options.0)?)?
        {
            request = request.query(&[(name, value)]);
        }
        if gzip {
            request = request.header(CONTENT_ENCODING, "gzip");
        }
        if self.options.0.mode == Some(Mode::Create) && self.is_url() {
            Ok(request.body(self.input.clone()))
        } else {
            self.with_file(request).await
        }
    }

    /// A missing file must not become a link to a host of its name.
    fn is_url(&self) -> bool {
        let path = Path::new(&self.input);
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or("");
        let is_file_name =
            InputFormat::of_extension(extension).is_some() || ["gz", "zip", "md"].contains(&extension);
        let is_bare_url =
            || self.input.starts_with("www.") || (!is_file_name && LongUrl::parse(&self.input).is_ok());
        !path.exists() && (self.input.contains(':') || is_bare_url())
    }

    fn format(&self) -> Result<(InputFormat, bool)> {
        let name = self.input.to_ascii_lowercase();
        let (name, gzip) = name.strip_suffix(".gz").map_or((name.as_str(), false), |name| (name, true));
        let extension =
            self.input_format.as_deref().or_else(|| Path::new(name).extension()?.to_str()).unwrap_or("");
        if ["xls", "ods", "numbers", "zip"].contains(&extension) {
            bail!("a .{extension} file cannot be read: save it as CSV or xlsx");
        }
        Ok((InputFormat::of_extension(extension).unwrap_or(InputFormat::Csv), gzip))
    }

    fn with_key(&self, request: RequestBuilder) -> RequestBuilder {
        self.idempotency_key.iter().fold(request, |request, key| request.header("idempotency-key", key))
    }

    async fn with_file(&self, request: RequestBuilder) -> Result<RequestBuilder> {
        let (source, size): (Box<dyn AsyncRead + Send + Unpin>, _) = if self.input == "-" {
            (Box::new(tokio::io::stdin()), None)
        } else {
            let file = tokio::fs::File::open(&self.input)
                .await
                .with_context(|| format!("cannot read {}", self.input))?;
            let about = file.metadata().await?;
            anyhow::ensure!(!about.is_dir(), "{} is a folder, not a file", self.input);
            (Box::new(file), about.is_file().then_some(about.len()))
        };
        let bar = progress(
            size,
            if size.is_some() {
                "Uploading  {wide_bar} {bytes}/{total_bytes}"
            } else {
                "{spinner} Uploading {bytes}"
            },
        );
        let pieces = ReaderStream::with_capacity(source, 256 << 10)
            .inspect_ok(move |piece| bar.inc(piece.len() as u64));
        Ok(size.iter().fold(request.body(Body::wrap_stream(pieces)), |request, size| {
            request.header(CONTENT_LENGTH, *size)
        }))
    }

    async fn shorten_one(&self, api: &ApiClient) -> Result<()> {
        let options = &self.options.0;
        let mut link = json!({"longUrl": self.input, "callbackUrl": options.callback_url});
        Defaults::new(options)?
            .draft()
            .given_values()
            .into_iter()
            .for_each(|(field, value)| link[field.name] = json!(value));
        links::create(api, self.with_key(api.post(&["links"])).json(&link)).await
    }
}

/// The server names options as its query does, so this adds the flags that set them.
fn with_flags_to_use(error: anyhow::Error) -> anyhow::Error {
    let Some(Refused { problem, .. }) = error.downcast_ref() else { return error };
    let at_fault = problem.field.as_deref().filter(|field| QueryFlags::<JobOptions>::has(field));
    let remedies: &[&str] = match Code::named(&problem.code) {
        Some(Code::DateAmbiguous) => &["dateOrder"],
        Some(Code::RefMissing) => &["shareLinks"],
        Some(Code::HasShortUrl | Code::IsAnExport) => &["newLinks"],
        _ if at_fault == Some("campaignColumn") => &["ignoreColumn"],
        Some(Code::ColumnMissing) if at_fault == Some("urlColumn") => &["to"],
        _ => &[],
    };
    let options = at_fault.iter().chain(remedies.iter().filter(|remedy| at_fault != Some(remedy)));
    let mut ways: Vec<_> = options.map(|option| format!("--{}", flag_for(option))).collect();
    match Code::named(&problem.code) {
        Some(Code::HasShortUrl) => ways.push("linkmill update".into()),
        Some(Code::IsAnExport) => ways.insert(0, "linkmill import, linkmill update".into()),
        _ => {}
    }
    if ways.is_empty() { error } else { anyhow!("{error}\nOn the command line: {}", ways.join(", ")) }
}
