//! What a visitor sees in place of a redirect.

use std::time::Duration;

use axum::response::{Html, IntoResponse, Response};
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_SECURITY_POLICY, RETRY_AFTER};
use http::{HeaderValue, StatusCode};

use crate::limiter::retry_after;

const TEMPLATE: &str = include_str!("notice.html");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

pub enum Notice {
    NotFound,
    NotStarted,
    Gone,
    WrongMethod,
    TooMany(Duration),
    Unavailable,
    /// For previews and scanners, which must neither use a limited link up nor learn where it goes. It has
    /// a button, since a person can be taken for one of those.
    Withheld {
        action: String,
    },
    Confirm {
        action: String,
    },
    Password {
        action: String,
        was_wrong: bool,
    },
}

impl From<linkmill_store::Error> for Notice {
    fn from(error: linkmill_store::Error) -> Self {
        tracing::debug!(%error, "a visit could not be answered");
        Self::Unavailable
    }
}

impl Notice {
    pub fn response(&self) -> Response {
        let (status, title, text) = match self {
            Self::NotFound => {
                (404, "Link not found", "Check that you have the whole link. Capital letters matter.")
            }
            Self::NotStarted => (404, "This link is not open yet", "Keep it, and try it again later."),
            Self::Gone => (
                410,
                "This link has ended",
                "It has expired or was switched off. Its sender may have a new one.",
            ),
            Self::WrongMethod => (405, "Not allowed", "Open this link in a browser."),
            Self::TooMany(_) => (429, "Too many tries", "Wait a moment, and try again."),
            Self::Unavailable => {
                (503, "Back in a moment", "This link cannot be opened just now. Try again shortly.")
            }
            Self::Withheld { .. } => (
                200,
                "Open this link",
                "It can be used only a limited number of times. Press the button to go on.",
            ),
            Self::Confirm { .. } => (200, "Open this link", "Press the button to go on."),
            Self::Password { was_wrong: false, .. } => {
                (200, "This link has a password", "Enter it to go on.")
            }
            Self::Password { was_wrong: true, .. } => (403, "That password is wrong", "Try again."),
        };
        let form = |html: &str, action: &str| {
            html.replace("{action}", &html_escape::encode_double_quoted_attribute(action))
        };
        let form = match self {
            Self::Confirm { action } | Self::Withheld { action } => {
                form(include_str!("confirm.html"), action)
            }
            Self::Password { action, .. } => form(include_str!("password.html"), action),
            _ => String::new(),
        };
        let page = TEMPLATE.replace("{title}", title).replace("{text}", text).replace("{form}", &form);
        let status = StatusCode::from_u16(status).unwrap_or_default();
        let mut response =
            (status, [(CACHE_CONTROL, "no-store"), (CONTENT_SECURITY_POLICY, POLICY)], Html(page))
                .into_response();
        response.headers_mut().extend(match self {
            Self::TooMany(wait) => Some((RETRY_AFTER, retry_after(*wait))),
            Self::Unavailable => Some((RETRY_AFTER, retry_after(Duration::ZERO))),
            Self::WrongMethod => Some((ALLOW, HeaderValue::from_static("GET, HEAD"))),
            _ => None,
        });
        response
    }
}
