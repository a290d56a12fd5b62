//! What only the DynamoDB adapter has to do.

use futures_util::future::join_all;
use linkmill_backend::Condition::{Absent, Any};
use linkmill_backend::{Consistency, Order, Range, Store};
use linkmill_infra::{DynamoSettings, DynamoStore};
use prometheus_client::registry::Registry;

use super::cable::{Cable, State};
use super::scripted_dynamodb::Fault::{Cancel, DoOnlyFirst, Hang, LoseAnswer, Refuse};
use super::scripted_dynamodb::ScriptedDynamo;
use super::{assert_holds, bytes, key, numbered, open, put, read, soon, until};
use crate::support::{Client, Process, Setup, all_items, free_port, url_of};

async fn scripted() -> (ScriptedDynamo, DynamoStore) {
    let proxy = ScriptedDynamo::start().await;
    let store = open::dynamodb_with(open::dynamo_settings(&proxy.url)).await.unwrap();
    (proxy, store)
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_missing_table_is_made_once_and_only_if_allowed() {
    let settings = open::dynamo_settings(&open::url("DYNAMODB"));
    let error =
        open::dynamodb_with(DynamoSettings { create_table: false, ..settings.clone() }).await.err().unwrap();
    assert!(!error.is_transient() && error.to_string().contains(&settings.table), "{error}");

    let racers = join_all((0..4).map(|_| open::dynamodb_with(settings.clone()))).await;
    for (number, store) in racers.into_iter().enumerate() {
        assert_eq!(store.unwrap().commit(vec![put("k", Absent, "v")]).await.unwrap(), number == 0);
    }
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn throttling_and_partial_batches_are_ridden_out() {
    let (proxy, store) = scripted().await;
    let throttled = Refuse("ProvisionedThroughputExceededException");
    proxy.plan([throttled, DoOnlyFirst, Refuse("ThrottlingException"), DoOnlyFirst]);
    assert_eq!(store.insert(numbered(20)).await.unwrap(), vec![None; 20]);
    proxy.plan([DoOnlyFirst, throttled, LoseAnswer, DoOnlyFirst]);
    assert_holds(&store, &numbered(20)).await;
    proxy.plan([
        Cancel("TransactionConflict"),
        Cancel("ThrottlingError"),
        Refuse("TransactionInProgressException"),
    ]);
    assert!(store.commit(vec![put("a", Absent, "1"), put("b", Absent, "2")]).await.unwrap());
    proxy.plan([Refuse("TransactionConflictException"), throttled]);
    assert!(!store.commit(vec![put("a", Absent, "3")]).await.unwrap());
    assert!(proxy.is_played_out());
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_serializable_read_waits_for_a_transaction_in_its_way() {
    let (proxy, store) = scripted().await;
    store.insert(numbered(1)).await.unwrap();
    proxy.operations();
    proxy.plan([Cancel("TransactionConflict"), Cancel("TransactionConflict")]);
    let found = store.get(&[key(0), key("missing")], Consistency::Serializable).await.unwrap();
    assert_eq!(found, [Some(bytes(0)), None]);
    assert_eq!(proxy.operations(), ["TransactGetItems"; 3]);
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_transaction_gets_a_new_token_after_a_cancellation_and_only_then() {
    let (proxy, store) = scripted().await;
    let (mut faults, (sent, tokens)) =
        ([Cancel("TransactionConflict"), LoseAnswer].into_iter(), std::sync::mpsc::channel());
    proxy.improvise(move |_, request| {
        sent.send(request["ClientRequestToken"].clone()).unwrap();
        faults.next()
    });
    assert!(store.commit(vec![put("a", Absent, "1"), put("b", Absent, "2")]).await.unwrap());
    let tokens = Vec::from_iter(tokens.try_iter());
    assert!(tokens.len() == 3 && tokens[0] != tokens[1] && tokens[1] == tokens[2], "{tokens:?}");
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_write_whose_answer_was_lost_is_never_reported_as_not_made() {
    let (proxy, store) = scripted().await;
    proxy.plan([LoseAnswer]);
    assert!(store.commit(vec![put("a", Absent, "1"), put("b", Absent, "2")]).await.unwrap());
    proxy.plan([LoseAnswer]);
    assert!(store.commit(vec![put("c", Absent, "3")]).await.unwrap_err().is_transient());
    assert_eq!(read(&store, "c").await, Some(bytes(3)));
    proxy.plan([LoseAnswer]);
    assert_eq!(store.insert(numbered(2)).await.unwrap(), [Some(bytes(0)), Some(bytes(1))]);
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_denied_request_fails_with_its_cause_and_is_not_repeated() {
    let (proxy, store) = scripted().await;
    proxy.operations();
    proxy.plan([Refuse("AccessDeniedException")]);
    assert!(store.insert(numbered(1)).await.unwrap_err().to_string().contains("AccessDeniedException"));
    assert_eq!(proxy.operations(), ["BatchExecuteStatement"]);
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_dead_or_silent_server_is_unavailable_until_it_is_back() {
    let cable = Cable::to(&open::url("DYNAMODB"), State::Working).await;
    let store = open::dynamodb_with(open::dynamo_settings(&cable.url)).await.unwrap();
    for outage in [State::Unplugged, State::Stalled] {
        cable.set(outage);
        assert!(soon(store.get(&[key("k")], Consistency::Strong)).await.unwrap_err().is_transient());
        cable.set(State::Working);
        assert_eq!(read(&store, "k").await, None);
    }
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn a_small_insert_passes_bulk_ones_that_fill_every_place() {
    let (proxy, store) = scripted().await;
    proxy.plan([Hang; 8]);
    let small = async {
        until(async || proxy.is_played_out()).await;
        proxy.operations();
        assert_eq!(store.insert(vec![(key("small"), bytes(1))]).await.unwrap(), [None]);
        assert_eq!(proxy.operations(), ["BatchExecuteStatement"]);
    };
    tokio::select! {
        _ = join_all([store.insert(numbered(1000)), store.insert(numbered(1000))]) => panic!("nothing hung"),
        () = small => {}
    }
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn only_eventual_reads_go_to_the_replica() {
    let (home, replica) = (ScriptedDynamo::start().await, ScriptedDynamo::start().await);
    let settings =
        DynamoSettings { home_endpoint: Some(home.url.clone()), ..open::dynamo_settings(&replica.url) };
    let store = open::dynamodb_with(settings).await.unwrap();
    home.operations();

    store.commit(vec![put("k", Any, "v")]).await.unwrap();
    read(&store, "k").await;
    store
        .range(&Range { partition: key("k"), after: None, order: Order::Ascending, limit: 1 })
        .await
        .unwrap();
    assert_eq!(store.get(&[key("k")], Consistency::Eventual).await.unwrap(), [Some(bytes("v"))]);
    assert_eq!(home.operations(), ["PutItem", "BatchGetItem", "Query"]);
    assert_eq!(replica.operations(), ["BatchGetItem"]);
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn units_follow_the_published_prices() {
    let mut registry = Registry::default();
    let store =
        DynamoStore::connect(open::dynamo_settings(&open::url("DYNAMODB")), &mut registry).await.unwrap();
    let counted = || {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        ["write_units", "read_units", "items_written"].map(|name| {
            let value = text.lines().find_map(|line| line.strip_prefix(&format!("dynamodb_{name}_total ")));
            value.unwrap().parse::<f64>().unwrap()
        })
    };

    store.insert(numbered(100)).await.unwrap();
    assert_eq!(counted(), [100.0, 0.0, 100.0]);
    store.insert(numbered(10)).await.unwrap();
    assert_eq!(counted(), [110.0, 10.0, 100.0]);
    // The names and keys take 10 bytes.
    store.commit(vec![put("a", Absent, &"v".repeat(1014))]).await.unwrap();
    store.commit(vec![put("b", Absent, &"v".repeat(1015))]).await.unwrap();
    assert_eq!(counted(), [113.0, 10.0, 102.0]);
    store.commit(vec![put("c", Absent, &"v".repeat(4087)), put("d", Absent, "v")]).await.unwrap();
    assert_eq!(counted(), [125.0, 10.0, 104.0]);
    assert!(!store.commit(vec![put("d", Absent, "v"), put("e", Absent, "v")]).await.unwrap());
    assert_eq!(counted(), [129.0, 10.0, 104.0]);
    store.get(&[key("c"), key("missing")], Consistency::Eventual).await.unwrap();
    assert_eq!(counted(), [129.0, 11.5, 104.0]);
}

#[tokio::test]
#[ignore = "needs a DynamoDB server"]
async fn one_unanswered_request_fails_no_call() {
    let after_one_hang = async |call: usize| {
        let (proxy, store) = scripted().await;
        store.commit(vec![put("k", Any, "v")]).await.unwrap();
        proxy.plan([Hang]);
        let range = Range { partition: key("k"), after: None, order: Order::Ascending, limit: 1 };
        match call {
            0 => assert_eq!(read(&store, "k").await, Some(bytes("v"))),
            1 => assert_eq!(store.range(&range).await.unwrap().len(), 1),
            2 => assert_eq!(all_items(&store).await.len(), 1),
            3 => assert_eq!(store.insert(numbered(2)).await.unwrap(), [None, None]),
            4 => assert!(store.commit(vec![put("a", Absent, "1")]).await.unwrap()),
            _ => assert!(store.commit(vec![put("a", Absent, "1"), put("b", Absent, "2")]).await.unwrap()),
        }
        assert!(proxy.is_played_out());
    };
    soon(join_all((0..6).map(after_one_hang))).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_visitor_is_redirected_although_the_first_read_of_the_link_is_never_answered() {
    let (proxy, dir) = (ScriptedDynamo::start().await, tempfile::TempDir::new().unwrap());
    let server =
        Process::start(dir.path(), Setup::Cluster.settings(&[("AWS_ENDPOINT_URL", &proxy.url)])).await;
    let api = Client::new(&server.url);
    let link = api.link(serde_json::json!({"longUrl": url_of(1)})).await;
    // In its first minute a gateway reads links in transactions, and nothing else while it is idle.
    let (mut hang, (hung, has_hung)) = (Some(Hang), std::sync::mpsc::channel());
    proxy.improvise(move |operation, _| {
        hang.take_if(|_| operation == "TransactGetItems").inspect(|_| hung.send(()).unwrap())
    });
    assert_eq!(api.location(&link).await, url_of(1));
    has_hung.try_recv().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn the_proxy_variables_are_heeded() {
    let (proxy, closed_port) = (ScriptedDynamo::start().await, format!("http://127.0.0.1:{}", free_port()));
    for variables in [
        [("AWS_ENDPOINT_URL", closed_port.as_str()), ("HTTP_PROXY", &proxy.url)],
        [("HTTP_PROXY", &closed_port), ("NO_PROXY", "127.0.0.1")],
    ] {
        let dir = tempfile::TempDir::new().unwrap();
        let server = Process::start(dir.path(), Setup::Cluster.settings(&variables)).await;
        Client::new(&server.url).link(serde_json::json!({"longUrl": url_of(1)})).await;
    }
    assert!(proxy.operations().contains(&"CreateTable".to_owned()));
}
