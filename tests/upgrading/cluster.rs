//! The procedure of docs/upgrading.md. `slow::released` runs it with the released executable too.

use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::{Connection, ExchangeKind};
use linkmill_backend::Lane;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{check_known_links, run_upgrade};
use crate::backends::open;
use crate::fixtures::{Fixture, Kind};
use crate::support::*;

/// Listens to announcements as every process of version 0.1.0 does, until it is closed.
async fn connect_as_older_process(settings: &Settings) -> Connection {
    let connection = Connection::connect(&open::url("AMQP"), Default::default()).await.unwrap();
    let channel = connection.create_channel().await.unwrap();
    let exchange = || format!("{}.announcements", settings["LINKMILL_NAMESPACE"]).into();
    let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
    channel.exchange_declare(exchange(), ExchangeKind::Fanout, durable, Default::default()).await.unwrap();
    let queue = channel.queue_declare("".into(), QueueDeclareOptions::exclusive(), Default::default()).await;
    let queue = queue.unwrap().name().clone();
    channel.queue_bind(queue, exchange(), "".into(), Default::default(), Default::default()).await.unwrap();
    connection
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn new_processes_only_redirect_until_no_older_one_is_left_and_the_table_is_upgraded() {
    let settings = Setup::Cluster.settings(&[]);
    let no_dir = std::path::Path::new("unused");
    Fixture::of_format_1(Kind::Table).load(&settings, no_dir).await;
    let store = open_store(&settings, no_dir).await;
    let queue = open_queue(&settings, &store).await;
    let (table_before, chunks_before) = (all_items(&*store).await, queue.depth(Lane::Small).await.unwrap());
    let older_process = connect_as_older_process(&settings).await;

    let service = Service::of_roles(&["gateway", "worker,notifier"], settings.clone()).await;
    let api = service.api();
    check_known_links(&api).await;
    assert_eq!(api.get("/links/crm").await.is(200)["longUrl"], "https://example.com/");
    let refusal = api.post("/links", json!({"longUrl": url_of(99)})).await;
    assert!(refusal.is_problem(503, "upgrading").contains("linkmill upgrade"));
    api.patch("/links/crm", json!({"paused": true})).await.is_problem(503, "upgrading");
    api.get("/backup").await.is_problem(503, "upgrading");

    let refusal = run_upgrade(&settings, no_dir).await.unwrap_err();
    assert!(refusal.contains("a process of the older version is still connected"), "{refusal}");
    let mut in_wrong_namespace = settings.clone();
    in_wrong_namespace.insert("LINKMILL_NAMESPACE".into(), open::new_name());
    let refusal = run_upgrade(&in_wrong_namespace, no_dir).await.unwrap_err();
    assert!(refusal.contains("LINKMILL_NAMESPACE are the cluster's"), "{refusal}");
    assert!(all_items(&*store).await == table_before, "something was written before the upgrade");
    assert!(chunks_before > 0);
    assert_eq!(queue.depth(Lane::Small).await.unwrap(), chunks_before);

    older_process.close(200, "replaced".into()).await.unwrap();
    let is_upgraded = CancellationToken::new();
    let visit_throughout = async {
        let mut visits = 0;
        while !is_upgraded.is_cancelled() {
            check_known_links(&api).await;
            visits += 1;
        }
        visits
    };
    let upgrade = async {
        let (first, second) = tokio::join!(run_upgrade(&settings, no_dir), run_upgrade(&settings, no_dir));
        assert_eq!((first.err(), second.err()), (None, None));
        let new_link = async || api.post("/links", json!({"longUrl": url_of(99)})).await.status;
        eventually("links can be made again", async || (new_link().await != 503).then_some(())).await;
        is_upgraded.cancel();
    };
    let (visits, ()) = tokio::join!(visit_throughout, upgrade);

    // Clicks from before and during the upgrade have waited in the queue.
    until_counted(&api, "crm", visits + 1).await;
    assert_eq!(api.run("", campaign_file(3)).await.0["created"], 3);
}
