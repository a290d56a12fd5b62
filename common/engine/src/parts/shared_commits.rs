//! Changes to a busy record, made many in one commit.
//!
//! A record takes only as many commits a second as round trips to the store fit into one. So each task
//! leaves its change in a queue, and whichever gets the record's lock commits those of the others too.
//!
//! Other processes want the record as well, and a commit that loses to theirs is billed in full. So a process
//! that loses pauses before its commits, the longer the more often it has. More changes gather meanwhile.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use linkmill_backend::ItemKey;
use linkmill_store::{Actor, Db, Error, RecordKey, Result, Transaction};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::oneshot;

const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(800);

pub trait SharedChange: Sized + Send + Sync {
    type Answer: Send;

    /// Whether it fits a commit that has these already, which are one or more.
    fn fits_beside(&self, others: &[Arc<Self>]) -> bool;

    /// One attempt at all of them. It gives one answer for each.
    fn apply(
        tx: &Transaction,
        changes: &[Arc<Self>],
    ) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

type Waiting<C> = (Arc<C>, oneshot::Sender<<C as SharedChange>::Answer>);

pub struct SharedCommits<C: SharedChange> {
    waiting: Mutex<HashMap<ItemKey, VecDeque<Waiting<C>>>>,
    /// The longest pause before a commit, for the records that have been contended lately.
    pauses: Cache<ItemKey, Duration>,
}

impl<C: SharedChange> Default for SharedCommits<C> {
    fn default() -> Self {
        Self { waiting: Mutex::default(), pauses: Cache::new(1000) }
    }
}

impl<C: SharedChange> SharedCommits<C> {
    pub async fn commit<T>(&self, db: &Db, record: &RecordKey<T>, change: C) -> Result<C::Answer> {
        let (reply, mut answer) = oneshot::channel();
        self.waiting.lock().entry(record.item.clone()).or_default().push_back((Arc::new(change), reply));
        // Either another task commits this change, or this one gets the lock and commits those that wait.
        loop {
            let _lock = tokio::select! {
                biased;
                answer = &mut answer => return answer.map_err(|_| Error::unavailable("a shared commit failed")),
                lock = db.lock(record) => lock,
            };
            let taken = Mutex::new(Vec::new());
            let attempt = async |tx: Transaction| {
                self.pause(&record.item, tx.is_retry()).await;
                // Each attempt takes in those that have come since, so a contended record gets larger commits.
                let changes = self.take_more(&record.item, &mut taken.lock());
                if changes.is_empty() { Ok(Vec::new()) } else { C::apply(&tx, &changes).await }
            };
            let answers = db.transact(&Actor::System, attempt).await?;
            for ((_, reply), answer) in taken.into_inner().into_iter().zip(answers) {
                let _ = reply.send(answer);
            }
        }
    }

    async fn pause(&self, record: &ItemKey, has_lost: bool) {
        let longest = match self.pauses.get(record) {
            last if has_lost => last.map_or(SHORTEST_PAUSE, |last| LONGEST_PAUSE.min(last * 2)),
            Some(last) if last > SHORTEST_PAUSE => last * 2 / 3,
            Some(_) => return drop(self.pauses.remove(record)),
            None => return,
        };
        self.pauses.insert(record.clone(), longest);
        tokio::time::sleep(longest.mul_f64(fastrand::f64())).await;
    }

    /// Gives the changes of all that are then `taken`.
    fn take_more(&self, record: &ItemKey, taken: &mut Vec<Waiting<C>>) -> Vec<Arc<C>> {
        let mut changes: Vec<_> = taken.iter().map(|(change, _)| Arc::clone(change)).collect();
        let mut all = self.waiting.lock();
        let Some(queue) = all.get_mut(record) else { return changes };
        // The task of a change that nobody waits for has had an error, and sends it again.
        queue.retain(|(_, reply)| !reply.is_closed());
        while let Some(next) =
            queue.pop_front_if(|(next, _)| changes.is_empty() || next.fits_beside(&changes))
        {
            changes.push(Arc::clone(&next.0));
            taken.push(next);
        }
        if queue.is_empty() {
            all.remove(record);
        }
        changes
    }
}
