//! Rows that make links.

use linkmill_model::job::Outcome;
use linkmill_model::{Campaign, Code, Draft, Link, LinkId, LinkStatus, Problem, RowAction, Serial};
use linkmill_store::repo::links::{self, Serials};
use linkmill_store::{Result, with_retries};

use crate::claim::{Claim, Verdict, claim_all};
use crate::rows::{ChunkContext, ChunkResults, RowActions, campaign_deleted};

/// A value, with the index in its chunk of the row that it belongs to.
type ForRow<T> = (usize, T);

pub async fn create_links(
    context: &ChunkContext<'_>,
    serials: &Serials,
    actions: RowActions,
) -> Result<ChunkResults> {
    let rows = actions.len();
    let (mut outcomes, mut results) = (Vec::with_capacity(rows), ChunkResults::default());
    let (mut drafts, mut aliases) = (Vec::with_capacity(rows), Vec::new());
    for (index, action) in actions.into_iter().enumerate() {
        match action {
            Ok(RowAction::Create { draft, alias }) => {
                drafts.push((index, draft));
                aliases.extend(alias.map(|alias| (index, *alias)));
                // A placeholder, until the row's claim gives it its outcome.
                outcomes.push(Outcome::Canceled);
            }
            Ok(RowAction::Update { .. }) => outcomes.push(Outcome::abandoned()),
            Err(problem) => outcomes.push(Outcome::Failed(problem)),
        }
    }
    for (index, outcome) in create(context, serials, drafts, &mut results).await? {
        outcomes[index] = outcome;
    }
    // A row gets its alias only if it got its link, and fails if the alias does.
    aliases.retain(|(index, _)| outcomes[*index].link().is_some());
    for (index, outcome) in create(context, serials, aliases, &mut results).await? {
        if outcome.problem().is_some() {
            outcomes[index] = outcome;
        }
    }
    Ok(ChunkResults { outcomes, ..results })
}

/// Gives each draft its outcome, and adds its link to `results`, the new ones in the order of their rows.
async fn create(
    context: &ChunkContext<'_>,
    serials: &Serials,
    drafts: Vec<ForRow<Draft>>,
    results: &mut ChunkResults,
) -> Result<Vec<ForRow<Outcome>>> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let db = context.engine.db();
    let serials = with_retries(|| serials.take(db, drafts.len())).await?;
    let names = || drafts.iter().filter_map(|(_, draft)| draft.campaign.as_ref()).collect();
    let campaigns =
        with_retries(|| context.engine.campaigns().to_join(&context.job.workspace, names())).await?;
    let drafts = if context.is_replay { where_first_placed(context, drafts).await? } else { drafts };
    let (mut outcomes, mut claims) = (Vec::with_capacity(drafts.len()), Vec::with_capacity(drafts.len()));
    for ((index, draft), serial) in drafts.into_iter().zip(serials) {
        let campaign = draft.campaign.as_ref().and_then(|name| campaigns.get(name));
        match prepare(context, index, draft, campaign, serial) {
            Ok(claim) => claims.push(claim),
            Err(problem) => outcomes.push((index, Outcome::Failed(problem))),
        }
    }

    let mut existing = Vec::new();
    for (row, verdict) in claim_all(db, claims).await? {
        let index = (row - context.first_row) as usize;
        match verdict {
            Verdict::Created(link) => {
                outcomes.push((index, Outcome::Created(link.id.clone())));
                results.created.push(link);
            }
            Verdict::Imported(id, link) => {
                outcomes.push((index, Outcome::Existing(id.clone())));
                results.existing.push((id, link));
            }
            Verdict::Existing(id, link) => existing.push((index, id, link)),
            Verdict::Failed(problem) => outcomes.push((index, Outcome::Failed(problem))),
        }
    }
    let existing_links: Vec<&Link> = existing.iter().map(|(_, _, link)| &**link).collect();
    let spent = with_retries(|| links::spent_clicks(db, &existing_links)).await?;
    for ((index, id, link), spent) in existing.into_iter().zip(spent) {
        outcomes.push((index, outcome_of_existing(context, id.clone(), &link, spent)));
        results.existing.push((id, link));
    }
    Ok(outcomes)
}

fn prepare(
    context: &ChunkContext<'_>,
    index: usize,
    mut draft: Draft,
    campaign: Option<&Campaign>,
    serial: Serial,
) -> Result<Claim, Problem> {
    let ChunkContext { job, config, .. } = context;
    let is_open = campaign.is_none_or(|campaign| campaign.is_open_to(job));
    // The job's time is used and not the clock's, so that a replay decides as the first start did.
    let checked = (config.place(&job.workspace, &mut draft))
        .and_then(|()| if is_open { Ok(()) } else { Err(campaign_deleted()) })
        .and_then(|()| config.admit(&job.workspace, &draft, job.created_at));
    let refusal = context.refusal_to_keep(checked)?;
    let claim = Claim::new(context.engine.key_maker(), job, context.origin(index), draft, serial, refusal);
    Ok(claim.made_in(context.chunk.chunk, campaign.map_or(0, |campaign| campaign.generation)))
}

/// An imported link keeps its old host only if that is a domain of the workspace, which can change
/// between two starts of its chunk. This keeps each row to the domain on which it has made its link.
async fn where_first_placed(
    context: &ChunkContext<'_>,
    mut drafts: Vec<ForRow<Draft>>,
) -> Result<Vec<ForRow<Draft>>> {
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
    Ok(drafts)
}

/// Nobody should be handed a link that is known not to redirect.
fn outcome_of_existing(context: &ChunkContext<'_>, id: LinkId, link: &Link, spent: u64) -> Outcome {
    let why = match link.status(context.config, spent, context.job.created_at) {
        LinkStatus::Paused => "is paused: resume it",
        LinkStatus::UsedUp => "has no clicks left: raise its maxClicks",
        _ => return Outcome::Existing(id),
    };
    let url = context.config.site.short_url(&id);
    let message = format!("this link exists as {url} and {why}, or ask for a unique one");
    Outcome::Failed(Code::LinkEnded.because(message))
}
