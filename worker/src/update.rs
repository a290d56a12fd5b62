//! Rows that change links.

use linkmill_model::job::{Outcome, RowStatus};
use linkmill_model::{AppliedRow, Code, Link, Problem, RowAction, RowEdit};
use linkmill_store::{Result, with_retries};

use crate::rows::{ChunkContext, ChunkResults, RowActions};

/// One of a row's links.
struct PlannedEdit {
    row: usize,
    edit: RowEdit,
    /// Why it may no longer be applied. An earlier start may have applied it.
    refusal: Option<Problem>,
}

pub async fn update_links(context: &ChunkContext<'_>, actions: RowActions) -> Result<ChunkResults> {
    let (mut by_row, mut planned) = (vec![Vec::new(); actions.len()], Vec::new());
    for (row, action) in actions.into_iter().enumerate() {
        match action.and_then(|action| plan(context, row, action)) {
            Ok(edits) => planned.extend(edits),
            Err(problem) => by_row[row].push(Outcome::Failed(problem)),
        }
    }
    let ids: Vec<_> = planned.iter().map(|planned| planned.edit.stored_id(context.config)).collect();

    let apply = |position: usize, link: &Link| {
        let PlannedEdit { row, edit, refusal } = &planned[position];
        if let Some(problem) = refusal.as_ref().filter(|_| !edit.is_applied(link, context.origin(*row))) {
            return Err(problem.clone());
        }
        let AppliedRow { link, has_changed, warning } =
            edit.apply(link, context.origin(*row), context.config, context.engine.clock().now())?;
        let outcome = if has_changed { Outcome::Updated } else { Outcome::unchanged };
        Ok((link, outcome(ids[position].clone()).with_warning(warning)))
    };
    let answers = with_retries(|| context.engine.links().update(context.chunk, &ids, apply)).await?;
    for (planned, answer) in planned.into_iter().zip(answers) {
        let answer =
            answer.unwrap_or_else(|| Err(planned.refusal.unwrap_or_else(|| planned.edit.not_found())));
        by_row[planned.row].push(answer.map_or_else(Outcome::Failed, |(_, outcome)| outcome));
    }
    Ok(ChunkResults { outcomes: by_row.into_iter().map(outcome_of_row).collect(), ..ChunkResults::default() })
}

fn plan(context: &ChunkContext<'_>, row: usize, action: RowAction) -> Result<Vec<PlannedEdit>, Problem> {
    let RowAction::Update(edits) = action else {
        return Err(Code::LinkNotFound.because("an update never makes a link"));
    };
    match edits.iter().try_for_each(|edit| edit.admit(context.rules())).err() {
        Some(problem) if !context.is_replay => Err(problem),
        refusal => {
            Ok(edits.into_iter().map(|edit| PlannedEdit { row, edit, refusal: refusal.clone() }).collect())
        }
    }
}

/// A row's links are edited one by one, so a row that fails may have changed some.
fn outcome_of_row(of_links: Vec<Outcome>) -> Outcome {
    let has_changed_some = of_links.iter().any(|outcome| outcome.status() == RowStatus::Updated);
    match Outcome::of_links(of_links) {
        Outcome::Failed(problem) if has_changed_some => Outcome::Failed(Problem {
            message: format!("{problem}; another of the row's links was changed"),
            ..problem
        }),
        outcome => outcome,
    }
}
