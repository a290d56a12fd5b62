//! The store or the queue refuses connections, or takes them and never answers.

use reqwest::Method;
use serde_json::json;

use super::{readiness, says_to_retry};
use crate::backends::cable::{Cable, State};
use crate::backends::open;
use crate::support::*;

/// A gateway and a worker that reach this service through a cable.
async fn start_with_cable(variable: &str, service: &str) -> (Cable, Service, Client) {
    let cable = Cable::to(&open::url(service), State::Working).await;
    let settings = Setup::Cluster.settings(&[(variable, &cable.url)]);
    let mut service = Service::of_roles(&["gateway"], settings).await;
    let worker = service.add("worker", &[]).await;
    (cable, service, worker)
}

async fn until_readiness_is(process: &Client, status: u16) {
    eventually("readiness changes", async || (readiness(process).await == status).then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn cached_links_outlive_a_store_outage() {
    let (store, service, worker) = start_with_cable("AWS_ENDPOINT_URL", "DYNAMODB").await;
    let api = service.api();
    let cached = api.link(json!({"longUrl": url_of(1)})).await;
    let uncached = api.link(json!({"longUrl": url_of(2)})).await;
    let limited = api.link(json!({"longUrl": url_of(3), "maxClicks": 2})).await;
    api.location(&cached).await;
    api.location(&limited).await;

    for outage in [State::Unplugged, State::Stalled] {
        store.set(outage);
        until_readiness_is(&worker, 503).await;
        let new_link = api.post("/links", json!({"longUrl": url_of(4)}));
        let refusals =
            tokio::join!(api.visit(&uncached), api.visit(&limited), api.visit("unknown"), new_link);
        <[Reply; 4]>::from(refusals).iter().for_each(|reply| says_to_retry(reply, 503));
        assert_eq!(api.location(&cached).await, url_of(1));
        assert_eq!(readiness(&api).await, 200);
    }

    store.set(State::Working);
    until_readiness_is(&worker, 200).await;
    assert_eq!(api.location(&uncached).await, url_of(2));
    assert_eq!([api.visit(&limited).await.status, api.visit(&limited).await.status], [302, 410]);
    until_counted(&api, &cached, 3).await;
}

async fn outlive_a_queue_outage(outage: State) {
    let (queue, service, worker) = start_with_cable("LINKMILL_AMQP_URL", "AMQP").await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1)})).await;

    queue.set(outage);
    until_readiness_is(&worker, 503).await;
    let has_noticed = || service.processes[0].log().contains("the queue is down");
    eventually("the gateway notices", async || has_noticed().then_some(())).await;
    for _ in 0..25 {
        assert_eq!(api.location(&key).await, url_of(1));
    }
    for request in [
        api.upload("", "text/csv", campaign_file(3)),
        api.request(Method::POST, "/links").json(&json!({"longUrl": url_of(2)})),
    ] {
        says_to_retry(&Reply::from(request).await, 503);
    }
    assert_eq!(api.all("/jobs?").await.len(), 1);
    assert_eq!(readiness(&api).await, 200);

    queue.set(State::Working);
    until_counted(&api, &key, 25).await;
    let accepted = async || {
        Some(Reply::from(api.upload("", "text/csv", campaign_file(3))).await)
            .filter(|reply| reply.status != 503)
    };
    let job = eventually("jobs are taken again", accepted).await.is(202);
    assert_eq!(api.ended(&job).await["created"], 3);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn redirects_and_clicks_outlive_a_queue_that_is_down() {
    outlive_a_queue_outage(State::Unplugged).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn redirects_and_clicks_outlive_a_queue_that_hangs() {
    outlive_a_queue_outage(State::Stalled).await;
}
