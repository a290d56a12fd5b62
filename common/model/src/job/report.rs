use serde::{Deserialize, Serialize};

use crate::{Warning, WarningCode};

/// How a job's file was read. It holds no cell of the file, since lists and webhooks show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileReport {
    /// The job's options as JSON, so that a new option needs no new version of this record.
    pub options: Option<String>,
    pub sheet: Option<String>,
    /// Those that were found while the file was read.
    pub warnings: Vec<Warning>,
    /// How many rows got each warning from their workers.
    pub row_warnings: Vec<(WarningCode, u32)>,
}

impl FileReport {
    pub fn count_row_warning(&mut self, code: WarningCode) {
        match self.row_warnings.iter_mut().find(|(known, _)| *known == code) {
            Some((_, rows)) => *rows += 1,
            None => self.row_warnings.push((code, 1)),
        }
    }

    pub fn all_warnings(&self) -> Vec<Warning> {
        let of_rows = self.row_warnings.iter().map(|&(code, rows)| code.of_rows(rows));
        self.warnings.iter().cloned().chain(of_rows).collect()
    }
}
