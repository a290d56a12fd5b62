//! An installation with services of its own, and what goes wrong with it.

use std::cell::RefCell;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::sleep;

use super::ledger::Ledger;
use crate::backends::scripted_dynamodb::{Fault, ScriptedDynamo};
use crate::support::*;

/// Of each hundred requests to DynamoDB.
const SPOILED: u8 = 12;

#[derive(Clone, Copy, Debug)]
enum Blow {
    Kill(usize),
    RestartRabbitMq,
    RestartRedis,
    CutOffStoreAndKillWorkers,
}

pub struct Installation<'a> {
    service: Service,
    cluster: Option<Services<'a>>,
}

struct Services<'a> {
    store: ScriptedDynamo,
    broker: &'a mut Broker,
    redis: Daemon,
}

impl<'a> Installation<'a> {
    /// Embedded without a broker. The gateways are the first processes.
    pub async fn start(broker: Option<&'a mut Broker>) -> Self {
        // Short keys collide now and then.
        let short_keys = ("LINKMILL_KEY_LENGTH", "4");
        let Some(broker) = broker else {
            let listen = format!("127.0.0.1:{}", free_port());
            let service = Service::with(Setup::Embedded, &[short_keys, ("LINKMILL_LISTEN", &listen)]).await;
            return Self { service, cluster: None };
        };
        let (store, redis) = (ScriptedDynamo::start().await, Daemon::redis().await);
        let settings = Setup::Cluster.settings(&[
            short_keys,
            ("AWS_ENDPOINT_URL", &store.url),
            ("LINKMILL_AMQP_URL", &broker.url(broker.nodes[0].port)),
            ("LINKMILL_REDIS_URL", &format!("redis://127.0.0.1:{}", redis.port)),
        ]);
        let mut service = Service::of_roles(&[], settings).await;
        for role in ["gateway", "gateway", "worker", "worker", "notifier"] {
            service.add(role, &[]).await;
        }
        Self { service, cluster: Some(Services { store, broker, redis }) }
    }

    pub fn gateways(&self) -> Vec<Client> {
        self.service.gateways().collect()
    }

    /// Deals every kind of blow, in a random order, and leaves everything running again.
    pub async fn suffer(&mut self, mut rng: Rng, ledger: &RefCell<Ledger>) {
        // The embedded server has to live for a second to publish any clicks.
        let longest_pause = if self.cluster.is_some() { 300 } else { 2500 };
        let mut blows = match self.cluster {
            None => vec![Blow::Kill(0); 5],
            // The first gateway is spared, so that every click which it answers must be counted.
            Some(_) => (1..self.service.processes.len())
                .flat_map(|process| [Blow::Kill(process); 2])
                .chain([Blow::RestartRabbitMq, Blow::RestartRedis, Blow::CutOffStoreAndKillWorkers])
                .collect(),
        };
        rng.shuffle(&mut blows);
        self.spoil_requests(SPOILED, rng.fork());
        for blow in blows {
            until_busy(ledger).await;
            sleep(Duration::from_millis(rng.u64(..longest_pause))).await;
            match (blow, &mut self.cluster) {
                (Blow::Kill(index), _) => {
                    let process = &mut self.service.processes[index];
                    process.kill();
                    ledger.borrow_mut().note_kill(index);
                    process.restart().await;
                }
                (Blow::RestartRabbitMq, Some(services)) => services.broker.nodes[0].restart().await,
                (Blow::RestartRedis, Some(services)) => services.redis.restart().await,
                (Blow::CutOffStoreAndKillWorkers, Some(services)) => {
                    services.store.improvise(|_, _| Some(Fault::Cut));
                    sleep(Duration::from_millis(rng.u64(2000..5000))).await;
                    // By now they hold chunks and click batches that they cannot commit.
                    self.service.with_role("worker").for_each(Process::kill);
                    self.spoil_requests(SPOILED, rng.fork());
                    for worker in self.service.with_role("worker") {
                        worker.restart().await;
                    }
                }
                (_, None) => unreachable!("{blow:?} needs a cluster"),
            }
        }
        until_busy(ledger).await;
        sleep(Duration::from_millis(longest_pause / 2)).await;
        self.spoil_requests(0, rng);
    }

    /// Whatever the share, a read that does not ask for consistency is always stale.
    fn spoil_requests(&self, percent: u8, mut rng: Rng) {
        let Some(Services { store, .. }) = &self.cluster else { return };
        store.improvise(move |operation, _| {
            let mut faults = vec![Fault::Cut, Fault::Refuse("ProvisionedThroughputExceededException")];
            if is_write(operation) {
                faults.extend([Fault::CutAnswer, Fault::LoseAnswer]);
            }
            match operation {
                "TransactWriteItems" => {
                    faults.extend(["TransactionConflict", "ThrottlingError"].map(Fault::Cancel))
                }
                "BatchExecuteStatement" | "BatchGetItem" => faults.push(Fault::DoOnlyFirst),
                _ => {}
            }
            if rng.u8(..100) < percent { rng.choice(faults) } else { Some(Fault::Stale) }
        });
    }
}

/// A blow proves most when there is work in hand, however slow the machine is.
async fn until_busy(ledger: &RefCell<Ledger>) {
    let jobs = || ledger.borrow().jobs.len();
    let before = jobs();
    eventually_within(3 * DEADLINE, "another job is accepted", async || (jobs() > before).then_some(()))
        .await;
}

fn is_write(operation: &str) -> bool {
    ["TransactWriteItems", "BatchExecuteStatement", "PutItem", "DeleteItem"].contains(&operation)
}
