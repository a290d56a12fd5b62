//! Workspaces and their API keys.

mod api_keys;
mod workspaces;

pub use api_keys::ApiKeys;
pub use workspaces::Workspaces;
pub(crate) use workspaces::require_workspace;
