use std::fmt;

use compact_str::CompactString;
use percent_encoding::{AsciiSet, CONTROLS, PercentEncode, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::names::name_type;
use crate::{Code, Domain, Problem, limits, quote};

/// First path segments that the service answers itself.
const RESERVED: [&str; 10] = [
    ".well-known",
    "api",
    "console",
    "favicon.ico",
    "healthz",
    "lookup",
    "metrics",
    "readyz",
    "robots.txt",
    "shorten",
];

const PATH_ESCAPES: &AsciiSet =
    &CONTROLS.add(b'"').add(b'<').add(b'>').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

name_type! {
    /// What follows the domain in a short URL, without percent-escapes.
    Key
}

impl Key {
    /// Checks a key that a user chose. It is taken as it is or refused, never altered.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let invalid = |why: &str| Code::KeyInvalid.because(format!("the key {} {why}", quote(text)));
        if text.len() > limits::KEY_BYTES {
            return Err(invalid(&format!("is longer than {} bytes", limits::KEY_BYTES)));
        }
        if let Some(character) = text.chars().find(|character| !Self::may_hold(*character)) {
            return Err(invalid(&format!("holds {character:?}")));
        }
        if text.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
            return Err(invalid("has a segment that is empty, \".\" or \"..\""));
        }
        if Self::is_reserved(text) {
            let message = format!("the key {} is a path of the service itself", quote(text));
            return Err(Code::KeyReserved.because(message));
        }
        Ok(Self(text.into()))
    }

    /// The key that a visitor's path, less its first slash, asks for. `None` if no link can have it.
    pub fn from_path(path: &str) -> Option<Self> {
        let text = percent_decode_str(path).decode_utf8().ok()?;
        (1..=limits::KEY_BYTES).contains(&text.len()).then(|| Self(text.into()))
    }

    pub(crate) fn generated(text: CompactString) -> Self {
        Self(text)
    }

    pub fn is_reserved(path: &str) -> bool {
        RESERVED.contains(&path.split_once('/').map_or(path, |(first, _)| first))
    }

    pub(crate) fn may_hold(character: char) -> bool {
        !(character.is_control() || character.is_whitespace() || "?#%\\".contains(character))
    }

    pub fn in_path(&self) -> PercentEncode<'_> {
        utf8_percent_encode(&self.0, PATH_ESCAPES)
    }
}

/// A link's address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkId {
    pub domain: Domain,
    pub key: Key,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn custom_keys_are_taken_as_they_are_or_refused() {
        for key in ["sale", "🍋", "ACMEIN/Sale7", "a.b", "apiary", "API"] {
            assert_eq!(Key::parse(key).unwrap().as_str(), key);
        }
        for key in ["", "a b", "a/", "/a", "a//b", "a/../b", "a?b", "a#b", "50%", "a\n"] {
            assert_eq!(Key::parse(key).unwrap_err().code, Code::KeyInvalid, "{key:?}");
        }
        for key in ["api", "api/x", "console", "robots.txt"] {
            assert_eq!(Key::parse(key).unwrap_err().code, Code::KeyReserved, "{key:?}");
        }
        assert!(Key::parse(&"k".repeat(255)).is_ok());
        assert!(Key::parse(&"k".repeat(256)).is_err());
    }
}
