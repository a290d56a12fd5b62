//! Rows that make links.

use linkmill_engine::CreatedLink;
use linkmill_model::job::Outcome;
use linkmill_model::{Code, Draft, Link, LinkId, LinkStatus, Problem, RowAction, Serial};
use linkmill_store::repo::links::{self, Serials};
use linkmill_store::{Result, with_retries};

use crate::claim::{Claim, Verdict, claim_all};
use crate::rows::{ChunkContext, ChunkResults, RowActions};

/// A value, with the index in its chunk of the row that it belongs to.
type ForRow<T> = (usize, T);

pub async fn create_links(
    context: &ChunkContext<'_>,
    serials: &Serials,
    actions: RowActions,
) -> Result<ChunkResults> {
    let rows = actions.len();
    let (mut outcomes, mut created) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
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
    for (index, outcome) in create(context, serials, drafts, &mut created).await? {
        outcomes[index] = outcome;
    }
    // A row gets its alias only if it got its link, and fails if the alias does.
    aliases.retain(|(index, _)| outcomes[*index].link().is_some());
    for (index, outcome) in create(context, serials, aliases, &mut created).await? {
        if outcome.problem().is_some() {
            outcomes[index] = outcome;
        }
    }
    Ok(ChunkResults { outcomes, created })
}

/// Gives each draft its outcome, and adds the new links to `created` in the order of their rows.
async fn create(
    context: &ChunkContext<'_>,
    serials: &Serials,
    drafts: Vec<ForRow<Draft>>,
    created: &mut Vec<CreatedLink>,
) -> Result<Vec<ForRow<Outcome>>> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let db = context.engine.db();
    let serials = with_retries(|| serials.take(db, drafts.len())).await?;
    let (mut outcomes, mut claims) = (Vec::with_capacity(drafts.len()), Vec::with_capacity(drafts.len()));
    for ((index, draft), serial) in drafts.into_iter().zip(serials) {
        match prepare(context, index, draft, serial) {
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
                created.push(link);
            }
            Verdict::Imported(id) => outcomes.push((index, Outcome::Existing(id))),
            Verdict::Existing(id, link) => existing.push((index, id, link)),
            Verdict::Failed(problem) => outcomes.push((index, Outcome::Failed(problem))),
        }
    }
    let existing_links: Vec<&Link> = existing.iter().map(|(_, _, link)| &**link).collect();
    let spent = with_retries(|| links::spent_clicks(db, &existing_links)).await?;
    for ((index, id, link), spent) in existing.into_iter().zip(spent) {
        outcomes.push((index, outcome_of_existing(context, id, &link, spent)));
    }
    Ok(outcomes)
}

fn prepare(
    context: &ChunkContext<'_>,
    index: usize,
    mut draft: Draft,
    serial: Serial,
) -> Result<Claim, Problem> {
    let ChunkContext { job, config, .. } = context;
    config.place(&job.workspace, &mut draft)?;
    // The job's time is used and not the clock's, so that a replay decides as the first start did.
    let refusal = match config.admit(&job.workspace, &draft, job.created_at) {
        Err(problem) if !context.is_replay => return Err(problem),
        admitted => admitted.err(),
    };
    Ok(Claim::new(context.engine.key_maker(), job, context.origin(index), draft, serial, refusal))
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
