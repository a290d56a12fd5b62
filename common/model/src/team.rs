//! Workspaces and their API keys.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::webhook::SigningKeys;
use crate::{Time, WorkspaceName, hex, random_token};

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
    pub const DEFAULT_RATE: u32 = 1000;

    /// A token names its workspace, which is where its record is kept.
    pub fn new_token(workspace: &WorkspaceName) -> String {
        format!("lm_{workspace}_{}", random_token())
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
