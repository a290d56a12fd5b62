use futures_util::FutureExt;
use linkmill_backend::{DeadLetter, Lane, Message, Queue};

use super::{bytes, soon, until};

on_both!(embedded_queue, rabbitmq, "needs RabbitMQ":
    every_message_comes_once_on_its_own_lane,
    a_lane_hands_out_as_many_as_a_worker_handles_at_once,
    depth_counts_what_waits,
    a_dropped_delivery_comes_again_without_limit,
    an_abandoned_receive_loses_nothing,
    dead_letters_are_kept_listed_and_replayed,
    a_long_reason_is_cut_between_characters,
    an_announcement_reaches_its_own_process,
);

pub async fn expect(queue: &dyn Queue, lane: Lane, body: &str) -> Message {
    let delivery = soon(queue.receive(lane)).await;
    assert_eq!(delivery.body, body);
    delivery
}

/// Whatever was left would come before a new message.
pub async fn assert_drained(queue: &dyn Queue, lane: Lane) {
    queue.publish(lane, vec![bytes("last")]).await.unwrap();
    expect(queue, lane, "last").await.receipt.ack().await;
}

async fn every_message_comes_once_on_its_own_lane(queue: &dyn Queue) {
    let messages = |lane: Lane| {
        let count = if lane == Lane::Instant { 1200 } else { 10 };
        (0..count).map(move |number| format!("{} {number}", lane.name()))
    };
    for lane in Lane::ALL {
        queue.publish(lane, messages(lane).map(bytes).collect()).await.unwrap();
    }
    for lane in Lane::ALL {
        for message in messages(lane) {
            expect(queue, lane, &message).await.receipt.ack().await;
        }
        assert_drained(queue, lane).await;
    }
}

async fn a_lane_hands_out_as_many_as_a_worker_handles_at_once(queue: &dyn Queue) {
    let mut held = Vec::new();
    for lane in Lane::ALL {
        queue.publish(lane, (0..lane.concurrency()).map(bytes).collect()).await.unwrap();
        for number in 0..lane.concurrency() {
            held.push(expect(queue, lane, &number.to_string()).await);
        }
    }
}

async fn depth_counts_what_waits(queue: &dyn Queue) {
    queue.publish(Lane::Clicks, (0..5).map(bytes).collect()).await.unwrap();
    until(async || queue.depth(Lane::Clicks).await.unwrap() == 5).await;
    let _held = expect(queue, Lane::Clicks, "0").await;
    until(async || queue.depth(Lane::Clicks).await.unwrap() == 4).await;
    assert_eq!(queue.depth(Lane::Large).await.unwrap(), 0);
}

async fn a_dropped_delivery_comes_again_without_limit(queue: &dyn Queue) {
    queue.publish(Lane::Small, vec![bytes("stubborn")]).await.unwrap();
    // By default, RabbitMQ 4 gives up after 20.
    for _ in 0..25 {
        drop(expect(queue, Lane::Small, "stubborn").await);
    }
    expect(queue, Lane::Small, "stubborn").await.receipt.ack().await;
    assert_drained(queue, Lane::Small).await;
}

async fn an_abandoned_receive_loses_nothing(queue: &dyn Queue) {
    for number in 0..20 {
        assert!(queue.receive(Lane::Clicks).now_or_never().is_none());
        queue.publish(Lane::Clicks, vec![bytes(number)]).await.unwrap();
        expect(queue, Lane::Clicks, &number.to_string()).await.receipt.ack().await;
    }
}

async fn bury(queue: &dyn Queue, lane: Lane, reason: &str) -> DeadLetter {
    queue.publish(lane, vec![bytes("as it was sent")]).await.unwrap();
    expect(queue, lane, "as it was sent").await.receipt.dead_letter(reason, bytes(lane.name())).await;
    assert_drained(queue, lane).await;
    DeadLetter { lane, reason: reason.to_owned(), body: bytes(lane.name()) }
}

async fn dead_letters_are_kept_listed_and_replayed(queue: &dyn Queue) {
    let letters = [bury(queue, Lane::Large, "unreadable").await, bury(queue, Lane::Clicks, "zu groß").await];
    assert_eq!(queue.dead_letters(0).await.unwrap(), (2, vec![]));
    assert_eq!(queue.dead_letters(1).await.unwrap(), (2, letters[..1].to_vec()));
    let (count, listed) = queue.dead_letters(10).await.unwrap();
    assert_eq!((count, listed.len()), (2, 2));
    assert!(letters.iter().all(|letter| listed.contains(letter)), "{listed:?}");

    assert_eq!(queue.replay_dead_letters().await.unwrap(), 2);
    for DeadLetter { lane, .. } in letters {
        expect(queue, lane, lane.name()).await.receipt.ack().await;
    }
    assert_eq!(queue.dead_letters(10).await.unwrap(), (0, vec![]));
    assert_eq!(queue.replay_dead_letters().await.unwrap(), 0);
}

async fn a_long_reason_is_cut_between_characters(queue: &dyn Queue) {
    let buried = bury(queue, Lane::Small, &"€".repeat(100_000)).await;
    let kept = queue.dead_letters(1).await.unwrap().1.remove(0);
    assert!(kept.reason.len() >= 200 && buried.reason.starts_with(&kept.reason));
    assert_eq!(kept.body, buried.body);
}

async fn an_announcement_reaches_its_own_process(queue: &dyn Queue) {
    let mut listeners = [queue.announcements(), queue.announcements()];
    queue.announce(bytes("done"));
    for listener in &mut listeners {
        assert_eq!(soon(listener.recv()).await.unwrap(), "done");
    }
}
