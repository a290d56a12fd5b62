//! Adding parameters to a destination without touching the bytes that it has.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::Utm;
use crate::long_url::is_for_message;

/// Everything but RFC 3986's unreserved characters.
pub const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

struct Parts<'a> {
    path: &'a str,
    query: &'a str,
    /// With its `#`.
    fragment: &'a str,
}

impl<'a> Parts<'a> {
    fn of(url: &'a str) -> Self {
        let (rest, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        Self { path, query, fragment }
    }

    fn join(&self, first: &str, second: &str) -> String {
        let between = if first.is_empty() || first.ends_with('&') { "" } else { "&" };
        format!("{}?{first}{between}{second}{}", self.path, self.fragment)
    }
}

fn parameters(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|parameter| !parameter.is_empty())
}

/// A parameter's name as the destination's server will read it.
fn name_of(parameter: &str) -> Vec<u8> {
    let name = parameter.split('=').next().unwrap_or(parameter);
    percent_decode_str(&name.replace('+', " ")).collect()
}

/// Appends the visitor's parameters, except those whose name the destination already has.
pub fn forward(url: &str, visitors_query: &str) -> String {
    let parts = Parts::of(url);
    let stored: foldhash::HashSet<_> = parameters(parts.query).map(name_of).collect();
    let added: Vec<_> =
        parameters(visitors_query).filter(|parameter| !stored.contains(&name_of(parameter))).collect();
    if added.is_empty() || is_for_message(url) {
        return url.to_owned();
    }
    parts.join(parts.query, &utf8_percent_encode(&added.join("&"), CONTROLS).to_string())
}

/// Sets the link's UTM parameters, in place of any of the same name.
pub fn with_utm(url: &str, utm: &Utm) -> String {
    if utm.is_empty() || is_for_message(url) {
        return url.to_owned();
    }
    let parts = Parts::of(url);
    let is_replaced = |name: Vec<u8>| utm.keys().any(|field| field.parameter().as_bytes() == name);
    let kept: Vec<_> = parameters(parts.query).filter(|found| !is_replaced(name_of(found))).collect();
    let added: Vec<_> = utm
        .iter()
        .map(|(field, value)| format!("{}={}", field.parameter(), utf8_percent_encode(value, COMPONENT)))
        .collect();
    parts.join(&kept.join("&"), &added.join("&"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::UtmField;

    #[test]
    fn a_stored_name_wins_however_the_visitor_spells_it() {
        let url = "https://example.com/?my+id=1#a?b";
        assert_eq!(forward(url, "my%20id=2&%6Dy+id=3"), url);
        assert_eq!(forward(url, "x=%2B&x"), "https://example.com/?my+id=1&x=%2B&x#a?b");
        assert_eq!(forward("https://example.com/#/p?q", "x=1"), "https://example.com/?x=1#/p?q");
    }

    #[test]
    fn utm_fields_replace_their_own_parameters_only() {
        let utm = Utm::from([(UtmField::Source, "sms & co".to_owned())]);
        assert_eq!(
            with_utm("https://example.com/?utm_source=a&t=b%2B&utm_term=c#top", &utm),
            "https://example.com/?t=b%2B&utm_term=c&utm_source=sms%20%26%20co#top"
        );
        assert_eq!([with_utm("tel:123", &utm), forward("tel:123", "a=1")], ["tel:123"; 2]);
    }
}
