//! A single link's input as a table of one row.

use linkmill_model::Draft;
use linkmill_model::fields::LINK_FIELDS;
use linkmill_model::rows::{Layout, Rows};

use crate::names::column_name;
use crate::values::cell_text;

/// The input of a single link's job, so that its results can be written like any other's. It has a
/// column for each field that is not at its default.
pub fn single_row(draft: &Draft) -> (Layout, Rows) {
    let plain = Draft::default();
    let given = LINK_FIELDS.iter().filter(|field| field.in_draft(draft) != field.in_draft(&plain));
    let mut cells: Vec<_> = given.map(|field| (field.id, cell_text(field.in_draft(draft)))).collect();
    cells.sort_unstable();
    let layout = Layout {
        columns: cells.iter().map(|&(field, _)| column_name(field)).collect(),
        fields: cells.iter().map(|&(field, _)| field).zip(0..).collect(),
    };
    let mut rows = Rows::default();
    rows.push(cells.iter().map(|(_, cell)| cell.as_ref()), None);
    (layout, rows)
}
