//! The cookies of a browser that signs in, and the rule that keeps other sites from using them.

use std::time::Duration;

use cookie::{Cookie, SameSite};
use http::header::{COOKIE, ORIGIN, SET_COOKIE};
use http::{HeaderMap, HeaderName};
use linkmill_model::{Code, Problem, Site};

use crate::visitor::host_in;

pub const SESSION: Kind = Kind { name: "linkmill_session", same_site: SameSite::Strict };
/// It has to come along when the provider sends the browser back.
pub const ATTEMPT: Kind = Kind { name: "linkmill_sign_in", same_site: SameSite::Lax };

pub type SetCookie = (HeaderName, String);

pub struct Kind {
    name: &'static str,
    same_site: SameSite,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The server itself speaks only HTTP, so it goes by what the browser, a proxy or the settings say.
fn is_over_https(site: &Site, headers: &HeaderMap) -> bool {
    header(headers, ORIGIN.as_str()).is_some_and(|origin| origin.starts_with("https:"))
        || header(headers, "x-forwarded-proto") == Some("https")
        || site.admin_url().strip_prefix("https://").is_some_and(|host| Some(host) == host_in(headers))
}

impl Kind {
    /// A browser lets no neighbouring host set a cookie with this prefix, but takes one only over HTTPS.
    fn secure_name(&self) -> String {
        format!("__Host-{}", self.name)
    }

    pub fn value_in(&self, site: &Site, headers: &HeaderMap) -> Option<String> {
        let named = |name: &str| {
            let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
            let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
            cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
        };
        named(&self.secure_name()).or_else(|| named(self.name).filter(|_| !is_over_https(site, headers)))
    }

    /// Without a lifetime, it goes when the browser closes.
    pub fn set(
        &self,
        value: &str,
        lifetime: Option<Duration>,
        site: &Site,
        request: &HeaderMap,
    ) -> SetCookie {
        let is_secure = is_over_https(site, request);
        let name = if is_secure { self.secure_name() } else { self.name.to_owned() };
        let cookie = Cookie::build((name, value)).path("/").http_only(true).same_site(self.same_site);
        let mut cookie = cookie.secure(is_secure).build();
        cookie.set_max_age(lifetime.and_then(|lifetime| lifetime.try_into().ok()));
        (SET_COOKIE, cookie.to_string())
    }

    pub fn clear(&self, site: &Site, request: &HeaderMap) -> SetCookie {
        self.set("", Some(Duration::ZERO), site, request)
    }
}

/// `SameSite` still lets a page on a neighbouring host send the cookie. A request that says nothing of where it
/// comes from is a program's, which has no cookie but its own.
pub fn refuse_other_sites(site: &Site, headers: &HeaderMap) -> Result<(), Problem> {
    let is_ours = match (header(headers, "sec-fetch-site"), header(headers, ORIGIN.as_str())) {
        (Some(source), _) => matches!(source, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin == site.admin_url()
                || origin.split_once("://").is_some_and(|(_, host)| Some(host) == host_in(headers))
        }
        (None, None) => true,
    };
    let refusal =
        || Code::Forbidden.because("a page on another site cannot use a session: it needs an API key");
    is_ours.then_some(()).ok_or_else(refusal)
}
