//! Rows that change links.

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Edit, Link, LinkId, Origin, Problem, RowAction, quote};
use linkmill_store::{Actor, Result, with_retries};

use crate::rows::{ChunkContext, ChunkResults, RowActions};

struct RowEdit {
    index: usize,
    origin: Origin,
    edit: Box<Edit>,
}

pub async fn update_links(context: &ChunkContext<'_>, actions: RowActions) -> Result<ChunkResults> {
    let (mut outcomes, mut ids, mut edits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, action) in actions.into_iter().enumerate() {
        match action.and_then(|action| check(context, action)) {
            Ok((id, edit)) => {
                ids.push(id.clone());
                edits.push(RowEdit { index, origin: context.origin(index), edit });
                outcomes.push(Outcome::Updated(id));
            }
            Err(problem) => outcomes.push(Outcome::Failed(problem)),
        }
    }

    let apply = |position: usize, link: &Link| {
        let RowEdit { origin, edit, .. } = &edits[position];
        edit.apply_row(link, *origin)
    };
    let (links, workspace) = (context.engine.links(), &context.job.workspace);
    let answers = with_retries(|| links.edit_many(&Actor::System, workspace, &ids, apply)).await?;
    for ((id, row), answer) in ids.iter().zip(&edits).zip(answers) {
        let problem = match answer {
            Some(Ok(_)) => continue,
            Some(Err(problem)) => problem,
            None => {
                Code::LinkNotFound.because(format!("the workspace has no link {}", quote(id.key.as_str())))
            }
        };
        outcomes[row.index] = Outcome::Failed(problem);
    }
    Ok(ChunkResults { outcomes, created: Vec::new() })
}

fn check(context: &ChunkContext<'_>, action: RowAction) -> Result<(LinkId, Box<Edit>), Problem> {
    let RowAction::Update { link, edit } = action else {
        return Err(Code::LinkNotFound.because("an update never makes a link"));
    };
    let domain = context.config.resolve(&context.job.workspace, &link.domain)?;
    edit.destinations().try_for_each(|url| context.config.check_destination(url))?;
    Ok((LinkId { domain, ..link }, edit))
}
