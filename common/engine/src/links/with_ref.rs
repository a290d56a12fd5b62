//! Reading all the links of one recipient.

use linkmill_model::{Link, LinkGroup, LinkId, RefDigest, WorkspaceName};
use linkmill_store::Result;
use linkmill_store::records::Sought;
use linkmill_store::repo::list_reader::ListReader;

use super::Links;

pub(crate) struct LinksWithRef {
    list: ListReader,
    recipient: RefDigest,
}

impl LinksWithRef {
    /// Some more of them, newest first. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<(LinkId, Link)>>> {
        if self.list.has_ended {
            return Ok(None);
        }
        let links = self.list.next(usize::MAX).await?.into_iter().filter_map(|listed| listed.link);
        Ok(Some(links.filter(|(_, link)| self.recipient.is_of(link.reference.as_deref())).collect()))
    }
}

impl Links<'_> {
    /// Goes through all of a workspace's links that have the ref, newest first.
    pub(crate) async fn for_each_with_ref(
        self,
        workspace: &WorkspaceName,
        recipient: RefDigest,
        mut take: impl FnMut(LinkId, Link),
    ) -> Result<()> {
        let mut links = self.with_ref(workspace, recipient);
        while let Some(found) = links.next().await? {
            found.into_iter().for_each(|(id, link)| take(id, link));
        }
        Ok(())
    }

    pub(crate) fn with_ref(self, workspace: &WorkspaceName, recipient: RefDigest) -> LinksWithRef {
        let (group, sought) = (LinkGroup::of_workspace(workspace), Sought::one_ref(recipient.hash()));
        LinksWithRef { list: ListReader::newest_first(&self.0.db, group, Some(sought), None), recipient }
    }
}
