//! A record's bytes: a byte for its version, then postcard, through LZ4 if it tends to be large.

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const VERSION: u8 = 1;
/// Far above any record. It keeps a damaged length from asking for gigabytes.
const MAX_UNPACKED_BYTES: usize = 16 << 20;

pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    const NAME: &'static str;
    const COMPRESSED: bool = false;

    fn encode(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(256);
        bytes.push(VERSION);
        let mut bytes = postcard::to_extend(self, bytes).expect("records have no part that postcard refuses");
        if Self::COMPRESSED {
            let packed = lz4_flex::block::compress_prepend_size(&bytes[1..]);
            bytes = [&[VERSION], packed.as_slice()].concat();
        }
        bytes.into()
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let decode = || {
            let body = bytes.strip_prefix(&[VERSION])?;
            if !Self::COMPRESSED {
                return postcard::from_bytes(body).ok();
            }
            let (size, packed) = lz4_flex::block::uncompressed_size(body).ok()?;
            let plain = lz4_flex::block::decompress(packed, size.min(MAX_UNPACKED_BYTES)).ok()?;
            postcard::from_bytes(&plain).ok()
        };
        decode().ok_or(Error::Corrupt(Self::NAME))
    }

    /// The size of its bytes before compression.
    fn plain_size(&self) -> usize {
        postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default()).unwrap_or(0)
    }
}

/// Makes types records: `Type "name"`, with `compressed` after those that are.
macro_rules! records {
    ($($record:ty: $name:literal $($compressed:ident)?,)*) => {$(
        impl $crate::codec::Record for $record {
            const NAME: &'static str = $name;
            $(const COMPRESSED: bool = !stringify!($compressed).is_empty();)?
        }
    )*};
}
pub(crate) use records;

records! {
    (): "marker",
    u64: "counter",
}
