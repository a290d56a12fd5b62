use percent_encoding::percent_decode_str;

use crate::{Code, Domain, Key, LinkId, Problem, quote};

/// A short URL as someone typed or pasted it, taken apart. Its scheme and its fragment are dropped.
#[derive(Debug, PartialEq, Eq)]
pub struct ShortUrl<'a> {
    /// `None` for a bare key.
    pub host: Option<&'a str>,
    /// Without its first slash, and with its percent-escapes.
    pub path: &'a str,
    pub query: &'a str,
}

impl<'a> ShortUrl<'a> {
    /// A key may hold slashes, so `a/b` can be a key, or the key `b` on the host `a`. Where there is
    /// no scheme to settle that, `is_host` is asked about `a`.
    pub fn parse(text: &'a str, is_host: impl FnOnce(&str) -> bool) -> Self {
        let text = text.trim();
        let text = text.split_once('#').map_or(text, |(before, _)| before);
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let after_scheme = address.split_once("://").map(|(_, rest)| rest);
        let address = after_scheme.unwrap_or(address);
        let (first_segment, rest) = address.split_once('/').unwrap_or((address, ""));
        if after_scheme.is_some() || is_host(first_segment) {
            Self { host: Some(first_segment), path: rest, query }
        } else {
            Self { host: None, path: address.trim_start_matches('/'), query }
        }
    }

    /// Reads a short URL of a file, which always has its host but may lack its scheme. The domain is as it names it.
    pub fn link_id(text: &str) -> Result<LinkId, Problem> {
        let url = ShortUrl::parse(text, |_| true);
        let key = url.key()?;
        Ok(LinkId { domain: Domain::parse(url.host.unwrap_or_default())?, key })
    }

    /// The key that it names. No key ends with a slash, so one at the end is ignored.
    pub fn key(&self) -> Result<Key, Problem> {
        let decoded = percent_decode_str(self.path.trim_end_matches('/')).decode_utf8().ok();
        let text = decoded.filter(|text| !text.is_empty()).ok_or_else(|| {
            let shown = self.host.map_or(self.path.to_owned(), |host| format!("{host}/{}", self.path));
            let message =
                format!("{} is not a short URL with a host and a key", quote(shown.trim_end_matches('/')));
            Code::InvalidField.because(message).with_field("shortUrl")
        })?;
        Key::parse(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> ShortUrl<'_> {
        ShortUrl::parse(text, |host| host == "go.example")
    }

    #[test]
    fn every_spelling_names_the_same_link() {
        for text in [
            "https://go.example/a/caf%C3%A9",
            " HTTP://go.example/a/café/ ",
            "go.example/a/café?x=1#top",
            "go.example/a/café#top?x=https://other.example/b",
        ] {
            let url = parse(text);
            assert_eq!((url.host, url.key().unwrap().as_str()), (Some("go.example"), "a/café"), "{text}");
        }
    }

    #[test]
    fn a_first_segment_is_a_host_only_if_it_is_known_or_follows_a_scheme() {
        assert_eq!(parse("a.b/c?d"), ShortUrl { host: None, path: "a.b/c", query: "d" });
        assert_eq!(parse("/sale"), ShortUrl { host: None, path: "sale", query: "" });
        assert_eq!(parse("https://a.b/c"), ShortUrl { host: Some("a.b"), path: "c", query: "" });
    }

    #[test]
    fn a_url_without_a_key_is_refused() {
        for text in ["", "go.example", "https://go.example/", "https://go.example/%FF"] {
            assert_eq!(parse(text).key().unwrap_err().code, Code::InvalidField, "{text:?}");
        }
    }
}
