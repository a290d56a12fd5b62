//! Changing something only if nobody else has edited it since it was read.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::webhook::Endpoint;
use crate::{Campaign, Code, DomainEntry, Link, Problem, hex};

/// A record that users can edit.
pub trait Editable {
    /// All that an edit can change. Counts and other things that change by themselves are left out,
    /// so that a click is no conflict.
    fn editable_part(&self) -> Value;

    fn version(&self) -> String {
        hex(&Sha256::digest(self.editable_part().to_string())[..8])
    }
}

/// A record as the API shows it, with the record's [`Editable::version`].
pub struct Versioned<T> {
    pub view: T,
    pub version: String,
}

pub enum Precondition {
    None,
    /// The record must have one of these versions.
    VersionIn(Vec<String>),
}

impl Precondition {
    pub fn check(&self, record: &impl Editable) -> Result<(), Problem> {
        match self {
            Self::VersionIn(versions) if !versions.contains(&record.version()) => {
                let message = "it has been edited since that ETag was given: read it again, and then decide";
                Err(Code::PreconditionFailed.because(message).with_field("If-Match"))
            }
            _ => Ok(()),
        }
    }
}

impl Editable for Link {
    fn editable_part(&self) -> Value {
        json!([self.clone().into_fields(), self.state])
    }
}

impl Editable for Campaign {
    fn editable_part(&self) -> Value {
        // The time tells it from a deleted campaign of the same name.
        json!([self.state, self.created_at])
    }
}

impl Editable for DomainEntry {
    fn editable_part(&self) -> Value {
        let Self {
            root_url,
            not_found_url,
            ended_url,
            key_prefix,
            apple_app_site_association,
            asset_links,
            ..
        } = self;
        json!([root_url, not_found_url, ended_url, key_prefix, apple_app_site_association, asset_links])
    }
}

impl Editable for Endpoint {
    fn editable_part(&self) -> Value {
        json!([self.url, self.events, self.disabled])
    }
}
