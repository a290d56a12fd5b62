//! What only a shared broker has to do.

use futures_util::FutureExt;
use linkmill_backend::{Lane, Queue};
use linkmill_infra::RabbitQueue;

use super::cable::{Cable, State};
use super::queue::{assert_drained, expect};
use super::{bytes, open, soon, until};

async fn connect(url: &str, prefix: &str) -> RabbitQueue {
    RabbitQueue::connect(url, prefix).await.unwrap()
}

async fn refusal(url: &str) -> String {
    let error = RabbitQueue::connect(url, &open::new_name()).await.err().expect("it was accepted");
    assert!(!error.is_transient() && !format!("{error:?}").contains("hunter2"), "{error:?}");
    error.to_string()
}

#[tokio::test]
async fn a_malformed_url_is_refused_without_its_password() {
    for url in ["http://me:hunter2@127.0.0.1", "amqp://me:hunter2@127.0.0.1:port", "me:hunter2@127.0.0.1"] {
        assert!(refusal(url).await.contains("malformed"));
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn a_wrong_password_or_virtual_host_is_refused() {
    let url = open::url("AMQP");
    assert!(refusal(&open::with_password(&url, Some("hunter2"))).await.contains("ACCESS_REFUSED"));
    assert!(refusal(&url.replace("%2f", "elsewhere")).await.contains("elsewhere"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn it_starts_without_the_broker_and_rides_out_an_outage() {
    let cable = Cable::to(&open::url("AMQP"), State::Unplugged).await;
    let queue = connect(&cable.url, &open::new_name()).await;
    assert!(
        queue.publish(Lane::Small, vec![bytes("early")]).now_or_never().unwrap().unwrap_err().is_transient()
    );
    assert!(queue.depth(Lane::Small).now_or_never().unwrap().unwrap_err().is_transient());

    cable.set(State::Working);
    until(async || queue.publish(Lane::Small, vec![bytes("work")]).await.is_ok()).await;
    let cut_off = expect(&queue, Lane::Small, "work").await;
    cable.set(State::Unplugged);
    until(async || queue.depth(Lane::Small).await.is_err()).await;
    cut_off.receipt.ack().await;

    cable.set(State::Working);
    expect(&queue, Lane::Small, "work").await.receipt.ack().await;
    until(async || queue.publish(Lane::Large, vec![bytes("more")]).await.is_ok()).await;
    assert_drained(&queue, Lane::Small).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn a_dead_letter_that_is_not_confirmed_stays_in_its_lane() {
    let cable = Cable::to(&open::url("AMQP"), State::Working).await;
    let queue = connect(&cable.url, &open::new_name()).await;
    queue.publish(Lane::Small, vec![bytes("work")]).await.unwrap();
    let delivery = expect(&queue, Lane::Small, "work").await;

    cable.set(State::Stalled);
    let unconfirmed = queue.publish(Lane::Large, vec![bytes("lost")]);
    let (published, ()) =
        soon(async { tokio::join!(unconfirmed, delivery.receipt.dead_letter("bad", delivery.body)) }).await;
    assert!(published.unwrap_err().is_transient());

    cable.set(State::Working);
    expect(&queue, Lane::Small, "work").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn a_process_takes_only_its_share_of_the_lanes_that_it_receives_from() {
    let (url, prefix) = (open::url("AMQP"), open::new_name());
    let (gateway, worker) = tokio::join!(connect(&url, &prefix), connect(&url, &prefix));
    for lane in [Lane::Small, Lane::Large] {
        gateway.publish(lane, (0..20).map(bytes).collect()).await.unwrap();
    }
    let _held = expect(&worker, Lane::Large, "0").await;
    let left = 20 - u64::from(Lane::Large.concurrency());
    until(async || gateway.depth(Lane::Large).await.unwrap() == left).await;
    assert_eq!(gateway.depth(Lane::Small).await.unwrap(), 20);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn closing_keeps_acknowledgements_and_returns_the_rest() {
    let (url, prefix) = (open::url("AMQP"), open::new_name());
    let first = connect(&url, &prefix).await;
    first.publish(Lane::Small, vec![bytes("done"), bytes("begun")]).await.unwrap();
    let (done, _begun) =
        (expect(&first, Lane::Small, "done").await, expect(&first, Lane::Small, "begun").await);
    done.receipt.ack().await;
    first.close().await;

    let second = connect(&url, &prefix).await;
    expect(&second, Lane::Small, "begun").await.receipt.ack().await;
    assert_drained(&second, Lane::Small).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ"]
async fn an_announcement_reaches_each_process_once() {
    let (url, prefix) = (open::url("AMQP"), open::new_name());
    let (one, other) = (connect(&url, &prefix).await, connect(&url, &prefix).await);
    let mut listeners = [one.announcements(), other.announcements()];
    for (speaker, word) in [(&one, "first"), (&other, "second"), (&one, "third")] {
        speaker.announce(bytes(word));
        for listener in &mut listeners {
            assert_eq!(soon(listener.recv()).await.unwrap(), word);
        }
    }
}
