//! What a stored row asks for.

mod cells;
mod import;
mod update;

use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Draft, LongUrl, Problem, RowAction, Time};

use self::cells::Cells;

/// `now` is when the row's job was submitted.
pub fn interpret(manifest: &Manifest, row: Row, now: Time) -> Result<RowAction, Problem> {
    if let Some(problem) = row.problem {
        return Err(problem.clone());
    }
    let cells = Cells::new(&manifest.layout, row);
    match manifest.mode {
        Mode::Create => {
            let draft = Draft::new(cells.link_values(|_| true)?, &manifest.defaults)?;
            Ok(RowAction::Create { draft, alias: None })
        }
        Mode::Update => update::action(&cells, &manifest.defaults),
        Mode::Import => import::action(manifest, row, &cells, now),
    }
}

/// The row's destination as it is stored, or as it was sent if it is no URL; and its ref.
pub fn url_and_ref(layout: &Layout, row: Row) -> (Option<String>, Option<String>) {
    let cells = Cells::new(layout, row);
    let stored = |text: &str| LongUrl::parse(text).map_or_else(|_| text.to_owned(), String::from);
    (cells.get(Field::LongUrl).map(stored), cells.get(Field::Ref).map(str::to_owned))
}
