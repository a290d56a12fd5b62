//! Stand-ins for a ref, where it has to be found again and should not be stored.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Short enough for every link of a list to have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RefHash(pub [u8; 8]);

/// Long enough to decide what is erased.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefDigest([[u8; 8]; 2]);

impl RefHash {
    pub fn of(reference: &str) -> Self {
        RefDigest::of(reference).hash()
    }
}

impl RefDigest {
    pub fn of(reference: &str) -> Self {
        let digest = xxh3_128(reference.as_bytes());
        Self([(digest >> 64) as u64, digest as u64].map(u64::to_be_bytes))
    }

    pub fn hash(self) -> RefHash {
        RefHash(self.0[0])
    }

    pub fn is_of(self, reference: Option<&str>) -> bool {
        reference.is_some_and(|reference| Self::of(reference.trim()) == self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored lists are searched by it.
    #[test]
    fn the_hash_of_a_ref_never_changes() {
        assert_eq!(crate::hex(&RefHash::of("").0), "99aa06d3014798d8");
    }
}
