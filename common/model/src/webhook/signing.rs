//! Signatures as Standard Webhooks defines them.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{Time, random_bytes};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SigningKeys {
    current: [u8; 32],
    /// Replaced keys, each with the time until which it still signs.
    retiring: Vec<([u8; 32], Time)>,
}

impl SigningKeys {
    const MAX_RETIRING: usize = 4;

    pub fn generate() -> Self {
        Self::from_bytes(random_bytes())
    }

    pub fn from_bytes(current: [u8; 32]) -> Self {
        Self { current, retiring: Vec::new() }
    }

    pub fn secret(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.current))
    }

    /// Makes a new key. No older one signs for longer than `overlap`.
    pub fn rotate(&mut self, overlap: Duration, now: Time) {
        self.rotate_to(random_bytes(), now + overlap);
    }

    pub fn rotate_to(&mut self, key: [u8; 32], overlap_ends: Time) {
        self.retiring.insert(0, (std::mem::replace(&mut self.current, key), overlap_ends));
        self.retiring.truncate(Self::MAX_RETIRING);
        self.retiring.iter_mut().for_each(|(_, until)| *until = overlap_ends.min(*until));
    }

    /// The value of the `webhook-signature` header.
    pub fn sign(&self, id: &str, now: Time, body: &str) -> String {
        let still_valid = self.retiring.iter().filter(|(_, until)| now < *until).map(|(key, _)| key);
        let sign_with = |key: &[u8; 32]| {
            let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
            let mac = mac.chain_update(format!("{id}.{}.", now.seconds())).chain_update(body);
            format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
        };
        [&self.current].into_iter().chain(still_valid).map(sign_with).collect::<Vec<_>>().join(" ")
    }
}

impl std::fmt::Debug for SigningKeys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SigningKeys").finish_non_exhaustive()
    }
}
