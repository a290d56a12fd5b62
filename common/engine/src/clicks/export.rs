//! The clicks of a range of time, as a file. Several stretches of the log are made into text at once.

use std::io::Write;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_clicks::log::Log;
use linkmill_files::clicks_as_text;
use linkmill_model::api::{ClickExportQuery, OutputFormat};
use linkmill_model::audit::Action;
use linkmill_model::dates::time_range;
use linkmill_model::{Code, Time};
use linkmill_store::Result;
use serde_json::json;

use super::campaign_filter::CampaignFilter;
use super::{Chosen, Clicks, views_of};
use crate::audit::Audit;
use crate::caller::Caller;
use crate::context::Context;

const SEGMENTS_IN_A_PIECE: usize = 8;

/// An export that is ready to be written.
pub struct ClickExport {
    pub format: OutputFormat,
    context: Arc<Context>,
    log: Log,
    campaign: CampaignFilter,
    times: Range<Time>,
}

impl Clicks<'_> {
    pub async fn export(self, caller: &Caller, query: ClickExportQuery) -> Result<ClickExport> {
        let format = query.format.unwrap_or_default();
        if format == OutputFormat::Xlsx {
            let message = "clicks are too many for a sheet: format must be csv or jsonl";
            return Err(Code::InvalidField.because(message).with_field("format").into());
        }
        let export = ClickExport {
            format,
            context: Arc::clone(self.0),
            times: time_range(query.from.as_deref(), query.to.as_deref(), query.time_zone.as_deref())?,
            campaign: CampaignFilter::new(&self.0.db, caller, query.campaign.as_deref()).await?,
            log: Log::open(&self.0.db, &caller.workspace).await?,
        };
        Audit(self.0)
            .note_export(caller, Action::ClicksExported, query.campaign.as_deref(), json!(query))
            .await?;
        Ok(export)
    }
}

impl ClickExport {
    /// `is_abandoned` stops it early: with a filter it may write nothing for a long time, and so not notice
    /// that its reader has gone.
    pub async fn write_to(self, mut out: impl Write, is_abandoned: impl Fn() -> bool) -> Result<()> {
        let numbers = self.log.segments_during(&self.times).await?;
        let (export, broke_off) = (Arc::new(self), || Code::Internal.because("the download broke off"));
        let start = |numbers: &[u64]| {
            let (on_thread, numbers) = (Arc::clone(&export), numbers.to_vec());
            let text = export
                .context
                .threads
                .run(move || on_thread.context.threads.block_on(on_thread.text_of(&numbers)));
            async move { text.await.ok_or_else(broke_off)? }
        };
        let pieces = numbers.chunks(SEGMENTS_IN_A_PIECE).take_while(|_| !is_abandoned());
        let mut texts =
            pin!(stream::iter(pieces).map(start).buffered(export.context.threads.useful_for_a_transfer()));
        // It waits for the first rows, since an error can be answered only until the first byte is out.
        let mut header = clicks_as_text(&[], export.format, true)?;
        let mut send = |bytes: &[u8]| out.write_all(bytes).map_err(|_| broke_off());
        while let Some(text) = texts.try_next().await? {
            send(&std::mem::take(&mut header)).and_then(|()| send(&text))?;
        }
        Ok(send(&header)?)
    }

    async fn text_of(&self, numbers: &[u64]) -> Result<Vec<u8>> {
        let segments = self.log.segments(numbers).await?;
        let chosen = Chosen::among(&segments, |_, visits, visit| {
            self.times.contains(&visits.time_of(visit)) && self.campaign.picks(visits.membership_of(visit))
        });
        Ok(clicks_as_text(&views_of(&self.context, &self.log, &chosen).await?, self.format, false)?)
    }
}
