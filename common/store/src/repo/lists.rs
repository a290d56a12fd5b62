//! The links of a workspace and of a campaign, as pages of ids: one for each chunk that made any.
//!
//! A page's place follows from its job and chunk, so a replay writes the same page again.

use linkmill_model::job::{ChunkMessage, JobId};
use linkmill_model::{CampaignName, Link, LinkId, Scope};
use serde::{Deserialize, Serialize};

use super::campaigns::scope_key;
use crate::codec::records;
use crate::db::Slot;
use crate::scan::{Cursor, Scan};
use crate::{Db, Result};
use linkmill_backend::{Order, RecordKind};

const SHARDS: u8 = 8;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ListPage(pub Vec<LinkId>);

records! { ListPage: "list page" compressed, }

/// A link that a chunk made.
pub struct Made {
    pub id: LinkId,
    pub campaign: Option<CampaignName>,
    pub imported_clicks: u64,
}

pub(crate) fn slot(scope: &Scope, job: JobId, chunk: u32) -> Slot<ListPage> {
    let shard = job.shard().wrapping_add(chunk as u8) % SHARDS;
    Slot::new(RecordKind::Lists, &[&[shard], &scope_key(scope)], &[job.as_bytes(), &chunk.to_be_bytes()])
}

pub(super) fn workspace_slot(chunk: &ChunkMessage) -> Slot<ListPage> {
    slot(&Scope { workspace: chunk.workspace.clone(), campaign: None }, chunk.job, chunk.chunk)
}

pub(super) fn scan(db: &Db, scope: &Scope, order: Order, after: Option<Cursor>) -> Scan<ListPage> {
    let partitions =
        (0..SHARDS).map(|shard| Slot::new(RecordKind::Lists, &[&[shard], &scope_key(scope)], &[]));
    Scan::new(db, partitions, order, after)
}

/// Reads the links of a workspace, or of one of its campaigns.
pub struct ListReader {
    db: Db,
    scope: Scope,
    order: Order,
    pages: Scan<ListPage>,
    /// The current page's sort key, and its unread ids with their indexes, the next one last.
    page: (Vec<u8>, Vec<(u16, LinkId)>),
    /// A cursor is a page's sort key and an index in that page.
    after: Option<Cursor>,
}

impl ListReader {
    pub fn newest_first(db: &Db, scope: Scope, after: Option<Cursor>) -> Self {
        Self::new(db, scope, Order::Descending, after)
    }

    /// The cursor that the whole list follows.
    pub fn before_newest() -> Cursor {
        Cursor(vec![u8::MAX])
    }

    pub fn oldest_first(db: &Db, scope: Scope) -> Self {
        Self::new(db, scope, Order::Ascending, None)
    }

    fn new(db: &Db, scope: Scope, order: Order, after: Option<Cursor>) -> Self {
        // A cursor sorts just above its own page, so a descending scan begins with that page.
        let pages = scan(db, &scope, order, after.clone());
        Self { db: db.clone(), scope, order, pages, page: Default::default(), after }
    }

    /// Looks at up to `count` more ids, and gives their links, each with the cursor that follows it.
    /// Deleted links are `None`. Nothing at all is the end.
    pub async fn next(&mut self, count: usize) -> Result<Vec<(Cursor, Option<(LinkId, Link)>)>> {
        let (mut cursors, mut ids) = (Vec::new(), Vec::new());
        while ids.len() < count {
            if let Some((index, id)) = self.page.1.pop() {
                let cursor = Cursor([&self.page.0[..], &index.to_be_bytes()].concat());
                if self.after.as_ref().is_none_or(|after| cursor.0 < after.0) {
                    cursors.push(cursor);
                    ids.push(id);
                }
            } else if let Some(found) = self.pages.next().await? {
                self.page = (found.slot.key.sort().to_vec(), (0..).zip(found.record.0).collect());
                if self.order == Order::Ascending {
                    self.page.1.reverse();
                }
            } else {
                break;
            }
        }
        let links = self.db.links().get_many(&ids).await?;
        let visible = |(id, link): (_, Option<Link>)| {
            Some((id, link.filter(|link| link.belongs_to(&self.scope.workspace))?))
        };
        Ok(cursors.into_iter().zip(ids.into_iter().zip(links).map(visible)).collect())
    }
}
