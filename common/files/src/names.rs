//! What fields are called in a header.

use std::collections::HashMap;
use std::sync::LazyLock;

use linkmill_model::fields::{LINK_FIELDS, LinkField, separate_words};
use linkmill_model::rows::Field;

/// In [`normal`] form.
pub const URL_COLUMNS: [&str; 5] = ["longurl", "url", "destination", "target", "link"];

/// A header's cell without its case, spacing and punctuation.
pub fn normal(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn json_name(field: Field) -> &'static str {
    match LinkField::of(field) {
        Some(field) => field.name,
        None if field == Field::Clicks => "clicks",
        None => "a column",
    }
}

/// The header that gives a column this meaning.
pub fn column_name(field: Field) -> String {
    match field {
        // A CRM's file has a `key`, a `domain` and a `label` of its own.
        Field::Key => "custom_key".to_owned(),
        Field::Domain => "short_domain".to_owned(),
        Field::Label => "link_label".to_owned(),
        _ => separate_words(json_name(field), '_'),
    }
}

/// The link's field that a [`normal`] name stands for.
pub fn link_field(name: &str) -> Option<Field> {
    static BY_NAME: LazyLock<HashMap<String, Field>> = LazyLock::new(|| {
        let settable = LINK_FIELDS.iter().filter(|field| field.is_settable());
        settable.map(|field| (normal(&column_name(field.id)), field.id)).collect()
    });
    BY_NAME.get(name).copied()
}

/// The option that picks a field's column.
pub fn column_option(field: Field) -> Option<&'static str> {
    match field {
        Field::LongUrl => Some("urlColumn"),
        Field::Ref => Some("refColumn"),
        Field::Key => Some("keyColumn"),
        Field::ExpiresAt => Some("expiresColumn"),
        Field::Campaign => Some("campaignColumn"),
        _ => None,
    }
}
