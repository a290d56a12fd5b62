//! Visits to links with settings: schedules, limits, passwords, rules, forwarding and caching.

use axum::body::Body;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{Link, LinkId, LinkStatus, SiteConfig, Time, query};

use super::clicks::{is_prefetch, user_agent};
use super::notice::Notice;
use super::password::require_password;
use super::responses::{NO_STORE, found, redirect};
use super::routing_rules::destination_by_rules;
use super::visit::{Decision, Visit};

/// An error is for a visit that could not be decided, and is not logged.
pub async fn follow_settings<'a>(
    visit: &Visit<'_>,
    id: &LinkId,
    link: &'a Link,
    usual_location: &str,
    body: Body,
) -> Result<Decision<'a>, Notice> {
    let (visits, config) = (visit.state.engine.visits(), &*visit.config);
    let is_limited = link.settings.max_clicks.is_some();
    let mut status = link.status(config, 0, visit.now);
    // The store is asked for the spent clicks only if nothing else has ended the link.
    if is_limited && status == LinkStatus::Active {
        status = link.status(config, visits.spent_clicks(link).await?, visit.now);
    }
    if status != LinkStatus::Active {
        return Ok(ended(config, link, status));
    }

    if let Some(hash) = &link.password_hash {
        match require_password(visit, id, link.serial, hash, body).await {
            Err(form @ Notice::Password { was_wrong, .. }) => {
                let outcome =
                    if was_wrong { VisitOutcome::WrongPassword } else { VisitOutcome::PasswordAsked };
                return Ok(Decision::notice(outcome, form));
            }
            checked => checked?,
        }
    } else if link.settings.confirm {
        if visit.method != Method::POST {
            let form = Notice::Confirm { action: visit.form_action(id) };
            return Ok(Decision::notice(VisitOutcome::ConfirmationAsked, form));
        }
    } else if is_limited && !is_person(visit) {
        return Ok(Decision::notice(VisitOutcome::Withheld, Notice::Withheld));
    }
    let mut headers = HeaderMap::new();
    let (mut location, variant) = destination_by_rules(visit, id, link, &mut headers)
        .unwrap_or_else(|| (usual_location.to_owned(), None));
    if link.settings.forward_query {
        location = query::forward(&location, &visit.address.query);
    }
    if config.is_blocked(&location) {
        return Ok(Decision::notice(VisitOutcome::Blocked, Notice::Gone));
    }
    if is_limited && !visits.spend_click(link).await? {
        return Ok(ended(config, link, LinkStatus::UsedUp));
    }
    // After the form, any other status would have the browser send the password on.
    let status = if visit.method == Method::POST { 303 } else { link.settings.status() };
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND);
    let response = redirect(
        headers,
        status,
        HeaderValue::try_from(location).ok(),
        cache_control(config, link, visit.now),
    );
    Ok(Decision { variant, ..Decision::redirect(VisitOutcome::Redirected, response) })
}

fn ended(config: &SiteConfig, link: &Link, status: LinkStatus) -> Decision<'static> {
    let fallback = link.settings.fallback_url.as_ref().filter(|url| !config.is_blocked(url.as_str()));
    match (status, fallback) {
        (LinkStatus::Scheduled, _) => Decision::notice(status.into(), Notice::NotFound),
        (LinkStatus::Paused | LinkStatus::Expired | LinkStatus::UsedUp, Some(url)) => {
            Decision::redirect(VisitOutcome::Fallback, found(url.as_str()))
        }
        _ => Decision::notice(status.into(), Notice::Gone),
    }
}

fn is_person(visit: &Visit<'_>) -> bool {
    visit.method != Method::HEAD
        && !is_prefetch(&visit.headers)
        && visit.state.clicks.agents.person(user_agent(&visit.headers)).is_some()
}

/// A kept redirect would skip the form, the limit and the rules, and must not outlive the link.
fn cache_control(config: &SiteConfig, link: &Link, now: Time) -> HeaderValue {
    let settings = &link.settings;
    let is_same_for_all = link.password_hash.is_none()
        && !settings.confirm
        && settings.max_clicks.is_none()
        && settings.rules.is_empty();
    let left = link.ends_at(config).map_or(u64::MAX, |end| end.since(now).as_secs());
    match left.min(settings.cache_seconds.into()) {
        seconds if seconds > 0 && is_same_for_all => {
            HeaderValue::try_from(format!("public, max-age={seconds}")).unwrap_or(NO_STORE)
        }
        _ => NO_STORE,
    }
}
