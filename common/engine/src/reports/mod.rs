//! Reports: clicks and conversions by campaign, variant, label, tag or link, for any range of time.
//!
//! Nothing is counted ahead for them. A report reads the range's part of the click log and counts by link
//! (`clicks.rs`), and then goes through the list's pages, which say what item each link belongs to (`items.rs`).

mod clicks;
mod figures;
mod items;
mod recipients;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::Order;
use linkmill_clicks::log::{Log, StoredSegment};
use linkmill_model::api::{Report, ReportBy, ReportQuery};
use linkmill_model::conversion::{self, Conversion};
use linkmill_model::dates::time_range;
use linkmill_model::{Code, LinkGroup, Membership, Problem, Time};
use linkmill_store::records::ListPage;
use linkmill_store::repo::links;
use linkmill_store::repo::list_reader::Pages;
use linkmill_store::{Result, Scan, keys};

use self::clicks::ClickCounts;
use self::items::Items;
use self::recipients::Recipients;
use crate::caller::Caller;
use crate::campaigns::Campaigns;
use crate::context::Context;
use crate::conversions::Conversions;

const USUAL_LIMIT: usize = 100;
const MOST_ITEMS: usize = 10_000;
const SEGMENTS_IN_A_PIECE: usize = 16;

#[derive(Clone, Copy)]
pub struct Reports<'a>(pub(crate) &'a Arc<Context>);

/// What a report is asked for, checked.
struct Question {
    group: LinkGroup,
    /// The one campaign, or all of the workspace's.
    campaigns: Vec<Membership>,
    by: ReportBy,
    times: Range<Time>,
    limit: usize,
    tag_prefix: String,
}

fn failed() -> Problem {
    Code::Internal.because("the report could not be made")
}

fn no_room(error: std::io::Error) -> Problem {
    Code::Internal.because(format!("the recipients cannot be counted in a temporary file: {error}"))
}

impl Reports<'_> {
    /// Of a campaign, or without a name of the whole workspace.
    pub async fn report(self, caller: &Caller, campaign: Option<&str>, query: ReportQuery) -> Result<Report> {
        let question = self.question(caller.group(campaign)?, query).await?;
        let (permit, context) = (self.0.permits.report(&caller.workspace).await?, Arc::clone(self.0));
        let answer = self.0.threads.run(move || {
            let _permit = permit;
            context.threads.block_on(Reports(&context).answer(&question))
        });
        answer.await.ok_or_else(failed)?
    }

    async fn question(self, group: LinkGroup, query: ReportQuery) -> Result<Question> {
        let invalid =
            |field, message: &str| Err(Code::InvalidField.because(message).with_field(field).into());
        let by =
            query.by.unwrap_or(if group.campaign.is_some() { ReportBy::Link } else { ReportBy::Campaign });
        let limit = query.limit.unwrap_or(USUAL_LIMIT);
        if !(1..=MOST_ITEMS).contains(&limit) {
            return invalid("limit", &format!("limit must be from 1 to {MOST_ITEMS}"));
        }
        if query.tag_prefix.is_some() && by != ReportBy::Tag {
            return invalid("tagPrefix", "tagPrefix goes only with by=tag");
        }
        let times = time_range(query.from.as_deref(), query.to.as_deref(), query.time_zone.as_deref())?;
        let campaigns = match group.campaign {
            Some(_) => vec![Campaigns(self.0).find(&group).await?],
            None => Scan::ascending(&self.0.db, keys::campaigns(&group.workspace)).all().await?,
        };
        let live = campaigns.iter().filter(|campaign| !campaign.is_deleted);
        let campaigns = live.map(|campaign| campaign.membership(&group.workspace)).collect();
        Ok(Question {
            group,
            campaigns,
            by,
            times,
            limit,
            tag_prefix: query.tag_prefix.unwrap_or_default().to_lowercase(),
        })
    }

    async fn answer(self, question: &Question) -> Result<Report> {
        let conversions = Conversions(self.0).during(&question.group.workspace, &question.times).await?;
        let times = self.times_to_read(question, &conversions).await?;
        let log = Log::open(&self.0.db, &question.group.workspace).await?;
        let numbers = if times.is_empty() { Vec::new() } else { log.segments_during(&times).await? };
        let start = |numbers: &[u64]| {
            let (threads, log, numbers) = (Arc::clone(&self.0.threads), log.clone(), numbers.to_vec());
            let unpack =
                move || threads.block_on(log.stored(&numbers))?.iter().map(StoredSegment::unpack).collect();
            let segments = self.0.threads.run::<Result<Vec<_>>, _>(unpack);
            async move { segments.await.ok_or_else(failed)? }
        };
        let mut pieces = stream::iter(numbers.chunks(SEGMENTS_IN_A_PIECE))
            .map(start)
            .buffered(2 * self.0.threads.useful_for_a_transfer());
        let mut counts = ClickCounts::new(question, &conversions);
        while let Some(segments) = pieces.try_next().await? {
            segments.iter().for_each(|segment| counts.add(&segment.visits));
        }

        let recipients = Recipients::within(self.0.settings.memory.refs_of_a_report());
        let mut items = Items::new(question, counts.finish(), recipients);
        let mut pages = Pages::new(&self.0.db, &question.group, None, Order::Ascending, None);
        while let Some((_, page)) = pages.next().await? {
            let tags =
                if question.by == ReportBy::Tag { self.tags_left_to_links(&page).await? } else { Vec::new() };
            items.add(&page, tags).map_err(no_room)?;
        }
        Ok(items.finish(&self.0.config.peek().site).map_err(no_room)?)
    }

    /// Conversions need the clicks before the range too. A campaign needs none from before its first click.
    async fn times_to_read(self, question: &Question, conversions: &[Conversion]) -> Result<Range<Time>> {
        let window = if conversions.is_empty() { Duration::ZERO } else { conversion::WINDOW };
        let times = question.times.start - window..question.times.end;
        if question.group.campaign.is_none() {
            return Ok(times);
        }
        let span = linkmill_clicks::campaign_totals(&self.0.db, &question.campaigns).await?[0].span;
        let within = |(first, last): (Time, Time)| {
            times.start.max(first)..times.end.min(last + window + Duration::from_secs(1))
        };
        Ok(span.map(within).unwrap_or_default())
    }

    /// Those of each link whose tags did not fit the page, in order.
    async fn tags_left_to_links(self, page: &ListPage) -> Result<Vec<Vec<String>>> {
        let left = page.ids.iter().zip(&page.facts).filter(|(_, facts)| facts.tags.is_none());
        let links = links::get_many(&self.0.db, &Vec::from_iter(left.map(|(id, _)| id.clone()))).await?;
        Ok(links.into_iter().map(|link| link.map(|link| link.tags).unwrap_or_default()).collect())
    }
}
