//! JSON and JSON Lines. An object is either a link as the API writes it, or a row of a table.

mod document;
mod members;
mod object;
mod rows;
mod table;

pub use self::document::{read_document, read_lines};
