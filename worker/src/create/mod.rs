//! Rows that make links. All of a row's links are checked before any of their keys is claimed.

mod existing;
mod imports;
mod parts;
mod plan;

use linkmill_engine::CreatedLink;
use linkmill_model::Code;
use linkmill_model::job::Outcome;
use linkmill_store::Result;
use linkmill_store::repo::links::Serials;

use self::parts::Slot;
use self::plan::ChunkPlan;
use crate::claim::{Verdict, claim_all};
use crate::rows::{ChunkContext, ChunkResults, RowActions};

pub async fn create_links(
    context: &ChunkContext<'_>,
    serials: &Serials,
    actions: RowActions,
) -> Result<ChunkResults> {
    let mut plan = ChunkPlan::new(context, serials, actions).await?;
    existing::refuse_rows_with_an_ended_link(context, &mut plan).await?;
    let ChunkPlan { rows, claims, mut slots, mut existing, imports } = plan;

    let mut results = ChunkResults::default();
    for (position, verdict) in claim_all(context.engine.db(), claims).await? {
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
    Ok(verdicts.filter_map(|(_, it)| if let Verdict::Created(link) = it { Some(link) } else { None }).collect())
}
