//! Links with a password.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use http::Method;
use linkmill_backend::Rate;
use linkmill_model::{LinkId, Serial};

use super::notice::Notice;
use super::visit::Visit;
use crate::visitor::network_of;

const WRONG_FROM_A_VISITOR: Rate = Rate { interval: Duration::from_secs(30), burst: 5 };
/// Against guessing from many addresses.
const WRONG_FOR_A_LINK: Rate = Rate { interval: Duration::from_secs(2), burst: 100 };
const FORM_BYTES: usize = 4096;

/// Passes only a POST of the form with the right password.
pub async fn require_password(
    visit: &Visit<'_>,
    id: &LinkId,
    serial: Serial,
    hash: &str,
    body: Body,
) -> Result<(), Notice> {
    if visit.method != Method::POST {
        return Err(form(visit, id, false));
    }
    let fields = tokio::time::timeout(visit.state.settings.idle_timeout, to_bytes(body, FORM_BYTES)).await;
    let fields = fields.ok().and_then(Result::ok).unwrap_or_default();
    let (_, password) =
        url::form_urlencoded::parse(&fields).find(|(name, _)| name == "password").unwrap_or_default();

    let (limiter, link) = (&visit.state.limiter, serial.to_be_bytes());
    let link_and_visitor = [&link[..], &network_of(visit.client)].concat();
    let buckets = [
        limiter.bucket("password visitor", &link_and_visitor, WRONG_FROM_A_VISITOR),
        limiter.bucket("password link", &link, WRONG_FOR_A_LINK),
    ];
    // The limits are checked with the permit in hand, so that guesses sent all at once cannot all pass.
    let visits = visit.state.engine.visits();
    let permit = visits.password_permit().await?;
    buckets.iter().try_for_each(|bucket| limiter.check_failures(bucket)).map_err(Notice::TooMany)?;
    if visits.is_right_password(&permit, &password, hash) {
        return Ok(());
    }
    for bucket in &buckets {
        limiter.count_failure(bucket).await.map_err(Notice::TooMany)?;
    }
    Err(form(visit, id, true))
}

fn form(visit: &Visit<'_>, id: &LinkId, was_wrong: bool) -> Notice {
    Notice::Password { action: visit.form_action(id), was_wrong }
}
