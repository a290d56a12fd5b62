//! Listing and searching links. A filter reads the links one by one, for a bounded time.

use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use linkmill_model::api::{LinkView, LinksQuery, List, PageQuery};
use linkmill_model::{Domain, Link, LinkId, Scope};
use linkmill_store::{ListReader, Page, TotalsReader, compute};

use super::caller::Caller;
use super::extract::{Paging, Query, list};
use super::links::{stored_domain, views};
use super::{Answer, AppState};
use crate::app::App;
use crate::redirect::Address;

const SCAN_TIME: Duration = Duration::from_millis(600);
const LARGEST_READ: usize = 4000;

struct Filter<'a> {
    scope: Scope,
    query: &'a LinksQuery,
    domain: Option<Domain>,
    /// In lower case.
    text: Option<String>,
    /// The link whose key is the text, which heads the first page and must not come again.
    listed_first: Option<LinkId>,
}

impl Filter<'_> {
    fn matches_fields(&self, id: &LinkId, link: &Link) -> bool {
        link.belongs_to(&self.scope.workspace)
            && (self.scope.campaign.is_none() || link.scope == self.scope)
            && self.domain.as_ref().is_none_or(|domain| id.domain == *domain)
            && self.query.tag.as_ref().is_none_or(|tag| link.tags.contains(tag))
            && self.query.reference.as_ref().is_none_or(|wanted| link.reference.as_ref() == Some(wanted))
    }

    fn matches(&self, id: &LinkId, link: &Link) -> bool {
        let has_text = |wanted: &String| {
            // A URL is stored with escapes, and searched for with or without them.
            let readable_url =
                percent_encoding::percent_decode_str(link.long_url.as_str()).decode_utf8_lossy();
            let labels = link.title.iter().chain(&link.reference).chain(&link.tags).map(String::as_str);
            let mut texts =
                [id.key.as_str(), link.long_url.as_str(), &readable_url].into_iter().chain(labels);
            texts.any(|text| text.to_lowercase().contains(wanted))
        };
        self.listed_first.as_ref() != Some(id)
            && self.matches_fields(id, link)
            && self.text.as_ref().is_none_or(has_text)
    }
}

/// List or search links
///
/// Newest first. A filter looks at as many links as it can in well under a second, so go on while there is a cursor.
#[utoipa::path(
    get, path = "/api/v1/links", tag = "Links", security(("key" = ["read"])), params(LinksQuery, PageQuery),
    responses((status = 200, description = "A page of links.", body = List<LinkView>))
)]
pub async fn list_links(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<LinksQuery>,
    paging: Paging,
) -> Answer<Json<List<LinkView>>> {
    let scope = caller.scope(query.campaign.as_deref())?;
    let domain = query.domain.as_deref().map(|domain| stored_domain(&app, domain)).transpose()?;
    let text = query.q.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let exact = text.and_then(|text| Address::parse(&app.directory.peek(), text).link_id());
    let is_key = exact.as_ref().is_some_and(|id| text == Some(id.key.as_str()));
    let filter = Filter {
        scope,
        query: &query,
        domain,
        text: text.map(str::to_lowercase),
        listed_first: exact.clone().filter(|_| is_key),
    };

    // A key or a short URL is found at once, however old its link is.
    let mut first = None;
    if let Some(id) = exact.filter(|_| paging.after.is_none()) {
        first = app
            .db
            .links()
            .get(&id)
            .await?
            .filter(|link| filter.matches_fields(&id, link))
            .map(|link| (id, link));
    }
    let is_short_url = |(id, _): &(LinkId, Link)| {
        text.is_some_and(|text| app.directory.peek().site.short_url(id).ends_with(text))
    };
    let page = match first {
        Some(found) if !is_key && is_short_url(&found) => Page { items: vec![found], next: None },
        first => scan(&app, &filter, first.filter(|_| is_key), paging).await?,
    };
    let mut counts = query.clicks.unwrap_or(false).then(|| TotalsReader::new(&app.db));
    Ok(list(Page { items: views(&app, page.items, counts.as_mut()).await?, next: page.next }, |view| view))
}

async fn scan(
    app: &App,
    filter: &Filter<'_>,
    first: Option<(LinkId, Link)>,
    paging: Paging,
) -> Answer<Page<(LinkId, Link)>> {
    let deadline = Instant::now() + SCAN_TIME;
    let mut page = Page { items: Vec::from_iter(first), next: Some(ListReader::before_newest()) };
    let mut reader = ListReader::newest_first(&app.db, filter.scope.clone(), paging.after);
    let mut count = paging.limit + 1;
    loop {
        let batch = reader.next(count).await?;
        let is_last = batch.len() < count;
        let has_more = compute(batch.len() / 4, || {
            batch.into_iter().any(|(cursor, found)| {
                let found = found.filter(|(id, link)| filter.matches(id, link));
                let is_too_many = found.is_some() && page.items.len() == paging.limit;
                if !is_too_many {
                    page.items.extend(found);
                    page.next = Some(cursor);
                }
                is_too_many
            })
        });
        if is_last && !has_more {
            return Ok(Page { next: None, ..page });
        } else if has_more || Instant::now() >= deadline {
            return Ok(page);
        }
        count = LARGEST_READ.min(count * 4);
    }
}
