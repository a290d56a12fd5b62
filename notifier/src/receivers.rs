//! Sharing the notifier fairly, so that a dead or slow receiver holds up only itself.
//!
//! A URL starts with two connections and earns one more with each success. Its host has a limit
//! too, since callbacks often have a path for each job.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use linkmill_model::webhook::DeliveryId;
use linkmill_store::records::Due;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

const FIRST_FOR_A_URL: usize = 2;
const MOST_FOR_A_URL: usize = 32;
const FOR_A_HOST: usize = 256;
/// Deliveries that wait in memory. Any more wait in the store.
const WAITING_FOR_A_URL: usize = 5000;
const WAITING_FOR_A_HOST: usize = 20_000;
const WAITING_FOR_ALL: usize = 200_000;

pub struct Receivers {
    in_hand: Arc<Mutex<InHand>>,
    connections: usize,
}

#[derive(Default)]
struct InHand {
    deliveries: HashSet<DeliveryId>,
    /// By URL, by origin, and under the empty name for all.
    gates: HashMap<String, Gate>,
}

/// Limits the connections to one URL, to one origin, or to all.
struct Gate {
    connections: Arc<Semaphore>,
    /// How many connections it allows.
    width: usize,
    tickets: usize,
}

/// A delivery's place in the line. It gives the place up when it is dropped.
pub struct Ticket {
    in_hand: Arc<Mutex<InHand>>,
    id: DeliveryId,
    /// The URL's, the host's and everyone's.
    gates: [(String, Arc<Semaphore>); 3],
}

impl Receivers {
    /// With so many connections to all of them together.
    pub fn new(connections: usize) -> Self {
        Self { in_hand: Arc::default(), connections }
    }

    pub fn admit(&self, due: &Due) -> Option<Ticket> {
        let url = due.url.split(['?', '#']).next().unwrap_or_default();
        let origin = url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end]);
        let gates = [
            (url, FIRST_FOR_A_URL, WAITING_FOR_A_URL),
            (origin, FOR_A_HOST.min(self.connections / 2), WAITING_FOR_A_HOST),
            ("", self.connections, WAITING_FOR_ALL),
        ];

        let mut in_hand = self.in_hand.lock();
        let is_full = gates
            .iter()
            .any(|(name, _, most)| in_hand.gates.get(*name).is_some_and(|gate| gate.tickets >= *most));
        if is_full || !in_hand.deliveries.insert(due.id) {
            return None;
        }
        let gates = gates.map(|(name, width, _)| {
            let new = || Gate { connections: Arc::new(Semaphore::new(width)), width, tickets: 0 };
            let gate = in_hand.gates.entry(name.to_owned()).or_insert_with(new);
            gate.tickets += 1;
            (name.to_owned(), Arc::clone(&gate.connections))
        });
        Some(Ticket { in_hand: Arc::clone(&self.in_hand), id: due.id, gates })
    }
}

impl Ticket {
    /// Narrowest first, so that nobody holds a shared connection while waiting for their own.
    pub async fn wait_for_connection(&self) -> Vec<SemaphorePermit<'_>> {
        let mut permits = Vec::new();
        for (_, connections) in &self.gates {
            permits.extend(connections.acquire().await);
        }
        permits
    }

    pub fn allow_one_more_connection(&self) {
        let [(url, _), ..] = &self.gates;
        if let Some(gate) = self.in_hand.lock().gates.get_mut(url).filter(|gate| gate.width < MOST_FOR_A_URL)
        {
            gate.width += 1;
            gate.connections.add_permits(1);
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut in_hand = self.in_hand.lock();
        in_hand.deliveries.remove(&self.id);
        for (name, _) in &self.gates {
            if let Some(gate) = in_hand.gates.get_mut(name) {
                gate.tickets -= 1;
                if gate.tickets == 0 {
                    in_hand.gates.remove(name);
                }
            }
        }
    }
}
