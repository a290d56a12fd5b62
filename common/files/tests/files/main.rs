//! The crate's behaviour, through its public API.

#![allow(clippy::unwrap_used)]

mod backup;
mod columns;
mod export;
mod harness;
mod import;
mod json;
mod limits;
mod preview;
mod properties;
mod results;
mod shared_links;
mod tables;
mod templates;
mod update;
mod warnings;
mod workbooks;
