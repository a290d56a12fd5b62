//! Rows that change links.

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Edit, Link, LinkId, Origin, Problem, RowAction, quote};
use linkmill_store::{Result, with_retries};

use crate::rows::{ChunkContext, ChunkResults, RowActions};

struct RowEdit {
    index: usize,
    origin: Origin,
    edit: Box<Edit>,
    /// Why it may no longer be applied. An earlier start may have applied it.
    refusal: Option<Problem>,
}

pub async fn update_links(context: &ChunkContext<'_>, actions: RowActions) -> Result<ChunkResults> {
    let (mut outcomes, mut ids, mut edits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, action) in actions.into_iter().enumerate() {
        match action.and_then(|action| prepare(context, index, action)) {
            Ok((id, edit)) => {
                ids.push(id.clone());
                edits.push(edit);
                outcomes.push(Outcome::Updated(id));
            }
            Err(problem) => outcomes.push(Outcome::Failed(problem)),
        }
    }

    let apply = |position: usize, link: &Link| match &edits[position] {
        RowEdit { refusal: Some(problem), origin, .. } if !Edit::is_applied(link, *origin) => {
            Err(problem.clone())
        }
        RowEdit { edit, origin, .. } => edit.apply_row(link, *origin),
    };
    let answers = with_retries(|| context.engine.links().update(context.chunk, &ids, apply)).await?;
    for ((id, row), answer) in ids.iter().zip(edits).zip(answers) {
        let not_found =
            || Code::LinkNotFound.because(format!("the workspace has no link {}", quote(id.key.as_str())));
        if let Err(problem) = answer.unwrap_or_else(|| Err(row.refusal.unwrap_or_else(not_found))) {
            outcomes[row.index] = Outcome::Failed(problem);
        }
    }
    Ok(ChunkResults { outcomes, ..ChunkResults::default() })
}

fn prepare(
    context: &ChunkContext<'_>,
    index: usize,
    action: RowAction,
) -> Result<(LinkId, RowEdit), Problem> {
    let RowAction::Update { link, edit } = action else {
        return Err(Code::LinkNotFound.because("an update never makes a link"));
    };
    let config = context.config;
    let domain = config.resolve(&context.job.workspace, &link.domain);
    let checked = domain.and_then(|_| edit.destinations().try_for_each(|url| config.check_destination(url)));
    let row =
        RowEdit { index, origin: context.origin(index), edit, refusal: context.refusal_to_keep(checked)? };
    Ok((LinkId { domain: config.site.stored_form(link.domain), ..link }, row))
}
