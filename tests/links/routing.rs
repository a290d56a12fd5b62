//! Which destination a visit gets, and how it is told.

use reqwest::Method;
use serde_json::{Value, json};

use super::{has, in_seconds, text};
use crate::clicks::{ANDROID, BEHIND_A_PROXY, LAPTOP, visit_with};
use crate::support::*;

on_both!(
    the_first_rule_that_matches_wins_and_a_split_keeps_its_visitors,
    links_resolve_as_people_paste_them,
    utm_fields_are_set_by_a_job_or_a_link,
    a_redirect_is_cached_only_as_long_as_it_is_the_same_for_everyone,
);

async fn the_first_rule_that_matches_wins_and_a_split_keeps_its_visitors(setup: Setup) {
    let service = Service::with(setup, &[BEHIND_A_PROXY, ("LINKMILL_COUNTRY_HEADER", "x-country")]).await;
    let (api, other) = (service.api(), service.other_api());
    let rules = json!([
        {"device": "ios", "country": "DE", "longUrl": url_of(1)},
        {"device": "mobile", "longUrl": url_of(2)},
        {"language": "pt", "longUrl": url_of(3)},
    ]);
    let key = api.link(json!({"longUrl": url_of(0), "rules": rules})).await;
    has(&api.get(&format!("/links/{key}")).await.is(200), json!({"rules": rules}));
    for (agent, country, language, wanted) in [
        (PHONE, "DE", "pt", 1),
        (PHONE, "FR", "pt", 2),
        (ANDROID, "DE", "", 2),
        (LAPTOP, "DE", "en;q=0.5, pt-BR", 3),
        (LAPTOP, "", "en, pt;q=0.9", 0),
    ] {
        let headers = [("user-agent", agent), ("x-country", country), ("accept-language", language)];
        assert_eq!(visit_with(&api, &key, &headers).await.header("location"), url_of(wanted), "{headers:?}");
    }

    let split = json!([{"longUrl": url_of(1), "weight": 1}, {"longUrl": url_of(2), "weight": 3}]);
    let key = api.link(json!({"longUrl": url_of(0), "rules": [{"split": split}]})).await;
    let mut on_first_side = 0;
    for visitor in 0..200 {
        let address = format!("203.0.113.{visitor}");
        let first = visit_with(&api, &key, &[("x-forwarded-for", &address)]).await;
        let cookie = first.header("set-cookie").split(';').next().unwrap();
        for again in [
            &[("x-forwarded-for", address.as_str())][..],
            &[("x-forwarded-for", "198.51.100.1"), ("cookie", cookie)],
        ] {
            assert_eq!(visit_with(&other, &key, again).await.header("location"), first.header("location"));
        }
        on_first_side += usize::from(first.header("location") == url_of(1));
    }
    assert!((18..=85).contains(&on_first_side), "{on_first_side} of 200 is five deviations from a quarter");
}

async fn links_resolve_as_people_paste_them(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let cases: Value = serde_json::from_str(include_str!("../cases/links.json")).unwrap();
    for case in cases["visits"].as_array().unwrap() {
        let path = text(&case["get"]).replace("{key}", &api.link(case["link"].clone()).await);
        assert_eq!(service.other_api().location(&path[1..]).await, case["location"], "{}", case["why"]);
    }
    has(
        &api.get("/links/ACMEIN%2FSale7").await.is(200),
        json!({"shortUrl": format!("{BASE_URL}/ACMEIN/Sale7")}),
    );

    api.link(json!({"longUrl": url_of(1), "key": "wow"})).await;
    assert_eq!(api.location("wow!").await, url_of(1));
    api.link(json!({"longUrl": url_of(2), "key": "wow!"})).await;
    for (pasted, wanted) in [("wow!", 2), ("wow!.", 2), ("wow,", 1), ("wow%E3%80%82", 1)] {
        assert_eq!(api.location(pasted).await, url_of(wanted), "{pasted}");
    }

    api.delete("/links/wow").await.is(204);
    for (key, status, title) in
        [("%3Cb%3Eunknown", 404, "Link not found"), ("wow", 410, "This link has ended")]
    {
        let page = api.visit(key).await;
        assert_eq!((page.status, page.header("cache-control")), (status, "no-store"));
        assert!(page.header("content-type").starts_with("text/html") && page.text().contains(title));
        assert!(!page.text().contains("<b>"));
    }
    assert!(api.visit("robots.txt").await.text().starts_with("User-agent: *\n"));
    Reply::from(api.plain(Method::DELETE, "/wow!")).await.is(405);
}

async fn utm_fields_are_set_by_a_job_or_a_link(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file =
        "url,utm_medium\nhttps://example.com/a#top,\nhttps://example.com/b?utm_source=old&x=a%2Bb,mail\n";
    let (_, rows) = api.run("utmSource=Spring%20%26%20Co&utmMedium=sms", file).await;
    let wanted = [
        "https://example.com/a?utm_source=Spring%20%26%20Co&utm_medium=sms#top",
        "https://example.com/b?x=a%2Bb&utm_source=Spring%20%26%20Co&utm_medium=mail",
    ];
    api.check_redirects(rows.iter().zip(wanted.map(String::from))).await;

    let rules = json!([{"device": "ios", "longUrl": "https://example.com/app"}]);
    let key = api
        .link(json!({"longUrl": url_of(1), "utmSource": "sms", "forwardQuery": true, "rules": rules}))
        .await;
    assert_eq!(
        api.location(&format!("{key}?utm_source=x&y=%ff+")).await,
        "https://example.com/app?utm_source=sms&y=%ff+"
    );
    api.patch(&format!("/links/{key}"), json!({"utmSource": null, "rules": null})).await.is(200);
    assert_eq!(api.location(&key).await, url_of(1));
}

async fn a_redirect_is_cached_only_as_long_as_it_is_the_same_for_everyone(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let visit = async |mut fields: Value| {
        fields["longUrl"] = json!(url_of(1));
        let reply = api.visit(&api.link(fields).await).await;
        (reply.status, reply.header("cache-control").to_owned())
    };
    for status in [301, 302, 307, 308] {
        assert_eq!(visit(json!({"redirectStatus": status})).await, (status, "no-store".into()));
        let cached = visit(json!({"redirectStatus": status, "cacheSeconds": 3600})).await;
        assert_eq!(cached, (status, "public, max-age=3600".into()));
    }
    for (field, value) in
        [("maxClicks", json!(5)), ("rules", json!([{"country": "DE", "longUrl": url_of(2)}]))]
    {
        assert_eq!(
            visit(json!({"redirectStatus": 301, "cacheSeconds": 3600, field: value})).await,
            (301, "no-store".into())
        );
    }

    api.post("/campaigns", json!({"name": "brief"})).await.is(201);
    api.patch("/campaigns/brief", json!({"expiresAt": in_seconds(600)})).await.is(200);
    for (field, value) in [("expiresAt", in_seconds(600)), ("campaign", "brief".into())] {
        let (_, header) = visit(json!({"cacheSeconds": 3600, field: value})).await;
        let seconds: u32 = header.strip_prefix("public, max-age=").unwrap().parse().unwrap();
        assert!(seconds <= 600, "{header} outlives the {field}");
    }
}
