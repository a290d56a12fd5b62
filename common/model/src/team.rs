//! Workspaces and their API keys.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::api::NewApiKey;
use crate::dates::{DateStyle, DayEdge};
use crate::webhook::SigningKeys;
use crate::{Code, Problem, Time, WorkspaceName, hex, label, limits, random_token};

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

/// What an API key may do. Each includes those before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiKey {
    pub workspace: WorkspaceName,
    /// Tokens are 256 random bits, so a fast hash protects them.
    pub hash: [u8; 32],
    pub name: String,
    pub access: Access,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub requests_per_second: u32,
    pub links_per_day: Option<u32>,
}

impl Workspace {
    pub fn new(name: WorkspaceName, created_at: Time) -> Self {
        Self { name, created_at, callback_keys: SigningKeys::generate(), endpoints: 0, deleted: false }
    }
}

impl ApiKey {
    const DEFAULT_RATE: u32 = 1000;

    /// A new key and its token. It is held to the expiry and the limits of the key that makes it.
    pub fn generate(
        workspace: WorkspaceName,
        new: &NewApiKey,
        maker: Option<&Self>,
        now: Time,
    ) -> Result<(Self, String), Problem> {
        let invalid = |message: &str| Code::InvalidField.because(message);
        let name = label("name", &new.name, limits::LABEL_BYTES)?.ok_or_else(|| invalid("name is empty"))?;
        let access = new.scopes.as_ref().map_or(Some(Access::Write), |scopes| scopes.iter().copied().max());
        let expires_at = new
            .expires_at
            .as_ref()
            .map(|text| DateStyle::default().parse("expiresAt", text, DayEdge::End))
            .transpose()?;
        if expires_at.is_some_and(|end| end <= now) {
            return Err(invalid("expiresAt is in the past"));
        }
        if [new.requests_per_second, new.links_per_day].contains(&Some(0)) {
            return Err(invalid("requestsPerSecond and linksPerDay must be 1 or more"));
        }
        let rate = new.requests_per_second.unwrap_or(Self::DEFAULT_RATE);
        // A token names its workspace, which is where its record is kept.
        let token = format!("lm_{workspace}_{}", random_token());
        let key = Self {
            workspace,
            hash: Self::hash_of(&token),
            name: name.to_owned(),
            access: access.ok_or_else(|| invalid("scopes is empty"))?,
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

    pub fn workspace_of(token: &str) -> Option<WorkspaceName> {
        WorkspaceName::parse(token.strip_prefix("lm_")?.split_once('_')?.0).ok()
    }

    pub fn hash_of(token: &str) -> [u8; 32] {
        Sha256::digest(token).into()
    }

    pub fn id_of(hash: &[u8; 32]) -> String {
        hex(&hash[..8])
    }

    pub fn id(&self) -> String {
        Self::id_of(&self.hash)
    }
}
