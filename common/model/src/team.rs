//! Workspaces and their API keys.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dates::{DateStyle, DayEdge};
use crate::webhook::SigningKeys;
use crate::{Code, Problem, Time, WorkspaceName, hash_of_token, hex, label, limits, random_token};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: WorkspaceName,
    pub created_at: Time,
    /// Signs the deliveries to `callbackUrl`.
    pub callback_keys: SigningKeys,
    /// How many webhook endpoints it has.
    pub endpoints: u32,
    /// The name of a deleted workspace is never given out again.
    pub deleted: bool,
}

/// What an API key or a person may do. Each includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiKey {
    pub workspace: WorkspaceName,
    pub hash: [u8; 32],
    pub name: String,
    pub access: Access,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub requests_per_second: u32,
    pub links_per_day: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(example = json!({"name": "CRM", "scopes": ["write"], "linksPerDay": 2000000}))]
pub struct NewApiKey {
    /// What the key is for.
    pub name: String,
    /// Each includes those before it: read, write, admin. `write` unless given.
    pub scopes: Option<Vec<Access>>,
    /// Another workspace than the caller's; for an operator only.
    pub workspace: Option<String>,
    /// When the key stops working.
    pub expires_at: Option<String>,
    /// 1,000 unless given.
    #[schema(minimum = 1)]
    pub requests_per_second: Option<u32>,
    /// A quota of rows for new links, which refills evenly over 24 hours.
    #[schema(minimum = 1)]
    pub links_per_day: Option<u32>,
}

impl Workspace {
    pub fn new(name: WorkspaceName, created_at: Time) -> Self {
        Self { name, created_at, callback_keys: SigningKeys::generate(), endpoints: 0, deleted: false }
    }
}

impl ApiKey {
    /// Requests a second. People have the same.
    pub const DEFAULT_RATE: u32 = 1000;

    /// A new key and its token. It is held to the expiry and the limits of the key that makes it.
    pub fn generate(
        workspace: WorkspaceName,
        new: &NewApiKey,
        maker: Option<&Self>,
        now: Time,
    ) -> Result<(Self, String), Problem> {
        let invalid = |field, message: &str| Code::InvalidField.because(message).with_field(field);
        let name =
            label("name", &new.name, limits::LABEL_BYTES)?.ok_or_else(|| invalid("name", "name is empty"))?;
        let access = new.scopes.as_ref().map_or(Some(Access::Write), |scopes| scopes.iter().copied().max());
        let expires_at = new
            .expires_at
            .as_ref()
            .map(|text| DateStyle::default().parse("expiresAt", text, DayEdge::End))
            .transpose()?;
        if expires_at.is_some_and(|end| end <= now) {
            return Err(invalid("expiresAt", "expiresAt is in the past"));
        }
        for (field, limit) in
            [("requestsPerSecond", new.requests_per_second), ("linksPerDay", new.links_per_day)]
        {
            if limit == Some(0) {
                return Err(invalid(field, &format!("{field} must be 1 or more")));
            }
        }
        let rate = new.requests_per_second.unwrap_or(Self::DEFAULT_RATE);
        // A token names its workspace, which is where its record is kept.
        let token = format!("lm_{workspace}_{}", random_token());
        let key = Self {
            workspace,
            hash: hash_of_token(&token),
            name: name.to_owned(),
            access: access.ok_or_else(|| invalid("scopes", "scopes is empty"))?,
            created_at: now,
            expires_at: expires_at.into_iter().chain(maker.and_then(|maker| maker.expires_at)).min(),
            requests_per_second: maker.map_or(rate, |maker| rate.min(maker.requests_per_second)),
            links_per_day: new
                .links_per_day
                .into_iter()
                .chain(maker.and_then(|maker| maker.links_per_day))
                .min(),
        };
        Ok((key, token))
    }

    /// Whether it has an expiry, a quota, or a lower rate than usual.
    pub fn is_limited(&self) -> bool {
        self.expires_at.is_some()
            || self.links_per_day.is_some()
            || self.requests_per_second < Self::DEFAULT_RATE
    }

    /// Its expiry, if that has passed.
    pub fn expired_by(&self, now: Time) -> Option<Time> {
        self.expires_at.filter(|end| *end <= now)
    }

    pub fn workspace_of(token: &str) -> Option<WorkspaceName> {
        WorkspaceName::parse(token.strip_prefix("lm_")?.split_once('_')?.0).ok()
    }

    pub fn id_of(hash: &[u8; 32]) -> String {
        hex(&hash[..8])
    }

    pub fn id(&self) -> String {
        Self::id_of(&self.hash)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::samples::NOW;

    fn generate(mut fields: Value, maker: Option<&ApiKey>) -> Result<(ApiKey, String), Problem> {
        fields["name"] = json!("CRM");
        ApiKey::generate(WorkspaceName::DEFAULT, &serde_json::from_value(fields).unwrap(), maker, NOW)
    }

    #[test]
    fn a_token_leads_to_its_record() {
        let (key, token) = generate(json!({}), None).unwrap();
        assert_eq!((ApiKey::workspace_of(&token), hash_of_token(&token)), (Some(key.workspace), key.hash));
        assert_eq!((key.access, key.requests_per_second, key.links_per_day), (Access::Write, 1000, None));
    }

    #[test]
    fn a_key_gets_no_more_than_the_key_that_makes_it() {
        let limits = json!({"expiresAt": "2040-01-01", "requestsPerSecond": 5, "linksPerDay": 7});
        let (maker, _) = generate(limits, None).unwrap();
        let (key, _) = generate(json!({"expiresAt": "2050-01-01", "linksPerDay": 3}), Some(&maker)).unwrap();
        assert_eq!(
            (key.expires_at, key.requests_per_second, key.links_per_day),
            (maker.expires_at, 5, Some(3))
        );
    }

    #[test]
    fn a_key_that_could_never_be_used_is_refused() {
        for (field, value) in
            [("expiresAt", json!("2020-01-01")), ("scopes", json!([])), ("linksPerDay", json!(0))]
        {
            assert_eq!(generate(json!({field: value}), None).unwrap_err().field.as_deref(), Some(field));
        }
    }
}
