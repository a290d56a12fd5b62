use std::time::Duration;

use linkmill_clicks::Folding;
use linkmill_files::InputLimits;
use linkmill_model::webhook::AddressPolicy;
use linkmill_model::{Secret, hash_of_token};
use secrecy::SecretString;

use crate::memory::MemoryBudget;

pub struct EngineSettings {
    /// Tells the store from others that use the same broker.
    pub store_name: String,
    pub store_mode: StoreMode,
    /// `None` takes the store's.
    pub key_length: Option<u8>,
    pub job_limits: InputLimits,
    pub memory: MemoryBudget,
    /// Queued messages beyond which new jobs are refused.
    pub max_backlog: u64,
    /// How long ended jobs and their deliveries are kept.
    pub retention: Duration,
    /// How long single clicks and conversions are kept.
    pub click_retention: Duration,
    pub folding: Folding,
    pub webhook_addresses: AddressPolicy,
}

/// What a process may do to the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StoreMode {
    ReadWrite,
    /// It changes no record.
    ReadOnly,
    /// It reads links from a replica in its region. It still counts against `maxClicks`, in the home region.
    Replica,
}

pub struct Credentials {
    pub secret: Secret,
    /// The same as text, for backups.
    pub(crate) secret_text: SecretString,
    pub(crate) admin_key_hash: [u8; 32],
}

impl Credentials {
    pub const ADMIN_KEY_BYTES: usize = 16;

    /// `None` if either is too short.
    pub fn new(secret: &str, admin_key: &str) -> Option<Self> {
        if admin_key.len() < Self::ADMIN_KEY_BYTES {
            return None;
        }
        Some(Self {
            secret: Secret::new(secret)?,
            secret_text: secret.into(),
            admin_key_hash: hash_of_token(admin_key),
        })
    }
}
