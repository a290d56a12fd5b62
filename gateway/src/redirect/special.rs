//! Visits to links with settings: schedules, limits, passwords, rules, forwarding and caching.

use http::{HeaderMap, HeaderValue, Method, StatusCode};
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{Link, LinkId, LinkStatus, LongUrl, SiteConfig, Time, query};

use super::clicks::{is_prefetch, user_agent};
use super::form::Form;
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
    form: Option<Form>,
) -> Result<Decision<'a>, Notice> {
    let (visits, config) = (visit.state.engine.visits(), &*visit.config);
    let is_limited = link.settings.max_clicks.is_some();
    let mut status = link.status(config, 0, visit.now);
    // The store is asked for the spent clicks only if nothing else has ended the link.
    if is_limited && status == LinkStatus::Active {
        status = link.status(config, visits.spent_clicks(link).await?, visit.now);
    }
    if status != LinkStatus::Active {
        return Ok(ended(config, link.fallback(config), status));
    }

    if let Some(hash) = &link.password_hash {
        match require_password(visit, id, link.serial, hash, form.as_ref()).await {
            Err(page @ Notice::Password { was_wrong, .. }) => {
                let outcome =
                    if was_wrong { VisitOutcome::WrongPassword } else { VisitOutcome::PasswordAsked };
                return Ok(Decision::notice(outcome, page));
            }
            checked => checked?,
        }
    } else if form.is_none() && link.settings.confirm {
        return Ok(Decision::notice(
            VisitOutcome::ConfirmationAsked,
            Notice::Confirm { action: visit.form_action(id) },
        ));
    } else if form.is_none() && is_limited && !may_spend(visit) {
        return Ok(Decision::notice(
            VisitOutcome::Withheld,
            Notice::Withheld { action: visit.form_action(id) },
        ));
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
        return Ok(ended(config, link.fallback(config), LinkStatus::UsedUp));
    }
    // After the form, any other status would have the browser send the password on.
    let status = if form.is_some() { 303 } else { link.settings.status() };
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND);
    let response = redirect(
        headers,
        status,
        HeaderValue::try_from(location).ok(),
        cache_control(config, link, visit.now),
    );
    Ok(Decision { variant, ..Decision::redirect(VisitOutcome::Redirected, response) })
}

pub fn ended(config: &SiteConfig, fallback: Option<&LongUrl>, status: LinkStatus) -> Decision<'static> {
    let fallback = fallback.filter(|url| !config.is_blocked(url.as_str()));
    match (status, fallback) {
        (LinkStatus::Scheduled, _) => Decision::notice(status.into(), Notice::NotStarted),
        (LinkStatus::Paused | LinkStatus::Expired | LinkStatus::UsedUp, Some(url)) => {
            Decision::redirect(VisitOutcome::Fallback, found(url.as_str()))
        }
        _ => Decision::notice(status.into(), Notice::Gone),
    }
}

/// Previews and scanners only ever read, so a program that sends something to a 307 means it.
fn may_spend(visit: &Visit<'_>) -> bool {
    let is_person = || {
        !is_prefetch(&visit.headers) && visit.state.clicks.agents.person(user_agent(&visit.headers)).is_some()
    };
    !visit.is_probe() && (visit.method != Method::GET || is_person())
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
