//! A sheet's hyperlinks, and its formulas that hide something. The reader of values sees neither, so
//! each takes a pass of its own, in a workbook that has any.

use std::collections::{BTreeMap, HashMap};

use calamine::{DataRef, Hyperlink, XlsxFormulaMetadata};
use linkmill_model::Problem;

use super::workbook::{MAX_MARKED_CELLS, Workbook, too_many_marked_cells, unreadable};
use crate::read::raw_row::Mark;

/// One hyperlink can cover a range of cells. It is followed over this many columns.
const RANGE_COLUMNS: usize = 16;

#[derive(Default)]
pub struct CellMarks {
    /// By column and first row, each with its last row.
    hyperlinks: BTreeMap<(u32, u32), (u32, Mark)>,
    /// By row and column.
    formulas: HashMap<(u32, u32), Mark>,
}

impl CellMarks {
    pub fn read(workbook: &mut Workbook, sheet: &str) -> Result<Self, Problem> {
        let mut marks = Self::default();
        if workbook.contents.hyperlinks > 0 {
            for hyperlink in workbook.file.hyperlinks_by_sheet_name(sheet).map_err(unreadable)? {
                marks.add_hyperlink(hyperlink)?;
            }
        }
        if workbook.contents.has_formulas {
            marks.read_formulas(workbook, sheet)?;
        }
        Ok(marks)
    }

    pub fn of(&self, (row, column): (u32, u32)) -> Option<Mark> {
        let nearest_above = self.hyperlinks.range((column, 0)..=(column, row)).next_back();
        let hyperlink =
            nearest_above.filter(|(_, (last_row, _))| row <= *last_row).map(|(_, (_, mark))| mark);
        self.formulas.get(&(row, column)).or(hyperlink).cloned()
    }

    fn add_hyperlink(&mut self, Hyperlink { range, target, location, .. }: Hyperlink) -> Result<(), Problem> {
        // One without a target leads to a place in the workbook. A URL's fragment is stored as such a place.
        let Some(target) = target else { return Ok(()) };
        let mark = Mark::Hyperlink(
            location.map_or(target.clone(), |fragment| format!("{target}#{fragment}")).into(),
        );
        for column in (range.start.1..=range.end.1).take(RANGE_COLUMNS) {
            self.hyperlinks.insert((column, range.start.0), (range.end.0, mark.clone()));
        }
        if self.hyperlinks.len() > MAX_MARKED_CELLS { Err(too_many_marked_cells()) } else { Ok(()) }
    }

    fn read_formulas(&mut self, workbook: &mut Workbook, sheet: &str) -> Result<(), Problem> {
        let is_uncalculated = workbook.contents.is_uncalculated;
        let mut cells = workbook.file.worksheet_cells_reader(sheet).map_err(unreadable)?;
        let mut shared = HashMap::new();
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
            let hyperlink = match cell.formula {
                Some(XlsxFormulaMetadata::Normal { formula }) => hyperlink_in(&formula),
                Some(XlsxFormulaMetadata::Shared { shared_index, formula, .. }) => {
                    shared.entry(shared_index).insert_entry(hyperlink_in(&formula)).get().clone()
                }
                Some(XlsxFormulaMetadata::SharedDerived { shared_index }) => {
                    shared.get(&shared_index).cloned().flatten()
                }
                _ => continue,
            };
            let has_no_value =
                cell.value == DataRef::Empty || (is_uncalculated && cell.value == DataRef::Float(0.0));
            let mark = if has_no_value { Some(Mark::NoValue) } else { hyperlink };
            self.formulas.extend(mark.map(|mark| (cell.pos, mark)));
            if self.formulas.len().max(shared.len()) > MAX_MARKED_CELLS {
                return Err(too_many_marked_cells());
            }
        }
        Ok(())
    }
}

/// `None` if the formula makes no hyperlink, or one without a label, whose value is then its target.
fn hyperlink_in(formula: &str) -> Option<Mark> {
    const CALL: &str = "HYPERLINK(";
    let start = formula.to_ascii_uppercase().find(CALL)?;
    let arguments = &formula[start + CALL.len()..];
    let (mut depth, mut is_in_text) = (0, false);
    let end_of_first = arguments.find(|character| {
        match character {
            '"' => is_in_text = !is_in_text,
            _ if is_in_text => {}
            ',' | ')' if depth == 0 => return true,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        false
    })?;
    let (target, rest) = arguments.split_at(end_of_first);
    let text = target.trim().strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let is_whole_formula = formula[..start].trim_matches(['=', ' ']).is_empty();
    match text.filter(|text| is_whole_formula && !text.replace("\"\"", "").contains('"')) {
        _ if rest.starts_with(')') => None,
        Some(text) => Some(Mark::Hyperlink(text.replace("\"\"", "\"").into())),
        None => Some(Mark::ComputedHyperlink),
    }
}
