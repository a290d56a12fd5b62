//! What an imported row needs beyond a claim: it can have several keys, and may have been imported before.

use std::collections::BTreeMap;

use linkmill_model::job::Outcome;
use linkmill_model::{
    Creation, Draft, ImportNews, Imported, Link, LinkId, Problem, Warning, WarningCode, quote,
};
use linkmill_store::repo::links;
use linkmill_store::{Result, with_retries};

use super::parts::{Campaigns, CheckedRow, Slot, generation_of};
use crate::claim::Found;
use crate::rows::ChunkContext;

type Rows = [Result<CheckedRow, Problem>];

pub struct PlannedImport {
    position: usize,
    past: Imported,
    pub aliases: Vec<LinkId>,
}

/// What one of a row's keys is to the row. The row claims the one that comes first here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KeyState {
    Ours,
    /// It leads to the row's destination, but its link has a key that the row lacks.
    PerhapsOurs,
    Free,
    Taken,
}

fn id_of(draft: &Draft) -> Option<LinkId> {
    Some(LinkId { domain: draft.domain.clone(), key: draft.key.clone()? })
}

fn key_taken(id: &LinkId) -> Warning {
    WarningCode::KeyNotImported
        .because(format!("the key {} is taken by another link", quote(id.key.as_str())))
}

impl PlannedImport {
    pub fn of(position: usize, draft: &Draft, aliases: Vec<Draft>) -> Option<Self> {
        let past = (**draft.imported.as_ref()?).clone();
        Some(Self { position, past, aliases: aliases.iter().filter_map(id_of).collect() })
    }
}

/// An imported link keeps its old host only if that is a domain of the workspace, which can change
/// between two starts of its chunk. This keeps each row to the domain on which it has made its link.
pub async fn keep_first_domains(context: &ChunkContext<'_>, rows: &mut Rows) -> Result<()> {
    let mut drafts = Vec::new();
    for (index, row) in rows.iter_mut().enumerate() {
        let links = row.iter_mut().flat_map(|row| &mut row.creation.links);
        drafts.extend(
            links
                .flat_map(|link| [&mut link.draft].into_iter().chain(&mut link.aliases))
                .map(|draft| (index, draft)),
        );
    }
    let (mut places, mut ids) = (Vec::new(), Vec::new());
    for (position, (_, draft)) in drafts.iter().enumerate() {
        let former_host = draft.imported.as_ref().and_then(|imported| imported.former_host.as_ref());
        if let Some((former_host, key)) = former_host.zip(draft.key.as_ref()) {
            for domain in [former_host, &draft.domain] {
                places.push(position);
                ids.push(LinkId {
                    domain: context.config.site.stored_form(domain.clone()),
                    key: key.clone(),
                });
            }
        }
    }
    let found = with_retries(|| links::get_many(context.engine.db(), &ids)).await?;
    for ((position, id), link) in places.into_iter().zip(ids).zip(found) {
        let (index, draft) = &mut drafts[position];
        if link.is_some_and(|link| link.origin == context.origin(*index)) {
            draft.domain = id.domain;
            draft.imported.iter_mut().for_each(|imported| imported.former_host = None);
        }
    }
    Ok(())
}

/// Has each row with several keys claim the one under which its link exists, or else the first that is free.
/// Only free keys stay as its aliases.
pub async fn choose_first_keys(
    context: &ChunkContext<'_>,
    rows: &mut Rows,
    campaigns: &Campaigns,
) -> Result<()> {
    let mut with_aliases = Vec::new();
    for (index, row) in rows.iter_mut().enumerate() {
        if let Ok(CheckedRow { creation, .. }) = row
            && let [link] = &mut creation.links[..]
            && !link.aliases.is_empty()
        {
            creation.warning = place_aliases(context, link).or(creation.warning.take());
            with_aliases.push((index, link, &mut creation.warning));
        }
    }
    let ids_of =
        |link: &Creation| Vec::from_iter([&link.draft].into_iter().chain(&link.aliases).filter_map(id_of));
    let all_ids: Vec<_> = with_aliases.iter().flat_map(|(_, link, _)| ids_of(link)).collect();
    let mut all_found = with_retries(|| links::get_many(context.engine.db(), &all_ids)).await?.into_iter();

    let mut asked_for = BTreeMap::new();
    for (index, link, warning) in with_aliases {
        let (ids, origin) = (ids_of(link), context.origin(index));
        let mut wanted =
            Link::new(link.draft.clone(), context.job.workspace.clone(), origin, 0, context.job.created_at);
        wanted.generation = generation_of(campaigns, link.draft.campaign.as_ref());
        let found: Vec<_> = all_found.by_ref().take(ids.len()).collect();
        // A link's records are written together, but one can become readable before another.
        let under = |id: &LinkId, own| {
            Option::as_ref(own).or_else(|| found.iter().flatten().find(|link| link.ids.contains(id)))
        };
        // Links of two old hosts can have one key and one destination, and still be two links.
        let is_other_link =
            |found| link.draft.imported.iter().any(|past| past.clash_with(found, origin).is_some());
        let state_of = |(id, own)| match under(id, own) {
            // An earlier row wants it. If that has the same keys, this row will find its link.
            None if asked_for.get(id).is_some_and(|earlier| *earlier != ids) => KeyState::Taken,
            None => KeyState::Free,
            Some(found) if found.origin == origin => KeyState::Ours,
            Some(found) if is_other_link(found) || !found.is_import_of(&wanted) => KeyState::Taken,
            Some(found) if found.ids.iter().all(|id| ids.contains(id)) => KeyState::Ours,
            Some(_) => KeyState::PerhapsOurs,
        };
        let states: Vec<_> = ids.iter().zip(&found).map(state_of).collect();
        for id in &ids {
            asked_for.entry(id.clone()).or_insert_with(|| ids.clone());
        }
        let Some((first, &best)) = states.iter().enumerate().min_by_key(|(_, state)| **state) else {
            continue;
        };
        let is_lost = |state: KeyState| state != best && state != KeyState::Free;
        let lost = ids.iter().zip(&states).find(|(_, state)| is_lost(**state));
        *warning = lost.map(|(id, _)| key_taken(id)).or(warning.take());
        let drafts = [link.draft.clone()].into_iter().chain(std::mem::take(&mut link.aliases));
        for (position, (draft, state)) in drafts.zip(states).enumerate() {
            if position == first {
                link.draft = draft;
            } else if state == KeyState::Free {
                link.aliases.push(draft);
            }
        }
    }
    Ok(())
}

/// Two old hosts can both end up on one domain, and their keys then be one.
fn place_aliases(context: &ChunkContext<'_>, link: &mut Creation) -> Option<Warning> {
    let (mut seen, mut warning) = (vec![id_of(&link.draft)], None);
    link.aliases.retain_mut(|alias| {
        if let Err(problem) = context.config.place(&context.job.workspace, alias) {
            warning = Some(WarningCode::KeyNotImported.because(problem.message));
            return false;
        }
        let is_new = !seen.contains(&id_of(alias));
        seen.push(id_of(alias));
        is_new
    });
    warning
}

/// Gives the links their aliases, and brings the click totals of those that existed up to date. `existing`
/// must be sorted by position.
pub async fn complete(
    context: &ChunkContext<'_>,
    imports: Vec<PlannedImport>,
    existing: &[(usize, Found)],
    slots: &mut [Slot],
) -> Result<()> {
    if imports.is_empty() {
        return Ok(());
    }
    // A link adds its total to the tallies when it is listed, so that must not be the raised one.
    let to_list: Vec<_> = existing.iter().map(|(_, found)| (found.id.clone(), found.link.clone())).collect();
    with_retries(|| context.engine.jobs().make_sure_are_listed(&to_list)).await?;
    let existing_at = |position: usize| {
        existing.binary_search_by_key(&position, |(at, _)| *at).ok().map(|at| &*existing[at].1.link)
    };
    let exported = imports
        .iter()
        .filter(|import| import.past.is_from_linkmill)
        .filter_map(|import| existing_at(import.position));
    let exported: Vec<_> = exported.collect();
    let mut own_clicks = with_retries(|| context.engine.links().own_clicks(&exported)).await?.into_iter();

    let (mut positions, mut all_news) = (Vec::new(), Vec::new());
    for PlannedImport { position, past, aliases } in imports {
        let old = existing_at(position);
        let counted_here =
            if past.is_from_linkmill && old.is_some() { own_clicks.next().unwrap_or(0) } else { 0 };
        let Some(link) = slots[position].outcome.links().first().cloned() else { continue };
        if let Some(old) = old {
            let (origin, outcome) = (context.origin(slots[position].row), &mut slots[position].outcome);
            if let Some(problem) = past.clash_with(old, origin) {
                *outcome = Outcome::Failed(problem);
                continue;
            }
            *outcome = outcome.clone().with_warning(past.warning_if_open(old, context.rules()));
        }
        let (clicks, spent) =
            (past.clicks.saturating_sub(counted_here), past.spent.saturating_sub(counted_here));
        let news = ImportNews { link, origin: context.origin(slots[position].row), aliases, clicks, spent };
        if old.map_or(!news.aliases.is_empty(), |old| news.has_changed(&news.apply(old))) {
            positions.push(position);
            all_news.push(news);
        }
    }
    let links = with_retries(|| context.engine.links().apply_import(context.chunk, &all_news)).await?;
    for ((position, news), link) in positions.into_iter().zip(all_news).zip(links) {
        let (Some(link), outcome) = (link, &mut slots[position].outcome) else { continue };
        let lost = news.aliases.iter().find(|alias| !link.ids.contains(alias)).map(key_taken);
        let warning = lost.or(outcome.warning().cloned());
        let is_new = link.origin == news.origin;
        let plain = if is_new {
            Outcome::Created
        } else if news.has_changed(&link) {
            Outcome::Updated
        } else {
            Outcome::Existing
        };
        *outcome = plain(news.link).with_warning(warning);
    }
    Ok(())
}
