//! Giving a table's columns their meanings.

mod assign;
mod doubts;
mod exports;
mod links;
mod list;

pub use self::assign::{assign, refuse_export};
pub use self::doubts::doubts;
pub use self::exports::{exporter, is_our_export};
pub use self::links::{bind_message, bind_templates};
pub use self::list::{Column, Columns};
