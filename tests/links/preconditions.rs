//! `If-Match`, on everything that can be edited.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::text;
use crate::support::*;

on_both!(of_many_edits_under_one_tag_one_wins, a_click_is_no_conflict_although_it_changes_the_tag);

async fn under(tag: &str, api: &Client, method: Method, path: &str, body: &Value) -> Reply {
    Reply::from(api.request(method, path).header("if-match", tag).json(body)).await
}

async fn tag_of(api: &Client, path: &str) -> String {
    api.get(path).await.header("etag").to_owned()
}

async fn of_many_edits_under_one_tag_one_wins(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, gateways) = (service.api(), [service.api(), service.other_api()]);
    api.link(json!({"longUrl": url_of(0), "key": "sale", "campaign": "spring"})).await;
    api.post("/domains", json!({"name": "go.test"})).await.is(201);
    let endpoint = api.post("/webhooks", json!({"url": url_of(0), "events": ["job.failed"]})).await.is(201);
    let url: fn(usize) -> String = |number| url_of(number + 1);
    let date = |number: usize| format!("209{number}-01-01");
    let resources: [(String, _, _); 4] = [
        ("/links/sale".into(), "longUrl", url),
        ("/domains/go.test".into(), "rootUrl", url),
        (format!("/webhooks/{}", text(&endpoint["id"])), "url", url),
        ("/campaigns/spring".into(), "expiresAt", date),
    ];

    for (path, field, value) in resources {
        let old_tag = tag_of(&api, &path).await;
        let edit = async |number: usize| {
            under(&old_tag, &gateways[number % 2], Method::PATCH, &path, &json!({field: value(number)})).await
        };
        let (won, lost): (Vec<_>, Vec<_>) =
            join_all((0..6).map(edit)).await.into_iter().partition(|reply| reply.status == 200);
        assert_eq!(won.len(), 1, "{path}");
        lost.iter().for_each(|reply| drop(reply.is_problem(412, "precondition_failed")));
        assert_eq!(api.get(&path).await.is(200)[field], won[0].is(200)[field], "{path}");

        let delete = async |tag: &str| under(tag, &api, Method::DELETE, &path, &json!({})).await.status;
        assert_eq!([delete(&old_tag).await, delete("\"nonsense\"").await], [412; 2], "{path}");
        let either = format!("{old_tag}, W/{}", won[0].header("etag"));
        assert!([202, 204].contains(&delete(&either).await), "{path}");
    }
}

async fn a_click_is_no_conflict_although_it_changes_the_tag(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    api.link(json!({"longUrl": url_of(0), "key": "sale", "campaign": "spring", "maxClicks": 5})).await;
    let paths = ["/links/sale", "/campaigns/spring"];
    let tags = join_all(paths.map(|path| tag_of(&api, path))).await;
    api.visit("sale").await.is(302);
    until_counted(&api, "sale", 1).await;
    for (path, tag) in paths.into_iter().zip(tags) {
        assert_ne!(tag_of(&api, path).await, tag, "{path}");
        under(&tag, &api, Method::PATCH, path, &json!({"paused": true})).await.is(200);
        under("*", &api, Method::PATCH, path, &json!({"paused": false})).await.is(200);
    }
}
