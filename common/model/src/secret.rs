use std::fmt::Write;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

/// The installation's HMAC key.
#[derive(Clone)]
pub struct Secret(Hmac<Sha256>);

impl Secret {
    pub const MIN_BYTES: usize = 32;

    /// `None` if the text is too short.
    pub fn new(text: &str) -> Option<Self> {
        let mac = Hmac::new_from_slice(text.as_bytes()).ok()?;
        (text.len() >= Self::MIN_BYTES).then_some(Self(mac))
    }

    pub(crate) fn mac(&self) -> Hmac<Sha256> {
        self.0.clone()
    }

    /// A keyed hash for one purpose. The zero bytes keep it apart from every key's message.
    pub fn digest(&self, purpose: &str, data: &[u8]) -> [u8; 32] {
        let mac = self.mac().chain_update([0]).chain_update(purpose).chain_update([0]);
        mac.chain_update(data).finalize().into_bytes().into()
    }
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    bytes
}

/// 256 random bits as text.
pub fn random_token() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>())
}

/// What is stored in place of a token. Those are random, so a fast hash protects them.
pub fn hash_of_token(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
