//! Links, jobs, keys, URL rules, messages and the API's types. Nothing here does I/O.
//!
//! The types outside [`api`] are stored, so their fields and variants keep their order: the
//! store's golden bytes pin them.

pub mod api;
mod campaign;
pub mod clicks;
pub mod dates;
mod directory;
mod draft;
mod edit;
pub mod job;
mod key;
mod keygen;
pub mod limits;
mod link;
mod long_url;
mod names;
mod problem;
pub mod query;
pub mod rows;
pub mod rules;
mod secret;
mod settings;
mod site;
pub mod tally;
pub mod team;
mod time;
pub mod webhook;

pub use campaign::{Campaign, Hold};
pub use directory::{Directory, DirectoryEntry, DomainEntry};
pub use draft::{Defaults, Draft, Imported, Order};
pub use edit::Edit;
pub use key::{Key, LinkId};
pub use keygen::{KeyInput, KeyMaker};
pub use link::{LastUpdate, Link, LinkState, Origin, Serial, Standing};
pub use long_url::{LongUrl, host_of};
pub use names::{CampaignName, Domain, Scope, WorkspaceName, label};
pub use problem::{Code, Problem, quote};
pub use secret::{Secret, hex, random_bytes, random_token};
pub use settings::{Settings, Utm, UtmField};
pub use site::Site;
pub use time::Time;
