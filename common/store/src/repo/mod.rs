//! One repository for each kind of record. Each file begins with where its records are kept.

pub(crate) mod api_keys;
pub(crate) mod backup;
pub(crate) mod campaigns;
pub(crate) mod changes;
pub(crate) mod clicks;
pub(crate) mod deliveries;
pub(crate) mod directory;
pub(crate) mod endpoints;
pub(crate) mod jobs;
pub(crate) mod link_edits;
pub(crate) mod links;
pub(crate) mod lists;
pub(crate) mod meta;
pub(crate) mod quota;
pub(crate) mod shared_links;
pub(crate) mod workspaces;

pub use backup::Restore;
pub(crate) use campaigns::PendingPages;
pub use changes::{Changed, LogPosition};
pub use clicks::{Subject, TotalsReader};
pub use deliveries::Due;
pub use directory::DirectoryCache;
pub use jobs::{Admission, Idempotency, Sealed, Upload};
pub(crate) use links::SerialLease;
pub use lists::{ListReader, Made};
pub use meta::OpenError;
pub use quota::Quota;
pub use shared_links::SharedLinks;

use linkmill_model::{Code, Problem, Time};

use crate::Db;

macro_rules! repositories {
    ($($method:ident $name:ident,)*) => {
        $(
            #[derive(Clone, Copy)]
            pub struct $name<'a>(&'a Db);
        )*

        impl Db {
            $(pub fn $method(&self) -> $name<'_> { $name(self) })*
        }
    };
}

repositories! {
    api_keys ApiKeys,
    backups Backups,
    campaigns Campaigns,
    changes Changes,
    clicks ClickCounts,
    deliveries Deliveries,
    directory Directories,
    endpoints Endpoints,
    jobs Jobs,
    links Links,
    meta Meta,
    workspaces Workspaces,
}

fn not_found(what: &str) -> Problem {
    Code::NotFound.because(format!("there is no such {what}"))
}

/// A time as a sort key. Time-ordered UUIDs begin with the same six bytes.
fn time_key(time: Time) -> [u8; 6] {
    let [_, _, key @ ..] = time.millis().max(0).to_be_bytes();
    key
}
