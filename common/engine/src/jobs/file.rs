//! Taking a file: it is streamed into the store as chunks, and becomes a job only once it is all there.

use std::any::Any;
use std::io::{self, Read};
use std::sync::Arc;

use linkmill_backend::Lane;
use linkmill_files::{Input, InputFormat, Reading, ReserveMemory};
use linkmill_model::api::{JobOptions, JobView, Preview};
use linkmill_model::job::{FileReport, Job};
use linkmill_model::rows::Rows;
use linkmill_model::{Code, LinkId, Problem, Rulebook};
use linkmill_store::repo::links;
use linkmill_store::{Error, Result};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::InspectReader;

use super::Jobs;
use super::options::CheckedOptions;
use super::submit::{Fingerprint, SubmitError};
use super::upload::Upload;
use crate::caller::Caller;
use crate::threads::Threads;

/// A file that is being sent, and how it is to be read.
pub struct FileUpload {
    pub format: InputFormat,
    pub gzip: bool,
    /// Its size in bytes, if the request tells it.
    pub length: Option<u64>,
    pub options: JobOptions,
    /// An error in reading it may hold a [`Problem`], which the caller then gets.
    pub body: Box<dyn AsyncRead + Send + Unpin>,
}

impl Jobs<'_> {
    pub async fn submit_file(
        self,
        caller: &Caller,
        file: FileUpload,
        idempotency_key: Option<&[u8]>,
    ) -> Result<JobView, SubmitError> {
        self.check_length(&file)?;
        let checked = self.check_options(caller, &file.options).await?;
        // From before the upload, so that a campaign which is deleted during it stays deleted.
        let config_version = self.config_version().await?;
        let mut fingerprint = idempotency_key.map(|key| Fingerprint::new(key, &file.head())).transpose()?;
        self.check_capacity(&[Lane::Small, Lane::Medium, Lane::Large]).await?;
        let permit = self.0.permits.upload(&caller.workspace, file.format == InputFormat::Xlsx).await?;

        // The thread goes on if the client hangs up, so an upload always ends as a job or is erased.
        let (context, caller) = (Arc::clone(self.0), caller.clone());
        self.on_own_thread(move || {
            let (jobs, threads, mut upload) = (Jobs(&context), &*context.threads, Upload::new(&context));
            let reserve = jobs.reserver(&caller);
            let input = jobs.input(&file, &checked, &reserve);
            let hashed = InspectReader::new(file.body, |bytes| {
                fingerprint.iter_mut().for_each(|hash| hash.add(bytes))
            });
            let rules = jobs.rules(&caller, &checked);
            let reading = linkmill_files::read_rows(
                BlockingReader { body: hashed, threads },
                &input,
                |reading, rows| {
                    threads.block_on(async {
                        jobs.reconcile(reading, rows, &input, rules).await?;
                        Ok(upload.add(Arc::clone(rows)).await?)
                    })
                },
            );
            drop(permit);
            threads.block_on(async {
                let submit = async {
                    let reading = reading?;
                    upload.wait_for_writes(0).await?;
                    let mut job = jobs.new_job(&caller, &upload, &reading, &checked);
                    job.config_version = config_version;
                    jobs.submit(&caller, job, Some((&upload, &reading.manifest)), fingerprint).await
                };
                let submitted = submit.await;
                jobs.end_upload(upload, submitted).await
            })
        })
        .await
    }

    /// How a file would be read. It makes nothing.
    pub async fn preview(self, caller: &Caller, file: FileUpload, is_whole: bool) -> Result<Preview> {
        self.check_length(&file)?;
        let checked = match self.check_options(caller, &file.options).await {
            Err(Error::Refused(problem)) => {
                return Ok(Preview { problem: Some(problem), ..Preview::default() });
            }
            checked => checked?,
        };
        let permit = self.0.permits.upload(&caller.workspace, file.format == InputFormat::Xlsx).await?;
        let (context, caller) = (Arc::clone(self.0), caller.clone());
        self.on_own_thread(move || {
            let (jobs, threads, _permit) = (Jobs(&context), &*context.threads, permit);
            let reserve = jobs.reserver(&caller);
            let (input, rules) = (jobs.input(&file, &checked, &reserve), jobs.rules(&caller, &checked));
            let source = BlockingReader { body: file.body, threads };
            let reconcile = |reading: &mut Reading, rows: &Rows| {
                Ok(threads.block_on(jobs.reconcile(reading, rows, &input, rules))?)
            };
            let mut look_up = |ids: &[LinkId]| Ok(threads.block_on(links::get_many(&context.db, ids))?);
            Ok(linkmill_files::preview(source, &input, rules, is_whole, &mut look_up, reconcile)?)
        })
        .await
    }

    fn reserver(self, caller: &Caller) -> impl Fn(u64) -> Result<Box<dyn Any>, Problem> {
        move |bytes| Ok(Box::new(self.0.threads.block_on(self.0.permits.workbook(&caller.workspace, bytes))?))
    }

    fn input<'a>(
        self,
        file: &FileUpload,
        checked: &'a CheckedOptions,
        reserve: ReserveMemory<'a>,
    ) -> Input<'a> {
        let CheckedOptions { options, config, .. } = checked;
        Input {
            format: file.format,
            gzip: file.gzip,
            options,
            limits: self.0.settings.job_limits,
            config,
            reserve,
        }
    }

    fn rules<'a>(self, caller: &'a Caller, checked: &'a CheckedOptions) -> Rulebook<'a> {
        Rulebook {
            config: &checked.config,
            key_prefixes: &checked.key_prefixes,
            workspace: &caller.workspace,
            now: self.0.clock.now(),
            key_length: self.0.key_maker.length(),
        }
    }

    async fn on_own_thread<T, E>(self, work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Problem> + Send + 'static,
    {
        self.0.threads.run(work).await.ok_or_else(|| Code::Internal.because("the file could not be read"))?
    }

    fn check_length(self, file: &FileUpload) -> Result<(), Problem> {
        self.0.settings.job_limits.check_length(file.format, file.gzip, file.length.unwrap_or(0))
    }

    fn new_job(self, caller: &Caller, upload: &Upload, reading: &Reading, checked: &CheckedOptions) -> Job {
        let mut job =
            Job::of_rows(upload.id, caller.workspace.clone(), &reading.manifest, self.0.clock.now());
        (job.name, job.callback_url) = (checked.name.clone(), checked.callback_url.clone());
        job.key_prefixes.clone_from(&checked.key_prefixes);
        job.report = Some(Box::new(FileReport {
            options: Some(checked.json.clone()),
            sheet: reading.manifest.layout.sheet.clone(),
            warnings: reading.warnings.clone(),
            row_warnings: Vec::new(),
        }));
        job
    }

    /// Erases the upload's chunks, unless it has become the job.
    async fn end_upload(
        self,
        upload: Upload,
        submitted: Result<Job, SubmitError>,
    ) -> Result<JobView, SubmitError> {
        if submitted.as_ref().is_ok_and(|job| job.id == upload.id) {
            tracing::info!(job = %upload.id, chunks = upload.chunks, "a job was accepted");
        } else {
            upload.discard().await;
        }
        Ok(self.view_of_new(&submitted?))
    }
}

impl FileUpload {
    /// Only the options that are set count, so that a new option leaves old requests' fingerprints as they are.
    fn head(&self) -> String {
        let options = serde_html_form::to_string(&self.options).unwrap_or_default();
        format!("jobs {} {} {options}", self.format.media_type(), self.gzip)
    }
}

/// A request's body, for the file readers, which block.
struct BlockingReader<'a, R> {
    body: R,
    threads: &'a (dyn Threads + 'static),
}

impl<R: AsyncRead + Unpin> Read for BlockingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.threads.block_on(self.body.read(buffer))
    }
}
