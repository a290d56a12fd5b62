use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// A UUID that sorts by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = "uuid", example = "01a3c7de-5b20-7c41-9f6e-2d84b1a07e53")]
pub struct JobId(Uuid);

/// Set in the last byte of a single link's id, so that files can be listed without those.
const SINGLE: u8 = 0b1000;

impl JobId {
    /// The shards of bulk jobs, then those of single links.
    pub const SHARDS: [std::ops::Range<u8>; 2] = [0..SINGLE, SINGLE..2 * SINGLE];

    pub fn bulk() -> Self {
        Self::with_flag(0)
    }

    pub fn single() -> Self {
        Self::with_flag(SINGLE)
    }

    fn with_flag(flag: u8) -> Self {
        let mut bytes = Uuid::now_v7().into_bytes();
        bytes[15] = bytes[15] & !SINGLE | flag;
        Self::from_bytes(bytes)
    }

    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    pub fn as_bytes(&self) -> &[u8; 16] {
        self.0.as_bytes()
    }

    pub fn shard(self) -> u8 {
        self.as_bytes()[15] % (2 * SINGLE)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for JobId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
