//! Rows that change links.

use linkmill_model::job::Outcome;
use linkmill_model::{Code, Edit, Link, LinkId, Order, Problem, quote};
use linkmill_store::{Result, patiently};

use crate::Worker;
use crate::chunk::{Context, Orders, Processed};

fn check(context: &Context<'_>, order: Order) -> std::result::Result<(LinkId, Box<Edit>), Problem> {
    let Order::Update { link, edit } = order else {
        return Err(Code::LinkNotFound.because("an update never makes a link"));
    };
    let domain = context.directory.resolve(&context.job.workspace, &link.domain)?;
    edit.destinations().try_for_each(|url| context.directory.check_destination(url))?;
    Ok((LinkId { domain, ..link }, edit))
}

impl Worker {
    pub(crate) async fn update(&self, context: &Context<'_>, orders: Orders) -> Result<Processed> {
        let (mut outcomes, mut ids, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        for (index, order) in orders.into_iter().enumerate() {
            outcomes.push(match order.and_then(|order| check(context, order)) {
                Ok((id, edit)) => {
                    ids.push(id.clone());
                    edits.push((index, edit));
                    Outcome::Updated(id)
                }
                Err(problem) => Outcome::Failed(problem),
            });
        }
        let change = |n: usize, link: &Link| edits[n].1.apply_row(link, context.origin(edits[n].0));
        let edited = patiently(|| self.db.links().edit_many(&context.job.workspace, &ids, change)).await?;
        for ((id, (index, _)), edited) in ids.iter().zip(&edits).zip(edited) {
            let missing = || {
                Code::LinkNotFound.because(format!("the workspace has no link {}", quote(id.key.as_str())))
            };
            if let Err(problem) = edited.ok_or_else(missing).flatten() {
                outcomes[*index] = Outcome::Failed(problem);
            }
        }
        Ok(Processed { outcomes, made: Vec::new() })
    }
}
