//! Taking conversions, and finding them again. Reports credit them to clicks.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{ConversionCounts, NewConversion, NewConversions};
use linkmill_model::conversion::Conversion;
use linkmill_model::{
    Code, Link, LinkGroup, Problem, RefDigest, RefHash, Serial, Time, WorkspaceName, limits, quote,
};
use linkmill_store::records::Sought;
use linkmill_store::repo::links;
use linkmill_store::repo::list_reader::Pages;
use linkmill_store::{Actor, Record, Result, Scan, keys};

use crate::caller::Caller;
use crate::context::Context;
use crate::links::Links;

/// Of a recipient with more links than this, a conversion keeps the newest.
const MOST_LINKS: usize = 20_000;
const ERASED_AT_A_TIME: usize = 1000;

#[derive(Clone, Copy)]
pub struct Conversions<'a>(pub(crate) &'a Arc<Context>);

fn of_item(index: usize, problem: Problem) -> Problem {
    let field = format!("items[{index}].{}", problem.field.as_deref().unwrap_or("id"));
    problem.code.because(format!("items[{index}]: {problem}")).with_field(&field)
}

impl Conversions<'_> {
    /// If one is refused, none is stored.
    pub async fn add(
        self,
        caller: &Caller,
        NewConversions { items }: NewConversions,
    ) -> Result<ConversionCounts> {
        if items.len() > limits::CONVERSIONS_IN_A_REQUEST {
            let message = format!("a request has {} conversions at most", limits::CONVERSIONS_IN_A_REQUEST);
            return Err(Code::InvalidField.because(message).with_field("items").into());
        }
        let (db, workspace, now) = (&self.0.db, &caller.workspace, self.0.clock.now());
        let checked = items
            .iter()
            .enumerate()
            .map(|(at, new)| Conversion::new(new, now).map_err(|why| of_item(at, why)));
        let mut all = checked.collect::<Result<Vec<_>, _>>()?;
        for (index, link) in self.links_named_by(workspace, &items).await? {
            (all[index].reference, all[index].serials) = (link.reference, vec![link.serial]);
        }
        let hash_of = |conversion: &Conversion| conversion.reference.as_deref().map(RefHash::of);
        let serials = self.serials_by_ref(workspace, all.iter().filter_map(hash_of)).await?;
        for conversion in &mut all {
            conversion
                .serials
                .extend(hash_of(conversion).and_then(|hash| serials.get(&hash)).into_iter().flatten());
            conversion.serials.sort_unstable();
            conversion.serials.dedup();
        }

        // These come first, so that an erasure finds every conversion that has its ref.
        let pointer = |it: &Conversion| {
            Some((keys::conversion_of_ref(workspace, hash_of(it)?, &it.id).item, ().encode()))
        };
        db.store().insert(all.iter().filter_map(pointer).collect()).await?;
        let record = |it: &Conversion| (keys::conversion(workspace, &it.id).item, it.encode());
        let existing = db.store().insert(all.iter().map(record).collect()).await?.iter().flatten().count();
        Ok(ConversionCounts { created: all.len() - existing, existing })
    }

    /// For each item that has a short URL, its index and its link, which may have been deleted.
    async fn links_named_by(
        self,
        workspace: &WorkspaceName,
        items: &[NewConversion],
    ) -> Result<Vec<(usize, Link)>> {
        let unknown = |index: usize| {
            let message =
                format!("{} is no link of this workspace", quote(items[index].short_url().unwrap_or("")));
            of_item(index, Code::InvalidField.because(message).with_field("shortUrl"))
        };
        let (mut indexes, mut ids) = (Vec::new(), Vec::new());
        for (index, url) in
            items.iter().enumerate().filter_map(|(index, new)| Some((index, new.short_url()?)))
        {
            ids.push(Links(self.0).link_named_by(url).ok_or_else(|| unknown(index))?);
            indexes.push(index);
        }
        let own = |(index, link): (usize, Option<Link>)| {
            Ok((index, link.filter(|link| link.group.workspace == *workspace).ok_or_else(|| unknown(index))?))
        };
        indexes.into_iter().zip(links::get_many(&self.0.db, &ids).await?).map(own).collect()
    }

    async fn serials_by_ref(
        self,
        workspace: &WorkspaceName,
        refs: impl Iterator<Item = RefHash>,
    ) -> Result<HashMap<RefHash, Vec<Serial>>> {
        let (refs, mut serials) = (foldhash::HashSet::from_iter(refs), HashMap::<_, Vec<_>>::new());
        if refs.is_empty() {
            return Ok(serials);
        }
        let list = LinkGroup::of_workspace(workspace);
        let mut pages = Pages::new(&self.0.db, &list, Some(Sought::Refs(refs)), Order::Descending, None);
        while let Some((_, page)) = pages.next().await? {
            for facts in pages.wanted_on(&page).filter_map(|index| page.facts.get(index)) {
                let of_ref = facts.reference.map(|hash| serials.entry(hash).or_default());
                of_ref
                    .filter(|of_ref| of_ref.len() < MOST_LINKS)
                    .into_iter()
                    .for_each(|it| it.push(facts.serial));
            }
            tokio::task::consume_budget().await;
        }
        Ok(serials)
    }

    pub(crate) async fn during(
        self,
        workspace: &WorkspaceName,
        times: &Range<Time>,
    ) -> Result<Vec<Conversion>> {
        let (mut scan, mut all) = (Scan::ascending(&self.0.db, keys::conversions(workspace)), Vec::new());
        while let Some((_, conversion)) = scan.next().await? {
            all.extend(Some(conversion).filter(|conversion| times.contains(&conversion.time)));
        }
        Ok(all)
    }

    /// The ids of the conversions that may be the recipient's.
    async fn ids_of(self, workspace: &WorkspaceName, recipient: RefDigest) -> Result<BTreeSet<String>> {
        let mut pointers =
            Scan::ascending(&self.0.db, [keys::conversion_of_ref(workspace, recipient.hash(), "")]);
        let mut ids = BTreeSet::new();
        while let Some((key, ())) = pointers.next().await? {
            ids.insert(String::from_utf8_lossy(key.item.sort()).into_owned());
        }
        Ok(ids)
    }

    /// Oldest first.
    pub(crate) async fn of_recipient(
        self,
        workspace: &WorkspaceName,
        recipient: RefDigest,
    ) -> Result<Vec<Conversion>> {
        let keys = self
            .ids_of(workspace, recipient)
            .await?
            .iter()
            .map(|id| keys::conversion(workspace, id))
            .collect();
        let mut all: Vec<_> = self.0.db.get_many(keys).await?.into_iter().flatten().collect();
        all.retain(|conversion| recipient.is_of(conversion.reference.as_deref()));
        all.sort_by_key(|conversion| conversion.time);
        Ok(all)
    }

    /// Takes the ref out of the recipient's conversions, which go on counting.
    pub(crate) async fn forget(self, workspace: &WorkspaceName, recipient: RefDigest) -> Result<()> {
        for id in self.ids_of(workspace, recipient).await? {
            let key = keys::conversion(workspace, &id);
            let forget = self.0.db.transact(&Actor::System, async |tx| {
                if let Some(conversion) =
                    tx.get(&key).await?.filter(|it| recipient.is_of(it.reference.as_deref()))
                {
                    tx.put(&key, &Conversion { reference: None, ..conversion });
                }
                tx.delete(&keys::conversion_of_ref(workspace, recipient.hash(), &id));
                Ok(())
            });
            forget.await?;
        }
        Ok(())
    }

    /// They are kept as long as clicks are.
    pub async fn erase_old(self, workspace: &WorkspaceName) -> Result<()> {
        let (db, cutoff) = (&self.0.db, self.0.clock.now() - self.0.settings.click_retention);
        let (mut scan, mut old) =
            (Scan::ascending(db, keys::conversions(workspace)).skipping_newer(), Vec::new());
        while let Some((key, Conversion { id, reference, time, .. })) = scan.next().await? {
            if time < cutoff {
                old.push(key.item);
                old.extend(
                    reference.map(|it| keys::conversion_of_ref(workspace, RefHash::of(&it), &id).item),
                );
            }
            if old.len() >= ERASED_AT_A_TIME {
                db.delete_all(&Actor::System, &std::mem::take(&mut old)).await?;
            }
        }
        db.delete_all(&Actor::System, &old).await
    }
}
