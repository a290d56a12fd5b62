//! The limits that users are told about.

/// Rows in one job, unless the operator sets another number.
pub const JOB_ROWS: u32 = 10_000_000;
/// A job's unpacked size, unless the operator sets another.
pub const JOB_BYTES: u64 = 4 << 30;
pub const ROW_BYTES: usize = 64 << 10;
/// The body of any request that is not a job.
pub const BODY_BYTES: usize = 1 << 20;
pub const URL_BYTES: usize = 32_768;
/// An address that a domain or a campaign has for all its links.
pub const SHARED_URL_BYTES: usize = 2048;
/// One of a domain's app-link files. Apple reads no more.
pub const APP_FILE_BYTES: usize = 128 << 10;
/// In one zip file, whose directory is in memory until its end.
pub const QR_CODES: usize = 100_000;
pub const KEY_BYTES: usize = 255;
/// A campaign's name, a ref, a tag, a UTM value or a password.
pub const LABEL_BYTES: usize = 255;
pub const TITLE_BYTES: usize = 2048;
pub const TAGS: usize = 50;
pub const RULES: usize = 50;
/// All of a link's destinations together.
pub const DESTINATIONS_BYTES: usize = 128 << 10;
pub const CACHE_SECONDS: u32 = 365 * 86_400;
pub const WEBHOOK_URL_BYTES: usize = 2048;
pub const WEBHOOK_ENDPOINTS: u32 = 200;
pub const BLOCKED_HOSTS: usize = 50_000;
/// A workspace's campaigns that are paused, or have an expiry or a fallback. Every process keeps them in memory.
pub const RESTRICTED_CAMPAIGNS: usize = 20_000;
/// The links of one row of a file.
pub const ROW_LINKS: usize = 10;
/// An imported link's further keys.
pub const ALIASES: usize = 5;
/// A row's message, with its cells in it. A sheet's cell holds little more.
pub const MESSAGE_BYTES: usize = 16_384;
/// All of a job's options together.
pub const OPTIONS_BYTES: usize = 16_384;
/// The name of a rule, or of a side of a split.
pub const VARIANT_BYTES: usize = 40;
pub const CONVERSIONS_IN_A_REQUEST: usize = 1000;
/// A page of the feed, and the newest clicks that are shown with a recipient.
pub const CLICKS_ON_A_PAGE: usize = 10_000;
/// A sign-in is written to the audit trail of each, in one commit.
pub const WORKSPACES_OF_A_PERSON: usize = 50;
