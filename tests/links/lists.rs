use serde_json::{Value, json};

use super::text;
use crate::support::*;

on_both!(links_are_listed_newest_first_page_by_page_and_can_be_filtered);

fn refs(links: &[Value]) -> Vec<String> {
    links.iter().map(|link| text(&link["ref"]).to_owned()).collect()
}

async fn links_are_listed_newest_first_page_by_page_and_can_be_filtered(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let oldest =
        json!({"longUrl": "https://example.com/café", "ref": "old", "title": "Zoë's Menu", "tags": ["food"]});
    let oldest = api.link(oldest).await;
    let (_, rows) = api.run("campaign=spring", campaign_file(2100)).await;
    api.run("campaign=spring", campaign_file(1200)).await;
    api.link(json!({"longUrl": url_of(0), "ref": "new", "tags": ["food", "drink"], "campaign": "autumn"}))
        .await;
    api.delete(&format!("/links/{}", text(&rows[999]["key"]))).await.is(204);
    api.patch(&format!("/links/{}", text(&rows[6]["key"])), json!({"tags": ["food"]})).await.is(200);

    let spring: Vec<_> = (1..=2100).rev().filter(|row| *row != 1000).map(|row| format!("c-{row}")).collect();
    let found = async |query: &str| refs(&service.other_api().all(&format!("/links?{query}")).await);
    assert_eq!(found("limit=700").await, [&["new".into()], &spring[..], &["old".into()]].concat());
    assert_eq!(found("campaign=spring&limit=1000").await, spring);
    for (query, wanted) in [
        ("tag=food&limit=1", &["new", "c-7", "old"][..]),
        ("tag=food&campaign=spring", &["c-7"]),
        ("ref=c-17", &["c-17"]),
        ("q=ZOË", &["old"]),
        ("q=café", &["old"]),
        ("q=customer%3D2100", &["c-2100"]),
        (&format!("q={oldest}&limit=1"), &["old"]),
        (&format!("q={BASE_URL}/{oldest}"), &["old"]),
        (&format!("q={oldest}&campaign=spring"), &[]),
        ("tag=foo", &[]),
    ] {
        assert_eq!(found(query).await, wanted, "{query}");
    }

    let first = api.get("/links?limit=2").await.is(200);
    api.link(json!({"longUrl": url_of(0), "ref": "between the pages"})).await;
    let second = api.get(&format!("/links?limit=2&cursor={}", text(&first["nextCursor"]))).await.is(200);
    assert_eq!(refs(second["items"].as_array().unwrap()), ["c-2099", "c-2098"]);
    for query in ["limit=0", "limit=1001", "cursor=!"] {
        api.get(&format!("/links?{query}")).await.is_problem(422, "invalid_field");
    }
    assert!(api.get("/links?tags=food").await.is_problem(422, "unknown_field").contains("tags"));
}
