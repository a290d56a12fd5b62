//! Adding a batch of visits to its log and to its campaigns' and workspace's tallies, exactly once.

use linkmill_model::visits::{LogHead, Position, Segment, VisitBatch, Visits, VisitsBuilder};
use linkmill_model::{LinkGroup, Time, WorkspaceName};
use linkmill_store::records::LogDay;
use linkmill_store::repo::campaigns;
use linkmill_store::{Actor, Db, RecordKey, Result, Transaction, keys};

use crate::tallies;

/// Gives the batch's workspace if its log's tail may be due to be folded.
pub async fn append(db: &Db, batch: &VisitBatch, store_id: u64, now: Time) -> Result<Option<WorkspaceName>> {
    append_once(db, &keys::click_mark(batch.id.as_bytes(), 0), &batch.visits, store_id, now).await
}

/// The `mark` is committed with the visits, so that a replay adds nothing.
pub(crate) async fn append_once(
    db: &Db,
    mark: &RecordKey<()>,
    visits: &Visits,
    store_id: u64,
    now: Time,
) -> Result<Option<WorkspaceName>> {
    let Some(first) = visits.entries.first() else { return Ok(None) };
    let workspace = &visits.membership_of(first).group.workspace;
    let head_key = keys::log_head(workspace);
    let head: LogHead = db
        .transact(&Actor::System, async |tx| {
            tx.lock(&head_key).await;
            let day = keys::log_day(workspace, visits.time_of(first).day());
            let mut to_read = vec![mark.item.clone(), head_key.item.clone(), day.item];
            to_read.push(tallies::of_clicks(&LinkGroup::of_workspace(workspace)).item);
            for group in
                visits.memberships.iter().map(|it| &it.group).filter(|group| group.campaign.is_some())
            {
                to_read.extend([keys::campaign(group).item, tallies::of_clicks(group).item]);
            }
            tx.prefetch(to_read).await?;
            let mut head = tx.get(&head_key).await?.unwrap_or_default();
            if tx.get(mark).await?.is_some() {
                return Ok(head);
            }
            wait_for_last_batch(&tx, workspace, &head).await?;
            let positions = head.extend(visits.entries.len(), store_id, fastrand::u64(1..), now);
            tx.put(mark, &());
            tx.put(&head_key, &head);
            write_segments(&tx, workspace, positions.start, visits).await?;
            derive(&tx, workspace, positions.start, visits).await?;
            Ok(head)
        })
        .await?;
    Ok((head.end >= head.fold_at).then(|| workspace.clone()))
}

/// A reader cannot tell a segment that a half-done commit is making longer from one that is whole, so it
/// checks those of the last batch. This keeps an earlier batch from still being half done.
async fn wait_for_last_batch(tx: &Transaction, workspace: &WorkspaceName, head: &LogHead) -> Result<()> {
    let number = Segment::number_of(head.end - head.last_batch);
    // The segment that this batch goes on with is a condition of its commit anyway.
    if number < Segment::number_of(head.end) {
        tx.get_serializable(&keys::log_segment(workspace, number)).await?;
    }
    Ok(())
}

async fn write_segments(
    tx: &Transaction,
    workspace: &WorkspaceName,
    first: Position,
    visits: &Visits,
) -> Result<()> {
    let (mut left, end) = (visits.iter(), first + visits.entries.len() as u64);
    for number in Segment::numbers_of(&(first..end)) {
        let (key, begins_at) = (keys::log_segment(workspace, number), number * Segment::VISITS);
        let (mut segment, mut segment_first) = (VisitsBuilder::default(), first.max(begins_at));
        // One that is too short has been read before its last commit was whole, and this commit will be refused.
        if first > begins_at
            && let Some(begun) = tx.get(&key).await?.filter(|begun| begun.end() >= first)
        {
            // A table's backup can have more of it than the head knows of.
            let begun = begun.within(&(0..first));
            segment.add(&begun.visits, begun.visits.iter());
            segment_first = begun.first;
        }
        let room = begins_at + Segment::VISITS - first.max(begins_at);
        segment.add(visits, left.by_ref().take(room as usize));
        tx.put(&key, &Segment { first: segment_first, visits: segment.finish() });
    }
    Ok(())
}

/// Notes visits of one day in the log's index of days, and adds to each tally those that it lacks.
pub(crate) async fn derive(
    tx: &Transaction,
    workspace: &WorkspaceName,
    first: Position,
    visits: &Visits,
) -> Result<()> {
    let Some(visit) = visits.entries.first() else { return Ok(()) };
    let (key, end) =
        (keys::log_day(workspace, visits.time_of(visit).day()), first + visits.entries.len() as u64);
    let (stored, [from, to]) = (tx.get(&key).await?, [first, end - 1].map(Segment::number_of));
    let day = stored.map_or(LogDay { first: from, last: to }, |day| LogDay {
        first: day.first.min(from),
        last: day.last.max(to),
    });
    if stored != Some(day) {
        tx.put(&key, &day);
    }

    let mut subjects = vec![(LinkGroup::of_workspace(workspace), None)];
    for (membership, index) in visits.memberships.iter().zip(0..) {
        if campaigns::counts(tx, membership).await? {
            subjects.push((membership.group.clone(), Some(index)));
        }
    }
    for (subject, membership) in subjects {
        let key = tallies::of_clicks(&subject);
        let mut tally = tx.get(&key).await?.unwrap_or_default();
        let new = visits.entries.iter().skip(tally.through.saturating_sub(first) as usize);
        let clicks =
            visits.as_clicks(new.filter(|visit| membership.is_none_or(|index| visit.membership == index)));
        if !clicks.entries.is_empty() {
            tally.add_clicks(&clicks, &clicks.entries);
            tally.through = end;
            tallies::put(tx, &key, tally).await?;
        }
    }
    Ok(())
}
