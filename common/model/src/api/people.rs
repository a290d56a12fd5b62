use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::people::{Invitation, Offer, Proof, User};
use crate::team::Access;
use crate::{Site, Time, WorkspaceName};

/// Give `email` and `password`, or else `key`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"email": "ann@example.com", "password": "correct horse battery"}))]
pub struct SignIn {
    pub email: Option<String>,
    pub password: Option<String>,
    /// An API key, or the server's admin key.
    pub key: Option<String>,
    /// Stay signed in for 30 days, and not only for 12 hours.
    #[serde(default)]
    pub remember: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(example = json!({"email": "ann@example.com", "password": "correct horse battery", "newPassword": "staple paper clip"}))]
pub struct PasswordChange {
    pub email: String,
    pub password: String,
    /// 10 characters or more.
    pub new_password: String,
}

/// The ways to sign in, besides a password and a key.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignInMethods {
    /// Where a browser begins to sign in through the company's provider, if there is one.
    #[schema(required, example = "https://admin.example.com/api/v1/session/oidc")]
    pub provider_url: Option<String>,
}

/// A person who can sign in.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = User)]
pub struct UserView {
    #[schema(example = "ann@example.com")]
    pub email: String,
    pub operator: bool,
    /// Their role in this workspace.
    #[schema(required)]
    pub role: Option<Access>,
    /// Their role in each workspace. Only an operator is shown the other ones.
    #[schema(example = json!({"sales": "write"}))]
    pub roles: BTreeMap<String, Access>,
    pub has_password: bool,
    pub created_at: Time,
}

impl UserView {
    pub fn new(user: User, workspace: &WorkspaceName, with_other_roles: bool) -> Self {
        let shown = user.rights.roles.iter().filter(|(name, _)| with_other_roles || *name == workspace);
        Self {
            email: user.email.to_string(),
            operator: user.rights.is_operator,
            role: user.rights.roles.get(workspace).copied(),
            roles: shown.map(|(name, role)| (name.to_string(), *role)).collect(),
            has_password: user.password_hash.is_some(),
            created_at: user.created_at,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"role": "read"}))]
pub struct UserPatch {
    /// Their role in this workspace. Someone who has none here must be invited.
    pub role: Option<Access>,
    /// With `false`, an operator makes them one no longer. To become one takes an invitation.
    pub operator: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PeopleQuery {
    /// Another workspace than the caller's; for an operator only.
    pub workspace: Option<String>,
    /// The whole server, with its operators, in place of one workspace; for an operator only.
    pub all: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"email": "ann@example.com", "role": "write"}))]
pub struct NewInvitation {
    /// Without it, whoever opens an operator's link chooses the address.
    pub email: Option<String>,
    /// `write` unless given.
    pub role: Option<Access>,
    /// Another workspace than the caller's; for an operator only.
    pub workspace: Option<String>,
    /// Make them an operator, in place of a role; for an operator only.
    #[serde(default)]
    pub operator: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum InvitationKind {
    Role,
    Operator,
    NewPassword,
}

/// A one-use link.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Invitation)]
pub struct InvitationView {
    #[schema(example = "71d4f55f72fa128d1c4f0a9be2775d03")]
    pub id: String,
    pub kind: InvitationKind,
    #[schema(required, example = "ann@example.com")]
    pub email: Option<String>,
    #[schema(required, example = "sales")]
    pub workspace: Option<String>,
    #[schema(required)]
    pub role: Option<Access>,
    pub created_at: Time,
    pub expires_at: Time,
    /// The link, to be passed to that person. It is shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// What accepting it takes. Only a look-up by its token says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Proof>,
}

impl From<&Invitation> for InvitationView {
    fn from(invitation: &Invitation) -> Self {
        let (kind, role) = match invitation.offer {
            Offer::Role(_, role) => (InvitationKind::Role, Some(role)),
            Offer::Operator => (InvitationKind::Operator, None),
            Offer::NewPassword(..) => (InvitationKind::NewPassword, None),
        };
        Self {
            id: invitation.id().as_str().to_owned(),
            kind,
            email: invitation.email.as_ref().map(ToString::to_string),
            workspace: invitation.offer.workspace().map(ToString::to_string),
            role,
            created_at: invitation.created_at,
            expires_at: invitation.expires_at,
            url: None,
            needs: None,
        }
    }
}

impl InvitationView {
    /// The token is in the fragment, which reaches no proxy's log.
    pub fn with_url(self, site: &Site, token: &str) -> Self {
        Self { url: Some(format!("{}/console#/invitation/{token}", site.admin_url())), ..self }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InvitationToken {
    /// What follows the last slash of its link.
    pub token: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    /// What follows the last slash of its link.
    pub token: String,
    /// A new one of 10 characters or more, or the person's own if they have one.
    pub password: String,
    /// Only for a link that names no address.
    pub email: Option<String>,
}
