//! Every record and message, with the steps from its first version to its present one.
//!
//! To add a field to a stored type:
//!
//! 1. Make it an `Option`, or give it `#[serde(default)]`.
//! 2. Declare a [`Step`] here, and append it to the upgrades of each record that holds the type.
//! 3. Set it in a sample under `golden/`. The golden test then fails for every record that was
//!    overlooked, and prints the lines to add for the new versions.
//!
//! A new variant at the end of an enum, or a new error code, needs no step.

use bytes::Bytes;
use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::audit::AuditEntry;
use linkmill_model::clicks::ClickBatch;
use linkmill_model::conversion::Conversion;
use linkmill_model::job::{Job, JobId, Manifest};
use linkmill_model::people::{Invitation, Session, User};
use linkmill_model::rows::Rows;
use linkmill_model::tally::{Block, Periods, Run, Tally};
use linkmill_model::team::{ApiKey, Workspace};
use linkmill_model::visits::{LogHead, Segment, VisitBatch};
use linkmill_model::webhook::{Delivery, Endpoint, Event, Subscription};
use linkmill_model::{Campaign, ConfigEntry, Link};

use crate::codec::{Record, Step};
use crate::records::{
    AuditedLink, BackupLeases, CacheStamp, CachedLink, ChangeEntry, ConfigVersion, Due, IdempotencyRecord,
    Identity, JobEnded, LastFold, ListFilter, ListPage, LogDay, LogIndex, OpenJob, OrphanChunks, Outcomes,
    QueuedChunk, QuotaUse, ReplayedChunks, Spellings,
};
use crate::{Result, keys};

const PROBLEM_FIELD: Step = &[("Problem", "field")];
const QUOTA_WRITTEN_AT: Step = &[("QuotaUse", "written_at")];
const ENDPOINT_SILENT_SINCE: Step = &[("Endpoint", "silent_since")];
const LINK_GENERATION: Step = &[("Link", "generation")];
const LINK_CHUNK: Step = &[("Link", "chunk")];
const PAGE_DELETED: Step = &[("ListPage", "deleted")];
const CAMPAIGN_GENERATION: Step = &[("Campaign", "generation")];
const CAMPAIGN_IS_DELETED: Step = &[("Campaign", "is_deleted")];
const CONFIG_LAST_CHANGED: Step = &[("ConfigVersion", "last_changed")];
const JOB_CONFIG_VERSION: Step = &[("Job", "config_version")];
const STAMP_STORE_ID: Step = &[("CacheStamp", "store_id")];
const LABELS: Step =
    &[("Link", "label"), ("Draft", "label"), ("Draft", "key_prefix"), ("Settings", "confirm")];
const EDIT_HISTORY: Step = &[("Link", "history"), ("LastUpdate", "other_rows"), ("LastUpdate", "changed_by")];
const LATER_IMPORTS: Step = &[("Link", "ids"), ("Imported", "is_from_linkmill")];
const FILE_REPORT: Step = &[("Job", "report"), ("Summary", "report"), ("Counts", "unchanged")];
const JOB_IN_MESSAGE: Step = &[("QueuedChunk", "new_job"), ("Job", "is_unmarked")];
const ROW_FACTS: Step = &[("Rows", "numbers"), ("Rows", "earlier")];
const TEMPLATES: Step = &[
    ("Layout", "links"),
    ("Layout", "message"),
    ("Layout", "tag_columns"),
    ("Layout", "kind"),
    ("Layout", "dialect"),
    ("Layout", "sheet"),
    ("Manifest", "max_segments"),
    ("Manifest", "undo_edits"),
];
const RULE_NAMES: Step = &[("Rule", "name"), ("Rule", "side_names")];
const LOG_POSITION: Step = &[("Block", "through"), ("Run", "through"), ("Tally", "through")];
const PAGE_FACTS: Step = &[
    ("ListPage", "facts"),
    ("ListPage", "campaigns"),
    ("ListPage", "labels"),
    ("ListPage", "tags"),
    ("ListPage", "edited_early"),
    ("ListPage", "is_kept"),
];
const MORE_DEFAULTS: Step = &[
    ("Defaults", "tags"),
    ("Defaults", "key_prefix"),
    ("Defaults", "fallback_url"),
    ("Defaults", "max_clicks"),
    ("Defaults", "not_before"),
    ("Defaults", "confirm"),
    ("Defaults", "rules"),
];
const CAMPAIGN_FALLBACK: Step = &[("CampaignState", "fallback_url")];
const DOMAIN_SETTINGS: Step = &[
    ("DomainEntry", "is_unused"),
    ("DomainEntry", "not_found_url"),
    ("DomainEntry", "ended_url"),
    ("DomainEntry", "key_prefix"),
    ("DomainEntry", "apple_app_site_association"),
    ("DomainEntry", "asset_links"),
    ("DomainEntry", "is_taken_by_default"),
];
const JOB_KEY_PREFIXES: Step = &[("Job", "key_prefixes")];
const ERASES_JOB: Step = &[("QueuedChunk", "erases_job")];
const SUBMITTED_BY: Step = &[("Job", "submitted_by")];
const EARLIER_JOBS: Step = &[("LastUpdate", "earlier_jobs")];

macro_rules! records {
    ($($record:ty: $name:literal $(, compressed $compressed:literal)? $(, upgrades $upgrades:expr)?;)*) => {$(
        impl Record for $record {
            const NAME: &'static str = $name;
            $(const COMPRESSED: bool = $compressed;)?
            $(const UPGRADES: &'static [Step] = &$upgrades;)?
        }
    )*};
}

records! {
    (): "marker";
    u64: "counter";
    Identity: "identity";
    BackupLeases: "list of backup leases";

    Link: "link", upgrades [LINK_GENERATION, LINK_CHUNK, LABELS, EDIT_HISTORY, LATER_IMPORTS, RULE_NAMES, EARLIER_JOBS];
    ListPage: "list page", compressed true, upgrades [PAGE_DELETED, PAGE_FACTS];
    ListFilter: "list filter";
    Spellings: "list of spellings";
    ChangeEntry: "change log entry";
    Campaign: "campaign", upgrades [CAMPAIGN_GENERATION, CAMPAIGN_IS_DELETED, CAMPAIGN_FALLBACK];
    ConfigVersion: "site configuration's version", upgrades [CONFIG_LAST_CHANGED];
    ConfigEntry: "site configuration entry", upgrades [CAMPAIGN_FALLBACK, DOMAIN_SETTINGS];

    Job: "job", upgrades [PROBLEM_FIELD, JOB_CONFIG_VERSION, LABELS, LATER_IMPORTS, FILE_REPORT, JOB_IN_MESSAGE, RULE_NAMES, JOB_KEY_PREFIXES, SUBMITTED_BY];
    Manifest: "manifest", compressed true, upgrades [TEMPLATES, MORE_DEFAULTS, RULE_NAMES];
    Rows: "chunk", compressed true, upgrades [PROBLEM_FIELD, ROW_FACTS];
    Outcomes: "chunk's results", compressed true, upgrades [PROBLEM_FIELD];
    OpenJob: "open job";
    ReplayedChunks: "list of replayed chunks";
    OrphanChunks: "marker of orphan chunks";
    IdempotencyRecord: "idempotency key";

    Workspace: "workspace";
    ApiKey: "API key";
    QuotaUse: "quota", upgrades [QUOTA_WRITTEN_AT];
    Endpoint: "webhook endpoint", upgrades [ENDPOINT_SILENT_SINCE];
    Event: "event", upgrades [PROBLEM_FIELD, FILE_REPORT];
    Delivery: "delivery";
    Due: "schedule entry";
    Subscription: "subscription to clicks";

    User: "person";
    Invitation: "invitation";
    Session: "session";
    AuditEntry: "audit entry";
    JobId: "id of an audit entry";
    AuditedLink: "audited link";

    LogHead: "head of a click log";
    Segment: "segment of a click log", compressed true;
    LastFold: "last fold of a click log", compressed true;
    LogDay: "day of a click log";
    LogIndex: "index of a click log";
    Conversion: "conversion";
    Block: "click block", upgrades [LOG_POSITION];
    Run: "click run", compressed true, upgrades [LOG_POSITION];
    Tally: "tally", upgrades [LOG_POSITION];
    Periods: "tally page", compressed true;

    QueuedChunk: "chunk message", upgrades [JOB_IN_MESSAGE, RULE_NAMES, JOB_KEY_PREFIXES, ERASES_JOB, SUBMITTED_BY];
    ClickBatch: "click batch of format 1", compressed true;
    VisitBatch: "click batch", compressed true;
    JobEnded: "announcement";
    CacheStamp: "cache stamp", upgrades [STAMP_STORE_ID];
    CachedLink: "cached link", upgrades [LINK_GENERATION, LINK_CHUNK, LABELS, EDIT_HISTORY, LATER_IMPORTS, RULE_NAMES, EARLIER_JOBS];
}

/// An item's value in the present version of its record. `None` if it needs no rewriting.
pub(crate) fn upgraded(key: &ItemKey, value: &[u8]) -> Result<Option<Bytes>> {
    fn rewrite<T: Record>(value: &[u8]) -> Result<Option<Bytes>> {
        let is_older = value.first().is_some_and(|version| *version < T::VERSION);
        Ok(if is_older { Some(T::decode(value)?.encode()) } else { None })
    }
    use RecordKind::*;
    let Some(kind) = key.kind() else { return Ok(None) };
    match kind {
        Meta if *key == keys::identity().item => rewrite::<Identity>(value),
        Meta if *key == keys::config_version().item => rewrite::<ConfigVersion>(value),
        ChangeLog if !key.sort().is_empty() => rewrite::<ChangeEntry>(value),
        Inputs if keys::parse_manifest(key).is_some() => rewrite::<Manifest>(value),
        // Counters and markers never change, and a queued message is read in the version that it has.
        Meta | ChangeLog | ChainHints | Spent | StoredJobs | ClickMarks | ConversionRefs | LinkCounts
        | Queue => Ok(None),
        Links => rewrite::<Link>(value),
        Spellings => rewrite::<crate::records::Spellings>(value),
        Lists => rewrite::<ListPage>(value),
        Campaigns => rewrite::<Campaign>(value),
        SiteConfig => rewrite::<ConfigEntry>(value),
        Jobs => rewrite::<Job>(value),
        OpenJobs => rewrite::<OpenJob>(value),
        Inputs => rewrite::<Rows>(value),
        Results => rewrite::<Outcomes>(value),
        Replays => rewrite::<ReplayedChunks>(value),
        Orphans => rewrite::<OrphanChunks>(value),
        Idempotency => rewrite::<IdempotencyRecord>(value),
        Workspaces => rewrite::<Workspace>(value),
        ApiKeys => rewrite::<ApiKey>(value),
        Users => rewrite::<User>(value),
        Invitations => rewrite::<Invitation>(value),
        Sessions => rewrite::<Session>(value),
        Audit => rewrite::<AuditEntry>(value),
        LinkChanges => rewrite::<JobId>(value),
        AuditedLinks => rewrite::<AuditedLink>(value),
        Quotas => rewrite::<QuotaUse>(value),
        Endpoints => rewrite::<Endpoint>(value),
        Events => rewrite::<Event>(value),
        Deliveries => rewrite::<Delivery>(value),
        Schedule => rewrite::<Due>(value),
        ListFilters => rewrite::<ListFilter>(value),
        LogHeads => rewrite::<LogHead>(value),
        LogSegments => rewrite::<Segment>(value),
        LastFolds => rewrite::<LastFold>(value),
        LogDays => rewrite::<LogDay>(value),
        LogIndex => rewrite::<crate::records::LogIndex>(value),
        Subscriptions => rewrite::<Subscription>(value),
        Conversions => rewrite::<Conversion>(value),
        ClickBlocks => rewrite::<Block>(value),
        ClickRuns => rewrite::<Run>(value),
        Tallies => rewrite::<Tally>(value),
        TallyPages => rewrite::<Periods>(value),
    }
}
