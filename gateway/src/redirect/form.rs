//! What a visitor has sent with the button of one of our pages.

use axum::body::{Body, to_bytes};
use http::Method;
use http::header::CONTENT_LENGTH;
use linkmill_model::Link;

use super::visit::Visit;

const FORM_BYTES: usize = 4096;
/// Every form of ours has this field. A link may have lost its password since its page was shown, and a 307 would
/// then have the browser send the password on.
const OUR_MARK: &str = "linkmill";

pub struct Form {
    pub password: String,
}

/// `None` unless the request is a POST that is meant for us, and not for the link's destination.
pub async fn read(visit: &Visit<'_>, link: Option<&Link>, body: Body) -> Option<Form> {
    if visit.method != Method::POST {
        return None;
    }
    let length =
        visit.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    let body = if length > Some(FORM_BYTES) { Body::empty() } else { body };
    let bytes = tokio::time::timeout(visit.state.settings.idle_timeout, to_bytes(body, FORM_BYTES)).await;
    let bytes = bytes.ok().and_then(Result::ok).unwrap_or_default();
    let field =
        |wanted| url::form_urlencoded::parse(&bytes).find(|(name, _)| name == wanted).map(|(_, value)| value);
    let has_only_forms = |link: &Link| {
        let settings = &link.settings;
        link.password_hash.is_some()
            || settings.confirm
            || (settings.max_clicks.is_some() && !settings.keeps_method())
    };
    let is_ours = field(OUR_MARK).is_some() || link.is_some_and(has_only_forms);
    is_ours.then(|| Form { password: field("password").unwrap_or_default().into_owned() })
}
