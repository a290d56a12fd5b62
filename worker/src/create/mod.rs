//! Rows that make links. All of a row's links are checked before any of their keys is claimed.

mod existing;
mod imports;
mod parts;
mod plan;

use linkmill_engine::CreatedLink;
use linkmill_model::Code;
use linkmill_model::job::Outcome;
use linkmill_store::repo::links::Serials;
use linkmill_store::repo::spellings::{self, KeyMatch};
use linkmill_store::{Result, with_retries};

use self::parts::Slot;
use self::plan::ChunkPlan;
use crate::claim::{Claim, Verdict, claim_all};
use crate::rows::{ChunkContext, ChunkResults, RowActions};

pub async fn create_links(
    context: &ChunkContext<'_>,
    serials: &Serials,
    actions: RowActions,
) -> Result<ChunkResults> {
    let mut plan = ChunkPlan::new(context, serials, actions).await?;
    existing::refuse_rows_with_an_ended_link(context, &mut plan).await?;
    let ChunkPlan { rows, claims, mut slots, mut existing, imports } = plan;

    let key_matches: Vec<_> = claims.iter().map(Claim::key_match).collect();
    let verdicts = claim_all(context.engine.db(), claims).await?;
    let created = verdicts.iter().zip(key_matches).filter_map(|((_, verdict), key_match)| match verdict {
        Verdict::Created(link) => Some((&link.id, key_match)),
        _ => None,
    });
    let aliases = imports.iter().flat_map(|import| &import.aliases).map(|id| (id, KeyMatch::Exact));
    let new_keys: Vec<_> = created.chain(aliases).collect();
    with_retries(|| spellings::note(context.engine.db(), &new_keys)).await?;

    let mut results = ChunkResults::default();
    for (position, verdict) in verdicts {
        match verdict {
            Verdict::Created(link) => {
                slots[position].outcome = Outcome::Created(link.id.clone());
                results.created.push(link);
            }
            Verdict::Existing(found) => existing.push((position, found)),
            Verdict::Failed(problem) => slots[position].outcome = Outcome::Failed(problem),
        }
    }
    existing.sort_by_key(|(position, _)| *position);
    existing::settle(context, &existing, &mut slots).await?;
    imports::complete(context, imports, &existing, &mut slots).await?;
    results.existing = existing.into_iter().map(|(_, found)| (found.id, found.link)).collect();

    let mut slots = slots.into_iter().peekable();
    for (index, row) in rows.into_iter().enumerate() {
        let of_links: Vec<_> = std::iter::from_fn(|| slots.next_if(|slot: &Slot| slot.row == index))
            .map(|slot| slot.outcome)
            .collect();
        results.outcomes.push(
            row.map_or_else(Outcome::Failed, |warning| Outcome::of_links(of_links).with_warning(warning)),
        );
    }
    Ok(results)
}

/// The links that any start of this chunk has made. It makes none.
pub async fn links_made_earlier(
    context: &ChunkContext<'_>,
    serials: &Serials,
    actions: RowActions,
) -> Result<Vec<CreatedLink>> {
    let ChunkPlan { mut claims, .. } = ChunkPlan::new(context, serials, actions).await?;
    let refusal = Code::ChunkFailed.because("the chunk has ended");
    claims.iter_mut().for_each(|claim| claim.refuse(&refusal));
    let verdicts = claim_all(context.engine.db(), claims).await?.into_iter();
    Ok(verdicts
        .filter_map(|(_, it)| if let Verdict::Created(link) = it { Some(link) } else { None })
        .collect())
}
