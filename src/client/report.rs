//! How a file was read, in words. It goes to standard error, since standard output may hold the results.

use std::collections::BTreeMap;

use linkmill_model::rows::Field;
use linkmill_model::{Problem, Warning};
use serde_json::json;

use super::print::plain;

pub fn reading(columns: &BTreeMap<Field, String>, sheet: Option<&str>, warnings: &[Warning]) {
    if let Some(sheet) = sheet {
        eprintln!("Sheet: {}", plain(sheet));
    }
    let describe = |(field, names): (&Field, &String)| {
        format!("{} from {}", json!(field).as_str().unwrap_or(""), plain(names))
    };
    if !columns.is_empty() {
        eprintln!("Columns: {}", Vec::from_iter(columns.iter().map(describe)).join("; "));
    }
    warnings.iter().for_each(|warning| eprintln!("Warning: {}", plain(&warning.message)));
}

pub fn failed_row(file_row: u32, problem: &Problem) {
    eprintln!("  row {file_row}: {}", plain(&problem.message));
}
