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

/// A single link's id has this UUID version, which puts it in one of many more shards. Version 0.1.0 gave
/// them version 7, as files' jobs still have, and their records stay where that put them.
const WIDELY_SHARDED: u8 = 8;
const WIDE_SHARDS: u8 = 64;

impl JobId {
    pub const BULK_SHARDS: Range<u8> = 0..SINGLE;
    pub const SINGLE_SHARDS: Range<u8> = SINGLE..Self::ALL_SHARDS.end;
    /// The shards of records that are not written for every single link.
    pub const NARROW_SHARDS: Range<u8> = 0..2 * SINGLE;
    pub const ALL_SHARDS: Range<u8> = 0..Self::NARROW_SHARDS.end + WIDE_SHARDS;

    pub fn bulk(clock: &Clock) -> Self {
        let mut bytes = clock.new_id().into_bytes();
        bytes[15] &= !SINGLE;
        Self::from_bytes(bytes)
    }

    pub fn single(clock: &Clock) -> Self {
        let mut bytes = clock.new_id().into_bytes();
        bytes[6] = WIDELY_SHARDED << 4 | bytes[6] & 0x0f;
        bytes[15] |= SINGLE;
        Self::from_bytes(bytes)
    }

    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    pub fn as_bytes(&self) -> &[u8; 16] {
        self.0.as_bytes()
    }

    pub fn is_single(self) -> bool {
        self.as_bytes()[15] & SINGLE != 0
    }

    pub fn shard(self) -> u8 {
        self.wide_shard().map_or(self.narrow_shard(), |shard| Self::NARROW_SHARDS.end + shard)
    }

    pub fn narrow_shard(self) -> u8 {
        self.as_bytes()[15] % Self::NARROW_SHARDS.end
    }

    /// From 0, for an id that has one.
    pub fn wide_shard(self) -> Option<u8> {
        (self.0.get_version_num() == usize::from(WIDELY_SHARDED)).then(|| self.as_bytes()[14] % WIDE_SHARDS)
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
