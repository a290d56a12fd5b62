//! A link's fields. The API, its description, files' columns, exports and the command line's flags
//! all come from the table in `table.rs`.
//!
//! To add a field, give [`crate::Settings`] a member, [`Field`] a variant and that table a row. The
//! compiler then points at the key's message, and the store's golden test at the records to upgrade.

pub(crate) mod checks;
mod field;
mod new_link;
mod table;
mod value;

pub use field::{FieldValues, LinkField, separate_words};
pub use table::LINK_FIELDS;
pub use value::{FieldKind, FieldValue};
