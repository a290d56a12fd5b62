//! The few facts that apply to many links at once: domains, blocked hosts, and campaigns that are
//! paused, expiring or being deleted. Every process keeps them in memory.

use std::borrow::Borrow;
use std::hash::Hash;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    CampaignState, Domain, Generation, Key, LinkGroup, LinkId, LongUrl, ShortUrl, Site, Time, WorkspaceName,
    host_of, limits,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConfigEntry {
    Domain(DomainEntry),
    BlockedHost(Domain),
    Campaign(LinkGroup, CampaignState),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainEntry {
    pub name: Domain,
    pub workspace: WorkspaceName,
    pub root_url: Option<LongUrl>,
    pub created_at: Time,
    /// A removed domain stays its owner's, so that its old short URLs never mean something else.
    pub removed: bool,
}

pub struct SiteConfig {
    /// Goes up with every change.
    pub version: u64,
    pub site: Site,
    domains: HashMap<Domain, DomainEntry>,
    blocked: HashSet<Domain>,
    campaigns: HashMap<LinkGroup, CampaignState>,
}

impl DomainEntry {
    pub(crate) fn serves(&self, workspace: &WorkspaceName) -> bool {
        self.workspace == *workspace && !self.removed
    }
}

/// The link that a path, without its first slash, asks for on an added domain or the default one.
pub fn link_at(domain: Option<&DomainEntry>, path: &str) -> Option<LinkId> {
    if domain.is_some_and(|domain| domain.removed) {
        return None;
    }
    let domain = domain.map_or(Domain::DEFAULT, |domain| domain.name.clone());
    Some(LinkId { domain, key: Key::from_path(path)? })
}

impl SiteConfig {
    pub fn new(site: Site, version: u64, entries: Vec<ConfigEntry>) -> Self {
        let mut config = Self {
            version,
            site,
            domains: HashMap::default(),
            blocked: HashSet::default(),
            campaigns: HashMap::default(),
        };
        for entry in entries {
            match entry {
                ConfigEntry::Domain(domain) => {
                    config.domains.insert(domain.name.clone(), domain);
                }
                ConfigEntry::BlockedHost(host) => {
                    config.blocked.insert(host);
                }
                ConfigEntry::Campaign(group, state) => {
                    config.campaigns.insert(group, state);
                }
            }
        }
        config
    }

    /// A configuration that is older than the campaign has the state of an earlier one of that name.
    pub fn campaign_state(&self, group: &LinkGroup, generation: Generation) -> CampaignState {
        self.campaigns.get(group).filter(|_| generation <= self.version).copied().unwrap_or_default()
    }

    /// Whether the campaign may be paused, or be given an expiry.
    pub fn has_room_for(&self, group: &LinkGroup) -> bool {
        let of_workspace = self.campaigns.keys().filter(|other| other.workspace == group.workspace);
        self.campaigns.contains_key(group) || of_workspace.count() < limits::RESTRICTED_CAMPAIGNS
    }

    pub fn domains(&self) -> impl Iterator<Item = &DomainEntry> {
        self.domains.values()
    }

    pub fn domain<Name: Hash + Eq + ?Sized>(&self, name: &Name) -> Option<&DomainEntry>
    where
        Domain: Borrow<Name>,
    {
        self.domains.get(name)
    }

    pub fn blocked_hosts(&self) -> impl ExactSizeIterator<Item = &Domain> {
        self.blocked.iter()
    }

    /// The added domain that a `Host` header names. `None` is the default domain. The header is
    /// asked for only if there are added domains, which saves the redirect a look-up.
    pub fn domain_serving<'a>(&self, host: impl FnOnce() -> Option<&'a str>) -> Option<&DomainEntry> {
        if self.domains.is_empty() {
            return None;
        }
        let host = host().filter(|host| *host != self.site.host().as_str())?;
        let host = CompactString::new(host).to_ascii_lowercase();
        let (without_port, _) = host_of(&host);
        let found = self.domain(host.as_str()).or_else(|| self.domain(without_port));
        found.filter(|domain| !domain.name.is_default())
    }

    /// Takes a short URL on one of this service's domains, with or without its scheme, or a bare key.
    pub fn parse_short_url<'a>(&self, text: &'a str) -> ShortUrl<'a> {
        ShortUrl::parse(text, |host| self.is_own_host(host))
    }

    /// Whether the text is a URL on one of this service's domains, and has a key.
    pub fn is_short_url(&self, text: &str) -> bool {
        let url = ShortUrl::parse(text, |_| true);
        url.host.is_some_and(|host| self.is_own_host(host)) && url.key().is_ok()
    }

    fn is_own_host(&self, host: &str) -> bool {
        host.eq_ignore_ascii_case(self.site.host().as_str()) || self.domain_serving(|| Some(host)).is_some()
    }

    /// Whether the URL's host, or a domain above it, is on the blocklist.
    pub fn is_blocked(&self, url: &str) -> bool {
        if self.blocked.is_empty() {
            return false;
        }
        let (host, _) = host_of(url);
        let mut host_and_parents = std::iter::successors(Some(host), |host| Some(host.split_once('.')?.1));
        host_and_parents.any(|host| self.blocked.contains(host))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CampaignName;

    #[test]
    fn one_workspace_cannot_use_up_the_room_for_paused_campaigns_of_another() {
        let group = |workspace, number: usize| {
            let name = CampaignName::parse(&number.to_string()).unwrap();
            LinkGroup::of_campaign(&WorkspaceName::parse(workspace).unwrap(), name)
        };
        let paused = CampaignState { paused: true, ..CampaignState::default() };
        let with = |count| {
            let entries = (0..count).map(|number| ConfigEntry::Campaign(group("sales", number), paused));
            SiteConfig::new(Site::parse("https://go.example").unwrap(), 1, entries.collect())
        };
        let (full, new) = (with(limits::RESTRICTED_CAMPAIGNS), group("sales", usize::MAX));
        assert!(with(limits::RESTRICTED_CAMPAIGNS - 1).has_room_for(&new) && !full.has_room_for(&new));
        assert!(full.has_room_for(&group("sales", 0)) && full.has_room_for(&group("support", 0)));
    }
}
