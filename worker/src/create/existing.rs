//! Rows that are given a link that exists. Nobody should be handed one that is known not to redirect.

use std::collections::BTreeMap;

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Link, LinkId, LinkStatus, Problem};
use linkmill_store::repo::links;
use linkmill_store::{Result, with_retries};

use super::parts::Slot;
use super::plan::ChunkPlan;
use crate::claim::Found;
use crate::rows::ChunkContext;

/// A row with several links fails whole, so it looks for an ended one before it claims the others.
pub async fn refuse_rows_with_an_ended_link(context: &ChunkContext<'_>, plan: &mut ChunkPlan) -> Result<()> {
    if plan.slots.windows(2).all(|pair| pair[0].row != pair[1].row) {
        return Ok(());
    }
    let ids: Vec<_> = plan.claims.iter().map(|claim| claim.id.clone()).collect();
    let in_the_way = with_retries(|| links::get_many(context.engine.db(), &ids)).await?;
    let would_be_given = plan.claims.iter().zip(&in_the_way).filter_map(|(claim, link)| {
        link.as_ref()
            .filter(|link| claim.would_be_given(link))
            .map(|link| (claim.position, (&claim.id, link)))
    });
    let kept = plan.existing.iter().map(|(position, found)| (*position, (&found.id, &*found.link)));
    let (positions, known): (Vec<_>, Vec<_>) = would_be_given.chain(kept).unzip();
    let refusals = positions.into_iter().zip(refusals_of(context, &known).await?);
    let by_row: BTreeMap<_, _> =
        refusals.filter_map(|(position, refusal)| Some((plan.slots[position].row, refusal?))).collect();
    for claim in &mut plan.claims {
        by_row.get(&plan.slots[claim.position].row).into_iter().for_each(|problem| claim.refuse(problem));
    }
    Ok(())
}

/// Gives each of these slots its outcome.
pub async fn settle(
    context: &ChunkContext<'_>,
    existing: &[(usize, Found)],
    slots: &mut [Slot],
) -> Result<()> {
    let known: Vec<_> = existing.iter().map(|(_, found)| (&found.id, &*found.link)).collect();
    for ((position, found), refusal) in existing.iter().zip(refusals_of(context, &known).await?) {
        // An import brings in ended links too.
        slots[*position].outcome = match refusal.filter(|_| !found.is_imported) {
            Some(problem) => Outcome::Failed(problem),
            None => Outcome::Existing(found.id.clone()).with_warning(found.warning.clone()),
        };
    }
    Ok(())
}

async fn refusals_of(context: &ChunkContext<'_>, known: &[(&LinkId, &Link)]) -> Result<Vec<Option<Problem>>> {
    let records: Vec<_> = known.iter().map(|&(_, link)| link).collect();
    let spent = with_retries(|| links::spent_clicks(context.engine.db(), &records)).await?;
    let refusal = |(&(id, link), spent): (&(&LinkId, &Link), u64)| {
        let why = match link.status(context.config, spent, context.job.created_at) {
            LinkStatus::Paused => "is paused: resume it",
            LinkStatus::UsedUp => "has no clicks left: raise its maxClicks",
            _ => return None,
        };
        let url = context.config.site.short_url(id);
        Some(Code::LinkEnded.because(format!("this link exists as {url} and {why}, or ask for a unique one")))
    };
    Ok(known.iter().zip(spent).map(refusal).collect())
}
