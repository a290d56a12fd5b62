//! What a stored row asks for.

mod cells;
mod import;
mod update;

use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{LongUrl, Order, Problem};

use self::cells::Cells;

pub fn interpret(manifest: &Manifest, row: Row) -> Result<Order, Problem> {
    if let Some(problem) = row.problem {
        return Err(problem.clone());
    }
    let cells = Cells::new(&manifest.layout, row);
    match manifest.mode {
        Mode::Create => {
            Ok(Order::Create { draft: cells.draft(cells.new_link()?, &manifest.defaults)?, twin: None })
        }
        Mode::Update => update::order(&cells, &manifest.defaults),
        Mode::Import => import::order(manifest, row, &cells),
    }
}

/// The row's destination as it is stored, or as it was sent if it is no URL; and its ref.
pub fn url_and_ref(layout: &Layout, row: Row) -> (Option<String>, Option<String>) {
    let cells = Cells::new(layout, row);
    let stored = |text: &str| LongUrl::parse(text).map_or_else(|_| text.to_owned(), String::from);
    (cells.get(Field::LongUrl).map(stored), cells.get(Field::Ref).map(str::to_owned))
}
