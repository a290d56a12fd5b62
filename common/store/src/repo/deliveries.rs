//! From a job's end to its webhooks: an event becomes deliveries, and each pending delivery has an
//! entry in the schedule.

use linkmill_model::job::JobId;
use linkmill_model::webhook::{Delivery, DeliveryId, DeliveryState, Event};
use linkmill_model::{Time, WorkspaceName};
use serde::{Deserialize, Serialize};

use super::{Deliveries, time_key};
use crate::Result;
use crate::codec::records;
use crate::db::Slot;
use crate::scan::{Cursor, Page, Scan};
use crate::transaction::Transaction;
use linkmill_backend::{Order, RecordKind};

const SHARDS: u8 = 4;
/// Two changes each, and bodies of up to 100 KB.
const DELIVERIES_IN_A_COMMIT: usize = 25;

/// An entry of the schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    pub workspace: WorkspaceName,
    pub id: DeliveryId,
    pub at: Time,
    pub url: String,
}

records! {
    Event: "event",
    Delivery: "delivery",
    Due: "schedule entry",
}

pub(crate) fn event_slot(job: JobId) -> Slot<Event> {
    partition(RecordKind::Events, job.shard(), "").with_sort(job.as_bytes())
}

pub(crate) fn slot(workspace: &WorkspaceName, id: DeliveryId) -> Slot<Delivery> {
    partition(RecordKind::Deliveries, id.job.shard(), workspace.as_str()).with_sort(&id_key(id))
}

pub(crate) fn due_slot(due: &Due) -> Slot<Due> {
    partition(RecordKind::Due, due.id.job.shard(), "")
        .with_sort(&[&time_key(due.at)[..], &id_key(due.id)].concat())
}

fn id_key(id: DeliveryId) -> Vec<u8> {
    [&id.job.as_bytes()[..], &id.endpoint.0.to_be_bytes()].concat()
}

fn partition<T>(table: RecordKind, shard: u8, name: &str) -> Slot<T> {
    Slot::new(table, &[&[shard % SHARDS], name.as_bytes()], &[])
}

fn partitions<T>(table: RecordKind, name: &str) -> Vec<Slot<T>> {
    (0..SHARDS).map(|shard| partition(table, shard, name)).collect()
}

impl Due {
    pub fn of(delivery: &Delivery) -> Option<Self> {
        Some(Self {
            workspace: delivery.workspace.clone(),
            id: delivery.id,
            at: delivery.due_at?,
            url: delivery.url.clone(),
        })
    }
}

fn put(tx: &mut Transaction<'_>, delivery: &Delivery) {
    tx.put(&slot(&delivery.workspace, delivery.id), delivery);
    if let Some(due) = Due::of(delivery) {
        tx.put(&due_slot(&due), &due);
    }
}

impl Deliveries<'_> {
    pub async fn event(self, job: JobId) -> Result<Option<Event>> {
        self.0.get(&event_slot(job)).await
    }

    pub async fn events(self, limit: usize) -> Result<Vec<Event>> {
        Ok(Scan::ascending(self.0, partitions(RecordKind::Events, "")).page(limit, |_| true).await?.items)
    }

    /// Stores those of an event's deliveries that are missing, and deletes the event with the last.
    pub async fn fan_out(self, job: JobId, deliveries: &[Delivery]) -> Result<()> {
        let mut left = deliveries;
        let mut tx = self.0.transaction();
        loop {
            let (now, later) = left.split_at(left.len().min(DELIVERIES_IN_A_COMMIT));
            let slots: Vec<_> = now.iter().map(|delivery| slot(&delivery.workspace, delivery.id)).collect();
            tx.prefetch(slots.iter().map(|slot| slot.key.clone()).collect()).await?;
            for (slot, delivery) in slots.iter().zip(now) {
                if tx.get(slot).await?.is_none() {
                    put(&mut tx, delivery);
                }
            }
            if later.is_empty() {
                tx.delete(&event_slot(job));
            }
            if tx.commit().await? {
                if later.is_empty() {
                    return Ok(());
                }
                left = later;
            }
        }
    }

    /// Calls `visit` with each entry that is due, longest due first.
    pub async fn for_each_due(self, now: Time, mut visit: impl FnMut(Due)) -> Result<()> {
        let mut schedule = Scan::<Due>::ascending(self.0, partitions(RecordKind::Due, ""));
        while let Some(found) = schedule.next().await?.filter(|found| found.record.at <= now) {
            visit(found.record);
        }
        Ok(())
    }

    /// Changes a delivery, and its entry in the schedule. `None` if it is gone, or `change` declines.
    pub async fn change(
        self,
        workspace: &WorkspaceName,
        id: DeliveryId,
        change: impl Fn(&mut Delivery) -> bool,
    ) -> Result<Option<Delivery>> {
        let mut tx = self.0.transaction();
        loop {
            let Some(mut delivery) = tx.get(&slot(workspace, id)).await? else { return Ok(None) };
            let was_due = Due::of(&delivery);
            if !change(&mut delivery) {
                return Ok(None);
            }
            was_due.iter().for_each(|due| tx.delete(&due_slot(due)));
            put(&mut tx, &delivery);
            if tx.commit().await? {
                return Ok(Some(delivery));
            }
        }
    }

    pub async fn get_many(
        self,
        workspace: &WorkspaceName,
        ids: &[DeliveryId],
    ) -> Result<Vec<Option<Delivery>>> {
        self.0.get_many(ids.iter().map(|id| slot(workspace, *id)).collect()).await
    }

    /// By job, newest first.
    pub async fn list(
        self,
        workspace: &WorkspaceName,
        job: Option<JobId>,
        wanted: impl Fn(&Delivery) -> bool + Send + Sync,
        (after, limit): (Option<Cursor>, usize),
    ) -> Result<Page<Delivery>> {
        let after = after.or(job.map(|job| Cursor([&job.as_bytes()[..], &[0xff; 9]].concat())));
        let scan = Scan::new(
            self.0,
            partitions(RecordKind::Deliveries, workspace.as_str()),
            Order::Descending,
            after,
        );
        match job {
            Some(job) => scan.while_prefix(job.as_bytes()).page(limit, wanted).await,
            None => scan.page(limit, wanted).await,
        }
    }

    /// Forgets the workspace's deliveries from before `cutoff`, unless they are still pending.
    pub async fn sweep(self, workspace: &WorkspaceName, cutoff: Time) -> Result<()> {
        let mut log =
            Scan::<Delivery>::ascending(self.0, partitions(RecordKind::Deliveries, workspace.as_str()));
        let mut old = Vec::new();
        while let Some(found) =
            log.next().await?.filter(|found| found.slot.key.sort() < &time_key(cutoff)[..])
        {
            if found.record.state != DeliveryState::Pending && found.record.created_at < cutoff {
                old.push(found.slot.key);
            }
            if old.len() == 1000 {
                self.0.delete_all(std::mem::take(&mut old)).await?;
            }
        }
        self.0.delete_all(old).await
    }
}
