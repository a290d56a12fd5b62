//! Finding each link its key: try one, look at what is in the way, and move on if that is another link.

mod judge;
#[cfg(test)]
mod tests;

use futures_util::future::try_join_all;
use linkmill_model::Link;
use linkmill_store::repo::links;
use linkmill_store::{Db, Result, with_retries};

pub use self::judge::{Claim, Found, Verdict};

/// Gives each claim's verdict with its position, in the order of those.
pub async fn claim_all(db: &Db, mut open: Vec<Claim>) -> Result<Vec<(usize, Verdict)>> {
    let mut verdicts = Vec::with_capacity(open.len());
    let mut new_hints = Vec::new();
    while !open.is_empty() {
        // Most chunks have a rude key. To pass those first takes a read, and spares the chunk a second write.
        let has_rude_keys = open.iter().any(Claim::has_rude_key);
        let is_due = |claim: &Claim| claim.has_rude_key() == has_rude_keys;
        let due = Vec::from_iter(open.iter().filter(|claim| is_due(claim)));
        let mut in_the_way = try_keys(db, &due).await?.into_iter();
        open.retain_mut(|claim| {
            if !is_due(claim) {
                return true;
            }
            let Some(verdict) = claim.judge(in_the_way.next().flatten()) else { return true };
            new_hints.extend(claim.hint_to_keep());
            verdicts.push((claim.position, verdict));
            false
        });
        follow_hints(db, &mut open).await?;
    }
    let raise = |(chain, attempt): &([u8; 32], u32)| {
        let (chain, attempt) = (*chain, *attempt);
        async move { with_retries(|| links::raise_chain_hint(db, &chain, attempt)).await }
    };
    try_join_all(new_hints.iter().map(raise)).await?;
    verdicts.sort_by_key(|(position, _)| *position);
    Ok(verdicts)
}

/// Takes each claim's key if it is free, and otherwise gives the link that has it. A claim that has
/// been refused, or whose key is rude, only looks.
async fn try_keys(db: &Db, claims: &[&Claim]) -> Result<Vec<Option<Box<Link>>>> {
    let only_looks = |claim: &Claim| claim.is_refused() || claim.has_rude_key();
    let taking = claims.iter().filter(|claim| !only_looks(claim));
    let to_take: Vec<_> = taking.map(|claim| (&claim.id, &claim.wanted)).collect();
    let looking = claims.iter().filter(|claim| only_looks(claim));
    let to_look_at: Vec<_> = looking.map(|claim| claim.id.clone()).collect();

    let mut taken = with_retries(|| links::claim(db, &to_take)).await?.into_iter();
    let mut looked_at = with_retries(|| links::get_many(db, &to_look_at)).await?.into_iter();
    let answer = |claim: &&Claim| {
        if only_looks(claim) { looked_at.next().flatten().map(Box::new) } else { taken.next().flatten() }
    };
    Ok(claims.iter().map(answer).collect())
}

async fn follow_hints(db: &Db, open: &mut [Claim]) -> Result<()> {
    let (chains, claims): (Vec<_>, Vec<_>) =
        open.iter_mut().filter_map(|claim| Some((claim.chain_that_needs_hint()?, claim))).unzip();
    let hints = with_retries(|| links::chain_hints(db, &chains)).await?;
    for (claim, hint) in claims.into_iter().zip(hints) {
        claim.skip_to(hint);
    }
    Ok(())
}
