use serde_json::json;

use super::{comes_to, has, text};
use crate::clicks::counted;
use crate::support::*;

on_both!(
    one_call_pauses_resumes_or_expires_a_whole_campaign,
    a_deleted_campaign_takes_its_links_and_frees_its_name,
    a_campaign_has_nothing_of_the_one_whose_name_it_takes_at_once
);

async fn one_call_pauses_resumes_or_expires_a_whole_campaign(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let (_, rows) = api.run("campaign=Spring%20%2F%2031", campaign_file(3)).await;
    let bystander = api.link(json!({"longUrl": url_of(1), "campaign": "autumn"})).await;
    let [cached, paused, unread] = [0, 1, 2].map(|row| text(&rows[row]["key"]));
    api.patch(&format!("/links/{paused}"), json!({"paused": true})).await.is(200);
    other.location(cached).await;
    let path = "/campaigns/Spring%20%2F%2031";

    for (end, resume, status, code) in [
        (json!({"paused": true}), json!({"paused": false}), "paused", "campaign_paused"),
        (json!({"expiresAt": "2020-01-01"}), json!({"expiresAt": null}), "expired", "already_expired"),
    ] {
        api.patch(path, end).await.is(200);
        api.visit(unread).await.is(410);
        comes_to(&other, cached, 410, "").await;
        other.location(&bystander).await;
        has(&api.get(&format!("/links/{cached}")).await.is(200), json!({"status": status, "paused": false}));
        other
            .post("/links", json!({"longUrl": url_of(9), "campaign": "Spring / 31"}))
            .await
            .is_problem(422, code);
        has(&api.run("campaign=Spring%20%2F%2031", campaign_file(4)).await.0, json!({"failed": 4}));

        api.patch(path, resume).await.is(200);
        comes_to(&other, cached, 302, &url_of(1)).await;
        other.visit(paused).await.is(410);
    }
    let campaigns = other.all("/campaigns?limit=1").await;
    let listed: Vec<_> = campaigns.iter().map(|found| json!([found["name"], found["links"]])).collect();
    assert_eq!(listed, [json!(["Spring / 31", 3]), json!(["autumn", 1])]);
    api.patch("/campaigns/winter", json!({"paused": true})).await.is_problem(404, "not_found");
}

async fn a_deleted_campaign_takes_its_links_and_frees_its_name(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let (_, rows) = api.run("campaign=spring", campaign_file(1100)).await;
    let single = api.link(json!({"longUrl": url_of(0), "campaign": "spring"})).await;
    let bystander = api.link(json!({"longUrl": url_of(0)})).await;
    let [first, second, last] = [0, 1, 1099].map(|row| text(&rows[row]["key"]));
    other.location(first).await;
    other.location(second).await;
    counted(&api, "/campaigns/spring/stats", 2, 0).await;
    api.delete(&format!("/links/{second}")).await.is(204);
    has(&api.get("/campaigns/spring").await.is(200), json!({"links": 1100, "clickedLinks": 1, "clicks": 2}));

    let job = api.delete("/campaigns/spring").await.is(202);
    api.visit(last).await.is(410);
    has(&api.ended(&job).await, json!({"status": "completed", "updated": 1100, "failed": 0}));
    for key in [first, last, &single] {
        comes_to(&other, key, 410, "").await;
        api.get(&format!("/links/{key}")).await.is(404);
    }
    api.get("/campaigns/spring").await.is(404);
    let left = api.all("/links?").await;
    assert!(left.len() == 1 && left[0]["key"] == bystander);

    let (_, again) = api.run("campaign=spring", campaign_file(1)).await;
    assert_ne!(again[0]["key"], first);
    has(
        &api.get("/campaigns/spring/stats").await.is(200),
        json!({"links": 1, "clickedLinks": 0, "clicks": 0}),
    );
    assert_eq!(other.location(text(&again[0]["key"])).await, url_of(1));
    api.visit(first).await.is(410);
}

async fn a_campaign_has_nothing_of_the_one_whose_name_it_takes_at_once(setup: Setup) {
    const ROUNDS: u64 = 8;
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let new_link = async || api.link(json!({"longUrl": url_of(0), "campaign": "spring"})).await;
    let mut key = new_link().await;
    for _ in 0..ROUNDS {
        // The other gateway may not know yet that the paused campaign is gone.
        has(&other.get(&format!("/links/{key}")).await.is(200), json!({"status": "active"}));
        assert_eq!(other.location(&key).await, url_of(0));
        api.patch("/campaigns/spring", json!({"paused": true})).await.is(200);
        eventually("the other gateway knows of the pause", async || {
            (other.get(&format!("/links/{key}")).await.is(200)["status"] == "paused").then_some(())
        })
        .await;
        api.ended(&api.delete("/campaigns/spring").await.is(202)).await;
        key = new_link().await;
    }

    // The last click was still on its way when its campaign was deleted.
    counted(&api, "/stats", ROUNDS, 0).await;
    has(
        &api.get("/campaigns/spring/stats").await.is(200),
        json!({"links": 1, "clickedLinks": 0, "clicks": 0}),
    );
}
