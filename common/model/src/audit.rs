//! Who did what, with the values before and after.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::Time;

/// Two of each of a domain's files must fit one record.
const LONGEST_VALUE: usize = 40 << 10;
const TOO_LONG: &str = "(too long to keep)";

/// What was done. It is stored by its place here, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditAction)]
pub enum Action {
    #[serde(rename = "link.created")]
    LinkCreated,
    #[serde(rename = "link.edited")]
    LinkEdited,
    #[serde(rename = "link.deleted")]
    LinkDeleted,
    #[serde(rename = "job.submitted")]
    JobSubmitted,
    #[serde(rename = "job.canceled")]
    JobCanceled,
    #[serde(rename = "job.deleted")]
    JobDeleted,
    #[serde(rename = "campaign.created")]
    CampaignCreated,
    #[serde(rename = "campaign.edited")]
    CampaignEdited,
    #[serde(rename = "campaign.deleted")]
    CampaignDeleted,
    #[serde(rename = "domain.added")]
    DomainAdded,
    #[serde(rename = "domain.edited")]
    DomainEdited,
    #[serde(rename = "domain.removed")]
    DomainRemoved,
    #[serde(rename = "key.created")]
    KeyCreated,
    #[serde(rename = "key.revoked")]
    KeyRevoked,
    #[serde(rename = "webhook.added")]
    WebhookAdded,
    #[serde(rename = "webhook.edited")]
    WebhookEdited,
    #[serde(rename = "webhook.removed")]
    WebhookRemoved,
    #[serde(rename = "webhook.secret_rotated")]
    SecretRotated,
    #[serde(rename = "invitation.created")]
    InvitationCreated,
    #[serde(rename = "invitation.withdrawn")]
    InvitationWithdrawn,
    #[serde(rename = "user.joined")]
    UserJoined,
    #[serde(rename = "user.edited")]
    UserEdited,
    #[serde(rename = "user.removed")]
    UserRemoved,
    #[serde(rename = "user.password_link_created")]
    PasswordLinkCreated,
    #[serde(rename = "user.password_set")]
    PasswordSet,
    #[serde(rename = "session.began")]
    SignedIn,
    #[serde(rename = "export.links")]
    LinksExported,
    #[serde(rename = "export.clicks")]
    ClicksExported,
    #[serde(rename = "export.results")]
    ResultsExported,
    #[serde(rename = "export.backup")]
    BackupExported,
    #[serde(rename = "recipient.erased")]
    RecipientErased,
    #[serde(rename = "workspace.created")]
    WorkspaceCreated,
    #[serde(rename = "workspace.deleted")]
    WorkspaceDeleted,
    #[serde(rename = "host.blocked")]
    HostBlocked,
    #[serde(rename = "host.unblocked")]
    HostUnblocked,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub time: Time,
    pub actor: String,
    pub action: Action,
    pub subject: String,
    pub values: Values,
}

/// JSON objects. Where there are both, they have only the members that differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Values {
    pub before: Option<String>,
    pub after: Option<String>,
}

fn members_of(value: Value) -> Map<String, Value> {
    if let Value::Object(members) = value { members } else { Map::new() }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

fn as_text(mut members: Map<String, Value>) -> Option<String> {
    let too_long = members.values_mut().filter(|value| value.to_string().len() > LONGEST_VALUE);
    too_long.for_each(|value| *value = TOO_LONG.into());
    Some(Value::Object(members).to_string())
}

fn set_members_as_text(value: Value) -> Option<String> {
    let mut members = members_of(value);
    members.retain(|_, value| is_set(value));
    as_text(members)
}

impl Values {
    pub const NONE: Self = Self { before: None, after: None };

    pub fn of_new(after: Value) -> Self {
        Self { before: None, after: set_members_as_text(after) }
    }

    pub fn of_removed(before: Value) -> Self {
        Self { before: set_members_as_text(before), after: None }
    }

    /// `None` if nothing has changed.
    pub fn of_edit(before: Value, after: Value) -> Option<Self> {
        let (mut before, mut after) = (members_of(before), members_of(after));
        after.retain(|name, value| before.get(name) != Some(value));
        before.retain(|name, _| after.contains_key(name));
        (!after.is_empty()).then(|| Self { before: as_text(before), after: as_text(after) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_keeps_only_what_it_changed() {
        let old = json!({"title": "a", "ref": "c-1", "expiresAt": null});
        let edit =
            Values::of_edit(old.clone(), json!({"title": null, "ref": "c-1", "expiresAt": 5})).unwrap();
        assert_eq!(edit.before.unwrap(), r#"{"title":"a","expiresAt":null}"#);
        assert_eq!(edit.after.unwrap(), r#"{"title":null,"expiresAt":5}"#);
        assert_eq!(Values::of_edit(old.clone(), old), None);
    }

    #[test]
    fn what_is_unset_or_too_long_is_not_kept() {
        let new = Values::of_new(json!({"title": null, "tags": [], "file": "x".repeat(LONGEST_VALUE)}));
        assert_eq!(new.after.unwrap(), json!({"file": TOO_LONG}).to_string());
    }
}
