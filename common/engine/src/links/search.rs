//! Listing and searching links. A ref or a tag is found by the lists alone. Any other filter reads the links
//! one by one, for a bounded time.

use std::time::Duration;

use linkmill_model::api::{LinkView, LinksQuery};
use linkmill_model::{Domain, Link, LinkGroup, LinkId, RefHash, link_at};
use linkmill_store::records::Sought;
use linkmill_store::repo::list_reader::{ListReader, Listed};
use linkmill_store::{Cursor, Page, PageRequest, Record, Result, compute, keys};
use percent_encoding::percent_decode_str;
use tokio::time::Instant;

use super::Links;
use crate::caller::Caller;

const SCAN_TIME: Duration = Duration::from_millis(600);
/// A page ends early once its links have so many bytes.
const PAGE_BYTES: usize = 1 << 20;
/// A cursor that begins with this is among the links whose ref is the text. No list's own cursor does.
const AMONG_EXACT_REFS: u8 = 0xfe;

type Found = (LinkId, Link);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    ExactRefs,
    Others,
}

struct Filter<'a> {
    group: LinkGroup,
    query: &'a LinksQuery,
    domain: Option<Domain>,
    /// In lower case.
    text: Option<String>,
    /// The link whose key the text means. It heads the first page, and must not come again.
    listed_first: Option<LinkId>,
    /// The links whose ref is this come next, and then the other matches.
    exact_ref: Option<&'a str>,
}

impl Links<'_> {
    /// Newest first.
    pub async fn list(self, caller: &Caller, query: LinksQuery, page: PageRequest) -> Result<Page<LinkView>> {
        // The links, their views and the JSON of those are all in memory at the end.
        let _memory = self.0.permits.body(&caller.workspace, PAGE_BYTES + page.limit * 4096).await?;
        let text = query.q.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let named = if let Some(text) = text { self.meant_by(text).await? } else { None };
        let text_is_key = text.is_some_and(|text| self.0.config.peek().parse_short_url(text).host.is_none());
        let filter = Filter {
            group: caller.group(query.campaign.as_deref())?,
            query: &query,
            domain: query.domain.as_deref().map(|domain| self.stored_domain(domain)).transpose()?,
            text: text.map(str::to_lowercase),
            listed_first: named.clone().filter(|_| text_is_key),
            exact_ref: text,
        };

        // A key or a short URL is found at once, however old its link is.
        let mut exact = None;
        if let Some(id) = named.filter(|_| page.after.is_none()) {
            let link = self.0.db.get(&keys::link(&id)).await?;
            exact = link.filter(|link| filter.matches_fields(&id, link)).map(|link| (id, link));
        }
        let Page { items, next } = match exact {
            Some(found) if text_is_key => self.search(&filter, Some(found), page).await?,
            Some(found) => Page { items: vec![found], next: None },
            None => self.search(&filter, None, page).await?,
        };
        Ok(Page { items: self.views(items, query.clicks == Some(true)).await?, next })
    }

    /// The link whose key or short URL the text is exactly.
    pub(crate) fn link_named_by(self, text: &str) -> Option<LinkId> {
        let config = self.0.config.peek();
        let url = config.parse_short_url(text);
        link_at(config.domain_serving(|| url.host), url.path)
    }

    async fn search(
        self,
        filter: &Filter<'_>,
        first: Option<Found>,
        request: PageRequest,
    ) -> Result<Page<Found>> {
        let PageRequest { mut after, limit } = request;
        let mut items = Vec::from_iter(first);
        let is_among_refs =
            after.as_ref().is_none_or(|Cursor(cursor)| cursor.first() == Some(&AMONG_EXACT_REFS));
        if let Some(reference) = filter.exact_ref.filter(|_| is_among_refs) {
            let after = after.take().map(|Cursor(cursor)| Cursor(cursor[1..].to_vec()));
            let (sought, request) = (Sought::one_ref(RefHash::of(reference)), PageRequest { after, limit });
            let page = self.scan(filter, Stage::ExactRefs, Some(sought), items, request).await?;
            if let Some(Cursor(next)) = page.next {
                return Ok(Page { next: Some(Cursor([&[AMONG_EXACT_REFS], &next[..]].concat())), ..page });
            }
            items = page.items;
        }
        let LinksQuery { reference, tag, .. } = filter.query;
        let sought =
            reference.as_deref().map(RefHash::of).map(Sought::one_ref).or(tag.clone().map(Sought::Tag));
        self.scan(filter, Stage::Others, sought, items, PageRequest { after, limit }).await
    }

    async fn scan(
        self,
        filter: &Filter<'_>,
        stage: Stage,
        sought: Option<Sought>,
        items: Vec<Found>,
        request: PageRequest,
    ) -> Result<Page<Found>> {
        let deadline = Instant::now() + SCAN_TIME;
        let mut page =
            Page { items, next: Some(request.after.clone().unwrap_or_else(ListReader::before_newest)) };
        let mut list = ListReader::newest_first(&self.0.db, filter.group.clone(), sought, request.after);
        let mut count = request.limit + 1;
        loop {
            let batch = list.next(count).await?;
            let items_if_all_match = page.items.len() + batch.len();
            let is_full = compute(batch.len() / 4, || filter.fill(stage, &mut page, batch, request.limit));
            if list.has_ended && !is_full {
                return Ok(Page { next: None, ..page });
            }
            // While every link matches, the page is soon full, and its length should not depend on the load.
            if is_full || (page.items.len() < items_if_all_match && Instant::now() >= deadline) {
                return Ok(page);
            }
            count = usize::MAX;
        }
    }
}

impl Filter<'_> {
    /// Adds the batch's matches to the page, and moves its cursor on. True if a match no longer fitted.
    fn fill(&self, stage: Stage, page: &mut Page<Found>, batch: Vec<Listed>, limit: usize) -> bool {
        let mut bytes: usize = page.items.iter().map(|(_, link)| link.plain_size()).sum();
        for Listed { cursor, link } in batch {
            if let Some(found) = link.filter(|(id, link)| self.matches(stage, id, link)) {
                if page.items.len() == limit || bytes >= PAGE_BYTES {
                    return true;
                }
                bytes += found.1.plain_size();
                page.items.push(found);
            }
            page.next = Some(cursor);
        }
        false
    }

    fn matches(&self, stage: Stage, id: &LinkId, link: &Link) -> bool {
        let has_exact_ref = self.exact_ref.is_some() && link.reference.as_deref() == self.exact_ref;
        has_exact_ref == (stage == Stage::ExactRefs)
            && self.listed_first.as_ref() != Some(id)
            && self.matches_fields(id, link)
            && self.text.as_ref().is_none_or(|text| has_text(id, link, text))
    }

    fn matches_fields(&self, id: &LinkId, link: &Link) -> bool {
        link.belongs_to(&self.group.workspace)
            && (self.group.campaign.is_none() || link.group == self.group)
            && self.domain.as_ref().is_none_or(|domain| id.domain == *domain)
            && self.query.tag.as_ref().is_none_or(|tag| link.tags.contains(tag))
            && self.query.reference.as_ref().is_none_or(|wanted| link.reference.as_ref() == Some(wanted))
    }
}

fn has_text(id: &LinkId, link: &Link, wanted: &str) -> bool {
    // A URL is stored with escapes, and searched for with or without them.
    let readable_url = percent_decode_str(link.long_url.as_str()).decode_utf8_lossy();
    let labels = link.title.iter().chain(&link.reference).chain(&link.tags).map(String::as_str);
    let mut texts = [id.key.as_str(), link.long_url.as_str(), &readable_url].into_iter().chain(labels);
    texts.any(|text| text.to_lowercase().contains(wanted))
}
