//! How a text is sent as SMS: its encoding, and the segments that it is billed as.

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;
use utoipa::ToSchema;

use crate::{Code, Problem};

/// The letters of GSM 03.38's basic table that are not ASCII.
const GSM_LETTERS: &str = "£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SmsEncoding {
    Gsm7,
    Ucs2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmsSize {
    pub encoding: SmsEncoding,
    /// In the encoding's units, of which some characters take two.
    pub length: usize,
    pub segments: usize,
}

impl SmsEncoding {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// How many units this many segments hold. In a longer message, each loses some to a header.
    fn room_in(self, segments: usize) -> usize {
        match (self, segments) {
            (Self::Gsm7, 1) => 160,
            (Self::Gsm7, _) => 153 * segments,
            (Self::Ucs2, 1) => 70,
            (Self::Ucs2, _) => 67 * segments,
        }
    }

    /// A segment ends early rather than split one of the `pieces`.
    fn segments_for(self, length: usize, pieces: impl Iterator<Item = usize>) -> usize {
        if length <= self.room_in(1) {
            return 1;
        }
        let room = self.room_in(2) / 2;
        let (mut segments, mut used) = (1, 0);
        for piece in pieces {
            if used + piece > room {
                segments += piece.div_ceil(room) - usize::from(used == 0);
                used = (piece - 1) % room + 1;
            } else {
                used += piece;
            }
        }
        segments
    }
}

/// `None` if GSM-7 lacks the character.
fn gsm_units(character: char) -> Option<usize> {
    match character {
        '[' | '\\' | ']' | '^' | '{' | '|' | '}' | '~' | '€' | '\u{c}' => Some(2),
        '`' => None,
        ' '..='~' | '\n' | '\r' => Some(1),
        _ => GSM_LETTERS.contains(character).then_some(1),
    }
}

impl SmsSize {
    pub fn of(text: &str) -> Self {
        if let Some(length) = text.chars().map(gsm_units).sum() {
            let segments = SmsEncoding::Gsm7.segments_for(length, text.chars().filter_map(gsm_units));
            return Self { encoding: SmsEncoding::Gsm7, length, segments };
        }
        let units = |text: &str| text.encode_utf16().count();
        // Senders keep an emoji or an accented letter in one segment, but not a CR with its LF.
        let pieces = text.split_inclusive('\r').flat_map(|part| part.graphemes(true)).map(units);
        let length = units(text);
        Self { encoding: SmsEncoding::Ucs2, length, segments: SmsEncoding::Ucs2.segments_for(length, pieces) }
    }
}

pub fn check_segments(text: &str, most: usize) -> Result<(), Problem> {
    let SmsSize { encoding, length, segments } = SmsSize::of(text);
    if segments <= most {
        return Ok(());
    }
    let room = encoding.room_in(most);
    let cause = match text.chars().find(|&character| gsm_units(character).is_none()) {
        Some(character) => format!(
            "{character:?} (U+{:04X}) is not in GSM-7, so only {room} characters fit, and it has {length}",
            u32::from(character)
        ),
        None => format!("{room} characters fit, and it has {length}"),
    };
    let message = format!("the message takes {segments} SMS segments, and maxSegments is {most}: {cause}");
    Err(Code::MessageTooLong.because(message).with_field("maxSegments"))
}

/// A row's message before its links are made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MessageDraft {
    pub text: String,
    /// Where in the text a short URL goes, and which of the row's links it is of.
    pub gaps: Vec<(usize, usize)>,
}

impl MessageDraft {
    pub fn with_urls(&self, short_urls: &[String]) -> String {
        let (mut message, mut done) = (String::with_capacity(self.text.len() + 48 * self.gaps.len()), 0);
        for &(position, link) in &self.gaps {
            message.push_str(&self.text[done..position]);
            message.extend(short_urls.get(link).map(String::as_str));
            done = position;
        }
        message + &self.text[done..]
    }
}

#[cfg(test)]
mod tests {
    use super::SmsEncoding::{Gsm7, Ucs2};
    use super::*;

    #[test]
    fn a_segment_ends_where_carriers_end_it() {
        let plain = |count| "a".repeat(count);
        for (text, encoding, segments) in [
            (plain(160), Gsm7, 1),
            (plain(161), Gsm7, 2),
            (plain(306), Gsm7, 2),
            (plain(307), Gsm7, 3),
            (plain(159) + "€", Gsm7, 2),
            (plain(152) + "€" + &plain(152), Gsm7, 3),
            (plain(159) + "é", Gsm7, 1),
            (plain(69) + "ë", Ucs2, 1),
            (plain(69) + "🍋", Ucs2, 2),
            (plain(133) + "`", Ucs2, 2),
            (plain(65) + "🇩🇪" + &plain(65), Ucs2, 3),
            (format!("e{}", "\u{301}".repeat(140)), Ucs2, 3),
        ] {
            let size = SmsSize::of(&text);
            assert_eq!((size.encoding, size.segments), (encoding, segments), "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_character_or_the_length() {
        let cause = |text: String| check_segments(&text, 1).unwrap_err().message;
        assert!(cause("a".repeat(161)).ends_with("160 characters fit, and it has 161"));
        assert!(cause("Zoë".repeat(30)).contains("'ë' (U+00EB)"));
        assert_eq!(check_segments(&"Zoë".repeat(30), 2), Ok(()));
    }
}
