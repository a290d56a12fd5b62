//! The store and the queue of a single machine, on fjall.

mod disk;
mod group;
mod keyspaces;
mod links;
mod purge;
mod queue;
mod store;
mod writer;

pub use queue::EmbeddedQueue;
pub use store::{DiskUse, EmbeddedStore, StoreLimits};
