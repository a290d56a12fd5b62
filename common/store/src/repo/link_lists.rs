//! The links of a workspace and of a campaign, as pages of ids: one for each chunk that made any.

use foldhash::HashSet;
use linkmill_backend::Order;
use linkmill_model::job::JobId;
use linkmill_model::{Link, LinkGroup, LinkId};

use super::links;
use crate::records::ListPage;
use crate::{Actor, Cursor, Db, RecordKey, Result, Scan, Transaction, keys};

/// Adds to a page the links that it lacks, and gives those. So a replay adds nothing, but a second
/// worker on the same chunk can add a link that the first did not make.
pub async fn add<'a, T: 'a>(
    tx: &Transaction,
    key: &RecordKey<ListPage>,
    links: impl IntoIterator<Item = &'a T>,
    id_of: impl Fn(&T) -> &LinkId,
) -> Result<Vec<&'a T>> {
    let mut page = tx.get(key).await?.unwrap_or_default();
    let listed = HashSet::from_iter(&page.ids);
    let new: Vec<_> = links.into_iter().filter(|link| !listed.contains(id_of(link))).collect();
    if !new.is_empty() {
        page.ids.extend(new.iter().map(|link| id_of(link).clone()));
        tx.put(key, &page);
    }
    Ok(new)
}

/// Spares readers of the list from reading these links of one chunk, which have been deleted.
pub async fn mark_deleted(
    db: &Db,
    group: &LinkGroup,
    job: JobId,
    chunk: u32,
    deleted: &[LinkId],
) -> Result<()> {
    let (key, deleted) = (keys::list_page(group, job, chunk), HashSet::from_iter(deleted));
    db.transact(&Actor::System, async |tx| {
        tx.lock(&key).await;
        let Some(mut page) = tx.get(&key).await? else { return Ok(()) };
        page.deleted.resize(page.ids.len(), false);
        for (id, is_deleted) in page.ids.iter().zip(&mut page.deleted) {
            *is_deleted |= deleted.contains(id);
        }
        // A campaign's page stays, since it is what keeps a replay from counting its links again.
        if group.campaign.is_none() && !page.deleted.contains(&false) {
            tx.delete(&key);
        } else {
            tx.put(&key, &page);
        }
        Ok(())
    })
    .await
}

/// A place in the list, and the link there unless it has been deleted.
pub struct Listed {
    /// A page's sort key, followed by an index in that page.
    pub cursor: Cursor,
    pub link: Option<(LinkId, Link)>,
}

/// Reads the links of a workspace, or of one of its campaigns.
pub struct ListReader {
    db: Db,
    group: LinkGroup,
    order: Order,
    pages: Scan<ListPage>,
    /// What is left of the current page. The next id is the last.
    unread: Vec<(Cursor, LinkId)>,
    after: Option<Cursor>,
}

impl ListReader {
    pub fn newest_first(db: &Db, group: LinkGroup, after: Option<Cursor>) -> Self {
        Self::new(db, group, Order::Descending, after)
    }

    /// The cursor from which [`Self::newest_first`] gives the whole list.
    pub fn before_newest() -> Cursor {
        Cursor(vec![u8::MAX])
    }

    pub fn oldest_first(db: &Db, group: LinkGroup) -> Self {
        Self::new(db, group, Order::Ascending, None)
    }

    fn new(db: &Db, group: LinkGroup, order: Order, after: Option<Cursor>) -> Self {
        // A cursor sorts just above its own page, so a descending scan begins with that page.
        let pages = Scan::new(db, keys::list_pages(&group), order, after.clone());
        Self { db: db.clone(), group, order, pages, unread: Vec::new(), after }
    }

    /// Up to `count` more places. Fewer means that the list has ended.
    pub async fn next(&mut self, count: usize) -> Result<Vec<Listed>> {
        let (mut cursors, mut ids) = (Vec::new(), Vec::new());
        while ids.len() < count {
            if let Some((cursor, id)) = self.unread.pop() {
                cursors.push(cursor);
                ids.push(id);
            } else if !self.read_page().await? {
                break;
            }
        }
        let links = links::get_many(&self.db, &ids).await?;
        let listed = |((cursor, id), link): ((Cursor, LinkId), Option<Link>)| {
            let link = link.filter(|link| link.belongs_to(&self.group.workspace));
            Listed { cursor, link: link.map(|link| (id, link)) }
        };
        Ok(cursors.into_iter().zip(ids).zip(links).map(listed).collect())
    }

    /// False if there is none left.
    async fn read_page(&mut self) -> Result<bool> {
        let Some((key, ListPage { ids, deleted })) = self.pages.next().await? else { return Ok(false) };
        let cursor = |index: usize| Cursor([key.item.sort(), &(index as u16).to_be_bytes()].concat());
        let live = ids.into_iter().enumerate().filter(|(index, _)| deleted.get(*index) != Some(&true));
        self.unread = live.map(|(index, id)| (cursor(index), id)).collect();
        if let Some(after) = &self.after {
            self.unread.retain(|(cursor, _)| cursor.0 < after.0);
        }
        if self.order == Order::Ascending {
            self.unread.reverse();
        }
        Ok(true)
    }
}
