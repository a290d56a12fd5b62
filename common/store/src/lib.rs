//! The store, queue and cache traits, and a repository for each record.
//!
//! Only this crate knows stored keys and encodings.

pub mod backend;
mod error;

pub use error::{Error, Result};
