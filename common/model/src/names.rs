//! Names that are checked once, where they come in.

use std::fmt;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Code, Problem, limits, quote};

macro_rules! name_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(CompactString);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}
pub(crate) use name_type;

name_type!(WorkspaceName);
name_type!(CampaignName);
name_type! {
    /// Tells one of a row's links from the others, such as an e-mail's `hero` and `unsubscribe`.
    LinkLabel
}
name_type! {
    /// A host in lower case, with its port if it has one. Empty for the default domain.
    Domain
}

impl WorkspaceName {
    pub const DEFAULT: Self = Self(CompactString::const_new("default"));

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if (1..=40).contains(&text.len()) && text.chars().all(allowed) {
            return Ok(Self(text.into()));
        }
        Err(Code::InvalidField.because(format!(
            "the workspace {} must be 1 to 40 lower-case letters, digits and hyphens",
            quote(text)
        )))
    }
}

impl CampaignName {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        match label("campaign", text, limits::LABEL_BYTES)? {
            // HTTP clients remove `.` and `..` from a URL's path, so no request could name such a campaign.
            Some("." | "..") | None => {
                Err(Code::InvalidField.because(format!("{} cannot name a campaign", quote(text))))
            }
            Some(name) => Ok(Self(name.into())),
        }
    }
}

impl LinkLabel {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        let starts_with_letter = text.starts_with(|c: char| c.is_ascii_lowercase());
        if starts_with_letter && text.len() <= 64 && text.chars().all(allowed) {
            return Ok(Self(text.into()));
        }
        Err(Code::InvalidField.because(format!(
            "the label {} must be up to 64 of a-z, 0-9 and _, and begin with a letter",
            quote(text)
        )))
    }
}

impl Domain {
    pub const DEFAULT: Self = Self(CompactString::const_new(""));

    /// Takes `go.example.com`, with or without a scheme and a port.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = text.trim();
        let scheme = if text.contains("://") { "" } else { "https://" };
        Url::parse(&format!("{scheme}{text}"))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains('*'))
            .filter(|url| url.as_str() == format!("{}/", url.origin().ascii_serialization()))
            .and_then(|url| Self::of(&url))
            .ok_or_else(|| Code::InvalidField.because(format!("{} is not a host name", quote(text))))
    }

    pub fn of(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_end_matches('.');
        (1..=253).contains(&host.len()).then(|| match url.port() {
            Some(port) => Self(format_compact!("{host}:{port}")),
            None => Self(host.into()),
        })
    }

    /// For text that [`Self::as_str`] gave.
    pub(crate) fn as_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn is_default(&self) -> bool {
        self.0.is_empty()
    }
}

impl Default for Domain {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl std::borrow::Borrow<str> for Domain {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The links of one campaign, or without a campaign those of a whole workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkGroup {
    pub workspace: WorkspaceName,
    pub campaign: Option<CampaignName>,
}

impl LinkGroup {
    pub fn of_workspace(workspace: &WorkspaceName) -> Self {
        Self { workspace: workspace.clone(), campaign: None }
    }

    pub fn of_campaign(workspace: &WorkspaceName, campaign: CampaignName) -> Self {
        Self { workspace: workspace.clone(), campaign: Some(campaign) }
    }
}

/// One trimmed line of text, or `None` if it is blank.
pub fn label<'a>(field: &str, text: &'a str, max: usize) -> Result<Option<&'a str>, Problem> {
    let text = text.trim();
    let refuse = |why: &str| Err(Code::InvalidField.because(format!("{field} {why}")).with_field(field));
    if text.len() > max {
        return refuse(&format!("is longer than {max} bytes"));
    }
    if text.chars().any(char::is_control) {
        return refuse("holds a control character");
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}
