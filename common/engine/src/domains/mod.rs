//! Short domains, and the hosts that no link may lead to.

mod blocklist;
pub(crate) mod default_host;

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::api::{DomainPatch, DomainView, NewDomain};
use linkmill_model::audit::{Action, Values};
use linkmill_model::{
    Code, ConfigEntry, Domain, DomainEntry, Editable, Precondition, Problem, Time, Versioned, WorkspaceName,
};
use linkmill_store::repo::site_config;
use linkmill_store::{Actor, Page, PageRequest, Result, Transaction, keys};
use serde_json::json;

pub use self::blocklist::Blocklist;
use crate::audit::Auditor;
use crate::caller::Caller;
use crate::context::Context;
use crate::teams::Workspaces;

/// Every gateway reads the change log several times within this.
const TIME_TO_SPREAD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Domains<'a>(pub(crate) &'a Arc<Context>);

impl Domains<'_> {
    /// The default domain and the workspace's own; for the operator, all.
    pub async fn list(self, caller: &Caller, page: PageRequest) -> Result<Page<DomainView>> {
        let config = self.0.config.fresh().await?;
        let added = config.domains().map(|entry| &entry.name).filter(|name| !name.is_default());
        let entries = added
            .chain([&Domain::DEFAULT])
            .filter_map(|name| visible_to(caller, name, config.domain(name).cloned()).ok())
            .map(|entry| DomainView::new(entry, &config.site))
            .collect();
        Ok(page.cut(entries, |view: &DomainView| &view.name))
    }

    pub async fn get(self, caller: &Caller, name: &str) -> Result<Versioned<DomainView>> {
        let (name, config) = (self.stored_name(name)?, self.0.config.fresh().await?);
        let entry = visible_to(caller, &name, config.domain(&name).cloned())?;
        Ok(Versioned { version: entry.version(), view: DomainView::new(entry, &config.site) })
    }

    pub async fn add(self, caller: &Caller, new: NewDomain) -> Result<DomainView> {
        let workspace = Workspaces(self.0).find(&caller.acting_in(new.workspace.as_deref())?).await?.name;
        let name = Domain::parse(&new.name).map_err(|problem| problem.with_field("name"))?;
        let config = self.0.config.fresh().await?;
        let entry = DomainEntry::new(name, workspace, self.0.clock.now()).edited(&new.into(), &config)?;
        // A host that was tried as the base URL before there was any link has served no key.
        let has_links = self.0.db.get(&keys::next_serial()).await?.is_some();
        let refuse =
            |why| Err(Code::AlreadyExists.because(format!("{} {why}", entry.name)).with_field("name"));
        let add = |earlier: Option<ConfigEntry>| match earlier {
            _ if entry.name == *config.site.host() => refuse("is the default domain"),
            _ if config.site.is_admin_host(entry.name.as_str()) => refuse("is the console's host"),
            Some(earlier) if has_links && earlier.default_host().is_some() => refuse(
                "was the base URL's host, and still serves the default domain's keys. As a domain of its own \
                 it would break the links that were sent with it",
            ),
            Some(ConfigEntry::Domain(earlier)) if !earlier.removed => refuse("is in use"),
            Some(ConfigEntry::Domain(earlier))
                if !earlier.is_unused && earlier.workspace != entry.workspace =>
            {
                refuse("has had another workspace's links, whose short URLs must never lead elsewhere")
            }
            Some(ConfigEntry::Domain(earlier)) => {
                Ok(DomainEntry { is_unused: earlier.is_unused, ..entry.clone() })
            }
            _ => Ok(entry.clone()),
        };
        let added = self.change(caller, &entry.name, add).await?;
        // A gateway that has not heard of it yet would answer its keys with the default domain's links.
        tokio::time::sleep(TIME_TO_SPREAD).await;
        Ok(added.view)
    }

    pub async fn edit(
        self,
        caller: &Caller,
        name: &str,
        patch: DomainPatch,
        precondition: &Precondition,
    ) -> Result<Versioned<DomainView>> {
        let (name, config) = (self.stored_name(name)?, self.0.config.fresh().await?);
        if name.is_default() && !caller.is_operator() {
            return Err(Code::Forbidden
                .because("the default domain is changed by an operator, or with the server's admin key")
                .into());
        }
        let edit = |entry| {
            let old = visible_to(caller, &name, domain_in(entry))?;
            precondition.check(&old)?;
            old.edited(&patch, &config)
        };
        self.change(caller, &name, edit).await
    }

    pub async fn remove(self, caller: &Caller, name: &str, precondition: &Precondition) -> Result<()> {
        let name = self.stored_name(name)?;
        if name.is_default() {
            return Err(Code::Conflict.because("the default domain cannot be removed").into());
        }
        let remove = |entry| {
            let old = visible_to(caller, &name, domain_in(entry))?;
            precondition.check(&old)?;
            Ok(DomainEntry { removed: true, ..old })
        };
        self.change(caller, &name, remove).await.map(drop)
    }

    /// Call it before the first key is claimed on a domain, which then stays this workspace's for good.
    /// False if the workspace has lost the domain meanwhile.
    pub async fn begin_using(self, workspace: &WorkspaceName, name: &Domain) -> Result<bool> {
        let key = keys::domain(name);
        let begin = self.0.db.transact(&Actor::System, async |tx| {
            let entry = domain_in(tx.get(&key).await?).filter(|entry| entry.serves(workspace));
            let Some(entry) = entry else { return Ok(false) };
            if entry.is_unused {
                let used = ConfigEntry::Domain(DomainEntry { is_unused: false, ..entry });
                site_config::set(&tx, &key, Some(used)).await?;
            }
            Ok(true)
        });
        begin.await
    }

    fn stored_name(self, name: &str) -> Result<Domain, Problem> {
        let domain = Domain::parse(name).map_err(|_| Problem::not_found("domain"))?;
        Ok(self.0.config.peek().site.stored_form(domain))
    }

    fn note(self, tx: &Transaction, auditor: &Auditor, old: Option<DomainEntry>, new: &DomainEntry) {
        let site = &self.0.config.peek().site;
        let (name, fields) = (site.name_of(&new.name), |entry| json!(DomainView::new(entry, site)));
        let put = |action, values| auditor.put(tx, Some(&new.workspace), action, name, values);
        match old {
            None => put(Action::DomainAdded, Values::of_new(fields(new.clone()))),
            Some(old) if new.removed => put(Action::DomainRemoved, Values::of_removed(fields(old))),
            Some(old) => auditor.put_edit(
                tx,
                &new.workspace,
                Action::DomainEdited,
                name,
                [old, new.clone()].map(fields),
            ),
        }
    }

    /// Replaces a domain's entry, if it has one, by what `change` makes of it.
    async fn change(
        self,
        caller: &Caller,
        name: &Domain,
        change: impl Fn(Option<ConfigEntry>) -> Result<DomainEntry, Problem>,
    ) -> Result<Versioned<DomainView>> {
        let (key, auditor) = (keys::domain(name), self.0.auditor(caller));
        let entry = self.0.db.transact(&caller.actor, async |tx| {
            let old = tx.get(&key).await?;
            let entry = change(old.clone())?;
            self.note(&tx, &auditor, visible_to(caller, name, domain_in(old)).ok(), &entry);
            site_config::set(&tx, &key, Some(ConfigEntry::Domain(entry.clone()))).await?;
            Ok(entry)
        });
        let entry = entry.await?;
        self.0.changes.catch_up().await;
        Ok(Versioned { version: entry.version(), view: DomainView::new(entry, &self.0.config.peek().site) })
    }
}

fn domain_in(entry: Option<ConfigEntry>) -> Option<DomainEntry> {
    if let Some(ConfigEntry::Domain(domain)) = entry { Some(domain) } else { None }
}

fn visible_to(caller: &Caller, name: &Domain, entry: Option<DomainEntry>) -> Result<DomainEntry, Problem> {
    match entry {
        // The default domain has an entry only once it has been edited.
        None if name.is_default() => {
            Ok(DomainEntry::new(Domain::DEFAULT, WorkspaceName::DEFAULT, Time::default()))
        }
        Some(entry)
            if !entry.removed
                && (name.is_default() || caller.is_operator() || entry.workspace == caller.workspace) =>
        {
            Ok(entry)
        }
        _ => Err(Problem::not_found("domain")),
    }
}
