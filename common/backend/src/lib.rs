//! What a set-up has to provide. Every rule of the product is written once, above these traits.

mod cache;
mod error;
mod item_key;
mod queue;
mod store;

pub use cache::{Rate, SharedCache};
pub use error::{DiskFull, Error, Result};
pub use item_key::{ItemKey, RecordKind};
pub use queue::{DeadLetter, Lane, Message, Queue, Receipt};
pub use store::{Action, Change, Condition, Consistency, Item, Order, Range, Store, limits};
