//! Visits to links with settings: schedules, limits, passwords, rules, forwarding and caching.

use axum::body::Body;
use axum::response::Response;
use http::header::{ACCEPT_LANGUAGE, COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use linkmill_model::rules::{LOTS, Rule, Visitor};
use linkmill_model::{Directory, Link, LinkId, Standing, Time, query};

use super::pages::Page;
use super::target::Target;
use super::visit::{Visit, found};
use super::{NO_STORE, redirect};
use crate::app::Service;
use crate::clicks::{is_prefetch, user_agent};
use crate::visitor::network_of;

const LOT_COOKIE: &str = "lm_side";

impl Visit<'_> {
    pub(super) async fn follow_settings(
        &self,
        id: &LinkId,
        link: &Link,
        target: Target,
        body: Body,
    ) -> Result<Response, Page> {
        let directory = self.app.directory.peek().clone();
        let is_limited = link.settings.max_clicks.is_some();
        let mut standing = link.standing(&directory, 0, self.now);
        if is_limited && standing == Standing::Active {
            standing = link.standing(
                &directory,
                self.app.db.links().spent(&[link]).await?.into_iter().sum(),
                self.now,
            );
        }
        if standing != Standing::Active {
            return self.ended(&directory, link, standing);
        }

        if let Some(hash) = &link.password_hash {
            self.require_password(id, link.serial, hash, body).await?;
        } else if is_limited && !self.is_person() {
            self.count(target);
            return Err(Page::Withheld);
        }
        let mut headers = HeaderMap::new();
        let mut location = self.choose(id, link, &mut headers).unwrap_or_else(|| target.location.to_string());
        if link.settings.forward_query {
            location = query::forward(&location, &self.address.query);
        }
        if directory.is_blocked(&location) {
            return Err(Page::Gone);
        }
        if is_limited && !self.spend(link).await? {
            return self.ended(&directory, link, Standing::UsedUp);
        }
        self.count(target);
        // After the form, any other status would have the browser send the password on.
        let status = if self.method == Method::POST { 303 } else { link.settings.status() };
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND);
        Ok(redirect(
            headers,
            status,
            HeaderValue::try_from(location).ok(),
            cache_control(&directory, link, self.now),
        ))
    }

    fn ended(&self, directory: &Directory, link: &Link, standing: Standing) -> Result<Response, Page> {
        let fallback = link.settings.fallback_url.as_ref().filter(|url| !directory.is_blocked(url.as_str()));
        match (standing, fallback) {
            (Standing::Scheduled, _) => Err(Page::NotFound),
            (Standing::Paused | Standing::Expired | Standing::UsedUp, Some(url)) => Ok(found(url.as_str())),
            _ => Err(Page::Gone),
        }
    }

    fn is_person(&self) -> bool {
        self.method != Method::HEAD
            && !is_prefetch(&self.headers)
            && self.app.agents.person(user_agent(&self.headers)).is_some()
    }

    async fn spend(&self, link: &Link) -> Result<bool, Page> {
        if self.app.settings.service == Service::ReadOnly {
            return Err(Page::Unavailable);
        }
        Ok(self.app.db.links().spend(link).await?)
    }

    /// The destination of the first rule that matches.
    fn choose(&self, id: &LinkId, link: &Link, response_headers: &mut HeaderMap) -> Option<String> {
        let rules = Some(&link.settings.rules).filter(|rules| !rules.is_empty())?;
        let settings = &self.app.settings;
        let agent = self.app.agents.person(user_agent(&self.headers)).unwrap_or_default();
        let language =
            self.headers.get(ACCEPT_LANGUAGE).and_then(|value| first_language(value.to_str().ok()?));
        let country = settings.country(settings.whence(self.peer, &self.headers));
        let visitor = Visitor { agent: &agent, country, language: language.as_deref() };
        let rule: &Rule = rules.iter().find(|rule| rule.matches(&visitor))?;
        let lot = if rule.is_split() { self.lot(id, link, response_headers) } else { 0 };
        Some(query::with_utm(rule.destination(lot)?.as_str(), &link.settings.utm))
    }

    /// From the visitor's network and browser, and then kept in a cookie, since phones change networks.
    fn lot(&self, id: &LinkId, link: &Link, response_headers: &mut HeaderMap) -> u32 {
        let cookies =
            self.headers.get_all(COOKIE).iter().flat_map(|line| line.to_str().unwrap_or("").split(';'));
        let mut kept = cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(LOT_COOKIE)?.strip_prefix('=')?.parse().ok());
        if let Some(lot) = kept.find(|lot| *lot < LOTS) {
            return lot;
        }
        let visitor =
            [&link.serial.to_be_bytes()[..], &network_of(self.client), user_agent(&self.headers)].concat();
        let [a, b, c, d, ..] = self.app.credentials.secret.digest("split", &visitor);
        let lot = u32::from_be_bytes([a, b, c, d]) % LOTS;
        let path = id.key.in_path().to_string().replace(';', "%3B");
        let cookie = format!("{LOT_COOKIE}={lot}; Path=/{path}; Max-Age=7776000; HttpOnly; SameSite=Lax");
        response_headers.extend(HeaderValue::try_from(cookie).ok().map(|cookie| (SET_COOKIE, cookie)));
        lot
    }
}

/// A kept redirect would skip the password, the limit and the rules, and must not outlive the link.
fn cache_control(directory: &Directory, link: &Link, now: Time) -> HeaderValue {
    let settings = &link.settings;
    let is_same_for_all =
        link.password_hash.is_none() && settings.max_clicks.is_none() && settings.rules.is_empty();
    let left = link.ends_at(directory).map_or(u64::MAX, |end| end.since(now).as_secs());
    match left.min(settings.cache_seconds.into()) {
        seconds if seconds > 0 && is_same_for_all => {
            HeaderValue::try_from(format!("public, max-age={seconds}")).unwrap_or(NO_STORE)
        }
        _ => NO_STORE,
    }
}

/// The language of `Accept-Language` with the highest weight, in lower case.
fn first_language(header: &str) -> Option<String> {
    let weighted = header.split(',').filter_map(|choice| {
        let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
        Some((
            tag.trim(),
            weight.trim().strip_prefix("q=")?.parse::<f32>().ok().filter(|weight| *weight > 0.0)?,
        ))
    });
    weighted
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(tag, _)| tag.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::first_language;

    #[test]
    fn the_language_with_the_highest_weight_is_first() {
        assert_eq!(first_language("pt-BR,pt;q=0.9,en").as_deref(), Some("pt-br"));
        assert_eq!(first_language("en;q=0.5, de ; q=0.8").as_deref(), Some("de"));
        assert_eq!(first_language("fr;q=0"), None);
    }
}
