//! What a stored row asks for.

mod addresses;
mod cells;
mod create;
mod import;
mod update;

use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::Row;
use linkmill_model::{Problem, RowAction, RowCreation, Time};

pub(crate) use self::cells::Cells;
pub(crate) use self::create::links_of;
use crate::templates;

/// `now` is when the row's job was submitted.
pub fn interpret(manifest: &Manifest, row: Row, now: Time) -> Result<RowAction, Problem> {
    if let Some(problem) = row.problem {
        return Err(problem.clone());
    }
    let (layout, cells) = (&manifest.layout, Cells::new(&manifest.layout, row));
    let message =
        || layout.message.as_ref().map(|template| templates::message(template, layout, row)).transpose();
    let creation = match manifest.mode {
        Mode::Create => {
            RowCreation { links: links_of(&cells, &manifest.defaults)?, ..RowCreation::default() }
        }
        Mode::Import => import::creation(manifest, &cells.without_nulls(), now)?,
        Mode::Update => {
            let edits = update::edits(manifest, &cells)?;
            return message().map(|_| RowAction::Update(edits));
        }
    };
    Ok(RowAction::Create(RowCreation { limited_message: message()?.zip(manifest.max_segments), ..creation }))
}
