//! Reading clicks in the order in which they were stored, or a link's from its newest.

use std::collections::BTreeSet;
use std::time::Duration;

use linkmill_clicks::log::Log;
use linkmill_model::api::{ClickView, Feed, FeedQuery};
use linkmill_model::visits::{LogHead, Position, Segment, Visit, Visits};
use linkmill_model::{Code, Link, Problem, RefDigest, Serial, limits};
use linkmill_store::{Cursor, Page, PageRequest, Result, keys};
use tokio::time::{Instant, sleep};

use super::campaign_filter::CampaignFilter;
use super::{Chosen, Clicks, views_of};
use crate::caller::Caller;
use crate::links::{LinkName, Links};

const USUAL_LIMIT: usize = 1000;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(200);
/// A page of a campaign's clicks ends after this long, however few it has found.
const SCAN_TIME: Duration = Duration::from_millis(600);
const SEGMENTS_IN_A_READ: usize = 32;

struct Narrowing {
    campaign: CampaignFilter,
    serials: Option<BTreeSet<Serial>>,
}

impl Narrowing {
    fn has(&self, visits: &Visits, visit: &Visit) -> bool {
        self.serials.as_ref().is_none_or(|serials| serials.contains(&visit.serial))
            && self.campaign.picks(visits.membership_of(visit))
    }
}

impl Clicks<'_> {
    pub async fn feed(self, caller: &Caller, query: &FeedQuery) -> Result<Feed> {
        let limit = query.limit.unwrap_or(USUAL_LIMIT);
        if !(1..=limits::CLICKS_ON_A_PAGE).contains(&limit) {
            let message = format!("limit must be from 1 to {}", limits::CLICKS_ON_A_PAGE);
            return Err(Code::InvalidField.because(message).with_field("limit").into());
        }
        let deadline = Instant::now() + LONGEST_WAIT.min(Duration::from_secs(query.wait.unwrap_or(0).into()));
        let mut log = Log::open(&self.0.db, &caller.workspace).await?;
        let mut from = match query.cursor.as_deref().unwrap_or("") {
            "" => log.head.start,
            "now" => log.head.end,
            cursor => log.head.position_of(cursor.parse()?)?,
        };
        let mut narrowing = self.narrowing(caller, query).await?;
        loop {
            let (items, next) = self.page(&log, &narrowing, from, limit).await?;
            if !items.is_empty() || Instant::now() >= deadline || self.0.stopping.is_cancelled() {
                return Ok(Feed { items, next_cursor: log.head.cursor_before(next).to_string() });
            }
            from = next;
            if from == log.head.end {
                sleep(POLL).await;
                log = Log::open(&self.0.db, &caller.workspace).await?;
                // A ref can have gained a link meanwhile.
                if from < log.head.end && query.reference.is_some() {
                    narrowing = self.narrowing(caller, query).await?;
                }
            }
        }
    }

    async fn narrowing(self, caller: &Caller, query: &FeedQuery) -> Result<Narrowing> {
        let campaign = CampaignFilter::new(&self.0.db, caller, query.campaign.as_deref()).await?;
        let mut serials = None;
        if let Some(reference) = &query.reference {
            let (recipient, serials) = (RefDigest::of(reference.trim()), serials.insert(BTreeSet::new()));
            let take = |_, link: Link| serials.extend([link.serial]);
            Links(self.0).for_each_with_ref(&caller.workspace, recipient, take).await?;
        }
        if let Some(key) = &query.key {
            let serial =
                self.serial_of(caller, &LinkName { key: key.clone(), domain: query.domain.clone() }).await?;
            let is_wanted = serials.is_none_or(|of_ref| of_ref.contains(&serial));
            serials = Some(BTreeSet::from_iter(is_wanted.then_some(serial)));
        }
        Ok(Narrowing { campaign, serials })
    }

    /// A deleted link keeps its clicks.
    async fn serial_of(self, caller: &Caller, name: &LinkName) -> Result<Serial> {
        let link = self.0.db.get(&keys::link(&Links(self.0).id_of(name)?)).await?;
        let link = link.filter(|link| link.group.workspace == caller.workspace);
        Ok(link.ok_or_else(|| Problem::not_found("link"))?.serial)
    }

    /// The next clicks from a position on, and the position from which to go on.
    async fn page(
        self,
        log: &Log,
        narrowing: &Narrowing,
        from: Position,
        limit: usize,
    ) -> Result<(Vec<ClickView>, Position)> {
        if from == log.head.end {
            return Ok((Vec::new(), from));
        }
        let _memory = self.0.permits.body(&log.workspace, (1 << 20) + limit * 1024).await?;
        let deadline = Instant::now() + SCAN_TIME;
        let mut numbers: Box<dyn Iterator<Item = u64> + Send> = match &narrowing.serials {
            Some(serials) => Box::new(log.segments_with(serials, from).await?.into_iter()),
            None => Box::new(Segment::numbers_of(&(from..log.head.end))),
        };
        let (mut items, mut in_a_read) = (Vec::new(), limit.div_ceil(Segment::VISITS as usize) + 1);
        let next = loop {
            let read: Vec<_> = numbers.by_ref().take(in_a_read).collect();
            let Some(last) = read.last() else { break log.head.end };
            let segments = log.segments(&read).await?;
            let mut chosen =
                Chosen::among(&segments, |at, visits, visit| at >= from && narrowing.has(visits, visit));
            chosen.truncate(limit - items.len());
            items.extend(views_of(self.0, log, &chosen).await?);
            match chosen.last() {
                Some(last) if items.len() == limit => break last.position + 1,
                _ if Instant::now() >= deadline => break log.head.end.min((last + 1) * Segment::VISITS),
                _ => in_a_read = SEGMENTS_IN_A_READ,
            }
        };
        // What was erased for its age during the read would be a silent gap.
        if next > from && Log::open(&self.0.db, &log.workspace).await?.head.start > from {
            return Err(LogHead::expired().into());
        }
        Ok((items, next))
    }

    /// Newest first.
    pub async fn of_link(
        self,
        caller: &Caller,
        name: &LinkName,
        page: PageRequest,
    ) -> Result<Page<ClickView>> {
        let serials = BTreeSet::from([self.serial_of(caller, name).await?]);
        let before = page.after.and_then(|Cursor(bytes)| bytes.try_into().ok()).map(Position::from_be_bytes);
        let log = Log::open(&self.0.db, &caller.workspace).await?;
        self.newest(&log, &serials, before.unwrap_or(Position::MAX), page.limit).await
    }

    pub(crate) async fn newest(
        self,
        log: &Log,
        serials: &BTreeSet<Serial>,
        before: Position,
        limit: usize,
    ) -> Result<Page<ClickView>> {
        let mut numbers = log.segments_with(serials, 0).await?;
        numbers.retain(|number| *number <= Segment::number_of(before));
        let mut items = Vec::new();
        for numbers in numbers.rchunks(SEGMENTS_IN_A_READ) {
            let segments = log.segments(numbers).await?;
            let mut chosen =
                Chosen::among(&segments, |at, _, visit| at < before && serials.contains(&visit.serial));
            chosen.reverse();
            let first_left_out = chosen.get(limit - items.len()).map(|visit| visit.position);
            chosen.truncate(limit - items.len());
            items.extend(views_of(self.0, log, &chosen).await?);
            if let Some(position) = first_left_out {
                return Ok(Page { items, next: Some(Cursor((position + 1).to_be_bytes().into())) });
            }
        }
        Ok(Page { items, next: None })
    }
}
