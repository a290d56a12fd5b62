//! The crate's behaviour, through its public API.

#![allow(clippy::unwrap_used)]

mod backup;
mod columns;
mod harness;
mod import;
mod json;
mod limits;
mod preview;
mod properties;
mod results;
mod tables;
mod update;
mod workbooks;
