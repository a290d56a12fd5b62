//! How the product's records are kept: their keys, their bytes, transactions, and upgrades.
//!
//! Nothing here decides what may be stored. That is the engine's job.

mod actor;
mod background;
mod bus;
mod codec;
mod db;
mod error;
pub mod format;
#[cfg(test)]
mod golden;
pub mod keys;
mod list_page;
mod locks;
pub mod records;
pub mod repo;
mod scan;
mod stored_keys;
mod transaction;
pub mod upgrade;
mod versions;

pub use actor::Actor;
pub use background::{compute, compute_long, with_retries};
pub use bus::{Bus, Endings, PackedClicks};
pub use codec::Record;
pub use db::Db;
pub use error::{Error, Result};
pub use keys::RecordKey;
pub use scan::{Cursor, Page, PageRequest, Scan};
pub use transaction::Transaction;
