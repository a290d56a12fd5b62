//! A broker that gives RabbitMQ's guarantees: each message at least once, and roughly in order.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use linkmill_backend::{DeadLetter, Lane, Message, Queue, Receipt, Result};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

use super::network::Network;
use crate::history::{chance, pause, pause_up_to};

#[derive(Default)]
pub struct Broker {
    state: Mutex<State>,
    arrived: [Notify; Lane::ALL.len()],
}

#[derive(Default)]
struct State {
    waiting: [VecDeque<Bytes>; Lane::ALL.len()],
    /// Messages that have been handed out and not acknowledged, by their delivery's number.
    in_hand: BTreeMap<u64, (Arc<Network>, Lane, Bytes)>,
    deliveries: u64,
    dead_letters: Vec<DeadLetter>,
    listeners: Vec<broadcast::Sender<Bytes>>,
}

impl Broker {
    pub fn dead_letters(&self) -> Vec<DeadLetter> {
        self.state.lock().dead_letters.clone()
    }

    /// As when a connection is lost. Its later acknowledgements do nothing.
    pub fn take_back_from(&self, holder: &Arc<Network>) {
        let in_hand = self.state.lock().in_hand.clone();
        let held = in_hand.into_iter().filter(|(_, (network, ..))| Arc::ptr_eq(network, holder));
        held.for_each(|(delivery, _)| self.take_back(delivery));
    }

    fn take_back(&self, delivery: u64) {
        let held = self.state.lock().in_hand.remove(&delivery);
        if let Some((_, lane, body)) = held {
            self.add(lane, body, true);
        }
    }

    fn add(&self, lane: Lane, body: Bytes, at_the_head: bool) {
        let waiting = &mut self.state.lock().waiting[lane as usize];
        waiting.insert(if at_the_head { 0 } else { waiting.len() }, body);
        self.arrived[lane as usize].notify_waiters();
    }

    fn hand_out(&self, lane: Lane, to: &Arc<Network>) -> Option<(u64, Bytes)> {
        let state = &mut *self.state.lock();
        let body = state.waiting[lane as usize].pop_front()?;
        state.deliveries += 1;
        state.in_hand.insert(state.deliveries, (Arc::clone(to), lane, body.clone()));
        Some((state.deliveries, body))
    }
}

#[derive(Clone)]
pub struct SimulatedQueue {
    broker: Arc<Broker>,
    network: Arc<Network>,
    announcements: broadcast::Sender<Bytes>,
}

impl SimulatedQueue {
    pub fn new(broker: &Arc<Broker>, network: &Arc<Network>) -> Self {
        let announcements = broadcast::Sender::new(4096);
        broker.state.lock().listeners.push(announcements.clone());
        Self { broker: Arc::clone(broker), network: Arc::clone(network), announcements }
    }
}

#[async_trait]
impl Queue for SimulatedQueue {
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()> {
        let Self { broker, network, .. } = self.clone();
        let publish = async move {
            let odd = network.faults().odd_messages;
            for body in messages {
                if chance(odd) {
                    broker.add(lane, body.clone(), false);
                }
                broker.add(lane, body, chance(odd));
                if network.dead.is_cancelled() {
                    break;
                }
            }
        };
        self.network.call(publish).await
    }

    async fn receive(&self, lane: Lane) -> Message {
        loop {
            self.network.hang_if_dead().await;
            if self.network.is_cut_off() {
                pause(200).await;
            } else if let Some((delivery, body)) = self.broker.hand_out(lane, &self.network) {
                return Message {
                    body,
                    receipt: Box::new(SimulatedReceipt { queue: self.clone(), delivery }),
                };
            } else {
                self.broker.arrived[lane as usize].notified().await;
                // Otherwise the same worker would always be first.
                pause_up_to(5).await;
            }
        }
    }

    async fn depth(&self, lane: Lane) -> Result<u64> {
        let broker = Arc::clone(&self.broker);
        self.network.call(async move { broker.state.lock().waiting[lane as usize].len() as u64 }).await
    }

    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
        let all = self.broker.dead_letters();
        Ok((all.len() as u64, all.into_iter().take(limit).collect()))
    }

    async fn replay_dead_letters(&self) -> Result<usize> {
        let letters = std::mem::take(&mut self.broker.state.lock().dead_letters);
        letters.iter().for_each(|letter| self.broker.add(letter.lane, letter.body.clone(), false));
        Ok(letters.len())
    }

    fn announce(&self, message: Bytes) {
        for listener in &self.broker.state.lock().listeners {
            if !chance(self.network.faults().odd_messages) {
                let _ = listener.send(message.clone());
            }
        }
    }

    fn announcements(&self) -> broadcast::Receiver<Bytes> {
        self.announcements.subscribe()
    }

    async fn close(&self) {}
}

struct SimulatedReceipt {
    queue: SimulatedQueue,
    delivery: u64,
}

#[async_trait]
impl Receipt for SimulatedReceipt {
    async fn ack(self: Box<Self>) {
        let (broker, delivery) = (Arc::clone(&self.queue.broker), self.delivery);
        let _ =
            self.queue.network.call(async move { drop(broker.state.lock().in_hand.remove(&delivery)) }).await;
    }

    async fn dead_letter(self: Box<Self>, reason: &str, body: Bytes) {
        let mut state = self.queue.broker.state.lock();
        if let Some((_, lane, _)) = state.in_hand.remove(&self.delivery) {
            state.dead_letters.push(DeadLetter { lane, reason: reason.to_owned(), body });
        }
    }
}

impl Drop for SimulatedReceipt {
    fn drop(&mut self) {
        self.queue.broker.take_back(self.delivery);
    }
}
