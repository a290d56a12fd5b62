//! SIGTERM.

use serde_json::json;

use super::readiness;
use super::wire::Wire;
use crate::backends::cable::{Cable, State};
use crate::backends::open;
use crate::support::*;

on_both!(a_stopping_server_finishes_what_it_has_in_hand);

const HURRIED: (&str, &str) = ("LINKMILL_DRAIN_SECONDS", "2");

async fn a_stopping_server_finishes_what_it_has_in_hand(setup: Setup) {
    let patient = [("LINKMILL_DRAIN_DELAY_SECONDS", "4"), ("LINKMILL_DRAIN_SECONDS", "120")];
    let mut service = Service::of_roles(&["gateway,worker"], setup.settings(&patient)).await;
    let (api, file) = (service.api(), campaign_file(30));
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    let (mut upload, idle) = (Wire::upload(&api, file.len()).await, Wire::to(&api).await);

    signal(service.processes[0].id(), "TERM");
    eventually("it is no longer ready", async || (readiness(&api).await == 503).then_some(())).await;
    assert_eq!(api.location(&key).await, url_of(0));
    idle.until_closed().await;
    upload.send(&file).await;
    assert_eq!(upload.status().await, 202);
    assert!(service.processes[0].exited().await.success());

    service.processes[0].restart().await;
    let api = service.api();
    assert_eq!(api.ended(&api.all("/jobs?").await[0]).await["created"], 30);
    until_counted(&api, &key, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stalled_upload_does_not_hold_up_the_stop() {
    let mut service = Service::with(Setup::Embedded, &[HURRIED, ("LINKMILL_IDLE_SECONDS", "600")]).await;
    let _stalled = Wire::upload(&service.api(), 1000).await;
    assert!(service.processes[0].stop().await.success());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn services_that_hang_do_not_hold_up_the_stop_and_lost_clicks_are_reported() {
    let store = Cable::to(&open::url("DYNAMODB"), State::Working).await;
    let queue = Cable::to(&open::url("AMQP"), State::Working).await;
    let settings = [HURRIED, ("AWS_ENDPOINT_URL", &store.url), ("LINKMILL_AMQP_URL", &queue.url)];
    let mut service =
        Service::of_roles(&["gateway,worker,notifier"], Setup::Cluster.settings(&settings)).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    api.location(&key).await;
    api.submit("", campaign_file(2000)).await;

    store.set(State::Stalled);
    queue.set(State::Stalled);
    api.location(&key).await;
    assert!(api.metric("linkmill_clicks_waiting").await >= 1.0);
    assert_eq!(service.processes[0].stop().await.code(), Some(1));
    let log = service.processes[0].log();
    assert!(log.contains("stopping with work unfinished") && log.contains("clicks were lost"), "{log}");
}
