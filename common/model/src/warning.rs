//! Things that fail neither a file nor a row, but may not be what its sender meant.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The stable name of a warning.
// It is stored by position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WarningCode {
    MergeTag,
    TextAfterUrl,
    UrlColumnGuessed,
    KeyColumnUnused,
    ColumnOverridesOption,
    ColumnsNotImported,
    MessageWithoutLink,
    SheetSkipped,
    HyperlinkDiffers,
    ExportIncomplete,
    TitleOrTagsDiffer,
    LaterEditKept,
    KeyNotImported,
    CreationDateUnreadable,
    EditUndone,
    StillRedirects,
    ResultColumnRenamed,
}

/// Something that a job did not fail for, but that you should look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
}

impl WarningCode {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn because(self, message: impl Into<String>) -> Warning {
        Warning { code: self, message: message.into() }
    }

    /// A job's warning that this many of its rows have this one.
    pub fn of_rows(self, count: u32) -> Warning {
        let what = match self {
            Self::TitleOrTagsDiffer => {
                "got a link that exists, and it keeps its own title and tags; to change those, send the \
                 results as an update"
            }
            Self::LaterEditKept => {
                "would have put back a value that has been edited since the file was written, and the \
                 later value stays; to put the old one back, give undoEdits=true"
            }
            Self::KeyNotImported => "got a link that does not answer under all of its old keys",
            Self::CreationDateUnreadable => "had a creation date that cannot be read, and got today's",
            Self::EditUndone => "put back a value that an edit had replaced",
            Self::StillRedirects => {
                "had a closed link in the export, and the link that exists here still redirects"
            }
            _ => "got a warning",
        };
        let rows = if count == 1 { "row" } else { "rows" };
        self.because(format!("{count} {rows} {what}. The results have the details under warning"))
    }
}
