//! Links that do not let everyone through: schedules, limits and passwords.

use futures_util::future::join_all;
use linkmill_files::BackupReader;
use reqwest::Method;
use serde_json::json;

use super::{comes_to, has, in_seconds};
use crate::clicks::{BEHIND_A_PROXY, counted, visit_with};
use crate::support::*;

on_both!(
    a_link_that_must_be_confirmed_is_followed_and_spent_only_by_its_button,
    a_link_begins_on_time_and_goes_to_its_fallback_once_ended,
    max_clicks_is_exact_across_gateways_and_bots_spend_nothing,
    a_password_is_asked_for_and_kept_nowhere_in_clear,
    password_tries_are_limited_for_each_visitor,
    wrong_passwords_lock_out_nobody_else_behind_a_proxy_that_is_not_trusted,
);

const PASSWORD: &str = "open sesame & 100% more";

async fn enter(api: &Client, key: &str, password: &str, address: &str) -> Reply {
    let form =
        url::form_urlencoded::Serializer::new(String::new()).append_pair("password", password).finish();
    let request = api.plain(Method::POST, &format!("/{key}")).header("user-agent", PHONE);
    Reply::from(request.header("x-forwarded-for", address).body(form)).await
}

async fn a_link_begins_on_time_and_goes_to_its_fallback_once_ended(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, fallback) = (service.api(), url_of(2));
    let key =
        api.link(json!({"longUrl": url_of(1), "notBefore": "2040-01-01", "fallbackUrl": fallback})).await;
    let path = format!("/links/{key}");
    assert!(api.visit(&key).await.text().contains("not open yet"));
    api.visit(&key).await.is(404);
    has(&api.get(&path).await.is(200), json!({"status": "scheduled", "notBefore": "2040-01-01T00:00:00Z"}));
    api.patch(&path, json!({"expiresAt": "2039-01-01"})).await.is(422);
    api.patch(&path, json!({"notBefore": in_seconds(2)})).await.is(200);
    comes_to(&service.other_api(), &key, 302, &url_of(1)).await;

    for (edit, location) in [
        (json!({"paused": true}), &fallback),
        (json!({"paused": false, "notBefore": null, "expiresAt": "2020-01-01"}), &fallback),
        (json!({"expiresAt": null, "maxClicks": 1}), &url_of(1)),
        (json!({}), &fallback),
    ] {
        api.patch(&path, edit.clone()).await.is(200);
        assert_eq!(&api.location(&key).await, location, "{edit}");
    }
    api.delete(&path).await.is(204);
    api.visit(&key).await.is(410);
}

async fn max_clicks_is_exact_across_gateways_and_bots_spend_nothing(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, gateways) = (service.api(), [service.api(), service.other_api()]);
    let fields = json!({"longUrl": url_of(1), "maxClicks": 10, "ref": "c-1"});
    let key = api.link(fields.clone()).await;
    let path = format!("/links/{key}");
    for reply in [
        Reply::from(api.plain(Method::HEAD, &format!("/{key}")).header("user-agent", PHONE)).await,
        visit_with(&api, &key, &[("user-agent", "Slackbot-LinkExpanding 1.0")]).await,
        visit_with(&api, &key, &[("sec-purpose", "prefetch")]).await,
    ] {
        assert_eq!((reply.status, reply.header("location")), (200, ""));
        assert!(!reply.text().contains("example.com"));
    }
    has(&api.get(&path).await.is(200), json!({"clicksLeft": 10}));

    let replies = join_all(gateways.iter().cycle().take(60).map(|gateway| gateway.visit(&key))).await;
    assert_eq!(
        [302, 410].map(|status| replies.iter().filter(|reply| reply.status == status).count()),
        [10, 50]
    );
    has(&api.get(&path).await.is(200), json!({"status": "used_up", "clicksLeft": 0}));
    api.post("/links", fields).await.is_problem(422, "link_ended");
    counted(&api, &format!("{path}/stats"), 10, 2).await;

    api.patch(&path, json!({"maxClicks": 11})).await.is(200);
    assert_eq!([api.visit(&key).await.status, api.visit(&key).await.status], [302, 410]);
    let without_ref = || api.link(json!({"longUrl": url_of(1), "maxClicks": 1}));
    assert_ne!(without_ref().await, without_ref().await);
}

async fn a_password_is_asked_for_and_kept_nowhere_in_clear(setup: Setup) {
    let (service, receiver) =
        (Service::with(setup, &[("LINKMILL_LOG", "linkmill=trace")]).await, Receiver::start().await);
    let api = service.api();
    let fields = json!({
        "longUrl": url_of(1), "password": PASSWORD, "redirectStatus": 308, "forwardQuery": true, "callbackUrl": receiver.url,
    });
    let key = api.link(fields.clone()).await;
    assert_ne!(api.link(fields).await, key);
    for route in
        [format!("{key}?a=1&b='"), format!("api/v1/get-long-url/{key}"), format!("lookup?shortUrl={key}")]
    {
        let form = api.visit(&route).await;
        assert_eq!((form.status, form.header("cache-control")), (200, "no-store"));
        assert!(
            form.text().contains(&format!("action=\"{BASE_URL}/{key}"))
                && !form.text().contains("example.com")
        );
    }
    let wrong = enter(&api, &key, "open sesame", "").await;
    assert_eq!((wrong.status, wrong.header("location")), (403, ""));
    let right = enter(&service.other_api(), &format!("{key}?a=1"), PASSWORD, "").await;
    assert_eq!((right.status, right.header("location")), (303, format!("{}&a=1", url_of(1)).as_str()));
    counted(&api, &format!("/links/{key}/stats"), 1, 0).await;

    let row = json!({"links": [{"longUrl": url_of(1), "password": PASSWORD}]});
    let job = api.ended(&api.post("/jobs", row).await.is(202)).await;
    has(&job, json!({"failed": 1}));
    let mut seen: Vec<_> = service.processes.iter().map(Process::log).collect();
    seen.push(receiver.wait_for(1).await[0].json().to_string());
    for reply in [
        api.get("/links").await,
        api.get("/jobs").await,
        api.get("/export").await,
        api.results(&job, "format=csv").await,
    ] {
        seen.push(reply.text());
    }
    assert!(!seen.concat().contains("sesame") && !seen.concat().contains("argon2"));
    let backup = api.get("/backup").await.body;
    let stored: Vec<u8> = BackupReader::new(&backup[..]).unwrap().flat_map(|item| item.unwrap().1).collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("$argon2id$") && !stored.contains("sesame"));

    has(
        &api.patch(&format!("/links/{key}"), json!({"password": null})).await.is(200),
        json!({"protected": false}),
    );
    api.visit(&key).await.is(308);
}

async fn password_tries_are_limited_for_each_visitor(setup: Setup) {
    let service = Service::with(setup, &[BEHIND_A_PROXY]).await;
    let (api, gateways) = (service.api(), [service.api(), service.other_api()]);
    let key = api.link(json!({"longUrl": url_of(1), "password": PASSWORD, "maxClicks": 1})).await;
    let mut statuses = Vec::new();
    for gateway in gateways.iter().cycle().take(7) {
        statuses.push(enter(gateway, &key, "wrong", "203.0.113.1").await.status);
    }
    assert_eq!(statuses, [403, 403, 403, 403, 403, 429, 429]);
    let barred = enter(&api, &key, PASSWORD, "203.0.113.1").await;
    assert!(barred.status == 429 && barred.header("retry-after").parse::<u32>().is_ok());
    enter(&api, &key, PASSWORD, "203.0.113.2").await.is(303);
    enter(&api, &key, PASSWORD, "203.0.113.2").await.is(410);
}

async fn wrong_passwords_lock_out_nobody_else_behind_a_proxy_that_is_not_trusted(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1), "password": PASSWORD})).await;
    // The second proxy does not say whom it stands for.
    for (guesser, last_status, other_visitor) in [("203.0.113.1", 429, "203.0.113.2"), ("", 403, "")] {
        for _ in 0..6 {
            enter(&api, &key, "wrong", guesser).await;
        }
        enter(&api, &key, "wrong", guesser).await.is(last_status);
        enter(&api, &key, PASSWORD, other_visitor).await.is(303);
    }
}

on_both!(a_limit_that_is_set_again_counts_from_zero_and_a_raised_one_goes_on);

async fn a_limit_that_is_set_again_counts_from_zero_and_a_raised_one_goes_on(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1), "maxClicks": 2})).await;
    let set_limit = async |limit: Option<u64>| {
        api.patch(&format!("/links/{key}"), json!({"maxClicks": limit})).await.is(200)["clicksLeft"].as_u64()
    };
    let three_visits = async || {
        [api.visit(&key).await, api.visit(&key).await, api.visit(&key).await].map(|reply| reply.status)
    };
    assert_eq!(three_visits().await, [302, 302, 410]);

    assert_eq!(set_limit(None).await, None);
    assert_eq!(three_visits().await, [302; 3]);
    assert_eq!(set_limit(Some(2)).await, Some(2));
    assert_eq!(three_visits().await, [302, 302, 410]);
    assert_eq!(set_limit(Some(3)).await, Some(1));
    assert_eq!(three_visits().await, [302, 410, 410]);
}

async fn a_link_that_must_be_confirmed_is_followed_and_spent_only_by_its_button(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (_, rows) = api.run("confirm=true&maxClicks=1", campaign_file(1)).await;
    let key = rows[0]["key"].as_str().unwrap();
    let page = api.visit(key).await;
    assert!(page.status == 200 && page.text().contains("<form") && !page.text().contains("example.com"));
    let press =
        || Reply::from(api.plain(reqwest::Method::POST, &format!("/{key}")).header("user-agent", PHONE));
    let pressed = press().await;
    assert_eq!((pressed.status, pressed.header("location")), (303, url_of(1).as_str()));
    press().await.is(410);
    until_counted(&api, key, 1).await;
}
