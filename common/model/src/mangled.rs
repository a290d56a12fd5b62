//! Which key is meant by a short URL that a person or an app has mangled.

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::{CodePointMapData, CodePointSetData};
use sha2::{Digest, Sha256};
use unicase::UniCase;

use crate::{Domain, Key, limits};

/// Each guess costs a read, so of many only the longest few and the shortest are kept.
const LONGEST_GUESSES: usize = 4;
const SHORTEST_GUESSES: usize = 20;
/// Text after this many bytes says nothing more about where a key ends.
const TEXT_BYTES: usize = 2 * limits::KEY_BYTES;
/// Unlike other invisible marks, it stands between words.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Korean has spaces, but not before a word's particles.
const SCRIPTS_WITHOUT_SPACES: [Script; 9] = [
    Script::Han,
    Script::Hiragana,
    Script::Katakana,
    Script::Hangul,
    Script::Thai,
    Script::Lao,
    Script::Khmer,
    Script::Myanmar,
    Script::Tibetan,
];

/// What a visitor's path has after its first slash, without percent-escapes.
#[derive(Clone, Copy)]
pub struct VisitedText<'a>(&'a str);

impl<'a> VisitedText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(&text[..text.floor_char_boundary(TEXT_BYTES)])
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// The keys that it may stand for, the likeliest first: itself, and then less and less of it.
    pub fn guesses(self) -> Vec<Key> {
        let starts = self.0.char_indices().map(|(at, _)| at).filter(|at| self.may_end_at(*at));
        let ends: Vec<_> = starts.chain([self.0.len()]).collect();
        let mut guesses = Vec::new();
        for end in ends.into_iter().rev() {
            let visible = self.0[..end].replace(is_invisible, "");
            for key in [&self.0[..end], &visible].into_iter().flat_map(Key::parse) {
                if !guesses.contains(&key) {
                    guesses.push(key);
                }
            }
        }
        if guesses.len() > LONGEST_GUESSES + SHORTEST_GUESSES {
            guesses.drain(LONGEST_GUESSES..guesses.len() - SHORTEST_GUESSES);
        }
        guesses
    }

    /// The text up to and with its first `&`, if that begins a parameter such as `fbclid=x`.
    pub fn before_parameters(self) -> Option<&'a str> {
        let end = self.0.find('&')? + 1;
        is_parameter(&self.0[end..]).then(|| &self.0[..end])
    }

    /// Whether all from here on can have been glued on. In `sale-2027` or `sale/shoes` it cannot: those are
    /// other keys than `sale`, and may be other people's.
    fn may_end_at(self, at: usize) -> bool {
        let rest = &self.0[at..];
        let words = rest.trim_start_matches(is_sign);
        let signs = &rest[..rest.len() - words.len()];
        let ends_a_url = |sign: char| match sign {
            ',' | ';' | '!' | ')' | '"' | '>' | ZERO_WIDTH_SPACE => true,
            _ => !Key::may_hold(sign) || !(sign.is_ascii() || is_invisible(sign)),
        };
        let is_text_without_spaces =
            words.starts_with(is_written_without_spaces) && !words.starts_with(is_accent);
        words.is_empty()
            || signs.contains(ends_a_url)
            || (signs.ends_with('.') && words.starts_with(char::is_uppercase))
            || (signs.ends_with('&') && is_parameter(words))
            || (is_text_without_spaces && !signs.ends_with(['/', '-', '_']))
    }
}

fn is_parameter(text: &str) -> bool {
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.;".contains(c));
    after_name.len() < text.len() && after_name.starts_with('=')
}

fn is_invisible(character: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
}

fn is_accent(character: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(character))
}

/// Punctuation, a symbol, a space or an invisible mark.
fn is_sign(character: char) -> bool {
    is_invisible(character) || !(character.is_alphanumeric() || is_accent(character))
}

fn is_written_without_spaces(character: char) -> bool {
    SCRIPTS_WITHOUT_SPACES.contains(&CodePointMapData::<Script>::new().get(character))
}

/// A name that all spellings of a text on a domain share: in any letter case and Unicode form. It is stored.
pub fn name_of_spellings(domain: &Domain, text: &str) -> [u8; 32] {
    const NFKC: ComposingNormalizerBorrowed = ComposingNormalizerBorrowed::new_nfkc();
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let in_one_case = UniCase::new(NFKC.normalize(&text.replace(is_invisible, ""))).to_folded_case();
        NFKC.normalize(&in_one_case).into_owned()
    };
    Sha256::new().chain_update(domain.as_str()).chain_update("/").chain_update(folded).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guesses(text: &str) -> Vec<String> {
        VisitedText::new(text).guesses().iter().map(Key::to_string).collect()
    }

    #[test]
    fn whatever_a_message_glues_on_comes_off() {
        let long_text = "请点击这里".repeat(100);
        let glue = [
            "/",
            ").",
            "-",
            "\u{200b}Thanks",
            "\u{2069}\u{feff}",
            "”",
            "。Thanks",
            "।",
            "؟",
            "።",
            "👍🏽",
            " and more",
            "\u{fffd}x",
            "?a=1",
            ".Reply",
            ",see",
            "&fbclid=x",
            ".&a=1&b=2",
            "をご覧ください",
            "에서",
            "ครับ",
            "，请点击，谢谢。",
            &long_text,
            "..........................",
        ];
        for glued in glue {
            let guesses = guesses(&format!("A/k3Yx{glued}"));
            assert_eq!(guesses.iter().min_by_key(|key| key.len()).unwrap(), "A/k3Yx", "{glued}");
        }
        assert_eq!(guesses("\u{200e}k3\u{ad}Yx"), ["\u{200e}k3\u{ad}Yx", "k3Yx"]);
        assert_eq!(guesses("a(b))."), ["a(b)).", "a(b))", "a(b)", "a(b"]);
        assert!(!guesses("sale-秋").contains(&"sale".to_owned()));
        assert_eq!(guesses("618大促请"), ["618大促请", "618大促", "618大", "618"]);
    }

    #[test]
    fn nothing_comes_off_what_is_simply_another_key() {
        for key in [
            "sale2",
            "sale-2027",
            "sale/shoes",
            "sale.pdf",
            "sale.2",
            "r&d",
            "cafe\u{301}",
            "café",
            "saleдом",
        ] {
            assert_eq!(guesses(key), [key]);
        }
    }

    #[test]
    fn only_a_parameter_after_the_first_ampersand_can_be_passed_over() {
        let before = |text| VisitedText::new(text).before_parameters();
        assert_eq!(["k&fbclid=x&b", "r&d", "r&d&a=1", "k&=1"].map(before), [Some("k&"), None, None, None]);
    }

    #[test]
    fn spellings_differ_only_in_case_and_form() {
        let name = |text| name_of_spellings(&Domain::DEFAULT, text);
        for (one, other) in [
            ("spring", "SPRING"),
            ("crème", "CRE\u{300}ME"),
            ("straße", "STRASSE"),
            ("a1", "Ａ１"),
            ("❤", "❤\u{fe0f}"),
        ] {
            assert_eq!(name(one), name(other), "{one}");
        }
        assert_ne!(name("crème"), name("creme"));
        assert_ne!(name("a"), name_of_spellings(&Domain::parse("go.example").unwrap(), "a"));
    }
}
