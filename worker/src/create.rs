//! Rows that make links.

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Draft, Link, LinkId, Order, Problem, Serial, Standing};
use linkmill_store::{Made, Result, patiently};

use crate::Worker;
use crate::chunk::{Context, Orders, Processed};
use crate::claim::{Claim, Settled};

/// A row's draft, with the row's index in its chunk.
type Drafted = (usize, Draft);

impl Worker {
    pub(crate) async fn create(&self, context: &Context<'_>, orders: Orders) -> Result<Processed> {
        let mut processed =
            Processed { outcomes: Vec::with_capacity(orders.len()), made: Vec::with_capacity(orders.len()) };
        let (mut drafts, mut twins) = (Vec::with_capacity(orders.len()), Vec::new());
        for (index, order) in orders.into_iter().enumerate() {
            processed.outcomes.push(match order {
                Ok(Order::Create { draft, twin }) => {
                    drafts.push((index, draft));
                    twins.extend(twin.map(|twin| (index, *twin)));
                    // Holds the place of the outcome that its claim will give it.
                    Outcome::Canceled
                }
                Ok(Order::Update { .. }) => Outcome::abandoned(),
                Err(problem) => Outcome::Failed(problem),
            });
        }
        for (index, outcome) in self.make(context, drafts, &mut processed.made).await? {
            processed.outcomes[index] = outcome;
        }
        twins.retain(|(index, _)| processed.outcomes[*index].link().is_some());
        for (index, outcome) in self.make(context, twins, &mut processed.made).await? {
            if outcome.problem().is_some() {
                processed.outcomes[index] = outcome;
            }
        }
        Ok(processed)
    }

    /// Gives each draft its outcome, and adds the new links to `made`, in the order of their rows.
    async fn make(
        &self,
        context: &Context<'_>,
        drafts: Vec<Drafted>,
        made: &mut Vec<Made>,
    ) -> Result<Vec<(usize, Outcome)>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let serials = patiently(|| self.db.links().take_serials(drafts.len())).await?;
        let (mut outcomes, mut claims) = (Vec::with_capacity(drafts.len()), Vec::with_capacity(drafts.len()));
        for ((index, draft), serial) in drafts.into_iter().zip(serials) {
            match self.prepare(context, index, draft, serial) {
                Ok(claim) => claims.push(claim),
                Err(problem) => outcomes.push((index, Outcome::Failed(problem))),
            }
        }

        let mut existing = Vec::new();
        for (index, settled) in self.settle(claims).await? {
            match settled {
                Settled::Created(link) => {
                    outcomes.push((index, Outcome::Created(link.id.clone())));
                    made.push(link);
                }
                Settled::Imported(id) => outcomes.push((index, Outcome::Existing(id))),
                Settled::Existing(id, link) => existing.push((index, id, link)),
                Settled::Failed(problem) => outcomes.push((index, Outcome::Failed(problem))),
            }
        }
        let links: Vec<&Link> = existing.iter().map(|(_, _, link)| &**link).collect();
        let spent = patiently(|| self.db.links().spent(&links)).await?;
        outcomes.extend(
            existing
                .into_iter()
                .zip(spent)
                .map(|((index, id, link), spent)| (index, if_live(context, id, &link, spent))),
        );
        Ok(outcomes)
    }

    fn prepare(
        &self,
        context: &Context<'_>,
        index: usize,
        mut draft: Draft,
        serial: Serial,
    ) -> std::result::Result<Claim, Problem> {
        let Context { job, directory, .. } = context;
        directory.place(&job.workspace, &mut draft)?;
        // By the job's time, not the clock's, so that a replay decides as the first start did.
        let refusal = match directory.admit(&job.workspace, &draft, job.created_at) {
            Err(problem) if !context.is_replay => return Err(problem),
            admitted => admitted.err(),
        };
        Ok(Claim::new(&self.keys, job, index, context.origin(index), draft, serial, refusal))
    }
}

/// Nobody should be handed a link that is known to be dead.
fn if_live(context: &Context<'_>, id: LinkId, link: &Link, spent: u64) -> Outcome {
    let why = match link.standing(context.directory, spent, context.job.created_at) {
        Standing::Paused => "is paused: resume it",
        Standing::UsedUp => "has no clicks left: raise its maxClicks",
        _ => return Outcome::Existing(id),
    };
    let url = context.directory.site.short_url(&id);
    Outcome::Failed(
        Code::LinkEnded.because(format!("this link exists as {url} and {why}, or ask for a unique one")),
    )
}
