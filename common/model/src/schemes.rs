//! Which schemes a destination may have, besides http and https.

use crate::{Code, Problem, quote};

/// They run code, read the visitor's own files, or wrap a URL that no check would see.
const NEVER_ALLOWED: [&str; 17] = [
    "about",
    "blob",
    "chrome",
    "chrome-extension",
    "content",
    "data",
    "file",
    "filesystem",
    "ftp",
    "jar",
    "javascript",
    "livescript",
    "moz-extension",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];
/// They address a person, and have no use for a page's parameters.
pub(crate) const FOR_MESSAGES: [&str; 3] = ["mailto", "tel", "sms"];

#[derive(Clone, Debug)]
pub struct AllowedSchemes(Vec<String>);

impl Default for AllowedSchemes {
    fn default() -> Self {
        Self(FOR_MESSAGES.map(String::from).into())
    }
}

impl AllowedSchemes {
    /// Reads the operator's list, such as `tel,myapp`. `none` leaves only http and https.
    pub fn parse(list: &str) -> Result<Self, String> {
        let names = list.split([',', ' ']).filter(|name| !["", "none"].contains(name));
        let checked = |name: &str| {
            let scheme = name.trim_end_matches([':', '/']).to_ascii_lowercase();
            let is_fit = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
            if !scheme.starts_with(|c: char| c.is_ascii_lowercase()) || !scheme.chars().all(is_fit) {
                return Err(format!("{name:?} is not a scheme such as tel"));
            }
            refuse_if_never_allowed(&scheme).map(|()| scheme).map_err(|problem| problem.message)
        };
        names.map(checked).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn check(&self, scheme: &str) -> Result<(), Problem> {
        if self.0.iter().any(|allowed| allowed == scheme) {
            return Ok(());
        }
        let others = self.0.iter().map(String::as_str);
        let allowed = Vec::from_iter(["http", "https"].into_iter().chain(others)).join(", ");
        Err(Code::UrlScheme
            .because(format!("the scheme is {}, and this server allows {allowed}", quote(scheme))))
    }
}

pub(crate) fn refuse_if_never_allowed(scheme: &str) -> Result<(), Problem> {
    if NEVER_ALLOWED.contains(&scheme) {
        return Err(Code::UrlScheme
            .because(format!("the scheme {} is never allowed: use http or https", quote(scheme))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operator_can_allow_an_apps_scheme_but_none_that_runs_code() {
        let allowed = AllowedSchemes::parse("tel, MyApp://").unwrap();
        assert_eq!(["tel", "myapp", "sms"].map(|scheme| allowed.check(scheme).is_ok()), [true, true, false]);
        assert!(AllowedSchemes::parse("none").unwrap().check("tel").is_err());
        for list in ["tel,JavaScript", "data:", "file", "*"] {
            assert!(AllowedSchemes::parse(list).is_err(), "{list}");
        }
    }
}
