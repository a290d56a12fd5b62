//! What format 1 does not say of its keys: which of them someone chose, and which domains have any.

use std::collections::{BTreeMap, BTreeSet};

use linkmill_backend::{Item, RecordKind};
use linkmill_model::job::{JobId, Mode};
use linkmill_model::{ConfigEntry, Domain, DomainEntry, Link, LinkId};

use crate::format::Format;
use crate::repo::site_config;
use crate::repo::spellings::{self, KeyMatch};
use crate::{Actor, Db, Error, Record, Result, Scan, keys, with_retries};

const KEYS_IN_A_WRITE: usize = 1000;

/// It is shown every item of a store that is being upgraded.
pub struct StoredKeys {
    db: Db,
    generated_length: usize,
    /// Whether each job is known not to have been an import.
    jobs: BTreeMap<JobId, bool>,
    unwritten: Vec<(LinkId, KeyMatch)>,
    domains: BTreeSet<Domain>,
}

impl StoredKeys {
    pub async fn new(db: &Db) -> Result<Self> {
        let key = keys::identity();
        let identity = with_retries(|| db.get(&key)).await?;
        let generated_length = identity.map_or(0, |identity| identity.key_length.into());
        Ok(Self {
            db: db.clone(),
            generated_length,
            jobs: BTreeMap::new(),
            unwritten: Vec::new(),
            domains: BTreeSet::new(),
        })
    }

    pub async fn see(&mut self, (key, value): &Item) -> Result<()> {
        let Some(id) = key.is_in(RecordKind::Links).then(|| keys::parse_link(key)).flatten() else {
            return Ok(());
        };
        self.domains.insert(id.domain.clone());
        let text = id.key.as_str();
        if text.len() == self.generated_length && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(());
        }
        let Ok(Link { origin, .. }) = Link::decode(value) else { return Ok(()) };
        let is_chosen = origin.job.is_single() || self.was_no_import(origin.job).await?;
        self.unwritten.push((id, if is_chosen { KeyMatch::AnySpelling } else { KeyMatch::Exact }));
        if self.unwritten.len() == KEYS_IN_A_WRITE { self.write().await } else { Ok(()) }
    }

    /// A file's job says so only while it is kept.
    async fn was_no_import(&mut self, job: JobId) -> Result<bool> {
        if let Some(known) = self.jobs.get(&job) {
            return Ok(*known);
        }
        let key = keys::manifest(job);
        let manifest = match with_retries(|| self.db.get(&key)).await {
            Err(Error::Corrupt(_)) => None,
            manifest => manifest?,
        };
        Ok(*self.jobs.entry(job).or_insert(manifest.is_some_and(|manifest| manifest.mode == Mode::Create)))
    }

    async fn write(&mut self) -> Result<()> {
        let unwritten = std::mem::take(&mut self.unwritten);
        let new = Vec::from_iter(unwritten.iter().map(|(id, key_match)| (id, *key_match)));
        with_retries(|| spellings::note(&self.db, &new)).await
    }

    pub async fn finish(mut self) -> Result<()> {
        self.write().await?;
        for entry in with_retries(|| Scan::ascending(&self.db, keys::config_entries()).all()).await? {
            if let ConfigEntry::Domain(DomainEntry { name, .. }) = entry
                && !name.is_default()
                && !self.domains.contains(&name)
            {
                with_retries(|| mark_unused(&self.db, &name)).await?;
            }
        }
        Ok(())
    }
}

async fn mark_unused(db: &Db, name: &Domain) -> Result<()> {
    db.transact(&Actor::Operator, async |tx| {
        // If another upgrade has finished first, the domain may have links by now.
        let is_upgrading = tx.get(&Format::key()).await? != Some(Format::CURRENT);
        if let Some(ConfigEntry::Domain(entry)) = tx.get(&keys::domain(name)).await?
            && is_upgrading
            && !entry.is_unused
        {
            tx.check(&Format::key());
            let entry = ConfigEntry::Domain(DomainEntry { is_unused: true, ..entry });
            site_config::set(&tx, &keys::domain(name), Some(entry)).await?;
        }
        Ok(())
    })
    .await
}
