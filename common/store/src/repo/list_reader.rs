//! Reading the list of a workspace's or a campaign's links.

use linkmill_backend::{Order, RecordKind};
use linkmill_model::{Link, LinkGroup, LinkId};

use super::links::PieceReader;
use crate::records::{ListFilter, ListPage, Sought};
use crate::{Cursor, Db, Record, RecordKey, Result, Scan, keys};

/// A list's pages, or only those that may have what is sought.
pub struct Pages {
    db: Db,
    /// The pages, or in their place their filters.
    scan: Scan<()>,
    sought: Option<Sought>,
}

impl Pages {
    pub fn new(
        db: &Db,
        list: &LinkGroup,
        sought: Option<Sought>,
        order: Order,
        after: Option<Cursor>,
    ) -> Self {
        let to_read =
            |pages: RecordKey<ListPage>| match keys::list_filter(&pages).filter(|_| sought.is_some()) {
                Some(filters) => filters.untyped(),
                None => pages.untyped(),
            };
        let scan = Scan::new(db, keys::list_pages(list).into_iter().map(to_read), order, after);
        Self { db: db.clone(), scan, sought }
    }

    pub async fn next(&mut self) -> Result<Option<(RecordKey<ListPage>, ListPage)>> {
        while let Some((key, bytes)) = self.scan.next_item().await? {
            let Some(sought) = self.sought.as_ref().filter(|_| key.item.is_in(RecordKind::ListFilters))
            else {
                return Ok(Some((keys::page_of(&key.item), ListPage::decode(&bytes)?)));
            };
            if ListFilter::decode(&bytes)?.may_match(sought)
                && let Some(page) = self.db.get(&keys::page_of(&key.item)).await?
            {
                return Ok(Some((keys::page_of(&key.item), page)));
            }
        }
        Ok(None)
    }

    /// The indexes of the links that are not known to be deleted, and may be what is sought.
    pub fn wanted_on(&self, page: &ListPage) -> impl Iterator<Item = usize> {
        let may_match = |index| self.sought.as_ref().is_none_or(|sought| page.may_match(index, sought));
        (0..page.ids.len()).filter(move |&index| !page.is_deleted(index) && may_match(index))
    }
}

/// A place in the list, and the link there unless it has been deleted.
pub struct Listed {
    /// A page's sort key, followed by an index in that page.
    pub cursor: Cursor,
    pub link: Option<(LinkId, Link)>,
}

/// Reads the links of a workspace, or of one of its campaigns.
pub struct ListReader {
    group: LinkGroup,
    order: Order,
    pages: Pages,
    /// What is left of the current page. The next id is the last.
    unread: Vec<(Cursor, LinkId)>,
    after: Option<Cursor>,
    links: PieceReader,
    pub has_ended: bool,
}

impl ListReader {
    /// With `sought`, it passes over most of the links that do not match.
    pub fn newest_first(db: &Db, group: LinkGroup, sought: Option<Sought>, after: Option<Cursor>) -> Self {
        Self::new(db, group, sought, Order::Descending, after)
    }

    /// The cursor from which [`Self::newest_first`] gives the whole list.
    pub fn before_newest() -> Cursor {
        Cursor(vec![u8::MAX])
    }

    pub fn oldest_first(db: &Db, group: LinkGroup) -> Self {
        Self::new(db, group, None, Order::Ascending, None)
    }

    fn new(db: &Db, group: LinkGroup, sought: Option<Sought>, order: Order, after: Option<Cursor>) -> Self {
        // A cursor sorts just above its own page, so a descending scan begins with that page.
        let pages = Pages::new(db, &group, sought, order, after.clone());
        Self {
            group,
            order,
            pages,
            unread: Vec::new(),
            after,
            links: PieceReader::default(),
            has_ended: false,
        }
    }

    /// Up to `count` more places. It gives fewer than that to save memory, and none only at the end.
    pub async fn next(&mut self, count: usize) -> Result<Vec<Listed>> {
        let (mut cursors, mut ids) = (Vec::new(), Vec::new());
        while ids.len() < count.min(self.links.count) && !self.has_ended {
            if let Some((cursor, id)) = self.unread.pop() {
                cursors.push(cursor);
                ids.push(id);
            } else {
                self.has_ended = !self.read_page().await?;
            }
        }
        let links = self.links.read(&self.pages.db, &ids).await?;
        let listed = |((cursor, id), link): ((Cursor, LinkId), Option<Link>)| {
            let link = link.filter(|link| link.belongs_to(&self.group.workspace));
            Listed { cursor, link: link.map(|link| (id, link)) }
        };
        Ok(cursors.into_iter().zip(ids).zip(links).map(listed).collect())
    }

    /// False if there is none left.
    async fn read_page(&mut self) -> Result<bool> {
        let Some((key, page)) = self.pages.next().await? else { return Ok(false) };
        let cursor = |index: usize| Cursor([key.item.sort(), &(index as u16).to_be_bytes()].concat());
        self.unread =
            self.pages.wanted_on(&page).map(|index| (cursor(index), page.ids[index].clone())).collect();
        if let Some(after) = &self.after {
            self.unread.retain(|(cursor, _)| cursor.0 < after.0);
        }
        if self.order == Order::Ascending {
            self.unread.reverse();
        }
        Ok(true)
    }
}
