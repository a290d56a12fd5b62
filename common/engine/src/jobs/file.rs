//! Taking a file: it is streamed into the store as chunks, and becomes a job only once it is all there.

use std::io::{self, Read};
use std::sync::Arc;

use linkmill_backend::Lane;
use linkmill_files::{Input, InputFormat};
use linkmill_model::api::{JobOptions, JobView, Preview};
use linkmill_model::job::{Job, Manifest};
use linkmill_model::rows::Layout;
use linkmill_model::{Code, Defaults, Problem, label, limits};
use linkmill_store::Result;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::InspectReader;

use super::Jobs;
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

/// What a job's options say, checked before any of the file is read.
struct CheckedOptions {
    defaults: Defaults,
    name: Option<String>,
    callback_url: Option<String>,
    /// From before the upload, so that a campaign which is deleted during it stays deleted.
    config_version: u64,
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
        let mut fingerprint = idempotency_key.map(|key| Fingerprint::new(key, &file.head())).transpose()?;
        self.check_capacity(&[Lane::Small, Lane::Medium, Lane::Large]).await?;
        let permit = self.0.permits.upload(file.format == InputFormat::Xlsx).await?;

        // The thread goes on if the client hangs up, so an upload always ends as a job or is erased.
        let (context, caller) = (Arc::clone(self.0), caller.clone());
        self.on_own_thread(move || {
            let (threads, mut upload) = (&*context.threads, Upload::new(&context));
            let FileUpload { format, gzip, options, body, .. } = file;
            let input = Input { format, gzip, options: &options, limits: context.settings.job_limits };
            let hashed =
                InspectReader::new(body, |bytes| fingerprint.iter_mut().for_each(|hash| hash.add(bytes)));
            let layout =
                linkmill_files::read_rows(BlockingReader { body: hashed, threads }, &input, |rows| {
                    Ok(threads.block_on(upload.add(&rows))?)
                });
            drop(permit);
            threads.block_on(Jobs(&context).finish_upload(
                &caller,
                upload,
                layout,
                &options,
                checked,
                fingerprint,
            ))
        })
        .await
    }

    /// How the start of a file would be read. It makes nothing.
    pub async fn preview(self, file: FileUpload) -> Result<Preview> {
        self.check_length(&file)?;
        let permit = self.0.permits.upload(file.format == InputFormat::Xlsx).await?;
        let (limits, threads) = (self.0.settings.job_limits, Arc::clone(&self.0.threads));
        self.on_own_thread(move || {
            let _permit = permit;
            let input = Input { format: file.format, gzip: file.gzip, options: &file.options, limits };
            Ok(linkmill_files::preview(BlockingReader { body: file.body, threads: &*threads }, &input)?)
        })
        .await
    }

    async fn on_own_thread<T, E>(self, work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Problem> + Send + 'static,
    {
        self.0.threads.run(work).await.ok_or_else(|| Code::Internal.because("the file could not be read"))?
    }

    fn check_length(self, file: &FileUpload) -> Result<(), Problem> {
        let most = self.0.settings.job_limits.bytes;
        if !file.gzip && file.length.is_some_and(|length| length > most) {
            return Err(Code::BodyTooLarge.because(format!("a job has {most} bytes at most: split the file")));
        }
        Ok(())
    }

    async fn check_options(self, caller: &Caller, options: &JobOptions) -> Result<CheckedOptions> {
        let defaults = Defaults::new(options)?;
        if let Some(domain) = &defaults.domain {
            self.0.config.fresh().await?.resolve(&caller.workspace, domain)?;
        }
        let name = label("name", options.name.as_deref().unwrap_or(""), limits::LABEL_BYTES)?;
        let callback_url = self.checked_callback(options.callback_url.as_deref())?;
        Ok(CheckedOptions {
            defaults,
            name: name.map(str::to_owned),
            callback_url,
            config_version: self.config_version().await?,
        })
    }

    /// Makes a job of the upload if its file was read to the end. Otherwise its chunks are erased.
    async fn finish_upload(
        self,
        caller: &Caller,
        upload: Upload,
        layout: Result<Layout, Problem>,
        options: &JobOptions,
        CheckedOptions { defaults, name, callback_url, config_version }: CheckedOptions,
        fingerprint: Option<Fingerprint>,
    ) -> Result<JobView, SubmitError> {
        let submit = async {
            let (mode, chunk_rows) = (options.mode.unwrap_or_default(), upload.chunk_rows.clone());
            let manifest = Manifest { mode, layout: layout?, defaults, chunk_rows };
            let mut job = Job::of_rows(upload.id, caller.workspace.clone(), &manifest, self.0.clock.now());
            (job.name, job.callback_url, job.config_version) = (name, callback_url, config_version);
            self.submit(caller, job, Some((&upload, &manifest)), fingerprint).await
        };
        let submitted = submit.await;
        if submitted.as_ref().is_ok_and(|job| job.id == upload.id) {
            tracing::info!(job = %upload.id, chunks = upload.chunk_rows.len(), "a job was accepted");
        } else {
            upload.discard().await;
        }
        Ok(self.view_of_new(&submitted?))
    }
}

impl FileUpload {
    /// Only the options that are set count, so that a new option leaves old requests' fingerprints as they are.
    fn head(&self) -> String {
        let options = serde_urlencoded::to_string(&self.options).unwrap_or_default();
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
