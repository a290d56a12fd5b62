//! The few facts that apply to many links at once: domains, blocked hosts, and campaigns that are
//! paused, expiring or being deleted, or have a fallback. Every process keeps them in memory.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    CampaignState, Domain, DomainEntry, Generation, Key, LinkGroup, LinkId, ShortUrl, Site, WorkspaceName,
    host_of, limits,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConfigEntry {
    Domain(DomainEntry),
    BlockedHost(Domain),
    Campaign(LinkGroup, CampaignState),
    /// A host that is or was the base URL's. It takes the place of a domain of that name.
    DefaultHost(Domain),
}

impl ConfigEntry {
    /// The host of this entry, if it is or was the base URL's.
    pub fn default_host(&self) -> Option<&Domain> {
        match self {
            Self::DefaultHost(host) => Some(host),
            Self::Domain(domain) if domain.is_taken_by_default => Some(&domain.name),
            _ => None,
        }
    }
}

pub struct SiteConfig {
    /// Goes up with every change.
    pub version: u64,
    pub site: Site,
    domains: HashMap<Domain, Arc<DomainEntry>>,
    blocked: HashSet<Domain>,
    campaigns: HashMap<LinkGroup, CampaignState>,
}

/// The link that a path, without its first slash, asks for on an added domain or the default one.
pub fn link_at(domain: Option<&Arc<DomainEntry>>, path: &str) -> Option<LinkId> {
    if domain.is_some_and(|domain| domain.removed) {
        return None;
    }
    let domain = domain.map_or(Domain::DEFAULT, |domain| domain.name.clone());
    Some(LinkId { domain, key: Key::from_path(path)? })
}

impl SiteConfig {
    pub fn new(mut site: Site, version: u64, entries: Vec<ConfigEntry>) -> Self {
        site.recorded_hosts = entries.iter().filter_map(ConfigEntry::default_host).cloned().collect();
        let mut config = Self {
            version,
            site,
            domains: HashMap::default(),
            blocked: HashSet::default(),
            campaigns: HashMap::default(),
        };
        for entry in entries {
            match entry {
                ConfigEntry::Domain(mut domain) => {
                    domain.removed |= config.site.is_default_host(domain.name.as_str());
                    config.domains.insert(domain.name.clone(), domain.into());
                }
                ConfigEntry::DefaultHost(_) => {}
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
    pub fn campaign_state(&self, group: &LinkGroup, generation: Generation) -> &CampaignState {
        self.campaigns.get(group).filter(|_| generation <= self.version).unwrap_or(&CampaignState::OPEN)
    }

    /// Whether the campaign may be paused, or be given an expiry or a fallback.
    pub fn has_room_for(&self, group: &LinkGroup) -> bool {
        let of_workspace = self.campaigns.keys().filter(|other| other.workspace == group.workspace);
        self.campaigns.contains_key(group) || of_workspace.count() < limits::RESTRICTED_CAMPAIGNS
    }

    pub fn domains(&self) -> impl Iterator<Item = &DomainEntry> {
        self.domains.values().map(Arc::as_ref)
    }

    /// Those of the workspace's domains, and of the default one.
    pub fn key_prefixes(&self, workspace: &WorkspaceName) -> Vec<(Domain, String)> {
        let usable = self.domains().filter(|domain| domain.name.is_default() || domain.serves(workspace));
        let mut all = Vec::from_iter(
            usable.filter_map(|domain| Some((domain.name.clone(), domain.key_prefix.clone()?))),
        );
        all.sort();
        all
    }

    pub fn domain<Name: Hash + Eq + ?Sized>(&self, name: &Name) -> Option<&DomainEntry>
    where
        Domain: Borrow<Name>,
    {
        self.domains.get(name).map(Arc::as_ref)
    }

    pub fn blocked_hosts(&self) -> impl ExactSizeIterator<Item = &Domain> {
        self.blocked.iter()
    }

    /// The added domain that a `Host` header names. `None` is the default domain. The header is
    /// asked for only if there are added domains, which saves the redirect a look-up.
    pub fn domain_serving<'a>(&self, host: impl FnOnce() -> Option<&'a str>) -> Option<&Arc<DomainEntry>> {
        if self.domains.is_empty() {
            return None;
        }
        let host = host().filter(|host| *host != self.site.host().as_str())?;
        let host = CompactString::new(host).to_ascii_lowercase();
        let (without_port, _) = host_of(&host);
        let without_www = |name| str::strip_prefix(name, "www.");
        let names = [Some(host.as_str()), Some(without_port), without_www(&host), without_www(without_port)];
        let mut before_a_default_host =
            names.into_iter().flatten().take_while(|name| !self.site.is_default_host(name));
        // Once a `www.` name is removed before its first link, it is the domain without that again.
        let is_undone = |domain: &DomainEntry| {
            domain.removed && domain.is_unused && domain.name.as_str().starts_with("www.")
        };
        let counts = |domain: &&Arc<DomainEntry>| !domain.name.is_default() && !is_undone(domain);
        before_a_default_host.find_map(|name| self.domains.get(name).filter(counts))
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

    pub fn is_own_host(&self, host: &str) -> bool {
        self.site.is_default_host(&host.to_ascii_lowercase()) || self.domain_serving(|| Some(host)).is_some()
    }

    /// Whether visitors or the console use this name, which is as a certificate has it: without a port.
    pub fn needs_certificate(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let without_www = name.strip_prefix("www.");
        let added =
            self.domains().filter(|domain| !(domain.removed && domain.is_unused)).map(|domain| &domain.name);
        let mut hosts =
            added.chain(&self.site.recorded_hosts).chain([self.site.host()]).map(|it| host_of(it.as_str()).0);
        self.site.is_admin_host(&name)
            || hosts.any(|host| !host.is_empty() && (host == name || Some(host) == without_www))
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
    use crate::samples::{NOW, config_with};

    #[test]
    fn a_host_is_served_by_its_own_domain_before_the_one_without_its_www() {
        let name = |text| Domain::parse(text).unwrap();
        let added = ["a.test", "b.test", "www.b.test", "c.test"]
            .map(|text| ConfigEntry::Domain(DomainEntry::new(name(text), WorkspaceName::DEFAULT, NOW)));
        let former = ["www.c.test", "a.test:8443"].map(|text| ConfigEntry::DefaultHost(name(text)));
        let config = config_with(added.into_iter().chain(former));
        for (host, domain) in [
            ("WWW.a.test.:443", Some("a.test")),
            ("www.b.test", Some("www.b.test")),
            ("www.c.test", None),
            ("a.test:8443", None),
            ("shop.a.test", None),
        ] {
            assert_eq!(
                config.domain_serving(|| Some(host)).map(|found| found.name.as_str()),
                domain,
                "{host}"
            );
        }
    }

    #[test]
    fn one_workspace_cannot_use_up_the_room_for_paused_campaigns_of_another() {
        let group = |workspace, number: usize| {
            let name = CampaignName::parse(&number.to_string()).unwrap();
            LinkGroup::of_campaign(&WorkspaceName::parse(workspace).unwrap(), name)
        };
        let paused = CampaignState { paused: true, ..CampaignState::default() };
        let with = |count| {
            let entries =
                (0..count).map(|number| ConfigEntry::Campaign(group("sales", number), paused.clone()));
            SiteConfig::new(Site::parse("https://go.example").unwrap(), 1, entries.collect())
        };
        let (full, new) = (with(limits::RESTRICTED_CAMPAIGNS), group("sales", usize::MAX));
        assert!(with(limits::RESTRICTED_CAMPAIGNS - 1).has_room_for(&new) && !full.has_room_for(&new));
        assert!(full.has_room_for(&group("sales", 0)) && full.has_room_for(&group("support", 0)));
    }
}
