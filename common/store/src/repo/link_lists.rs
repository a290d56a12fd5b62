//! The links of a workspace and of a campaign, as pages of ids: one for each chunk that made any.

use linkmill_backend::Order;
use linkmill_model::{Link, LinkGroup, LinkId};

use super::links;
use crate::records::ListPage;
use crate::{Cursor, Db, Result, Scan, keys};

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
        let Some((key, ListPage(ids))) = self.pages.next().await? else { return Ok(false) };
        let cursors = (0u16..).map(|index| Cursor([key.item.sort(), &index.to_be_bytes()].concat()));
        self.unread = cursors.zip(ids).collect();
        if let Some(after) = &self.after {
            self.unread.retain(|(cursor, _)| cursor.0 < after.0);
        }
        if self.order == Order::Ascending {
            self.unread.reverse();
        }
        Ok(true)
    }
}
