use linkmill_model::people::{Email, Rights};
use linkmill_model::team::{Access, ApiKey};
use linkmill_model::{CampaignName, Code, LinkGroup, Problem, WorkspaceName};
use linkmill_store::Actor;

/// Who has made a request, and in which workspace. A key or a session gives one.
#[derive(Clone)]
pub struct Caller {
    pub workspace: WorkspaceName,
    pub(crate) actor: Actor,
}

impl Caller {
    pub(crate) fn of(actor: Actor) -> Self {
        let workspace = match &actor {
            Actor::ApiKey(key) => key.workspace.clone(),
            Actor::Person(user) => user.rights.usual_workspace(),
            _ => WorkspaceName::DEFAULT,
        };
        Self { workspace, actor }
    }

    pub(crate) fn rights(&self) -> Rights {
        match &self.actor {
            Actor::Operator => Rights::OF_OPERATOR,
            Actor::ApiKey(key) => Rights::in_one(&key.workspace, key.access),
            Actor::Person(user) => user.rights.clone(),
            Actor::Visitor | Actor::System => Rights::default(),
        }
    }

    pub fn is_operator(&self) -> bool {
        self.rights().is_operator
    }

    pub fn require_operator(&self) -> Result<(), Problem> {
        let refusal = || Code::Forbidden.because("this needs an operator, or the server's admin key");
        self.is_operator().then_some(()).ok_or_else(refusal)
    }

    /// For giving a person rights, which would have no expiry and no quota.
    pub(crate) fn require_no_limits(&self) -> Result<(), Problem> {
        match self.key() {
            Some(key) if key.is_limited() => {
                Err(Code::Forbidden.because("a key with an expiry or a limit cannot give a person rights"))
            }
            _ => Ok(()),
        }
    }

    /// `None` for a person, and for the server's admin key, which is not stored.
    pub fn key(&self) -> Option<&ApiKey> {
        if let Actor::ApiKey(key) = &self.actor { Some(key) } else { None }
    }

    pub fn email(&self) -> Option<&Email> {
        if let Actor::Person(user) = &self.actor { Some(&user.email) } else { None }
    }

    pub fn access(&self) -> Access {
        self.rights().access_in(&self.workspace).unwrap_or(Access::Read)
    }

    /// The campaign of this name in the caller's workspace, or without a name the whole workspace.
    pub(crate) fn group(&self, campaign: Option<&str>) -> Result<LinkGroup, Problem> {
        let campaign =
            campaign.map(CampaignName::parse).transpose().map_err(|_| Problem::not_found("campaign"))?;
        Ok(LinkGroup { workspace: self.workspace.clone(), campaign })
    }

    /// The workspace that a request names, or the caller's own. Only an operator may name another.
    pub(crate) fn acting_in(&self, named: Option<&str>) -> Result<WorkspaceName, Problem> {
        let Some(named) = named else { return Ok(self.workspace.clone()) };
        match WorkspaceName::parse(named) {
            Ok(workspace) if self.is_operator() || workspace == self.workspace => Ok(workspace),
            _ => Err(Problem::not_found("workspace")),
        }
    }

    /// The same, or `None` for the whole server if an operator asks for that.
    pub(crate) fn workspace_or_server(
        &self,
        named: Option<&str>,
        wants_server: Option<bool>,
    ) -> Result<Option<WorkspaceName>, Problem> {
        if wants_server == Some(true) {
            self.require_operator().map(|()| None)
        } else {
            self.acting_in(named).map(Some)
        }
    }
}
