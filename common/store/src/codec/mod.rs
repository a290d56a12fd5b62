//! A record's bytes: one byte for its version, then postcard, through LZ4 if it tends to be large.

mod older;

use std::borrow::Cow;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// A first byte above this is no version, but damage.
const HIGHEST_VERSION: u8 = 63;
/// Far above any record. It keeps a damaged length from asking for gigabytes.
const MAX_UNPACKED_BYTES: usize = 16 << 20;

/// A step from one version of a record to the next: structs inside it have gained fields. Each is given
/// as the struct's name and the field's.
///
/// In older bytes such a field is absent. It then reads as `None`, or as its `#[serde(default)]`.
pub type Step = &'static [(&'static str, &'static str)];

/// Something that is stored, queued or cached. `versions.rs` lists them all.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    /// For messages.
    const NAME: &'static str;
    const COMPRESSED: bool = false;
    /// What has changed since version 1, oldest first. Each step makes one version.
    const UPGRADES: &'static [Step] = &[];
    const VERSION: u8 = 1 + Self::UPGRADES.len() as u8;

    fn encode(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(256);
        bytes.push(Self::VERSION);
        postcard::to_extend(self, &mut bytes).expect("records have no part that postcard refuses");
        if Self::COMPRESSED {
            let packed = lz4_flex::block::compress_prepend_size(&bytes[1..]);
            bytes = [&[Self::VERSION], packed.as_slice()].concat();
        }
        bytes.into()
    }

    /// Reads this version or any earlier one.
    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }

    /// The size of its bytes before compression.
    fn plain_size(&self) -> usize {
        postcard::serialized_size(self).unwrap_or(0)
    }
}

pub(crate) fn decode<T: Record>(bytes: &[u8]) -> Result<T> {
    let Some((&version @ 1..=HIGHEST_VERSION, body)) = bytes.split_first() else {
        return Err(Error::Corrupt(T::NAME));
    };
    let Some(later_steps) = T::UPGRADES.get(usize::from(version) - 1..) else {
        return Err(Error::Newer(T::NAME));
    };
    let body =
        if T::COMPRESSED { Cow::Owned(unpack(body).ok_or(Error::Corrupt(T::NAME))?) } else { body.into() };
    let record =
        if later_steps.is_empty() { postcard::from_bytes(&body) } else { older::read(&body, later_steps) };
    record.map_err(|error| match error {
        // The bytes are well formed, but name a variant or an error code that this version lacks.
        postcard::DeserializerError::Custom(_) => Error::Newer(T::NAME),
        _ => Error::Corrupt(T::NAME),
    })
}

fn unpack(bytes: &[u8]) -> Option<Vec<u8>> {
    let (size, packed) = lz4_flex::block::uncompressed_size(bytes).ok()?;
    lz4_flex::block::decompress(packed, size.min(MAX_UNPACKED_BYTES)).ok()
}

#[cfg(test)]
mod tests;
