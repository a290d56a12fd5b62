//! Choosing a visitor's destination by the link's rules.

use http::header::{ACCEPT_LANGUAGE, COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use linkmill_model::rules::{SPLIT_BUCKETS, Visitor};
use linkmill_model::{CampaignName, Link, LinkId, query};

use super::clicks::user_agent;
use super::visit::Visit;
use crate::visitor::network_of;

const SPLIT_COOKIE: &str = "lm_side";

/// The destination of the first rule that matches, and its variant. A split may add a cookie to `response_headers`.
pub fn destination_by_rules<'a>(
    visit: &Visit<'_>,
    id: &LinkId,
    link: &'a Link,
    response_headers: &mut HeaderMap,
) -> Option<(String, Option<&'a str>)> {
    if link.settings.rules.is_empty() {
        return None;
    }
    let (settings, headers) = (&visit.state.settings, &visit.headers);
    let agent = visit.state.clicks.agents.person(user_agent(headers)).unwrap_or_default();
    let language = headers.get(ACCEPT_LANGUAGE).and_then(|value| first_language(value.to_str().ok()?));
    let country = settings.country(settings.country_source(visit.peer, headers));
    let visitor = Visitor { agent: &agent, country, language: language.as_deref() };
    let rule = link.settings.rules.iter().find(|rule| rule.matches(&visitor))?;
    let bucket = match &link.reference {
        _ if !rule.is_split() => 0,
        // So a recipient has one side on every device, and on all their links of the campaign.
        Some(reference) => {
            let campaign = link.group.campaign.as_ref().map_or("", CampaignName::as_str);
            bucket_of(visit, format!("{campaign}\n{reference}").as_bytes())
        }
        None => split_bucket(visit, id, link, response_headers),
    };
    let (url, variant) = rule.destination(bucket)?;
    Some((query::with_utm(url.as_str(), &link.settings.utm), variant))
}

fn bucket_of(visit: &Visit<'_>, visitor: &[u8]) -> u32 {
    let [a, b, c, d, ..] = visit.state.engine.credentials().secret.digest("split", visitor);
    u32::from_be_bytes([a, b, c, d]) % SPLIT_BUCKETS
}

/// It comes from the visitor's network and browser, and is then kept in a cookie, since phones change networks.
fn split_bucket(visit: &Visit<'_>, id: &LinkId, link: &Link, response_headers: &mut HeaderMap) -> u32 {
    let cookies =
        visit.headers.get_all(COOKIE).iter().flat_map(|line| line.to_str().unwrap_or("").split(';'));
    let mut kept = cookies
        .filter_map(|cookie| cookie.trim().strip_prefix(SPLIT_COOKIE)?.strip_prefix('=')?.parse().ok());
    if let Some(bucket) = kept.find(|bucket| *bucket < SPLIT_BUCKETS) {
        return bucket;
    }
    let visitor =
        [&link.serial.to_be_bytes()[..], &network_of(visit.client), user_agent(&visit.headers)].concat();
    let bucket = bucket_of(visit, &visitor);
    let path = id.key.in_path().to_string().replace(';', "%3B");
    let cookie = format!("{SPLIT_COOKIE}={bucket}; Path=/{path}; Max-Age=7776000; HttpOnly; SameSite=Lax");
    response_headers.extend(HeaderValue::try_from(cookie).ok().map(|cookie| (SET_COOKIE, cookie)));
    bucket
}

/// The language of `Accept-Language` with the highest weight, in lower case.
fn first_language(header: &str) -> Option<String> {
    let (mut first, mut highest_weight) = (None, 0.0);
    for choice in header.split(',') {
        let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
        let weight: f32 =
            weight.trim().strip_prefix("q=").and_then(|weight| weight.parse().ok()).unwrap_or(0.0);
        if weight > highest_weight {
            (first, highest_weight) = (Some(tag), weight);
        }
    }
    first.map(|tag| tag.trim().to_ascii_lowercase())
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
