//! What other shorteners call things in their exports. All names are in `normal` form.

use linkmill_model::job::Mode;
use linkmill_model::rows::Field;

use crate::names::normal;

/// An import takes each field from the first of these names that its header has.
pub const IMPORT_COLUMNS: [(Field, &[&str]); 14] = [
    (Field::LongUrl, &["longurl", "destinationurl", "originalurl", "destination", "url", "target"]),
    (Field::ShortUrl, &["shorturl", "shortlink", "bitlink", "link"]),
    (Field::CustomUrl, &["customlink", "custombitlink", "customlinks", "custombitlinks", "aliases"]),
    (Field::Key, &["customkey", "shortcode", "keyword", "slashtag", "slug", "key"]),
    (Field::Domain, &["shortdomain", "domain"]),
    (Field::CreatedAt, &["createdat", "datecreated", "created", "creationdate", "timestamp"]),
    (
        Field::Clicks,
        &[
            "clicks",
            "visits",
            "hits",
            "engagements",
            "totalclicks",
            "visitcount",
            "clickcount",
            "visitscount",
        ],
    ),
    (Field::ClicksLeft, &["clicksleft"]),
    (Field::Status, &["status"]),
    (
        Field::ExpiresAt,
        &[
            "expiresat",
            "validuntil",
            "expirationdate",
            "expirationat",
            "expiration",
            "expiry",
            "expires",
            "expirein",
        ],
    ),
    (Field::NotBefore, &["notbefore", "validsince"]),
    (Field::MaxClicks, &["maxclicks", "maxvisits", "clicklimit"]),
    (Field::FallbackUrl, &["fallbackurl", "expiredurl"]),
    (Field::ForwardQuery, &["forwardquery", "redirectwithquery"]),
];

pub const OUR_EXPORT: &[&str] = &["shorturl", "longurl", "createdat", "botclicks"];
pub const KUTT: &[&str] = &["address", "target", "visitcount"];

/// Names that only that product's export has together. A list of customers may well have any one of them.
const SIGNATURES: [(&str, &[&str]); 10] = [
    ("linkmill", OUR_EXPORT),
    ("Kutt", KUTT),
    ("Shlink", &["shortcode", "shorturl", "longurl"]),
    ("Dub", &["shortlink", "destinationurl", "clicks"]),
    ("YOURLS", &["keyword", "url", "timestamp", "ip"]),
    ("YOURLS", &["source", "target", "hits"]),
    ("Bitly", &["link", "customlink", "destinationurl"]),
    ("Bitly", &["bitlink", "longurl"]),
    ("Bitly", &["link", "custombitlinks", "longurl"]),
    ("Rebrandly", &["slashtag", "destination"]),
];

/// For an update, people delete the columns that they do not need. Any column that only an export has then tells.
pub fn is_our_export(header: &[String], mode: Mode) -> bool {
    const ONLY_REPORTED: [&str; 5] = ["createdat", "updatedat", "clicksleft", "protected", "botclicks"];
    let has = |wanted: &&str| header.iter().any(|name| normal(name) == *wanted);
    let is_cut_down = || {
        has(&"shorturl") && (ONLY_REPORTED.iter().any(has) || ["key", "domain", "longurl"].iter().all(has))
    };
    OUR_EXPORT.iter().all(has) || (mode == Mode::Update && is_cut_down())
}

/// The product whose export has these columns.
pub fn exporter(has_column: impl Fn(&str) -> bool) -> Option<&'static str> {
    SIGNATURES
        .iter()
        .find(|(_, names)| names.iter().all(|name| has_column(name)))
        .map(|(product, _)| *product)
}

/// Whether a column is known to say nothing about where a link leads, for whom, or how often it was followed.
pub fn is_harmless(name: &str) -> bool {
    const NAMES: [&str; 19] = [
        "id",
        "uuid",
        "ip",
        "userid",
        "domainid",
        "bannedbyid",
        "clientid",
        "createdby",
        "references",
        "updatedat",
        "modifiedat",
        "archived",
        "hidden",
        "botclicks",
        "firstclickat",
        "lastclickat",
        "unique",
        "description",
        "image",
    ];
    NAMES.iter().any(|known| *known == name || name.strip_prefix("is") == Some(known))
}

/// The meaning of an imported column that can close a link. Every such column counts.
pub fn restriction(name: &str) -> Option<Field> {
    const UNCARRIED: [&str; 9] =
        ["pin", "ios", "apple", "google", "unsafe", "testvariants", "deeplinks", "iosurl", "ioslongurl"];
    /// A column that we do not know may restrict its link if its name has one of these in it.
    const SUSPECT: [&str; 31] = [
        "password",
        "passcode",
        "secret",
        "protect",
        "private",
        "restrict",
        "allow",
        "targeting",
        "geo",
        "android",
        "desktop",
        "device",
        "rules",
        "routing",
        "expir",
        "valid",
        "until",
        "limit",
        "max",
        "onetime",
        "singleuse",
        "endsat",
        "enddate",
        "startsat",
        "startdate",
        "schedul",
        "disabl",
        "deactivat",
        "suspend",
        "revok",
        "ttl",
    ];
    match name.strip_prefix("is").unwrap_or(name) {
        "paused" | "disabled" | "disabledat" | "inactive" | "banned" | "blocked" | "deleted"
        | "deletedat" | "expired" => Some(Field::Paused),
        "active" | "enabled" => Some(Field::Enabled),
        name if UNCARRIED.contains(&name) || SUSPECT.iter().any(|part| name.contains(part)) => {
            Some(Field::Restriction)
        }
        _ => None,
    }
}
