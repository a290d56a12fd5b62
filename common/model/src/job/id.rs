use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Clock;

/// A UUID that sorts by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = "uuid", example = "01a3c7de-5b20-7c41-9f6e-2d84b1a07e53")]
pub struct JobId(Uuid);

/// This bit of the last byte is set for a single link's job. It puts those jobs in shards of their
/// own, so that files' jobs can be listed without reading past them.
const SINGLE: u8 = 0b1000;

impl JobId {
    pub const BULK_SHARDS: Range<u8> = 0..SINGLE;
    pub const SINGLE_SHARDS: Range<u8> = SINGLE..2 * SINGLE;
    pub const ALL_SHARDS: Range<u8> = 0..2 * SINGLE;

    pub fn bulk(clock: &Clock) -> Self {
        Self::with_flag(clock, 0)
    }

    pub fn single(clock: &Clock) -> Self {
        Self::with_flag(clock, SINGLE)
    }

    fn with_flag(clock: &Clock, flag: u8) -> Self {
        let mut bytes = clock.new_id().into_bytes();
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
