//! Webhook deliveries. Each pending one also has an entry in the schedule, which sorts by time.

use linkmill_backend::Order;
use linkmill_model::WorkspaceName;
use linkmill_model::job::JobId;
use linkmill_model::webhook::Delivery;

use crate::records::Due;
use crate::{Cursor, Db, Scan, Transaction, keys};

/// Writes a delivery, and moves its entry in the schedule from where it `was_due`.
pub fn put(tx: &Transaction, delivery: &Delivery, was_due: Option<&Due>) {
    if let Some(due) = was_due {
        tx.delete(&keys::schedule_entry(due));
    }
    tx.put(&keys::delivery(&delivery.workspace, delivery.id), delivery);
    if let Some(due) = Due::of(delivery) {
        tx.put(&keys::schedule_entry(&due), &due);
    }
}

/// Those of the newest jobs first, or only those of one job.
pub fn newest_first(
    db: &Db,
    workspace: &WorkspaceName,
    job: Option<JobId>,
    after: Option<Cursor>,
) -> Scan<Delivery> {
    let scan = |after| Scan::new(db, keys::deliveries(workspace), Order::Descending, after);
    let Some(job) = job else { return scan(after) };
    // A sort key is the job's id and then the endpoint's eight bytes, so this is above all of the job's.
    let above_the_job = Cursor([&job.as_bytes()[..], &[0xff; 9]].concat());
    scan(after.or(Some(above_the_job))).while_prefix(job.as_bytes())
}
