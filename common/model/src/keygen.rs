//! Generated keys: a truncated HMAC of all that makes a link what it is.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use compact_str::{CompactString, ToCompactString};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::{CampaignName, Draft, Key, Origin, Secret, WorkspaceName};

static RUDE_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    builder.build(sqids::default_blocklist()).expect("the list is short")
});

#[derive(Clone)]
pub struct KeyMaker {
    secret: Secret,
    length: u8,
}

/// A key's message, hashed up to its attempt number.
#[derive(Clone)]
pub struct KeyInput {
    mac: Hmac<Sha256>,
    length: u8,
    prefix: CompactString,
}

impl KeyMaker {
    /// Seven bytes of the hash cover nine base62 digits and no more.
    pub const LENGTHS: RangeInclusive<u8> = 4..=9;
    pub const DEFAULT_LENGTH: u8 = 7;

    pub fn new(secret: Secret, length: u8) -> Self {
        Self { secret, length }
    }

    /// The draft's domain must be resolved already, so that the default domain is empty.
    pub fn input(&self, workspace: &WorkspaceName, draft: &Draft, origin: Origin) -> KeyInput {
        let mut mac = self.secret.mac();
        for field in [
            workspace.as_str(),
            draft.domain.as_str(),
            draft.campaign.as_ref().map_or("", CampaignName::as_str),
            draft.reference.as_deref().unwrap_or(""),
            draft.long_url.as_str(),
            &draft.settings.canonical(draft.label.as_ref(), draft.must_be_new().then_some(origin)),
        ] {
            mac.update(field.as_bytes());
            mac.update(b"\n");
        }
        KeyInput { mac, length: self.length, prefix: draft.key_prefix.as_deref().unwrap_or("").into() }
    }

    pub fn length(&self) -> u8 {
        self.length
    }
}

impl KeyInput {
    pub fn key(&self, attempt: u32) -> Key {
        let [a, b, c, d, e, f, g, ..] = self.digest(attempt);
        let number = u64::from_be_bytes([0, a, b, c, d, e, f, g]) % 62u64.pow(self.length.into());
        let digits = base62::encode_fmt(number).to_compact_string();
        let padding = &"000000000"[..usize::from(self.length) - digits.len()];
        Key::generated(self.prefix.clone() + padding + &digits)
    }

    /// Whether one of its keys spells a rude word. The prefix is the user's own, and is not judged.
    pub fn is_rude(&self, key: &Key) -> bool {
        RUDE_WORDS.is_match(&key.as_str()[self.prefix.len()..])
    }

    /// A name for the sequence of keys that this input tries.
    pub fn chain(&self) -> [u8; 32] {
        self.mac.clone().chain_update("0").chain_update(&self.prefix).finalize().into_bytes().into()
    }

    fn digest(&self, attempt: u32) -> [u8; 32] {
        self.mac.clone().chain_update(attempt.to_compact_string()).finalize().into_bytes().into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::samples::{JOB, draft};

    fn input(fields: Value, length: u8, row: u32) -> KeyInput {
        let secret = Secret::new("0123456789abcdef0123456789abcdef").unwrap();
        KeyMaker::new(secret, length).input(&WorkspaceName::DEFAULT, &draft(fields), Origin { job: JOB, row })
    }

    fn key(fields: Value, attempt: u32) -> String {
        input(fields, 7, 1).key(attempt).to_string()
    }

    #[test]
    fn keys_match_the_published_vectors() {
        assert_eq!(key(json!({}), 0), "KkYE3m9");
        assert_eq!(key(json!({}), 1), "TzUrnYg");
        assert_eq!(key(json!({"campaign": "spring", "ref": "c-17"}), 0), "8aOurJW");
        assert_eq!(key(json!({"expiresAt": "2040-01-01T00:00:00Z"}), 0), "eP0tTbp");
    }

    #[test]
    fn title_tags_and_defaults_are_no_part_of_a_key() {
        let fields = json!({"title": "T", "tags": ["a"], "redirectStatus": 302, "forwardQuery": false});
        assert_eq!(key(fields, 0), "KkYE3m9");
    }

    #[test]
    fn a_label_changes_the_key_and_a_prefix_only_stands_before_it() {
        assert_ne!(key(json!({"label": "hero"}), 0), "KkYE3m9");
        assert_eq!(key(json!({"keyPrefix": "ACMEIN/"}), 0), "ACMEIN/KkYE3m9");
        let chain = |fields| input(fields, 7, 1).chain();
        assert_eq!(chain(json!({})), input(json!({}), 7, 1).digest(0));
        assert_ne!(chain(json!({"keyPrefix": "a"})), chain(json!({})));
    }

    #[test]
    fn only_a_link_that_must_be_new_depends_on_its_row() {
        let differs = |fields: Value| input(fields.clone(), 7, 1).key(0) != input(fields, 7, 2).key(0);
        assert!(differs(json!({"unique": true})));
        assert!(differs(json!({"maxClicks": 1})));
        assert!(!differs(json!({"maxClicks": 1, "ref": "a"})));
        assert!(!differs(json!({})));
    }

    #[test]
    fn a_rude_word_counts_anywhere_and_in_any_case_but_not_in_the_prefix() {
        let is_rude =
            |prefix, key| input(json!({"keyPrefix": prefix}), 7, 1).is_rude(&Key::parse(key).unwrap());
        assert!(is_rude("", "7sHiTx2") && is_rude("a/", "a/xxxxAss"));
        assert!(!is_rude("", "KkYE3m9") && !is_rude("class/", "class/KkYE3m9"));
    }

    #[test]
    fn short_numbers_are_padded_to_the_length() {
        for length in KeyMaker::LENGTHS {
            let input = input(json!({}), length, 1);
            let keys: Vec<_> = (0..1000).map(|attempt| input.key(attempt)).collect();
            assert!(keys.iter().all(|key| key.as_str().len() == usize::from(length)));
            assert!(keys.iter().any(|key| key.as_str().starts_with('0')));
        }
    }
}
