//! The store and the queue of a single machine, on fjall.

mod keyspaces;
mod queue;
mod recent_reads;
mod store;
mod writer;

pub use queue::EmbeddedQueue;
pub use store::{DiskUse, EmbeddedStore};
