//! The product's types, and its decisions as pure functions. Nothing here does I/O.
//!
//! The types outside [`api`] are stored. To change one, see `common/store/src/versions.rs`.

mod admission;
pub mod api;
mod campaign;
pub mod clicks;
mod clock;
pub mod dates;
mod draft;
mod edit;
pub mod fields;
pub mod job;
mod key;
mod keygen;
pub mod limits;
mod link;
mod link_view;
mod long_url;
mod names;
mod origin;
mod precondition;
mod problem;
pub mod query;
pub mod rows;
pub mod rules;
#[cfg(test)]
mod samples;
mod secret;
mod settings;
mod short_url;
mod site;
mod site_config;
mod status;
pub mod tally;
pub mod team;
mod time;
mod utm;
pub mod webhook;

pub use campaign::{Campaign, CampaignState, Generation};
pub use clock::Clock;
pub use draft::{Defaults, Draft, Imported};
pub use edit::{Edit, RowAction};
pub use key::{Key, LinkId};
pub use keygen::{KeyInput, KeyMaker};
pub use link::{LastUpdate, Link};
pub use long_url::{LongUrl, host_of};
pub use names::{CampaignName, Domain, LinkGroup, WorkspaceName, label};
pub use origin::{Origin, Serial};
pub use precondition::{Editable, Precondition, Versioned};
pub use problem::{Code, Problem, quote};
pub use secret::{Secret, hex, random_bytes, random_token};
pub use settings::Settings;
pub use short_url::ShortUrl;
pub use site::Site;
pub use site_config::{ConfigEntry, DomainEntry, SiteConfig, link_at};
pub use status::{Availability, LinkState, LinkStatus};
pub use time::Time;
pub use utm::{Utm, UtmField};
