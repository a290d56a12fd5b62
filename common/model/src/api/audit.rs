use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::Time;
use crate::audit::{Action, AuditEntry};

/// One thing that someone did.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct AuditView {
    pub time: Time,
    /// A person's address, `key ID (NAME)`, `admin key`, or `system`.
    #[schema(example = "ann@example.com")]
    pub actor: String,
    pub action: Action,
    /// A short URL, a job's id, a name or an address.
    #[schema(example = "https://go.example.com/8aOurJW")]
    pub subject: String,
    /// After an edit, this and `after` have only the fields that it changed. An erasure makes both null.
    #[schema(required, value_type = Option<Object>, example = json!({"longUrl": "https://example.com/old"}))]
    pub before: Option<Value>,
    #[schema(required, value_type = Option<Object>, example = json!({"longUrl": "https://example.com/new"}))]
    pub after: Option<Value>,
}

impl From<AuditEntry> for AuditView {
    fn from(AuditEntry { time, actor, action, subject, values }: AuditEntry) -> Self {
        let parsed = |json: Option<String>| serde_json::from_str(&json?).ok();
        Self { time, actor, action, subject, before: parsed(values.before), after: parsed(values.after) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// Only entries whose actor has this text.
    pub actor: Option<String>,
    /// Only this action, such as `link.edited`, or this kind of them, such as `link`.
    pub action: Option<String>,
    /// Only entries whose subject has this text.
    pub subject: Option<String>,
    /// Another workspace than the caller's; for an operator only.
    pub workspace: Option<String>,
    /// What belongs to no workspace: operators, workspaces, backups and the blocklist; for an operator only.
    pub server: Option<bool>,
}

impl AuditQuery {
    pub fn matches(&self, entry: &AuditEntry) -> bool {
        let has = |text: &str, wanted: &Option<String>| {
            wanted.as_ref().is_none_or(|wanted| text.to_lowercase().contains(&wanted.trim().to_lowercase()))
        };
        let is_action = |wanted: &String| {
            let name = serde_json::json!(entry.action);
            name.as_str().is_some_and(|name| name == wanted || name.split('.').next() == Some(wanted))
        };
        has(&entry.actor, &self.actor)
            && has(&entry.subject, &self.subject)
            && self.action.as_ref().is_none_or(is_action)
    }
}
