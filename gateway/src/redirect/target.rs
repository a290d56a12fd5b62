use std::sync::Arc;

use linkmill_model::{Directory, Link, LinkState, Scope, Serial, Settings, Time, query};

/// A link as the cache holds it: as little as a redirect needs.
#[derive(Clone)]
pub struct Target {
    /// With its UTM parameters.
    pub location: Arc<str>,
    pub scope: Arc<Scope>,
    pub serial: Serial,
    pub has_imported_clicks: bool,
    expires_at: Time,
    /// The whole link, if it is paused or deleted, or has any setting but an expiry and UTM fields.
    pub special: Option<Arc<Link>>,
}

const NEVER: Time = Time::from_millis(i64::MAX);

impl Target {
    pub fn new(mut link: Link, scope: Arc<Scope>) -> Self {
        let Settings { expires_at, utm, .. } = &link.settings;
        let plain = Settings { expires_at: *expires_at, utm: utm.clone(), ..Settings::default() };
        let is_plain =
            link.state == LinkState::Active && link.password_hash.is_none() && link.settings == plain;
        (link.title, link.tags, link.reference) = (None, Vec::new(), None);
        Self {
            location: query::with_utm(link.long_url.as_str(), &plain.utm).into(),
            scope,
            serial: link.serial,
            has_imported_clicks: link.imported_clicks > 0,
            expires_at: plain.expires_at.unwrap_or(NEVER),
            special: (!is_plain).then(|| Arc::new(link)),
        }
    }

    /// Whether every visitor gets a 302 to `location` now.
    pub fn redirects_plainly(&self, directory: &Directory, now: Time) -> bool {
        self.special.is_none()
            && now < self.expires_at
            && directory.hold(&self.scope).allows(now)
            && !directory.is_blocked(&self.location)
    }

    /// Its share of the cache's memory, the cache's own bookkeeping included.
    pub fn weight(&self) -> u64 {
        let urls = |link: &Link| {
            link.settings
                .destinations()
                .chain([&link.long_url])
                .map(|url| url.as_str().len() + 80)
                .sum::<usize>()
        };
        (200 + self.location.len() + self.special.as_deref().map_or(0, |link| size_of::<Link>() + urls(link)))
            as u64
    }
}
