//! Destinations that are valid, and probably not what was meant.

use linkmill_model::{Warning, WarningCode};
use memchr::{memchr2, memchr3, memrchr};

/// How mail and SMS tools open and close a field that they fill in.
const MERGE_TAGS: [(&str, &str); 9] = [
    ("{", "}"),
    ("%7B", "%7D"),
    ("%7b", "%7d"),
    ("*|", "|*"),
    ("%%", "%%"),
    ("[[", "]]"),
    ("=[", "]"),
    ("/[", "]"),
    ("<", ">"),
];
const LONGEST_FIELD_NAME: usize = 80;

/// The rows that have one fault.
#[derive(Default)]
pub struct Suspects {
    count: u32,
    first_row: Option<u32>,
}

impl Suspects {
    pub fn add(&mut self, row: Option<u32>) {
        self.count += 1;
        self.first_row = self.first_row.or(row);
    }

    pub fn warning(&self, code: WarningCode, fault: &str) -> Option<Warning> {
        let more = if self.count > 1 { format!(" and {} more", self.count - 1) } else { String::new() };
        Some(code.because(format!("in row {}{more}, {fault}", self.first_row?)))
    }
}

pub fn has_merge_tag(text: &str) -> bool {
    let bytes = text.as_bytes();
    if memchr3(b'{', b'%', b'|', bytes).is_none() && memchr2(b'[', b'<', bytes).is_none() {
        return false;
    }
    let is_field_name = |name: &str| {
        name.contains(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || " _.-!$=".contains(c))
    };
    let has_tag = |&(open, close): &(&str, &str)| {
        text.split(open).skip(1).any(|rest| {
            let start = &rest[..rest.floor_char_boundary(LONGEST_FIELD_NAME)];
            // Where both marks are the same, the split has taken the closing one.
            let name = if open == close && text.matches(open).nth(1).is_some() {
                Some(start)
            } else {
                start.split_once(close).map(|(name, _)| name)
            };
            name.is_some_and(is_field_name)
        })
    };
    ["{{", "{%", "<%"].iter().any(|open| text.contains(open)) || MERGE_TAGS.iter().any(has_tag)
}

/// A space can also be part of a file's name or of a parameter, and then the last word looks like that.
pub fn has_text_after_url(cell: &str) -> bool {
    let cell = cell.trim();
    let Some((url, last_word)) = memrchr(b' ', cell.as_bytes()).map(|at| cell.split_at(at)) else {
        return false;
    };
    url.contains('/') && !last_word.trim_end_matches(['.', '!', '?']).contains(['.', '/', '='])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_tags_of_the_common_tools_are_found_and_ordinary_brackets_are_not() {
        let is_found = |end: &&str| has_merge_tag(&format!("https://example.com/{end}"));
        let tags = [
            "?c={{ contact.id | default: 1 }}",
            "{id}",
            "?c=%7B%7Bid%7D%7D",
            "?e=*|EMAIL|*",
            "?c=%%SubscriberKey%%",
            "?c=[[id]]",
            "?n=[First Name]",
            "?c={!Contact.Id}",
            "?c=${id}",
            "<<id>>",
            "?c=<%= id %>",
        ];
        assert_eq!(Vec::from_iter(tags.into_iter().filter(|end| !is_found(end))), [""; 0]);
        let plain = [
            "?f[name]=1",
            "?a=[1]",
            "?q={\"a\":1}",
            "?q=%7B%22a%22%3A1%7D",
            "caf%C3%A9",
            "?a=b|c",
            "50%%off",
        ];
        assert_eq!(Vec::from_iter(plain.into_iter().filter(is_found)), [""; 0]);
    }

    #[test]
    fn words_after_a_url_are_told_from_a_space_in_a_files_name() {
        assert!(has_text_after_url("https://example.com/offer valid until Friday."));
        assert!(!has_text_after_url("https://example.com/our offer.pdf "));
    }
}
