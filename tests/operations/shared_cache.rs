//! Redis between the gateways' memory and the store.

use serde_json::json;

use super::{BEHIND_A_PROXY, says_to_retry};
use crate::backends::cable::{Cable, State};
use crate::backends::open;
use crate::backends::scripted_dynamodb::{Fault, ScriptedDynamo};
use crate::support::*;

const OLD: &str = "https://example.com/old";
const NEW: &str = "https://example.com/new";

async fn new_link(api: &Client) -> String {
    api.link(json!({"longUrl": OLD, "unique": true})).await
}

/// A new link that one gateway has put into Redis, and the other has got from there. That shows
/// that Redis is as far along the change log as both are.
async fn shared_link(first: &Client, second: &Client) -> String {
    let hits = async || second.metric("linkmill_shared_cache_hits_total").await;
    eventually("a link is found in Redis", async || {
        let (key, before) = (new_link(first).await, hits().await);
        assert_eq!([first.location(&key).await, second.location(&key).await], [OLD, OLD]);
        (hits().await > before).then_some(key)
    })
    .await
}

async fn edit(api: &Client, key: &str) {
    api.patch(&format!("/links/{key}"), json!({"longUrl": NEW})).await.is(200);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_gateway_gets_from_redis_what_another_has_read() {
    let store = Cable::to(&open::url("DYNAMODB"), State::Working).await;
    let mut service = Service::of_roles(&["gateway,worker", "gateway"], Setup::Cluster.settings(&[])).await;
    let key = shared_link(&service.api(), &service.other_api()).await;
    let third = service.add("gateway", &[("AWS_ENDPOINT_URL", &store.url)]).await;
    store.set(State::Unplugged);
    let found = async || Some(third.visit(&key).await).filter(|reply| reply.status != 503);
    assert_eq!(eventually("Redis answers in time", found).await.header("location"), OLD);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn an_edit_that_redis_missed_is_not_undone() {
    let redis = Cable::to(&open::url("REDIS"), State::Working).await;
    let settings = Setup::Cluster.settings(&[("LINKMILL_REDIS_URL", &redis.url)]);
    let mut service = Service::of_roles(&["gateway,worker", "gateway"], settings).await;
    let (first, second) = (service.api(), service.other_api());
    let key = shared_link(&first, &second).await;

    redis.set(State::Unplugged);
    edit(&first, &key).await;
    let third = service.add("gateway", &[]).await;
    redis.set(State::Working);
    shared_link(&first, &third).await;
    assert_eq!([third.location(&key).await, first.location(&key).await], [NEW, NEW]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_fill_that_races_an_edit_does_not_bring_the_old_destination_back() {
    let store = ScriptedDynamo::start().await;
    let mut service = Service::of_roles(&["gateway,worker"], Setup::Cluster.settings(&[])).await;
    let (other, slow) = (service.api(), service.add("gateway", &[("AWS_ENDPOINT_URL", &store.url)]).await);

    // A visit gives up on a read after a few seconds, and then there has been no race.
    let key = eventually("a read from before an edit arrives after it", async || {
        shared_link(&slow, &other).await;
        let key = new_link(&other).await;
        let mut once = Some(Fault::HoldAnswer);
        // In its first minute a gateway reads links in transactions.
        store.improvise(move |operation, _| once.take_if(|_| operation == "TransactGetItems"));
        let overtake = async {
            eventually("the link has been read", async || store.is_holding().then_some(())).await;
            edit(&slow, &key).await;
            shared_link(&slow, &other).await;
            store.release();
        };
        let (visit, ()) = tokio::join!(slow.visit(&key), overtake);
        (visit.header("location") == OLD).then_some(key)
    })
    .await;
    assert_eq!([slow.location(&key).await, other.location(&key).await], [NEW, NEW]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn an_edit_shows_on_its_gateway_although_the_change_log_cannot_be_read() {
    let store = ScriptedDynamo::start().await;
    let mut service =
        Service::of_roles(&["gateway,worker"], Setup::Cluster.settings(&[("AWS_ENDPOINT_URL", &store.url)]))
            .await;
    let (first, second) = (service.api(), service.add("gateway", &[]).await);
    let key = shared_link(&first, &second).await;
    store.improvise(|operation, request| {
        (operation == "BatchGetItem" && request.to_string().matches("\"pk\"").count() == 9)
            .then_some(Fault::Cut)
    });
    edit(&first, &key).await;
    assert_eq!(first.location(&key).await, NEW);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn everything_works_without_redis() {
    let redis = Cable::to(&open::url("REDIS"), State::Unplugged).await;
    let settings = Setup::Cluster.settings(&[("LINKMILL_REDIS_URL", &redis.url)]);
    let service = Service::of_roles(&["gateway,worker", "gateway"], settings).await;
    let (first, second) = (service.api(), service.other_api());
    let team_key = first.post("/keys", json!({"name": "limited by a bucket"})).await.is(201);
    let team = first.with_key(team_key["key"].as_str().unwrap());

    for outage in [State::Unplugged, State::Stalled] {
        redis.set(outage);
        let key = new_link(&team).await;
        assert_eq!(second.location(&key).await, OLD);
        edit(&team, &key).await;
        eventually("the edit shows", async || (second.location(&key).await == NEW).then_some(())).await;
        redis.set(State::Working);
        shared_link(&first, &second).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_rate_limit_holds_across_gateways() {
    let settings = Setup::Cluster.settings(&[BEHIND_A_PROXY, ("LINKMILL_REDIRECT_LIMIT", "6/day")]);
    let service = Service::of_roles(&["gateway,worker", "gateway"], settings).await;
    let gateways: Vec<_> = service.gateways().collect();
    let key = shared_link(&gateways[0], &gateways[1]).await;
    let visit = |api: &Client, address| Reply::from(api.visitor(&key).header("x-forwarded-for", address));
    for api in gateways.iter().cycle().take(6) {
        visit(api, "203.0.113.7").await.is(302);
    }
    for api in &gateways {
        says_to_retry(&visit(api, "203.0.113.7").await, 429);
        visit(api, "203.0.113.8").await.is(302);
    }
}
