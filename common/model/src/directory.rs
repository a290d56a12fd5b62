//! The few facts that apply to many links at once, held in every process's memory.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{Code, Domain, Draft, Hold, LongUrl, Problem, Scope, Site, Time, WorkspaceName, host_of, quote};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DirectoryEntry {
    Domain(DomainEntry),
    BlockedHost(Domain),
    Hold(Scope, Hold),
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

pub struct Directory {
    pub version: u64,
    pub site: Site,
    domains: HashMap<Domain, DomainEntry>,
    blocked: HashSet<Domain>,
    holds: HashMap<Scope, Hold>,
}

impl Directory {
    pub fn new(site: Site, version: u64, entries: Vec<DirectoryEntry>) -> Self {
        let (mut domains, mut blocked, mut holds) = <(HashMap<_, _>, HashSet<_>, HashMap<_, _>)>::default();
        for entry in entries {
            match entry {
                DirectoryEntry::Domain(domain) => drop(domains.insert(domain.name.clone(), domain)),
                DirectoryEntry::BlockedHost(host) => drop(blocked.insert(host)),
                DirectoryEntry::Hold(scope, hold) => drop(holds.insert(scope, hold)),
            }
        }
        Self { version, site, domains, blocked, holds }
    }

    pub fn hold(&self, scope: &Scope) -> Hold {
        self.holds.get(scope).copied().unwrap_or_default()
    }

    pub fn domains(&self) -> impl Iterator<Item = &DomainEntry> {
        self.domains.values()
    }

    pub fn domain(&self, name: &Domain) -> Option<&DomainEntry> {
        self.domains.get(name)
    }

    pub fn blocked_hosts(&self) -> impl ExactSizeIterator<Item = &Domain> {
        self.blocked.iter()
    }

    /// The added domain that a `Host` header names. `None` is the default domain.
    pub fn serving<'a>(&self, host: impl FnOnce() -> Option<&'a str>) -> Option<&DomainEntry> {
        if self.domains.is_empty() {
            return None;
        }
        let host = host().filter(|host| *host != self.site.host().as_str())?;
        let host = compact_str::CompactString::new(host).to_ascii_lowercase();
        let found = self.domains.get(host.as_str()).or_else(|| self.domains.get(host_of(&host).0));
        found.filter(|domain| !domain.name.is_default())
    }

    /// Whether the URL's host, or a domain above it, is on the blocklist.
    pub fn is_blocked(&self, url: &str) -> bool {
        if self.blocked.is_empty() {
            return false;
        }
        let mut hosts = std::iter::successors(Some(host_of(url).0), |host| Some(host.split_once('.')?.1));
        hosts.any(|host| self.blocked.contains(host))
    }

    /// The stored form of a domain that the workspace may use.
    pub fn resolve(&self, workspace: &WorkspaceName, named: &Domain) -> Result<Domain, Problem> {
        if named.is_default() || named == self.site.host() {
            return Ok(Domain::DEFAULT);
        }
        match self.domains.get(named) {
            Some(domain) if domain.workspace == *workspace && !domain.removed => Ok(named.clone()),
            _ => Err(Code::DomainUnknown
                .because(format!("{} is not a domain of this workspace", quote(named.as_str())))),
        }
    }

    /// Settles which domain a draft's link goes on.
    pub fn place(&self, workspace: &WorkspaceName, draft: &mut Draft) -> Result<(), Problem> {
        let former = draft.imported.as_ref().and_then(|imported| imported.former_host.as_ref());
        draft.domain = match former.and_then(|host| self.resolve(workspace, host).ok()) {
            Some(domain) => domain,
            None => self.resolve(workspace, &draft.domain)?,
        };
        // Otherwise one team could take another's wording, or catch its visitors at `/{key}.`.
        if draft.key.is_some() && draft.domain.is_default() && *workspace != WorkspaceName::DEFAULT {
            return Err(Code::DomainShared.because(
                "custom keys on the default domain belong to the workspace default: name a domain of this workspace",
            ));
        }
        Ok(())
    }

    pub fn check_destination(&self, url: &LongUrl) -> Result<(), Problem> {
        let (host, port) = host_of(url.as_str());
        let with_port = port.map(|port| format!("{host}:{port}"));
        let authority = with_port.as_deref().unwrap_or(host);
        let added = self.domains.get(authority).is_some_and(|domain| !domain.removed);
        if added || authority == self.site.host().as_str() {
            let message = format!("{} is a short domain of this service", quote(authority));
            return Err(Code::UrlOwnDomain.because(message));
        }
        if self.is_blocked(url.as_str()) {
            return Err(Code::UrlBlocked.because(format!("{} is on the blocklist", quote(host))));
        }
        Ok(())
    }

    /// Whether a link may be made from this draft at the given time.
    pub fn admit(&self, workspace: &WorkspaceName, draft: &Draft, now: Time) -> Result<(), Problem> {
        self.check_destination(&draft.long_url)?;
        draft.settings.destinations().try_for_each(|url| self.check_destination(url))?;
        let hold = self.hold(&Scope { workspace: workspace.clone(), campaign: draft.campaign.clone() });
        let is_past = |end: &Time| *end <= now;
        if hold.deleting {
            Err(Code::CampaignPaused.because("the campaign is being deleted"))
        } else if draft.imported.is_some() {
            Ok(())
        } else if hold.paused {
            Err(Code::CampaignPaused.because("the campaign is paused: resume it first"))
        } else if let Some(end) = hold.expires_at.filter(is_past) {
            Err(Code::AlreadyExpired.because(format!("the campaign expired at {end}")))
        } else if let Some(end) = draft.settings.expires_at.filter(is_past) {
            Err(Code::AlreadyExpired.because(format!("expiresAt {end} is in the past")))
        } else {
            Ok(())
        }
    }
}
