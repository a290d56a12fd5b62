use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Email;
use crate::{Time, WorkspaceName};

/// It is stored under the hash of its cookie.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub holder: Holder,
    pub expires_at: Time,
}

/// Who has signed in, or made an invitation. Neither has rights of its own, so each ends with its holder's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holder {
    /// With their stamp at that moment.
    Person(Email, u64),
    /// By its hash.
    ApiKey(WorkspaceName, [u8; 32]),
    /// By a keyed hash, since someone may have chosen a key that a plain one would not protect.
    AdminKey([u8; 32]),
}

impl Session {
    pub fn lifetime(is_remembered: bool) -> Duration {
        Duration::from_hours(if is_remembered { 30 * 24 } else { 12 })
    }
}
