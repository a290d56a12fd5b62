use std::sync::Arc;

use linkmill_model::team::{Access, ApiKey};
use linkmill_model::{CampaignName, LinkGroup, Problem, WorkspaceName};
use linkmill_store::Actor;

/// Who has made a request. [`crate::ApiKeys::authenticate`] gives one.
#[derive(Clone)]
pub struct Caller {
    pub workspace: WorkspaceName,
    pub(crate) actor: Actor,
}

impl Caller {
    pub(crate) fn operator() -> Self {
        Self { workspace: WorkspaceName::DEFAULT, actor: Actor::Operator }
    }

    pub(crate) fn with_key(key: Arc<ApiKey>) -> Self {
        Self { workspace: key.workspace.clone(), actor: Actor::ApiKey(key) }
    }

    pub fn is_operator(&self) -> bool {
        self.actor == Actor::Operator
    }

    /// `None` for the operator's admin key, which is not stored.
    pub fn key(&self) -> Option<&ApiKey> {
        if let Actor::ApiKey(key) = &self.actor { Some(key) } else { None }
    }

    pub fn access(&self) -> Access {
        self.key().map_or(Access::Admin, |key| key.access)
    }

    /// The campaign of this name in the caller's workspace, or without a name the whole workspace.
    pub(crate) fn group(&self, campaign: Option<&str>) -> Result<LinkGroup, Problem> {
        let campaign =
            campaign.map(CampaignName::parse).transpose().map_err(|_| Problem::not_found("campaign"))?;
        Ok(LinkGroup { workspace: self.workspace.clone(), campaign })
    }

    /// The workspace that a request names, or the caller's own. Only the operator may name another.
    pub(crate) fn acting_in(&self, named: Option<&str>) -> Result<WorkspaceName, Problem> {
        let Some(named) = named else { return Ok(self.workspace.clone()) };
        match WorkspaceName::parse(named) {
            Ok(workspace) if self.is_operator() || workspace == self.workspace => Ok(workspace),
            _ => Err(Problem::not_found("workspace")),
        }
    }
}
