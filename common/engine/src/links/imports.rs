//! What an import adds to links once they exist: their further keys, and newer click totals.

use linkmill_clicks::link_totals;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{ImportNews, Link, LinkGroup};
use linkmill_store::{Actor, Result, keys};

use super::Links;
use super::edit_batch::EditBatch;

impl Links<'_> {
    /// How many clicks have been counted here on each link. A linkmill's export has those in its totals.
    pub async fn own_clicks(self, links: &[&Link]) -> Result<Vec<u64>> {
        let totals = link_totals(&self.0.db, links).await?;
        Ok(links
            .iter()
            .zip(totals)
            .map(|(link, totals)| totals.clicks.saturating_sub(link.imported_clicks))
            .collect())
    }

    /// Gives each link as it then is. `None` if it is gone, or another worker has finished the chunk.
    pub async fn apply_import(self, chunk: &ChunkMessage, news: &[ImportNews]) -> Result<Vec<Option<Link>>> {
        let (db, ids) = (&self.0.db, Vec::from_iter(news.iter().map(|news| news.link.clone())));
        let change = |index: usize, link: &Link| {
            link.belongs_to(&chunk.workspace).then(|| Ok((news[index].apply(link), ())))
        };
        // The chunks of one process would otherwise keep undoing each other's attempts at the tallies.
        let _turn = db.lock(&keys::group_tally(&LinkGroup::of_workspace(&chunk.workspace), 0)).await;
        let edited =
            EditBatch { db, actor: &Actor::System, ids: &ids, chunk: Some(chunk), auditor: None, change }
                .run_in_turn()
                .await?;
        Ok(edited.into_iter().map(|edited| Some(edited?.ok()?.0)).collect())
    }
}
