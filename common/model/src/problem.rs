//! Every error that a user can see, in one table.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

macro_rules! codes {
    ($($variant:ident $name:literal $status:literal $title:literal,)*) => {
        /// The stable name of an error. It is stored by that name, so the table's order is free.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The HTTP status when this error ends a whole request.
            pub fn status(self) -> u16 {
                match self { $(Self::$variant => $status,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }
        }
    };
}

codes! {
    InvalidJson "invalid_json" 400 "The JSON is malformed",
    UploadIncomplete "upload_incomplete" 400 "The upload was cut off or damaged",
    Unauthorized "unauthorized" 401 "The key, the password or the session is missing, wrong or expired",
    Forbidden "forbidden" 403 "The caller may not do this",
    ReadOnly "read_only" 403 "This server only redirects and reads",
    NotFound "not_found" 404 "There is no such resource",
    MethodNotAllowed "method_not_allowed" 405 "The route does not take this method",
    RequestTimeout "request_timeout" 408 "The request's body stopped arriving",
    KeyTaken "key_taken" 409 "The key is taken",
    AlreadyExists "already_exists" 409 "The name is taken",
    JobNotEnded "job_not_ended" 409 "The job has not ended",
    Conflict "conflict" 409 "The resource's state does not allow this",
    CursorUnknown "cursor_unknown" 409 "The cursor is not of this click log",
    CursorExpired "cursor_expired" 410 "Clicks after the cursor are no longer kept",
    PreconditionFailed "precondition_failed" 412 "The resource has been edited since it was read",
    BodyTooLarge "body_too_large" 413 "The request is too large",
    TooManyRows "too_many_rows" 413 "The job has too many rows",
    UnsupportedMediaType "unsupported_media_type" 415 "The body's type or encoding is not supported",
    UrlMissing "url_missing" 422 "There is no destination",
    UrlInvalid "url_invalid" 422 "The destination is not a URL",
    UrlScheme "url_scheme" 422 "The destination's scheme is not allowed",
    UrlCredentials "url_credentials" 422 "The destination holds a user name or password",
    UrlControlCharacter "url_control_character" 422 "The destination holds a tab or line break",
    UrlTooLong "url_too_long" 422 "The destination is too long",
    UrlOwnDomain "url_own_domain" 422 "The destination is on one of this service's short domains",
    UrlBlocked "url_blocked" 422 "The destination's host is on the blocklist",
    KeyInvalid "key_invalid" 422 "The key cannot be part of a URL",
    KeyReserved "key_reserved" 422 "The key is reserved",
    KeyspaceFull "keyspace_full" 422 "No free key was found",
    DomainUnknown "domain_unknown" 422 "The workspace has no such domain",
    DomainShared "domain_shared" 422 "Custom keys need a domain of the workspace's own",
    UnknownField "unknown_field" 422 "A field or option is not known",
    InvalidField "invalid_field" 422 "A field or option has a wrong value",
    DateInvalid "date_invalid" 422 "A date cannot be read",
    DateAmbiguous "date_ambiguous" 422 "Day and month cannot be told apart",
    AlreadyExpired "already_expired" 422 "The link would have expired already",
    CampaignPaused "campaign_paused" 422 "The campaign is paused or being deleted",
    LinkEnded "link_ended" 422 "The same link exists, and is paused or used up",
    LinkNotFound "link_not_found" 422 "There is no such link to update",
    RestrictionNotCarried "restriction_not_carried" 422 "The link has a restriction that cannot be imported",
    PasswordInBulk "password_in_bulk" 422 "A row of a bulk job cannot have a password",
    RowTooLarge "row_too_large" 422 "The row is too large",
    RowExtraCells "row_extra_cells" 422 "The row has more cells than the header",
    UnclosedQuote "unclosed_quote" 422 "A quote is never closed",
    NotUtf8 "not_utf8" 422 "The text is not in the expected charset",
    FileInvalid "file_invalid" 422 "The file cannot be read",
    NoRows "no_rows" 422 "The file has no rows",
    ColumnMissing "column_missing" 422 "A column was not found",
    ColumnAmbiguous "column_ambiguous" 422 "More than one column could be meant",
    TemplateInvalid "template_invalid" 422 "A template cannot be used",
    CellEmpty "cell_empty" 422 "A cell that a template needs is empty",
    CellUnreadable "cell_unreadable" 422 "A cell has a formula whose value the workbook does not hold",
    MessageTooLong "message_too_long" 422 "The message is too long",
    HasShortUrl "has_short_url" 422 "The row has a short URL already, and would get another",
    IsAnExport "is_an_export" 422 "The file is a shortener's export",
    RefMissing "ref_missing" 422 "Recipients would share a link",
    SheetTooLarge "sheet_too_large" 422 "The rows do not fit a sheet",
    CallbackNotAllowed "callback_not_allowed" 422 "Webhooks may not reach this address",
    IdempotencyKeyReused "idempotency_key_reused" 422 "The idempotency key belongs to another request",
    LimitReached "limit_reached" 422 "No more of these can be added",
    RateLimited "rate_limited" 429 "Too many requests",
    QuotaExceeded "quota_exceeded" 429 "The API key's daily quota is used up",
    ChunkFailed "chunk_failed" 500 "The row's part of the job could not be processed",
    Internal "internal" 500 "The server failed",
    Unavailable "unavailable" 503 "The store or the queue cannot be reached",
    Upgrading "upgrading" 503 "The installation is being upgraded",
    Overloaded "overloaded" 503 "The server has too much to do",
}

impl Code {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { code: self, message: message.into(), field: None }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = compact_str::CompactString::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("unknown error code {name}")))
    }
}

/// What went wrong with a row or a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    #[schema(value_type = String, example = "url_invalid")]
    pub code: Code,
    pub message: String,
    /// The field or option at fault, by its name in the API, if it is one.
    pub field: Option<String>,
}

impl Problem {
    pub const ERASED: &str = "the details have been erased";

    /// The same without its message, which can quote a user's data.
    pub fn erased(&self) -> Self {
        Self { message: Self::ERASED.into(), ..self.clone() }
    }

    pub fn with_field(self, name: &str) -> Self {
        Self { field: Some(name.to_owned()), ..self }
    }

    pub fn not_found(what: &str) -> Self {
        Code::NotFound.because(format!("there is no such {what}"))
    }
}

/// A user's text for use in a message: quoted, escaped and short.
pub fn quote(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(80)];
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("{shown:?}{more}")
}
