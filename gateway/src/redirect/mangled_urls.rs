//! Which link each mangled short URL has lately been found to mean.
//!
//! A key that is made later can fit such a URL better, and no change log tells of new keys. So an answer holds only
//! for a second, and only until this gateway hears of a job's end.

use std::time::Duration;

use compact_str::CompactString;
use linkmill_engine::Engine;
use linkmill_model::{Domain, Key, LinkId, VisitedText};
use linkmill_store::Result;
use quick_cache::sync::Cache;
use tokio::time::Instant;

const URLS_KEPT: usize = 5000;
const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct MangledUrls(Cache<Url, Answer>);

#[derive(PartialEq, Eq, Hash)]
struct Url {
    domain: Domain,
    text: CompactString,
    /// Parameters such as `fbclid` differ at each visit, so one entry stands for all.
    has_parameters_after: bool,
}

#[derive(Clone)]
struct Answer {
    key: Key,
    asked_at: Instant,
    jobs_ended: u64,
}

pub struct Remembered {
    pub id: LinkId,
    pub is_fresh: bool,
}

impl Url {
    fn whole(domain: &Domain, text: VisitedText) -> Self {
        Self { domain: domain.clone(), text: text.as_str().into(), has_parameters_after: false }
    }

    fn with_any_parameters(domain: &Domain, text: VisitedText) -> Option<Self> {
        Some(Self {
            domain: domain.clone(),
            text: text.before_parameters()?.into(),
            has_parameters_after: true,
        })
    }
}

impl Default for MangledUrls {
    fn default() -> Self {
        Self(Cache::new(URLS_KEPT))
    }
}

impl MangledUrls {
    pub fn remembered(&self, engine: &Engine, domain: &Domain, text: VisitedText) -> Option<Remembered> {
        let urls = Url::with_any_parameters(domain, text).into_iter().chain([Url::whole(domain, text)]);
        let answer = urls.filter_map(|url| self.0.get(&url)).max_by_key(|answer| answer.asked_at)?;
        let is_fresh =
            answer.asked_at.elapsed() < FRESH_FOR && answer.jobs_ended == engine.visits().jobs_ended();
        Some(Remembered { id: LinkId { domain: domain.clone(), key: answer.key }, is_fresh })
    }

    pub async fn ask_store(
        &self,
        engine: &Engine,
        domain: &Domain,
        text: VisitedText<'_>,
    ) -> Result<Option<LinkId>> {
        let (asked_at, jobs_ended) = (Instant::now(), engine.visits().jobs_ended());
        let Some(meant) = engine.visits().meant_by(domain, text).await? else { return Ok(None) };
        let url = Url::with_any_parameters(domain, text).filter(|_| meant.with_any_parameters);
        let answer = Answer { key: meant.id.key.clone(), asked_at, jobs_ended };
        self.0.insert(url.unwrap_or_else(|| Url::whole(domain, text)), answer);
        Ok(Some(meant.id))
    }
}
