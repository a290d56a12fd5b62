//! What fields are called in JSON, in a header, and in other shorteners' exports.

use linkmill_model::rows::Field;

/// A link's fields, each with its name in JSON and in a header.
pub const LINK_FIELDS: [(Field, &str, &str); 21] = [
    (Field::LongUrl, "longUrl", "long_url"),
    (Field::Ref, "ref", "ref"),
    // A CRM's file has a `key` and a `domain` of its own.
    (Field::Key, "key", "custom_key"),
    (Field::Domain, "domain", "short_domain"),
    (Field::Campaign, "campaign", "campaign"),
    (Field::Unique, "unique", "unique"),
    (Field::Title, "title", "title"),
    (Field::Tags, "tags", "tags"),
    (Field::ExpiresAt, "expiresAt", "expires_at"),
    (Field::NotBefore, "notBefore", "not_before"),
    (Field::MaxClicks, "maxClicks", "max_clicks"),
    (Field::ForwardQuery, "forwardQuery", "forward_query"),
    (Field::RedirectStatus, "redirectStatus", "redirect_status"),
    (Field::CacheSeconds, "cacheSeconds", "cache_seconds"),
    (Field::FallbackUrl, "fallbackUrl", "fallback_url"),
    (Field::Rules, "rules", "rules"),
    (Field::UtmSource, "utmSource", "utm_source"),
    (Field::UtmMedium, "utmMedium", "utm_medium"),
    (Field::UtmCampaign, "utmCampaign", "utm_campaign"),
    (Field::UtmTerm, "utmTerm", "utm_term"),
    (Field::UtmContent, "utmContent", "utm_content"),
];

/// What an export says about a link beside its fields.
pub const EXPORT_FIELDS: [(Field, &str, &str); 7] = [
    (Field::ShortUrl, "shortUrl", "short_url"),
    (Field::Status, "status", "status"),
    (Field::CreatedAt, "createdAt", "created_at"),
    (Field::Paused, "paused", "paused"),
    (Field::Restriction, "protected", "protected"),
    (Field::ClicksLeft, "clicksLeft", "clicks_left"),
    (Field::Clicks, "clicks", "clicks"),
];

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

fn names_of(field: Field) -> (&'static str, &'static str) {
    let found = LINK_FIELDS.iter().chain(&EXPORT_FIELDS).find(|(known, ..)| *known == field);
    found.map_or(("a column", ""), |&(_, json, column)| (json, column))
}

pub fn json_name(field: Field) -> &'static str {
    names_of(field).0
}

pub fn column_name(field: Field) -> &'static str {
    names_of(field).1
}

/// The link's field that a [`normal`] name stands for.
pub fn link_field(name: &str) -> Option<Field> {
    let matches = |column: &str| column.bytes().filter(|&byte| byte != b'_').eq(name.bytes());
    LINK_FIELDS.iter().find(|(.., column)| matches(column)).map(|&(field, ..)| field)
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
