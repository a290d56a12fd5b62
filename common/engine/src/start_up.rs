//! What every process that shares a store has to agree on.

use linkmill_model::team::Workspace;
use linkmill_model::{Domain, KeyMaker, Secret, Time, WorkspaceName};
use linkmill_store::format::{Format, FormatError};
use linkmill_store::records::Identity;
use linkmill_store::{Actor, Db, Error, keys};

use crate::settings::{EngineSettings, StoreMode};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(
        "the secret differs from the one that this store's keys were made with: set LINKMILL_SECRET to that one"
    )]
    OtherSecret,
    #[error(
        "the store's key length is {stored}, not {given}: unset LINKMILL_KEY_LENGTH, or set it to {stored}"
    )]
    OtherKeyLength { stored: u8, given: u8 },
    #[error(
        "{host} cannot be the base URL's host: it has had links of its own as an added domain, and their short URLs \
         would break or lead to other links. Set LINKMILL_BASE_URL to a host that was used before, such as {earlier}, or \
         to one that has had no links. To make links on {host}, give it as their domain"
    )]
    HostHasOwnLinks { host: Domain, earlier: Domain },
    #[error("the store is empty, and a read-only server cannot set it up")]
    Empty,
    #[error(transparent)]
    Store(#[from] Error),
}

/// Sets up an empty store, or checks this process against one in use. Tells the length of keys.
pub async fn check_or_set_up(
    db: &Db,
    secret: &Secret,
    settings: &EngineSettings,
    now: Time,
) -> Result<u8, StartError> {
    let secret_check = secret.digest("secret check", &[]);
    let identity = db.transact(&Actor::System, async |tx| {
        if tx.get(&keys::restoring()).await?.is_some() {
            return Ok(Err(FormatError::Restoring.into()));
        }
        if let Some(identity) = tx.get(&keys::identity()).await? {
            return Ok(Ok(identity));
        }
        if settings.store_mode != StoreMode::ReadWrite {
            return Ok(Err(StartError::Empty));
        }
        let identity =
            Identity { secret_check, key_length: settings.key_length.unwrap_or(KeyMaker::DEFAULT_LENGTH) };
        tx.check(&keys::restoring());
        tx.put(&Format::key(), &Format::CURRENT);
        tx.put(&keys::identity(), &identity);
        tx.put(&keys::store_id(), &fastrand::u64(..));
        tx.put(&keys::workspace(&WorkspaceName::DEFAULT), &Workspace::new(WorkspaceName::DEFAULT, now));
        Ok(Ok(identity))
    });
    let Identity { secret_check: stored_check, key_length: stored } = identity.await??;
    if stored_check != secret_check {
        return Err(StartError::OtherSecret);
    }
    match settings.key_length {
        Some(given) if given != stored => Err(StartError::OtherKeyLength { stored, given }),
        _ => Ok(stored),
    }
}
