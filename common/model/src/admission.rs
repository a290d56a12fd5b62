//! Whether a link may be made, and on which domain.

use crate::{
    Availability, Code, Domain, Draft, LinkGroup, LinkStatus, LongUrl, Problem, SiteConfig, Time,
    WorkspaceName, host_of, quote,
};

/// What decides whether a row's links may be made or changed.
#[derive(Clone, Copy)]
pub struct Rulebook<'a> {
    pub config: &'a SiteConfig,
    pub workspace: &'a WorkspaceName,
    /// When the job was submitted. With the clock's time, a replay could decide otherwise.
    pub now: Time,
    pub key_length: u8,
    /// Also as they were then, so that a replay comes to the same keys.
    pub key_prefixes: &'a [(Domain, String)],
}

impl SiteConfig {
    /// The stored form of a domain that the workspace may use.
    pub fn resolve(&self, workspace: &WorkspaceName, named: &Domain) -> Result<Domain, Problem> {
        let domain = self.site.stored_form(named.clone());
        let is_its_own = || self.domain(&domain).is_some_and(|entry| entry.serves(workspace));
        if domain.is_default() || is_its_own() {
            return Ok(domain);
        }
        let message = format!("{} is not a domain of this workspace", quote(named.as_str()));
        Err(Code::DomainUnknown.because(message).with_field("domain"))
    }

    /// Sets the domain that a draft's link goes on. An imported link keeps its old host if it can.
    pub fn place(&self, workspace: &WorkspaceName, draft: &mut Draft) -> Result<(), Problem> {
        let former_host = draft.imported.as_ref().and_then(|imported| imported.former_host.as_ref());
        draft.domain = match former_host.and_then(|host| self.resolve(workspace, host).ok()) {
            Some(domain) => domain,
            None => self.resolve(workspace, &draft.domain)?,
        };
        // Otherwise one team could take another's wording, or catch its visitors at `/{key}.`.
        if draft.key.is_some() && draft.domain.is_default() && *workspace != WorkspaceName::DEFAULT {
            let message = "custom keys on the default domain belong to the workspace default: name a domain of this workspace";
            return Err(Code::DomainShared.because(message).with_field("domain"));
        }
        Ok(())
    }

    pub fn check_destination(&self, url: &LongUrl) -> Result<(), Problem> {
        if !url.is_web() {
            return self.site.allowed_schemes.check(url.scheme());
        }
        let (host, port) = host_of(url.as_str());
        let with_port = port.map(|port| format!("{host}:{port}"));
        let authority = with_port.as_deref().unwrap_or(host);
        let leads_here = if authority == self.site.host().as_str() {
            self.domain(&Domain::DEFAULT).is_none_or(|domain| domain.may_serve(url))
        } else {
            self.domain(authority).is_some_and(|domain| !domain.removed && domain.may_serve(url))
        };
        if leads_here {
            let message = format!("{} is a short domain of this service", quote(authority));
            return Err(Code::UrlOwnDomain.because(message));
        }
        if self.is_blocked(url.as_str()) {
            return Err(Code::UrlBlocked.because(format!("{} is on the blocklist", quote(host))));
        }
        Ok(())
    }

    /// Refuses a link that would answer 410 from the start. An import may bring in ended links.
    pub fn admit(&self, workspace: &WorkspaceName, draft: &Draft, now: Time) -> Result<(), Problem> {
        self.check_destination(&draft.long_url).map_err(|problem| problem.with_field("longUrl"))?;
        draft.settings.destinations().try_for_each(|url| self.check_destination(url))?;

        let group = LinkGroup { workspace: workspace.clone(), campaign: draft.campaign.clone() };
        let expires_at = draft.settings.expires_at;
        let refuse = |code: Code, field, message: String| Err(code.because(message).with_field(field));
        match Availability::until(expires_at, draft.long_url.as_str(), &group).status(self, now) {
            LinkStatus::Deleted => {
                refuse(Code::CampaignPaused, "campaign", "the campaign is being deleted".into())
            }
            _ if draft.imported.is_some() => Ok(()),
            LinkStatus::Paused => {
                refuse(Code::CampaignPaused, "campaign", "the campaign is paused: resume it first".into())
            }
            LinkStatus::Expired => {
                match self.campaign_state(&group, 0).expires_at.filter(|end| *end <= now) {
                    Some(end) => {
                        refuse(Code::AlreadyExpired, "campaign", format!("the campaign expired at {end}"))
                    }
                    None => {
                        let message = format!("expiresAt {} is in the past", expires_at.unwrap_or(now));
                        refuse(Code::AlreadyExpired, "expiresAt", message)
                    }
                }
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::samples::{NOW, config_with, draft, spring};
    use crate::{CampaignState, ConfigEntry, DomainEntry, Imported};

    fn sales() -> WorkspaceName {
        WorkspaceName::parse("sales").unwrap()
    }

    fn domain_of_sales(name: &str, removed: bool) -> ConfigEntry {
        ConfigEntry::Domain(DomainEntry {
            removed,
            ..DomainEntry::new(Domain::parse(name).unwrap(), sales(), NOW)
        })
    }

    #[test]
    fn a_link_goes_only_on_a_domain_that_its_workspace_may_use() {
        let config = config_with([domain_of_sales("s.example", false), domain_of_sales("old.example", true)]);
        let place = |workspace: &WorkspaceName, fields: Value| {
            let mut draft = draft(fields);
            config.place(workspace, &mut draft).map(|()| draft.domain.to_string()).map_err(|why| why.code)
        };
        assert_eq!(place(&sales(), json!({"domain": "go.example"})), Ok(String::new()));
        assert_eq!(place(&sales(), json!({"domain": "s.example", "key": "k"})), Ok("s.example".into()));
        assert_eq!(place(&sales(), json!({"key": "k"})), Err(Code::DomainShared));
        assert_eq!(place(&sales(), json!({"domain": "old.example"})), Err(Code::DomainUnknown));
        assert_eq!(place(&WorkspaceName::DEFAULT, json!({"domain": "s.example"})), Err(Code::DomainUnknown));
    }

    #[test]
    fn no_destination_may_be_a_short_domain_or_blocked() {
        let blocked = ConfigEntry::BlockedHost(Domain::parse("bad.example").unwrap());
        let config = config_with([domain_of_sales("s.example", false), blocked]);
        let refusal = |fields| config.admit(&sales(), &draft(fields), NOW).err().map(|why| why.code);
        assert_eq!(refusal(json!({"longUrl": "https://go.example/a"})), Some(Code::UrlOwnDomain));
        assert_eq!(refusal(json!({"fallbackUrl": "https://s.example/a"})), Some(Code::UrlOwnDomain));
        assert_eq!(refusal(json!({"longUrl": "https://www.bad.example/"})), Some(Code::UrlBlocked));
        assert_eq!(refusal(json!({"longUrl": "https://go.example:8443/a"})), None);
    }

    #[test]
    fn only_an_import_may_make_a_link_that_has_ended() {
        for (state, expires_at, field, is_refused_in_an_import) in [
            (CampaignState::OPEN, "2020-01-01", "expiresAt", false),
            (CampaignState { expires_at: Some(NOW), ..CampaignState::OPEN }, "", "campaign", false),
            (CampaignState { paused: true, ..CampaignState::OPEN }, "", "campaign", false),
            (CampaignState { deleting: true, ..CampaignState::OPEN }, "", "campaign", true),
        ] {
            let config = config_with([ConfigEntry::Campaign(spring(), state)]);
            let new = draft(json!({"campaign": "spring", "expiresAt": expires_at}));
            let admit = |draft: &Draft| config.admit(&WorkspaceName::DEFAULT, draft, NOW);
            assert_eq!(admit(&new).unwrap_err().field.as_deref(), Some(field));
            let imported = Draft { imported: Some(Box::<Imported>::default()), ..new };
            assert_eq!(admit(&imported).is_err(), is_refused_in_an_import);
        }
    }
}
