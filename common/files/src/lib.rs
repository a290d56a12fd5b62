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
mod piles;
mod preview;
mod read;
mod result_columns;
mod single;
mod templates;
mod values;
mod write;

pub use backup::{BackupReader, BackupWriter};
pub use input::{Input, InputFormat, InputLimits, ReserveMemory};
pub use interpret::interpret;
pub use piles::Piles;
pub use preview::{LookUp, preview};
pub use read::{ConversionsFile, Reading, read_conversions, read_rows};
pub use single::single_row;
pub use write::{
    ExportWriter, QrNames, QrZipWriter, ResultRow, ResultWriter, ResultsShape, USUAL_QR_PIXELS,
    clicks_as_text, output_extension, output_media_type, qr_image,
};
