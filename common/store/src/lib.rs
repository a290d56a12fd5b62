//! The store, queue and cache traits, and a repository for each record.
//!
//! Only this crate knows stored keys and encodings.

mod bus;
mod codec;
mod db;
mod error;
#[cfg(test)]
mod golden;
mod patience;
mod repo;
mod scan;
mod transaction;

pub use bus::{Bus, Endings, JobEnded, PackedClicks};
pub use db::Db;
pub use error::{Error, Result};
pub use patience::{compute, patiently};
pub use repo::*;
pub use scan::{Cursor, Page};
