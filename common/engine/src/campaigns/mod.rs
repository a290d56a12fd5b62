//! Campaigns: groups of links that are counted, paused and deleted together.

mod deletion;
mod membership;

use std::sync::Arc;

use futures_util::future::try_join;
use linkmill_backend::Order;
use linkmill_model::api::{CampaignPatch, CampaignView};
use linkmill_model::audit::{Action, Values};
use linkmill_model::dates::{DateStyle, DayEdge};
use linkmill_model::{
    Campaign, CampaignName, CampaignState, Code, ConfigEntry, Editable, LinkGroup, LongUrl, Precondition,
    Problem, Versioned, limits,
};
use linkmill_store::repo::{campaigns, site_config};
use linkmill_store::{Page, PageRequest, Result, Scan, Transaction, keys};
use serde_json::{Value, json};

use crate::caller::Caller;
use crate::context::Context;

#[derive(Clone, Copy)]
pub struct Campaigns<'a>(pub(crate) &'a Arc<Context>);

impl Campaigns<'_> {
    pub(crate) async fn find(self, group: &LinkGroup) -> Result<Campaign> {
        Ok(campaigns::get(&self.0.db, group).await?.ok_or_else(|| Problem::not_found("campaign"))?)
    }

    pub async fn get(self, caller: &Caller, name: &str) -> Result<Versioned<CampaignView>> {
        let campaign = self.find(&caller.group(Some(name))?).await?;
        Ok(Versioned { version: campaign.version(), view: self.view(caller, campaign).await? })
    }

    /// By name.
    pub async fn list(self, caller: &Caller, page: PageRequest) -> Result<Page<CampaignView>> {
        let all = Scan::new(&self.0.db, keys::campaigns(&caller.workspace), Order::Ascending, page.after);
        let Page { items, next } = all.filtered_page(page.limit, |campaign| !campaign.is_deleted).await?;
        Ok(Page { items: self.views(caller, items).await?, next })
    }

    /// Makes the campaign, unless it exists.
    pub async fn create(self, caller: &Caller, name: &str) -> Result<CampaignView> {
        let name = CampaignName::parse(name).map_err(|problem| problem.with_field("name"))?;
        let key = keys::campaign(&LinkGroup::of_campaign(&caller.workspace, name.clone()));
        let auditor = self.0.auditor(caller);
        let campaign = self.0.db.transact(&caller.actor, async |tx| {
            let stored = tx.get(&key).await?;
            let campaign = Campaign::or_new(stored.clone(), &name, self.0.clock.now());
            if stored.as_ref() != Some(&campaign) {
                tx.put(&key, &campaign);
                auditor.put(&tx, Some(&caller.workspace), Action::CampaignCreated, &name, Values::NONE);
            }
            Ok(campaign)
        });
        self.view(caller, campaign.await?).await
    }

    pub async fn edit(
        self,
        caller: &Caller,
        name: &str,
        patch: CampaignPatch,
        precondition: &Precondition,
    ) -> Result<Versioned<CampaignView>> {
        let parse = |text: String| DateStyle::default().parse("expiresAt", &text, DayEdge::End);
        let expires_at = patch.expires_at.map(|text| text.map(parse).transpose()).transpose()?;
        let config = self.0.config.fresh().await?;
        let check = |text: String| {
            let url = LongUrl::parse_shared(&text)?;
            config.check_destination(&url).map(|()| url)
        };
        let fallback_url = patch.fallback_url.map(|text| text.map(check).transpose()).transpose();
        let fallback_url = fallback_url.map_err(|problem| problem.with_field("fallbackUrl"))?;
        let edit = |state: &mut CampaignState| {
            state.paused = patch.paused.unwrap_or(state.paused);
            state.expires_at = expires_at.unwrap_or(state.expires_at);
            state.fallback_url = fallback_url.clone().unwrap_or(state.fallback_url.take());
        };
        let group = caller.group(Some(name))?;
        let mut from_open = CampaignState::OPEN;
        edit(&mut from_open);
        if from_open != CampaignState::OPEN && !config.has_room_for(&group) {
            let most = limits::RESTRICTED_CAMPAIGNS;
            let message =
                format!("{most} campaigns are paused, or have an expiry or a fallback: delete some old ones");
            return Err(Code::LimitReached.because(message).into());
        }
        let auditor = self.0.auditor(caller);
        let edited = self.0.db.transact(&caller.actor, async |tx| {
            let stored = tx.get(&keys::campaign(&group)).await?;
            let before = stored.as_ref().map(audited).unwrap_or_default();
            let new = change_state(&tx, &group, stored, precondition, edit).await?;
            auditor.put_edit(
                &tx,
                &caller.workspace,
                Action::CampaignEdited,
                &new.name,
                [before, audited(&new)],
            );
            Ok(new)
        });
        let campaign = edited.await?;
        self.0.changes.catch_up().await;
        Ok(Versioned { version: campaign.version(), view: self.view(caller, campaign).await? })
    }

    pub(crate) async fn view(self, caller: &Caller, campaign: Campaign) -> Result<CampaignView> {
        Ok(self.views(caller, vec![campaign]).await?.swap_remove(0))
    }

    async fn views(self, caller: &Caller, campaigns: Vec<Campaign>) -> Result<Vec<CampaignView>> {
        let memberships = Vec::from_iter(campaigns.iter().map(|it| it.membership(&caller.workspace)));
        let (links, totals) = try_join(
            campaigns::link_counts(&self.0.db, &caller.workspace, &campaigns),
            linkmill_clicks::campaign_totals(&self.0.db, &memberships),
        )
        .await?;
        let all = campaigns.into_iter().zip(links).zip(totals);
        Ok(all
            .map(|((campaign, links), totals)| {
                CampaignView::new(campaign, links, totals.clicked_links, totals.clicks)
            })
            .collect())
    }
}

fn audited(Campaign { state, .. }: &Campaign) -> Value {
    let fallback_url = state.fallback_url.as_ref().map(LongUrl::as_str);
    json!({"paused": state.paused, "expiresAt": state.expires_at, "fallbackUrl": fallback_url})
}

async fn change_state(
    tx: &Transaction,
    group: &LinkGroup,
    stored: Option<Campaign>,
    precondition: &Precondition,
    change: impl Fn(&mut CampaignState),
) -> Result<Campaign> {
    let campaign = stored.filter(|campaign| !campaign.is_deleted);
    let mut campaign = campaign.ok_or_else(|| Problem::not_found("campaign"))?;
    if campaign.state.deleting {
        return Err(Code::Conflict.because("the campaign is being deleted").into());
    }
    precondition.check(&campaign)?;
    change(&mut campaign.state);
    tx.put(&keys::campaign(group), &campaign);
    publish_state(tx, group, campaign.state.clone()).await?;
    Ok(campaign)
}

/// Puts the state in the site's configuration, where every gateway finds it. The usual state needs no entry.
/// Gives the configuration's new version.
async fn publish_state(tx: &Transaction, group: &LinkGroup, state: CampaignState) -> Result<u64> {
    let entry = (state != CampaignState::OPEN).then(|| ConfigEntry::Campaign(group.clone(), state));
    site_config::set(tx, &keys::campaign_state(group), entry).await
}
