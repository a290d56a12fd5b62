//! Streaming row readers and writers, importers and the backup format. All of it is synchronous.
//!
//! An upload is turned into stored cells with [`read_rows`], a worker turns each row into an
//! action with [`interpret`], and [`ResultWriter`] puts the cells and the outcomes together again.

mod backup;
mod formula;
mod input;
mod interpret;
mod names;
mod pieces;
mod read;
mod result_columns;
mod single;
mod values;
mod write;

pub use backup::{BackupReader, BackupWriter};
pub use input::{Input, InputFormat, InputLimits};
pub use interpret::{interpret, url_and_ref};
pub use read::{preview, read_rows};
pub use single::single_row;
pub use write::{ExportWriter, ResultWriter, output_extension, output_media_type};
