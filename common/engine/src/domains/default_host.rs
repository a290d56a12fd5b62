//! Keeping track of the hosts that have served the default domain's keys, so that no short URL that was sent
//! comes to mean another link.

use linkmill_backend::Consistency;
use linkmill_model::{ConfigEntry, Domain, DomainEntry};
use linkmill_store::repo::site_config;
use linkmill_store::{Actor, Db, keys};

use crate::start_up::StartError;

/// Refuses a base URL whose host has had links as an added domain. Otherwise it records the host, if it `may_write`.
pub async fn take(db: &Db, host: &Domain, may_write: bool) -> Result<(), StartError> {
    let key = keys::domain(host);
    let take = db.transact(&Actor::System, async |tx| {
        let entry = match tx.get(&key).await? {
            Some(entry) if entry.default_host().is_some() => return Ok(Ok(())),
            Some(ConfigEntry::Domain(domain)) if !domain.is_unused => {
                if let Some(earlier) = any_recorded_host(db).await? {
                    return Ok(Err(StartError::HostHasOwnLinks { host: host.clone(), earlier }));
                }
                // No host is recorded, so this is how the store has been run with version 0.1.
                tracing::warn!(%host, "the base URL's host is also an added domain, whose own links cannot be reached");
                ConfigEntry::Domain(DomainEntry { is_taken_by_default: true, ..domain })
            }
            _ => ConfigEntry::DefaultHost(host.clone()),
        };
        if may_write {
            site_config::set(&tx, &key, Some(entry)).await?;
        }
        Ok(Ok(()))
    });
    take.await?
}

async fn any_recorded_host(db: &Db) -> linkmill_store::Result<Option<Domain>> {
    let version = site_config::version(db, Consistency::Serializable).await?;
    Ok(site_config::entries(db, &version).await?.iter().find_map(ConfigEntry::default_host).cloned())
}
