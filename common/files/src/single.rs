//! A single link's input as a table of one row.

use linkmill_model::Draft;
use linkmill_model::rows::{Layout, RowFacts, Rows};

use crate::names::column_name;
use crate::values::cell_text;

/// The input of a single link's job, so that its results can be written like any other's. It has a
/// column for each field that is not at its default.
pub fn single_row(draft: &Draft) -> (Layout, Rows) {
    let given = draft.given_values().into_iter();
    let mut cells: Vec<_> = given.map(|(field, value)| (field.id, cell_text(value))).collect();
    cells.sort_unstable();
    let layout = Layout {
        columns: cells.iter().map(|&(field, _)| column_name(field)).collect(),
        fields: cells.iter().map(|&(field, _)| field).zip(0..).collect(),
        ..Layout::default()
    };
    let mut rows = Rows::default();
    rows.push(cells.iter().map(|(_, cell)| cell.as_ref()), RowFacts::default());
    (layout, rows)
}
