use std::fmt;

use serde::{Deserialize, Serialize};
use url::{ParseError, Url};

use crate::schemes::{FOR_MESSAGES, refuse_if_never_allowed};
use crate::{Code, Problem, limits, quote};

/// A URL as the WHATWG URL Standard serialises it: ASCII, and fit for a header. Whether the operator allows its
/// scheme is for [`crate::SiteConfig::check_destination`] to say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LongUrl(String);

impl LongUrl {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = trim_invisible(text);
        if text.is_empty() {
            return Err(Self::missing());
        }
        check_length(text, limits::URL_BYTES)?;
        if is_surely_serialised(text) {
            return Ok(Self(text.to_owned()));
        }
        // The standard drops these silently, which would join two URLs into one.
        // `fold` does not stop early as `any` would, which lets the compiler vectorise it.
        if text.bytes().fold(false, |found, byte| found | matches!(byte, b'\t' | b'\n' | b'\r')) {
            let message = format!("{} has a tab or a line break inside", quote(text));
            return Err(Code::UrlControlCharacter.because(message));
        }
        let url = parse_absolute(text)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Code::UrlCredentials.because("the URL holds a user name or password"));
        }
        // The standard leaves spaces in a URL without a host, such as `tel:+44 20`.
        let url = url.as_str().replace(' ', "%20");
        check_length(&url, limits::URL_BYTES)?;
        Ok(Self(url))
    }

    /// For a domain's or a campaign's address, which every process keeps in memory.
    pub fn parse_shared(text: &str) -> Result<Self, Problem> {
        let url = Self::parse(text)?;
        check_length(&url.0, limits::SHARED_URL_BYTES).map(|()| url)
    }

    /// Whether the text is an http or https URL. Much other text, such as `Note: call`, parses as a URL too.
    pub fn is_web_address(text: &str) -> bool {
        Self::parse(text).is_ok_and(|url| url.is_web())
    }

    pub fn is_web(&self) -> bool {
        self.0.starts_with("https:") || self.0.starts_with("http:")
    }

    pub fn is_for_message(&self) -> bool {
        is_for_message(&self.0)
    }

    pub fn scheme(&self) -> &str {
        scheme_of(&self.0)
    }

    pub(crate) fn missing() -> Problem {
        Code::UrlMissing.because("the URL is empty")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Takes off white space, and the marks that come along unseen when text is copied from a page or a
/// document: those for direction, for joining and for hyphenation.
pub fn trim_invisible(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}')
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    })
}

/// Whether the standard would leave the URL as it is. That holds for most of a campaign's, and is far
/// cheaper to see than to parse them. It may be false of a URL that would not change either.
fn is_surely_serialised(text: &str) -> bool {
    let rest =
        text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")).unwrap_or("").as_bytes();
    let Some(slash) = rest.iter().position(|byte| *byte == b'/') else { return false };
    let (mut names, path) = (rest[..slash].split(|byte| *byte == b'.'), &rest[slash..]);
    let is_plain_name = |name: &[u8]| {
        let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        !name.is_empty() && !name.starts_with(b"xn--") && name.iter().all(is_plain)
    };
    // These have no branches, and neither does `fold`, so the compiler can take many bytes at a time.
    let is_in = |byte: u8, first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    let is_kept = |byte: u8| {
        let is_in_run = is_in(byte, b'#', b'&') | is_in(byte, b'(', b';') | is_in(byte, b'?', b'Z');
        is_in_run
            | is_in(byte, b'a', b'z')
            | (byte == b'!')
            | (byte == b'=')
            | (byte == b'_')
            | (byte == b'~')
    };
    let may_begin_dots = |before: u8, byte: u8| (before == b'/') & ((byte == b'.') | (byte == b'%'));
    let pairs = path.iter().zip(&path[1..]);
    names.clone().all(is_plain_name)
        // A host that ends with a number is read as an IP address.
        && names.next_back().and_then(<[u8]>::first).is_some_and(u8::is_ascii_lowercase)
        && pairs.fold(true, |all, (&before, &byte)| all & is_kept(byte) & !may_begin_dots(before, byte))
}

/// The host, without a final dot, and the port of a URL in the form that [`LongUrl`] gives it.
pub fn host_of(url: &str) -> (&str, Option<&str>) {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")).unwrap_or(url);
    let authority = rest.split('/').next().unwrap_or(rest);
    match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        Some((host, port)) => (host.trim_end_matches('.'), Some(port)),
        None => (authority.trim_end_matches('.'), None),
    }
}

/// Whether it begins with `mailto:`, `tel:` or `sms:`.
pub fn is_for_message(url: &str) -> bool {
    FOR_MESSAGES.contains(&scheme_of(url))
}

fn scheme_of(url: &str) -> &str {
    url.split(':').next().unwrap_or(url)
}

fn check_length(text: &str, most: usize) -> Result<(), Problem> {
    if text.len() <= most {
        return Ok(());
    }
    let message = format!("the URL has {} bytes, and the limit is {most}", text.len());
    Err(Code::UrlTooLong.because(message))
}

fn parse_absolute(text: &str) -> Result<Url, Problem> {
    let invalid = |why: &str| Code::UrlInvalid.because(format!("{} is not a URL{why}", quote(text)));
    let parsed = match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
        Ok(url) if url.path().is_empty() && !url.has_authority() && url.query().is_none() => {
            Err(invalid(": it has only a scheme"))
        }
        Ok(url) if url.has_authority() => return refuse_if_never_allowed(url.scheme()).map(|()| url),
        // `example.com:8443/a` lands here too, with its host read as a scheme.
        Ok(url) => refuse_if_never_allowed(url.scheme()).map(|()| url),
        Err(ParseError::RelativeUrlWithoutBase) => Err(invalid("")),
        Err(error) => Err(invalid(&format!(": {error}"))),
    };
    with_assumed_scheme(text).map_or(parsed, Ok)
}

fn with_assumed_scheme(text: &str) -> Option<Url> {
    let authority = text.split(['/', '?', '#']).next()?;
    if authority.is_empty() || authority.contains('@') {
        return None;
    }
    let url = Url::parse(&format!("https://{text}")).ok()?;
    let registered = psl::domain(url.domain()?.as_bytes())?;
    registered.suffix().is_known().then_some(url.clone())
}

impl fmt::Display for LongUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<LongUrl> for String {
    fn from(url: LongUrl) -> Self {
        url.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_has_its_own_code() {
        for (text, code) in [
            (" ", Code::UrlMissing),
            ("john.smith", Code::UrlInvalid),
            ("ann@example.com", Code::UrlInvalid),
            ("/example.com/a", Code::UrlInvalid),
            ("ftp://example.com/", Code::UrlScheme),
            (" JavaScript:alert(1)", Code::UrlScheme),
            ("data:text/html,a", Code::UrlScheme),
            ("tel:", Code::UrlInvalid),
            ("https://:pw@example.com/", Code::UrlCredentials),
            ("https://example.com/a\tb", Code::UrlControlCharacter),
        ] {
            assert_eq!(LongUrl::parse(text).unwrap_err().code, code, "{text:?}");
        }
    }

    #[test]
    fn the_length_limit_holds_for_the_escaped_form() {
        let of_length = |length: usize| format!("https://example.com/{}", "a".repeat(length - 20));
        assert!(LongUrl::parse(&of_length(32_768)).is_ok());
        assert_eq!(LongUrl::parse(&of_length(32_769)).unwrap_err().code, Code::UrlTooLong);
        let grows = format!("https://example.com/{}", "é".repeat(6000));
        assert_eq!(LongUrl::parse(&grows).unwrap_err().code, Code::UrlTooLong);
    }

    #[test]
    fn marks_that_cannot_be_seen_are_trimmed() {
        let url = LongUrl::parse("\u{202a} https://example.com/offer\u{200e}\u{202c}").unwrap();
        assert_eq!(url.as_str(), "https://example.com/offer");
    }

    #[test]
    fn a_url_that_is_not_parsed_is_one_that_parsing_would_not_change() {
        let mut pieces: Vec<_> = (0..128_u8).map(|byte| char::from(byte).to_string()).collect();
        pieces.extend(["", "é", "..", "%2e", "%2E.", "xn--", "0x1", "--", ":443"].map(String::from));
        let mut unparsed = 0;
        for shape in ["$@a.b/", "a.$@/", "a$.b@/", "a.b/$@", "a.b/c/$/@", "a.b/?$@", "a.b/#$@"] {
            for (first, second) in
                pieces.iter().flat_map(|first| pieces.iter().map(move |next| (first, next)))
            {
                let (before, rest) = shape.split_once('$').unwrap();
                let text = format!("https://{before}{first}{}", rest.replace('@', second));
                if is_surely_serialised(&text) {
                    assert_eq!(Url::parse(&text).map(String::from), Ok(text));
                    unparsed += 1;
                }
            }
        }
        assert!(unparsed > 20_000, "{unparsed}");
    }

    #[test]
    fn a_url_for_an_app_stays_as_it_is_but_for_escapes() {
        for (text, url) in [
            ("TEL:+44 20 7946", "tel:+44%2020%207946"),
            ("sms:1234?body=é", "sms:1234?body=%C3%A9"),
            ("com.example.app://offer/1", "com.example.app://offer/1"),
        ] {
            assert_eq!(LongUrl::parse(text).unwrap().as_str(), url);
            assert!(!LongUrl::is_web_address(text));
        }
    }

    #[test]
    fn a_bare_host_may_have_a_port() {
        let url = LongUrl::parse("example.com:8443/a").unwrap();
        assert_eq!(url.as_str(), "https://example.com:8443/a");
        assert_eq!(host_of(url.as_str()), ("example.com", Some("8443")));
        assert_eq!(host_of("http://[::1]/a:b"), ("[::1]", None));
        assert_eq!(host_of("http://example.com./"), ("example.com", None));
    }
}
