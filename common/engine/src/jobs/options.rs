//! A job's options, completed from an earlier job's and checked before any of its file is read.

use std::sync::Arc;

use linkmill_model::api::JobOptions;
use linkmill_model::{Code, Defaults, Domain, SiteConfig, label, limits, quote};
use linkmill_store::{Result, keys};

use super::Jobs;
use crate::caller::Caller;

pub(super) struct CheckedOptions {
    pub options: JobOptions,
    /// As the job keeps them.
    pub json: String,
    pub name: Option<String>,
    pub callback_url: Option<String>,
    pub key_prefixes: Vec<(Domain, String)>,
    pub config: Arc<SiteConfig>,
}

impl Jobs<'_> {
    pub(super) async fn check_options(self, caller: &Caller, given: &JobOptions) -> Result<CheckedOptions> {
        let options = match given.like.as_deref().map(str::trim).filter(|id| !id.is_empty()) {
            Some(id) => given.clone().over(self.options_of(caller, id).await?),
            None => given.clone(),
        };
        let config = self.0.config.fresh().await?;
        if let Some(domain) = &Defaults::new(&options)?.domain {
            config.resolve(&caller.workspace, domain)?;
        }
        let name =
            label("name", options.name.as_deref().unwrap_or(""), limits::LABEL_BYTES)?.map(str::to_owned);
        let callback_url =
            self.checked_callback(options.callback_url.as_deref().filter(|url| !url.is_empty()))?;
        let key_prefixes = config.key_prefixes(&caller.workspace);
        Ok(CheckedOptions { json: options.to_json()?, options, name, callback_url, key_prefixes, config })
    }

    async fn options_of(self, caller: &Caller, id: &str) -> Result<JobOptions> {
        let job = match id.parse() {
            Ok(id) => self.0.db.get(&keys::job(&caller.workspace, id)).await?,
            Err(_) => None,
        };
        let why = match job.map(|job| JobOptions::of_report(job.report.as_deref()?)) {
            Some(Some(options)) => return Ok(options),
            Some(None) => "has no options, since it had no file or is older than this version",
            None => "is not in this workspace, or has been erased",
        };
        let message = format!("like: the job {} {why}; give the options themselves", quote(id));
        Err(Code::InvalidField.because(message).with_field("like").into())
    }
}
