use serde_json::json;

use super::{call_back, callback_secret, delivery};
use crate::links::{has, text};
use crate::support::*;
use crate::teams::workspace;

on_both!(
    a_callback_is_signed_and_has_the_counts_or_the_short_url,
    an_endpoint_gets_the_events_that_it_chose_under_its_own_secret,
    an_old_secret_signs_until_its_overlap_ends,
);

async fn a_callback_is_signed_and_has_the_counts_or_the_short_url(setup: Setup) {
    let (service, receiver) = (Service::start(setup).await, Receiver::start().await);
    let (api, secret) = (service.api(), callback_secret(&service.other_api()).await);
    let (job, _) =
        api.run(&format!("callbackUrl={}", receiver.url), campaign_file(1500) + "x,nonsense\n").await;
    let hook = receiver.wait_for(1).await.remove(0);
    assert!(hook.is_signed_with(&secret));
    has(&hook.json(), json!({"type": "job.completed", "timestamp": job["finishedAt"]}));
    let counts = json!({"id": job["id"], "total": 1501, "created": 1500, "failed": 1, "resultsUrl": job["resultsUrl"]});
    has(&hook.json()["data"], counts);
    has(
        &delivery(&api, &receiver.url, 1).await,
        json!({"id": hook.id(), "state": "delivered", "endpoint": null}),
    );
    has(&api.ended(&job).await["callback"], json!({"state": "delivered", "attempts": 1, "lastError": null}));

    for (count, status) in [(2, "created"), (3, "existing")] {
        let key = api.link(json!({"longUrl": "https://example.com/", "callbackUrl": receiver.url})).await;
        let hook = receiver.wait_for(count).await.remove(count - 1);
        assert!(hook.is_signed_with(&secret));
        has(
            &hook.json()["data"]["result"],
            json!({"status": status, "shortUrl": format!("{BASE_URL}/{key}")}),
        );
    }
    assert_eq!(receiver.hooks().len(), 3);
}

async fn an_endpoint_gets_the_events_that_it_chose_under_its_own_secret(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, all, choosy) = (service.api(), Receiver::start().await, Receiver::start().await);
    let for_all = api.post("/webhooks", json!({"url": all.url})).await.is(201);
    let for_some =
        api.post("/webhooks", json!({"url": choosy.url, "events": ["job.canceled"]})).await.is(201);
    let message = api.post("/webhooks", json!({"url": all.url, "events": ["job.begun"]})).await;
    assert!(message.is_problem(422, "invalid_field").contains("job.completed"));
    let sales = workspace(&api, "sales").await;
    sales.link(json!({"longUrl": url_of(1)})).await;
    api.run("", campaign_file(2)).await;
    all.wait_for(1).await;
    let job = api.submit("", campaign_file(40_000)).await;
    api.post(&format!("/jobs/{}/cancel", text(&job["id"])), json!({})).await.is(200);

    let (hooks, chosen) = (all.wait_for(2).await, choosy.wait_for(1).await);
    let types =
        |hooks: &[Hook]| json!(hooks.iter().map(|hook| hook.json()["type"].take()).collect::<Vec<_>>());
    assert_eq!(
        [types(&hooks), types(&chosen)],
        [json!(["job.completed", "job.canceled"]), json!(["job.canceled"])]
    );
    assert!(chosen[0].is_signed_with(&for_some["secret"]) && hooks[1].is_signed_with(&for_all["secret"]));
    assert!(
        !chosen[0].is_signed_with(&for_all["secret"])
            && !chosen[0].is_signed_with(&callback_secret(&api).await)
    );
    assert_ne!(chosen[0].id(), hooks[1].id());
    assert_ne!(callback_secret(&api).await, callback_secret(&sales).await);
    for (filter, count) in [("endpoint", &for_some, 1), ("job", &job, 2)]
        .map(|(name, of, count)| (format!("{name}={}", text(&of["id"])), count))
    {
        assert_eq!(api.all(&format!("/webhooks/deliveries?limit=1&{filter}")).await.len(), count, "{filter}");
    }
}

async fn an_old_secret_signs_until_its_overlap_ends(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, callbacks, endpoint) = (service.api(), Receiver::start().await, Receiver::start().await);
    let made = api.post("/webhooks", json!({"url": endpoint.url})).await.is(201);
    let mut sides = [
        (&callbacks, "secret", vec![callback_secret(&api).await]),
        (&endpoint, text(&made["id"]), vec![made["secret"].clone()]),
    ];
    for (count, overlap, signers) in
        [(1, "", &[true, true][..]), (2, "overlapSeconds=0", &[false, false, true])]
    {
        for (_, id, secrets) in &mut sides {
            secrets.push(
                api.post(&format!("/webhooks/{id}/rotate?{overlap}"), json!({})).await.is(200)["secret"]
                    .take(),
            );
        }
        call_back(&api, &callbacks.url).await;
        for (receiver, _, secrets) in &sides {
            let hook = receiver.wait_for(count).await.remove(count - 1);
            assert_eq!(secrets.iter().map(|secret| hook.is_signed_with(secret)).collect::<Vec<_>>(), signers);
        }
    }
}
