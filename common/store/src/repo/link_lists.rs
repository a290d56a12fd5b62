//! Writing the lists of a workspace's and of a campaign's links: a page for each chunk that made any.

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::Order;
use linkmill_model::{Link, LinkFacts, LinkGroup, LinkId};

use super::links;
use crate::records::{ListFilter, ListPage};
use crate::{Actor, Cursor, Db, RecordKey, Result, Scan, Transaction, keys, with_retries};

const PAGES_AT_ONCE: usize = 8;

/// Adds to a page the links that it lacks, and gives those. So a replay adds nothing, but a second
/// worker on the same chunk can add a link that the first did not make.
pub async fn add<'a, T: 'a>(
    tx: &Transaction,
    key: &RecordKey<ListPage>,
    links: impl IntoIterator<Item = &'a T>,
    entry_of: impl Fn(&T) -> (&LinkId, &LinkFacts),
) -> Result<Vec<&'a T>> {
    let mut page = tx.get(key).await?.unwrap_or_default();
    let listed = HashSet::from_iter(&page.ids);
    let new: Vec<_> = links.into_iter().filter(|link| !listed.contains(entry_of(link).0)).collect();
    if new.is_empty() {
        return Ok(new);
    }
    let (listed, edited) = (page.ids.len(), std::mem::take(&mut page.edited_early));
    let mut edited = HashMap::from_iter(edited);
    let facts = |index: usize| {
        let (id, facts) = entry_of(new.get(index.checked_sub(listed)?)?);
        Some(edited.get(id).unwrap_or(facts))
    };
    page.ids.extend(new.iter().map(|link| entry_of(link).0.clone()));
    page.set_facts(facts);
    if !edited.is_empty() {
        edited.retain(|id, _| !page.ids.contains(id));
        page.edited_early.extend(edited);
    }
    put(tx, key, &page, new.iter().map(|link| entry_of(link).1)).await?;
    Ok(new)
}

/// Makes sure that the page is there, and stays.
///
/// A page goes once all its links are deleted. A commit that was sent to make it, and arrives only then, would
/// bring them back. So only a chunk's very first attempt may make its page, and every other begins with this.
pub async fn keep(db: &Db, key: &RecordKey<ListPage>) -> Result<()> {
    db.transact(&Actor::System, async |tx| {
        let page = tx.get_serializable(key).await?.unwrap_or_default();
        if !page.is_kept {
            tx.put(key, &ListPage { is_kept: true, ..page });
        }
        Ok(())
    })
    .await
}

/// Gives edited or deleted links of one page their new facts.
pub async fn set_facts(
    tx: &Transaction,
    key: &RecordKey<ListPage>,
    edited: &[(LinkId, LinkFacts)],
) -> Result<()> {
    let mut page = tx.get(key).await?.unwrap_or_default();
    let mut by_id: HashMap<_, _> = edited.iter().map(|(id, facts)| (id, facts)).collect();
    let by_index: Vec<_> = page.ids.iter().map(|id| by_id.remove(id)).collect();
    page.set_facts(|index| by_index[index]);
    page.edited_early.retain(|(id, _)| !by_id.contains_key(id));
    page.edited_early.extend(edited.iter().filter(|(id, _)| by_id.contains_key(id)).cloned());
    put(tx, key, &page, edited.iter().map(|(_, facts)| facts)).await
}

/// Writes the page, and has its filter know of the `new` facts.
async fn put(
    tx: &Transaction,
    key: &RecordKey<ListPage>,
    page: &ListPage,
    new: impl Iterator<Item = &LinkFacts>,
) -> Result<()> {
    let (filter_key, is_dead) =
        (keys::list_filter(key), (0..page.ids.len()).all(|index| page.is_deleted(index)));
    let is_of_campaign = || keys::parse_list_page(&key.item).is_none_or(|(list, ..)| list.campaign.is_some());
    // A campaign's page stays, since it is what keeps a replay from counting its links again.
    if is_dead && page.edited_early.is_empty() && !page.is_kept && !is_of_campaign() {
        tx.delete(key);
        filter_key.iter().for_each(|key| tx.delete(key));
        return Ok(());
    }
    tx.put(key, page);
    let Some(filter_key) = filter_key else { return Ok(()) };
    let fingerprints = ListFilter::fingerprints(new);
    if !fingerprints.is_empty() {
        tx.put(&filter_key, &tx.get(&filter_key).await?.unwrap_or_default().with(fingerprints));
    }
    Ok(())
}

/// The page that has the link, or will have it.
pub async fn page_of(
    tx: &Transaction,
    list: &LinkGroup,
    id: &LinkId,
    link: &Link,
) -> Result<RecordKey<ListPage>> {
    let likely = keys::list_page(list, link.origin.job, link.listed_in_chunk());
    if link.chunk.is_some() || tx.get(&likely).await?.is_some_and(|page| page.ids.contains(id)) {
        return Ok(likely);
    }
    let job = link.origin.job.as_bytes();
    let before_the_job = Some(Cursor(job.to_vec()));
    let mut pages =
        Scan::new(tx.db(), keys::list_pages(list), Order::Ascending, before_the_job).while_prefix(job);
    while let Some((key, page)) = pages.next().await? {
        if page.ids.contains(id) {
            return Ok(key);
        }
    }
    Ok(likely)
}

/// For links of one chunk that have been deleted with their campaign. Those that the chunk has not listed
/// yet are entered as deleted, so that it cannot list them later.
pub async fn mark_deleted(db: &Db, key: &RecordKey<ListPage>, deleted: &[LinkId]) -> Result<()> {
    if deleted.is_empty() {
        return Ok(());
    }
    db.transact(&Actor::System, async |tx| {
        tx.lock(key).await;
        let mut page = tx.get_serializable(key).await?.unwrap_or_default();
        let mut unlisted = HashSet::from_iter(deleted);
        page.deleted =
            (0..page.ids.len()).map(|at| unlisted.remove(&page.ids[at]) || page.is_deleted(at)).collect();
        page.is_kept |= !unlisted.is_empty();
        page.ids.extend(deleted.iter().filter(|id| unlisted.contains(id)).cloned());
        page.deleted.resize(page.ids.len(), true);
        page.set_facts(|_| None);
        put(&tx, key, &page, std::iter::empty()).await
    })
    .await
}

/// Takes every page's facts from its links. Format 1 has none, and in a table's backup they can be out of date.
pub async fn read_all_facts_anew(db: &Db) -> Result<()> {
    let mut lists = Vec::new();
    for workspace in with_retries(|| Scan::ascending(db, keys::workspaces()).all()).await? {
        let campaigns = with_retries(|| Scan::ascending(db, keys::campaigns(&workspace.name)).all()).await?;
        lists.extend(
            campaigns.into_iter().map(|campaign| LinkGroup::of_campaign(&workspace.name, campaign.name)),
        );
        lists.push(LinkGroup::of_workspace(&workspace.name));
    }
    for list in lists {
        let next = async |mut pages: Scan<ListPage>| {
            Result::Ok(pages.next_item().await?.map(|(key, _)| (key, pages)))
        };
        let pages = stream::try_unfold(Scan::ascending(db, keys::list_pages(&list)).with_retries(), next);
        let renew = async |key| match with_retries(|| read_facts_anew(db, &key)).await {
            Err(error @ crate::Error::Corrupt(_)) => {
                tracing::warn!(%error, "a page was left as it is");
                Ok(())
            }
            renewed => renewed,
        };
        pages.boxed().try_for_each_concurrent(PAGES_AT_ONCE, renew).await?;
    }
    Ok(())
}

async fn read_facts_anew(db: &Db, key: &RecordKey<ListPage>) -> Result<()> {
    db.transact(&Actor::Operator, async |tx| {
        let Some(mut page) = tx.get(key).await? else { return Ok(()) };
        let links = links::get_many(db, &page.ids).await?;
        let facts: Vec<_> = links.iter().map(|link| link.as_ref().map(LinkFacts::of)).collect();
        page.set_facts(|index| facts[index].as_ref());
        put(&tx, key, &page, facts.iter().flatten()).await
    })
    .await
}
