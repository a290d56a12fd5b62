use std::sync::Arc;

use linkmill_model::{
    Availability, Link, LinkState, LinkStatus, LongUrl, Membership, Serial, Settings, SiteConfig, Time, query,
};

/// A link as the cache holds it: as little as a redirect needs.
#[derive(Clone)]
pub struct Target {
    /// With its UTM parameters.
    pub location: Arc<str>,
    pub membership: Arc<Membership>,
    pub serial: Serial,
    pub has_imported_clicks: bool,
    /// [`Time::LATEST`] takes the place of `None`, which would cost eight bytes more for each cached link.
    expires_at: Time,
    /// The whole link, if it is paused or deleted, or has any setting but an expiry and UTM fields.
    pub special: Option<Arc<Link>>,
}

/// The cache's own bookkeeping for one link, and the allocator's for one URL.
const ENTRY_BYTES: usize = 200;
const URL_BYTES: usize = 80;

impl Target {
    pub fn new(mut link: Link, membership: Arc<Membership>) -> Self {
        let Settings { expires_at, utm, .. } = &link.settings;
        let plain = Settings { expires_at: *expires_at, utm: utm.clone(), ..Settings::default() };
        let is_plain =
            link.state == LinkState::Active && link.password_hash.is_none() && link.settings == plain;
        (link.title, link.tags) = (None, Vec::new());
        Self {
            location: query::with_utm(link.long_url.as_str(), &plain.utm).into(),
            membership,
            serial: link.serial,
            has_imported_clicks: link.imported_clicks > 0,
            expires_at: plain.expires_at.unwrap_or(Time::LATEST),
            special: (!is_plain).then(|| Arc::new(link)),
        }
    }

    /// Whether every visitor gets a 302 to `location` now.
    pub fn redirects_plainly(&self, config: &SiteConfig, now: Time) -> bool {
        self.special.is_none() && self.plain_status(config, now) == LinkStatus::Active
    }

    /// For a link that is not `special`.
    pub fn plain_status(&self, config: &SiteConfig, now: Time) -> LinkStatus {
        let Membership { group, generation } = &*self.membership;
        let open = Availability::until(Some(self.expires_at), &self.location, group);
        Availability { generation: *generation, ..open }.status(config, now)
    }

    pub fn campaigns_fallback<'a>(&self, config: &'a SiteConfig) -> Option<&'a LongUrl> {
        config.campaign_state(&self.membership.group, self.membership.generation).fallback_url.as_ref()
    }

    /// An estimate of its bytes in the cache.
    pub fn weight(&self) -> u64 {
        let mut bytes = ENTRY_BYTES + self.location.len();
        if let Some(link) = &self.special {
            let urls = link.settings.destinations().chain([&link.long_url]);
            bytes += size_of::<Link>() + urls.map(|url| URL_BYTES + url.as_str().len()).sum::<usize>();
        }
        bytes as u64
    }
}
