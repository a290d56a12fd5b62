//! Messages that were given up on. They are published like any other, with their lane and reason as
//! headers, because the broker's own dead-lettering cannot record a reason.

use std::time::Duration;

use bytes::Bytes;
use lapin::options::{BasicAckOptions, BasicGetOptions};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::types::{AMQPValue, FieldTable};
use lapin::{Acker, Channel};
use linkmill_backend::{DeadLetter, Error, Lane, Result};
use tokio::time::{Instant, sleep};

use super::broker::Destination;
use super::connections::Connections;
use super::session::{ANSWER_TIMEOUT, within};

const LANE: &str = "linkmill-lane";
const REASON: &str = "linkmill-reason";
/// All headers must fit in one frame, which can be as small as 4 KiB.
const REASON_BYTES: usize = 2000;
const RETURN_TIMEOUT: Duration = Duration::from_secs(2);
const RETURN_POLL: Duration = Duration::from_millis(10);

pub async fn store(connections: &Connections, lane: Lane, reason: &str, body: Bytes) -> Result<()> {
    let reason = &reason[..reason.floor_char_boundary(REASON_BYTES)];
    let mut headers = FieldTable::default();
    headers.insert(LANE.into(), AMQPValue::LongString(lane.name().into()));
    headers.insert(REASON.into(), AMQPValue::LongString(reason.into()));
    connections.publish(Destination::Dead, &[body], headers).await
}

/// AMQP cannot look without taking, so this takes the letters and gives them back.
pub async fn list(connections: &Connections, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
    let count = connections.depth(Destination::Dead).await?;
    let mut letters = Vec::new();
    if limit == 0 || count == 0 {
        return Ok((count, letters));
    }
    let channel = connections.consuming.now()?.new_channel().await?;
    while letters.len() < limit {
        let Some((letter, _)) = take(connections, &channel).await? else { break };
        letters.push(letter);
    }
    close(&channel).await?;
    // The letters take a moment to be back in their queue. A replay that followed at once would miss them.
    let deadline = Instant::now() + RETURN_TIMEOUT;
    while Instant::now() < deadline {
        let waiting = connections.depth(Destination::Dead).await?;
        if waiting >= count {
            break;
        }
        sleep(RETURN_POLL).await;
    }
    Ok((count, letters))
}

pub async fn replay(connections: &Connections) -> Result<usize> {
    // Letters that die again meanwhile are left for the next replay.
    let count = connections.depth(Destination::Dead).await?;
    let channel = connections.consuming.now()?.new_channel().await?;
    let mut replayed = 0;
    while (replayed as u64) < count {
        let Some((letter, acker)) = take(connections, &channel).await? else { break };
        connections.publish(Destination::Lane(letter.lane), &[letter.body], FieldTable::default()).await?;
        within(ANSWER_TIMEOUT, acker.ack(BasicAckOptions::default())).await?;
        replayed += 1;
    }
    close(&channel).await?;
    Ok(replayed)
}

async fn take(connections: &Connections, channel: &Channel) -> Result<Option<(DeadLetter, Acker)>> {
    let get = channel.basic_get(connections.broker.queue(Destination::Dead), BasicGetOptions::default());
    let Some(message) = within(ANSWER_TIMEOUT, get).await?.map(|message| message.delivery) else {
        return Ok(None);
    };
    let header = |name: &str| {
        let value = message.properties.headers().as_ref()?.inner().get(name)?;
        value.as_long_string().map(ToString::to_string)
    };
    let lane = header(LANE).and_then(|name| Lane::ALL.into_iter().find(|lane| lane.name() == name));
    let (lane, reason) = lane.zip(header(REASON)).ok_or(Error::Corrupt("dead letter"))?;
    Ok(Some((DeadLetter { lane, reason, body: message.data.into() }, message.acker)))
}

async fn close(channel: &Channel) -> Result<()> {
    within(ANSWER_TIMEOUT, channel.close(REPLY_SUCCESS, "done".into())).await
}
