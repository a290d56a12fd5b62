//! The one decision whether a link redirects.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Generation, Link, LinkGroup, SiteConfig, Time};

/// What its owner has done to a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkState {
    Active,
    Paused,
    Deleted,
}

/// Whether a link redirects now, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LinkStatus {
    Active,
    Scheduled,
    Paused,
    Expired,
    UsedUp,
    Blocked,
    Deleted,
    DomainRemoved,
}

/// What keeps a link from redirecting, and so is the thing to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatusCause {
    Link,
    Campaign,
    Domain,
    Blocklist,
}

impl LinkStatus {
    pub(crate) fn cause(self, link: &Link, now: Time) -> Option<StatusCause> {
        let own_or_campaigns = |is_own| if is_own { StatusCause::Link } else { StatusCause::Campaign };
        Some(match self {
            Self::Active => return None,
            Self::Scheduled | Self::UsedUp => StatusCause::Link,
            Self::Paused => own_or_campaigns(link.state == LinkState::Paused),
            Self::Deleted => own_or_campaigns(link.state == LinkState::Deleted),
            Self::Expired => own_or_campaigns(link.settings.expires_at.is_some_and(|end| end <= now)),
            Self::Blocked => StatusCause::Blocklist,
            Self::DomainRemoved => StatusCause::Domain,
        })
    }
}

/// The facts about a link that decide its status. A stored link, a cached one and one that is only
/// asked for can each give them.
#[derive(Clone, Copy)]
pub struct Availability<'a> {
    pub state: LinkState,
    pub destination: &'a str,
    pub group: &'a LinkGroup,
    /// 0 is the campaign that the configuration knows by this name.
    pub generation: Generation,
    pub expires_at: Option<Time>,
    pub not_before: Option<Time>,
    pub clicks_left: Option<u64>,
}

impl<'a> Availability<'a> {
    /// Of a link that is not paused, and has no limit but perhaps an expiry.
    pub fn until(expires_at: Option<Time>, destination: &'a str, group: &'a LinkGroup) -> Self {
        Self {
            state: LinkState::Active,
            destination,
            group,
            generation: 0,
            expires_at,
            not_before: None,
            clicks_left: None,
        }
    }

    /// Where several causes apply, the one that is hardest to lift is named.
    pub fn status(&self, config: &SiteConfig, now: Time) -> LinkStatus {
        let campaign = config.campaign_state(self.group, self.generation);
        if self.state == LinkState::Deleted || campaign.deleting {
            LinkStatus::Deleted
        } else if config.is_blocked(self.destination) {
            LinkStatus::Blocked
        } else if self.state == LinkState::Paused || campaign.paused {
            LinkStatus::Paused
        } else if campaign.earlier_expiry(self.expires_at).is_some_and(|end| end <= now) {
            LinkStatus::Expired
        } else if self.not_before.is_some_and(|start| now < start) {
            LinkStatus::Scheduled
        } else if self.clicks_left == Some(0) {
            LinkStatus::UsedUp
        } else {
            LinkStatus::Active
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{NOW, config_with, spring};
    use crate::{CampaignState, ConfigEntry, Domain};

    const SOON: Option<Time> = Some(Time::from_millis(NOW.millis() + 1));

    #[test]
    fn a_link_works_from_its_start_until_just_before_its_expiry() {
        let group = spring();
        let open = Availability::until(None, "https://example.com/", &group);
        for (link, status) in [
            (open, LinkStatus::Active),
            (Availability { expires_at: SOON, ..open }, LinkStatus::Active),
            (Availability { expires_at: Some(NOW), ..open }, LinkStatus::Expired),
            (Availability { not_before: Some(NOW), ..open }, LinkStatus::Active),
            (Availability { not_before: SOON, ..open }, LinkStatus::Scheduled),
            (Availability { clicks_left: Some(1), ..open }, LinkStatus::Active),
            (Availability { clicks_left: Some(0), ..open }, LinkStatus::UsedUp),
            (Availability { state: LinkState::Paused, expires_at: Some(NOW), ..open }, LinkStatus::Paused),
            (Availability { state: LinkState::Deleted, ..open }, LinkStatus::Deleted),
        ] {
            assert_eq!(link.status(&config_with([]), NOW), status);
        }
    }

    #[test]
    fn a_campaign_and_the_blocklist_end_a_link_that_would_work() {
        let group = spring();
        let link = Availability::until(SOON, "https://shop.example.com/", &group);
        let campaign = |state| ConfigEntry::Campaign(spring(), state);
        let blocked = |host| ConfigEntry::BlockedHost(Domain::parse(host).unwrap());
        for (entry, status) in [
            (campaign(CampaignState { paused: true, ..CampaignState::OPEN }), LinkStatus::Paused),
            (
                campaign(CampaignState { paused: true, deleting: true, ..CampaignState::OPEN }),
                LinkStatus::Deleted,
            ),
            (campaign(CampaignState { expires_at: Some(NOW), ..CampaignState::OPEN }), LinkStatus::Expired),
            (campaign(CampaignState { expires_at: SOON, ..CampaignState::OPEN }), LinkStatus::Active),
            (blocked("example.com"), LinkStatus::Blocked),
            (blocked("ample.com"), LinkStatus::Active),
        ] {
            assert_eq!(link.status(&config_with([entry]), NOW), status);
        }
    }
}
