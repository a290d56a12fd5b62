//! Records that are read or written together. A single record needs only its [key](crate::keys).

pub mod backup_leases;
pub mod campaigns;
pub mod change_log;
pub mod deliveries;
pub mod jobs;
pub mod link_lists;
pub mod links;
pub mod list_reader;
pub mod site_config;
pub mod spellings;
