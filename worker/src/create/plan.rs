//! From what a chunk's rows ask for to the claims of their keys.

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Creation, Problem, RowAction, RowCreation, Serial, Warning};
use linkmill_store::repo::links::Serials;
use linkmill_store::{Result, with_retries};

use super::imports::{self, PlannedImport};
use super::parts::{Campaigns, CheckedRow, Slot, generation_of};
use crate::claim::{Claim, Found};
use crate::rows::{ChunkContext, RowActions, campaign_deleted};

#[derive(Default)]
pub struct ChunkPlan {
    /// For each row, its warning, or why it has failed before it got any slot.
    pub rows: Vec<Result<Option<Warning>, Problem>>,
    /// In the order of the rows.
    pub slots: Vec<Slot>,
    pub claims: Vec<Claim>,
    /// The links that rows came with.
    pub existing: Vec<(usize, Found)>,
    pub imports: Vec<PlannedImport>,
}

impl ChunkPlan {
    pub async fn new(context: &ChunkContext<'_>, serials: &Serials, actions: RowActions) -> Result<Self> {
        let understood = |action| match action? {
            RowAction::Create(creation) => Ok(CheckedRow { creation, refusal: None, kept: Vec::new() }),
            RowAction::Update(_) => Err(Code::ChunkFailed.because("an update is no new link")),
        };
        let mut rows: Vec<Result<CheckedRow, Problem>> = actions.into_iter().map(understood).collect();
        let links = || rows.iter().flatten().flat_map(|row| &row.creation.links);
        let mut serials = with_retries(|| serials.take(context.engine.db(), links().count())).await?;
        let names = || links().filter_map(|link| link.draft.campaign.as_ref()).collect();
        let campaigns =
            with_retries(|| context.engine.campaigns().to_join(&context.job.workspace, names())).await?;

        if context.is_replay {
            imports::keep_first_domains(context, &mut rows).await?;
        }
        rows.iter_mut()
            .flatten()
            .for_each(|row| row.refusal = admit(context, &mut row.creation, &campaigns).err());
        find_kept_links(context, &mut rows).await?;
        imports::choose_first_keys(context, &mut rows, &campaigns).await?;
        if !context.job.status.has_ended() {
            begin_using_domains(context, &mut rows).await?;
        }

        let mut plan = Self { claims: Vec::with_capacity(serials.clone().count()), ..Self::default() };
        for row in rows {
            let row = match row {
                Ok(CheckedRow { refusal: Some(problem), .. }) if !context.is_replay => Err(problem),
                row => row.map(|row| plan.add(context, row, &campaigns, &mut serials)),
            };
            plan.rows.push(row);
        }
        Ok(plan)
    }

    /// Gives the row's warning.
    fn add(
        &mut self,
        context: &ChunkContext<'_>,
        row: CheckedRow,
        campaigns: &Campaigns,
        serials: &mut impl Iterator<Item = Serial>,
    ) -> Option<Warning> {
        let (index, mut kept) = (self.rows.len(), row.kept.into_iter());
        for (Creation { draft, aliases, .. }, serial) in row.creation.links.into_iter().zip(serials) {
            let position = self.slots.len();
            // A placeholder, until the link is made or found.
            self.slots.push(Slot { row: index, outcome: Outcome::Canceled });
            if let Some((id, link)) = kept.next().flatten() {
                let warning = link.warning_if_it_lacks(draft.title.as_deref(), &draft.tags);
                self.existing.push((position, Found { id, link, warning, is_imported: false }));
                continue;
            }
            self.imports.extend(PlannedImport::of(position, &draft, aliases));
            let generation = generation_of(campaigns, draft.campaign.as_ref());
            let claim = Claim::new(
                context.engine.key_maker(),
                context.job,
                context.origin(index),
                draft,
                serial,
                row.refusal.clone(),
            );
            self.claims.push(claim.made_in(context.chunk.chunk, position, generation));
        }
        row.creation.warning
    }
}

fn admit(
    context: &ChunkContext<'_>,
    creation: &mut RowCreation,
    campaigns: &Campaigns,
) -> Result<(), Problem> {
    let admitted = creation.admit(context.rules());
    let mut joined = creation.links.iter().filter_map(|link| campaigns.get(link.draft.campaign.as_ref()?));
    if joined.all(|campaign| campaign.is_open_to(context.job)) { admitted } else { Err(campaign_deleted()) }
}

/// A domain can go to another workspace until it has a link, and may have since the configuration was read.
async fn begin_using_domains(
    context: &ChunkContext<'_>,
    rows: &mut [Result<CheckedRow, Problem>],
) -> Result<()> {
    let (domains, workspace) = (context.engine.domains(), &context.job.workspace);
    for entry in context.config.domains().filter(|entry| entry.is_unused && entry.serves(workspace)) {
        let is_on_it = |row: &&mut CheckedRow| {
            let mut drafts =
                row.creation.links.iter().flat_map(|link| link.aliases.iter().chain([&link.draft]));
            row.refusal.is_none() && drafts.any(|draft| draft.domain == entry.name)
        };
        let on_it: Vec<_> = rows.iter_mut().flatten().filter(is_on_it).collect();
        if !on_it.is_empty() && !with_retries(|| domains.begin_using(workspace, &entry.name)).await? {
            let problem = Code::DomainUnknown.because(format!("{} has just been removed", entry.name));
            on_it.into_iter().for_each(|row| row.refusal = Some(problem.clone().with_field("domain")));
        }
    }
    Ok(())
}

async fn find_kept_links(context: &ChunkContext<'_>, rows: &mut [Result<CheckedRow, Problem>]) -> Result<()> {
    let has_short_url = |row: &&mut CheckedRow| {
        row.refusal.is_none() && row.creation.links.iter().any(|link| link.earlier.is_some())
    };
    let rows: Vec<_> = rows.iter_mut().flatten().filter(has_short_url).collect();
    let creations: Vec<_> = rows.iter().map(|row| &row.creation).collect();
    let verdicts = with_retries(|| context.engine.jobs().kept_links(&creations, context.rules())).await?;
    for (row, verdict) in rows.into_iter().zip(verdicts) {
        match verdict {
            Ok(kept) => row.kept = kept,
            Err(problem) => row.refusal = Some(problem),
        }
    }
    Ok(())
}
