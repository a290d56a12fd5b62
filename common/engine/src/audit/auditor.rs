use std::fmt::Display;

use linkmill_model::audit::{Action, AuditEntry, Values};
use linkmill_model::job::{Job, JobId};
use linkmill_model::{Clock, Time, WorkspaceName};
use linkmill_store::{Actor, Transaction, keys};
use serde_json::Value;

/// Writes one entry, to any number of trails. It is made before its transaction, so that an attempt that is
/// repeated writes the same entry again, and not a second one.
pub struct Auditor {
    pub(super) id: JobId,
    pub(super) time: Time,
    pub(super) actor: String,
}

impl Auditor {
    pub fn new(actor: &Actor, clock: &Clock) -> Self {
        Self { id: JobId::bulk(clock), time: clock.now(), actor: actor.to_string() }
    }

    /// For the entry of a job's submission.
    pub fn of_job(actor: impl Display, job: &Job) -> Self {
        Self { id: job.id, time: job.created_at, actor: actor.to_string() }
    }

    pub(super) fn entry(&self, action: Action, subject: impl Display, values: Values) -> AuditEntry {
        AuditEntry {
            time: self.time,
            actor: self.actor.clone(),
            action,
            subject: subject.to_string(),
            values,
        }
    }

    /// The trail is a workspace's, or with `None` the server's.
    pub fn put(
        &self,
        tx: &Transaction,
        trail: Option<&WorkspaceName>,
        action: Action,
        subject: impl Display,
        values: Values,
    ) {
        tx.put(&keys::audit_entry(trail, self.id), &self.entry(action, subject, values));
    }

    /// An edit that changes nothing gets no entry.
    pub fn put_edit(
        &self,
        tx: &Transaction,
        trail: &WorkspaceName,
        action: Action,
        subject: impl Display,
        [before, after]: [Value; 2],
    ) {
        if let Some(values) = Values::of_edit(before, after) {
            self.put(tx, Some(trail), action, subject, values);
        }
    }
}
