//! The state that a process keeps in memory. No part knows of the services that use it.

pub mod backlog;
pub mod changes;
pub mod chunk_steps;
pub mod created_links;
pub mod permits;
pub mod pool;
pub mod recent_changes;
pub mod recent_keys;
pub mod shared_commits;
pub mod shared_links;
pub mod site_config;
pub mod waiters;
