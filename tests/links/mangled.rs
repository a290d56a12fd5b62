//! Short URLs as people and their apps mangle them.

use linkmill_model::{Draft, KeyMaker, LongUrl, Origin, Secret, WorkspaceName};
use serde_json::json;

use super::{comes_to, has, text};
use crate::support::*;

on_both!(
    what_a_message_glues_on_is_passed_over_and_never_hides_a_later_key,
    a_chosen_key_matches_in_any_spelling_while_it_alone_fits,
    reads_accept_what_a_visit_accepts_and_changes_do_not,
);

async fn what_a_message_glues_on_is_passed_over_and_never_hides_a_later_key(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let key = api.link(json!({"longUrl": url_of(1)})).await;
    let long_text = "请点击".repeat(60);
    for glued in
        [").", "/", "\u{200b}", "।", "をご覧ください", &long_text, "%20now", "%FF", "&fbclid=x", "%3Fa=1"]
    {
        assert_eq!(api.location(&format!("{key}{glued}")).await, url_of(1), "{glued}");
    }
    for another_key in ["x", "-2", "/x", ".pdf"] {
        api.visit(&format!("{key}{another_key}")).await.is(404);
    }

    let reads_before = api.metric("linkmill_cache_misses_total").await;
    for number in 0..100 {
        api.location(&format!("{key}.")).await;
        api.location(&format!("{key}&fbclid={number}")).await;
    }
    assert!(api.metric("linkmill_cache_misses_total").await - reads_before < 50.0);

    for (row, glued) in [(2, "."), (3, "&fbclid=7")] {
        let later = format!("{key}{glued}");
        assert_eq!([api.location(&later).await, other.location(&later).await], [url_of(1), url_of(1)]);
        api.link(json!({"longUrl": url_of(row), "key": later})).await;
        if setup == Setup::Embedded {
            assert_eq!(api.location(&later).await, url_of(row));
        }
        comes_to(&other, &later, 302, &url_of(row)).await;
    }
    assert_eq!(other.location(&format!("{key}&fbclid=8")).await, url_of(1));
    assert_eq!(other.location(&format!("{key}&fbclid=7")).await, url_of(3));
}

async fn a_chosen_key_matches_in_any_spelling_while_it_alone_fits(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    api.link(json!({"longUrl": url_of(1), "key": "spring"})).await;
    let file = format!("custom_key,url\nCrème,{}\nsale,{}\nSale,{}\n", url_of(2), url_of(3), url_of(4));
    api.run("shareLinks=true", file).await;
    api.run("mode=import", format!("source,target,hits\n/oldKey,{},1\n", url_of(5))).await;
    let generated = api.link(json!({"longUrl": url_of(6)})).await;

    for (visited, row) in
        [("SPRING", 1), ("Spring!", 1), ("cre\u{300}me", 2), ("sale", 3), ("Sale", 4), ("oldKey", 5)]
    {
        assert_eq!(api.location(visited).await, url_of(row), "{visited}");
    }
    assert_ne!(generated, generated.to_uppercase());
    for visited in ["creme", "SALE", "oldkey", &generated.to_uppercase()] {
        api.visit(visited).await.is(404);
    }
    // Its visitors must not reach the neighbour.
    api.delete("/links/sale").await.is(204);
    assert_eq!([api.visit("sale").await.status, api.visit("SALE").await.status], [410, 404]);
    api.link(json!({"longUrl": url_of(7), "key": "Spring"})).await;
    comes_to(&api, "SPRING", 404, "").await;
}

async fn reads_accept_what_a_visit_accepts_and_changes_do_not(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    api.post("/domains", json!({"name": "go.test"})).await.is(201);
    api.link(json!({"longUrl": url_of(1), "key": "spring"})).await;
    api.link(json!({"longUrl": url_of(2), "key": "spring", "domain": "go.test"})).await;

    for (pasted, row) in [
        ("SPRING.", 1),
        ("https://www.go.test/Spring).", 2),
        ("https://go.test/spring and", 2),
        ("go.test/spring", 2),
    ] {
        let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("q", pasted).finish();
        has(&api.get(&format!("/links?{query}")).await.is(200)["items"][0], json!({"longUrl": url_of(row)}));
        assert!(service.cli_text(&["links", "get", pasted]).await.contains(&url_of(row)), "{pasted}");
        assert!(!service.cli(&["links", "pause", pasted]).await.status.success(), "{pasted}");
    }
    api.get("/links/spring?domain=elsewhere.test").await.is(404);
    api.patch("/links/SPRING", json!({"paused": true})).await.is(404);
    api.delete("/links/spring.").await.is(404);
    assert_eq!(api.location("spring").await, url_of(1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rude_key_is_passed_over_and_its_row_keeps_the_next() {
    let keys = KeyMaker::new(Secret::new(SECRET).unwrap(), KeyMaker::DEFAULT_LENGTH);
    let input_of = |row| {
        let draft = Draft { long_url: LongUrl::parse(&url_of(row)).unwrap(), ..Draft::default() };
        let origin = Origin { job: linkmill_model::job::JobId::from_bytes([0; 16]), row: 1 };
        keys.input(&WorkspaceName::DEFAULT, &draft, origin)
    };
    let row = (1..100_000).find(|row| input_of(*row).key(0).as_str().to_lowercase().contains("ass")).unwrap();

    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    for status in ["created", "existing"] {
        let (_, results) = api.run("", format!("url\n{}\n{}\n", url_of(row), url_of(0))).await;
        assert_eq!(
            (text(&results[0]["key"]), text(&results[0]["status"])),
            (input_of(row).key(1).as_str(), status)
        );
    }
    api.visit(input_of(row).key(0).as_str()).await.is(404);
}
