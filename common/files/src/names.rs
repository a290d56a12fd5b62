//! What fields are called in a header, and in other shorteners' exports.

use std::collections::HashMap;
use std::sync::LazyLock;

use linkmill_model::fields::{LINK_FIELDS, LinkField, separate_words};
use linkmill_model::rows::Field;

/// In [`normal`] form, as are the names below.
pub const URL_COLUMNS: [&str; 5] = ["longurl", "url", "destination", "target", "link"];

/// An import takes each field from the first of these names that its header has.
pub const IMPORT_COLUMNS: [(Field, &[&str]); 13] = [
    (Field::LongUrl, &["longurl", "destinationurl", "originalurl", "destination", "url", "target"]),
    (Field::ShortUrl, &["shorturl", "shortlink", "bitlink", "link"]),
    (Field::CustomUrl, &["customlink", "custombitlink", "customlinks", "custombitlinks"]),
    (Field::Key, &["customkey", "shortcode", "keyword", "slashtag", "key"]),
    (Field::Domain, &["shortdomain", "domain"]),
    (Field::CreatedAt, &["createdat", "datecreated", "created", "creationdate", "timestamp"]),
    (Field::Clicks, &["clicks", "visits", "hits", "engagements", "totalclicks"]),
    (Field::ClicksLeft, &["clicksleft"]),
    (Field::Status, &["status"]),
    (Field::ExpiresAt, &["expiresat", "validuntil", "expirationdate", "expiration", "expiry", "expires"]),
    (Field::NotBefore, &["notbefore", "validsince"]),
    (Field::MaxClicks, &["maxclicks", "maxvisits", "clicklimit"]),
    (Field::FallbackUrl, &["fallbackurl", "expiredurl"]),
];

/// The meaning of an imported column that can close a link. Every such column counts.
pub fn restriction(name: &str) -> Option<Field> {
    const UNCARRIED: [&str; 13] = [
        "protected",
        "geo",
        "ios",
        "iosurl",
        "ioslongurl",
        "android",
        "androidurl",
        "androidlongurl",
        "desktoplongurl",
        "devicelongurls",
        "redirectrules",
        "hasredirectrules",
        "testvariants",
    ];
    match name.strip_prefix("is").unwrap_or(name) {
        "paused" | "archived" | "disabled" | "disabledat" | "banned" | "blocked" | "deleted" | "expired" => {
            Some(Field::Paused)
        }
        "active" | "enabled" => Some(Field::Enabled),
        name if UNCARRIED.contains(&name) || name.contains("password") || name.ends_with("targeting") => {
            Some(Field::Restriction)
        }
        _ => None,
    }
}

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
        // A CRM's file has a `key` and a `domain` of its own.
        Field::Key => "custom_key".to_owned(),
        Field::Domain => "short_domain".to_owned(),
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
        _ => None,
    }
}
