//! What every process that shares a store has to agree on.

use linkmill_model::team::Workspace;
use linkmill_model::{KeyMaker, Secret, Time, WorkspaceName};
use serde::{Deserialize, Serialize};

use super::{Meta, workspaces};
use crate::Error;
use crate::codec::records;
use crate::db::Slot;
use linkmill_backend::RecordKind;

/// The version of all that is stored.
const FORMAT: u64 = 1;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub secret_check: [u8; 32],
    pub key_length: u8,
}

records! { Identity: "identity", }

pub(crate) fn slot<T>(name: &str) -> Slot<T> {
    Slot::new(RecordKind::Meta, &[name.as_bytes()], &[])
}

/// A record of its own, so that every later format can keep it readable.
pub(crate) fn format_slot() -> Slot<u64> {
    slot("format")
}

pub(crate) fn identity_slot() -> Slot<Identity> {
    slot("identity")
}

/// There from the start of a restore to its end. It names the backup.
pub(crate) fn restoring_slot() -> Slot<u64> {
    slot("restoring")
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the store has format {0}, and this linkmill knows formats up to {FORMAT}: upgrade linkmill")]
    NewerFormat(u64),
    #[error(
        "the secret differs from the one that this store's keys were made with: set LINKMILL_SECRET to that one"
    )]
    OtherSecret,
    #[error(
        "the store's key length is {stored}, not {given}: unset LINKMILL_KEY_LENGTH, or set it to {stored}"
    )]
    OtherKeyLength { stored: u8, given: u8 },
    #[error("a restore into this store has not finished: run `linkmill restore` again")]
    Restoring,
    #[error("the store is empty, and a read-only server cannot set it up")]
    Empty,
    #[error(transparent)]
    Store(#[from] Error),
}

impl Meta<'_> {
    /// Checks this process against the store, sets up an empty store, and tells the key length.
    pub async fn open(
        self,
        secret: &Secret,
        key_length: Option<u8>,
        read_only: bool,
    ) -> Result<u8, OpenError> {
        let secret_check = secret.digest("secret check", &[]);
        let mut tx = self.0.transaction();
        loop {
            if let Some(format) = tx.get(&format_slot()).await?.filter(|format| *format > FORMAT) {
                return Err(OpenError::NewerFormat(format));
            }
            if tx.get(&restoring_slot()).await?.is_some() {
                return Err(OpenError::Restoring);
            }
            match (tx.get(&identity_slot()).await?, key_length) {
                (Some(identity), _) if identity.secret_check != secret_check => {
                    return Err(OpenError::OtherSecret);
                }
                (Some(Identity { key_length: stored, .. }), Some(given)) if stored != given => {
                    return Err(OpenError::OtherKeyLength { stored, given });
                }
                (Some(identity), _) => return Ok(identity.key_length),
                (None, _) if read_only => return Err(OpenError::Empty),
                (None, _) => {}
            }
            let key_length = key_length.unwrap_or(KeyMaker::DEFAULT_LENGTH);
            let workspace = Workspace::new(WorkspaceName::DEFAULT, Time::now());
            tx.check(&restoring_slot());
            tx.put(&format_slot(), &FORMAT);
            tx.put(&identity_slot(), &Identity { secret_check, key_length });
            tx.put(&workspaces::slot(&workspace.name), &workspace);
            if tx.commit().await? {
                return Ok(key_length);
            }
        }
    }

    /// Whether a server has ever set this store up.
    pub async fn is_set_up(self) -> crate::Result<bool> {
        Ok(self.0.get(&format_slot()).await?.is_some())
    }
}
