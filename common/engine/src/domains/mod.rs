//! Short domains, and the hosts that no link may lead to.

mod blocklist;

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::api::{DomainPatch, DomainView, NewDomain};
use linkmill_model::{
    Code, ConfigEntry, Domain, DomainEntry, Editable, LongUrl, Precondition, Problem, SiteConfig, Time,
    Versioned, WorkspaceName, host_of,
};
use linkmill_store::repo::site_config;
use linkmill_store::{Page, PageRequest, Result, keys};

pub use self::blocklist::Blocklist;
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
            .map(|entry| view(&config, entry))
            .collect();
        Ok(page.cut(entries, |view: &DomainView| &view.name))
    }

    pub async fn get(self, caller: &Caller, name: &str) -> Result<Versioned<DomainView>> {
        let (name, config) = (self.stored_name(name)?, self.0.config.fresh().await?);
        let entry = visible_to(caller, &name, config.domain(&name).cloned())?;
        Ok(Versioned { version: entry.version(), view: view(&config, entry) })
    }

    pub async fn add(self, caller: &Caller, new: NewDomain) -> Result<DomainView> {
        let workspace = Workspaces(self.0).find(&caller.acting_in(new.workspace.as_deref())?).await?.name;
        let name = Domain::parse(&new.name).map_err(|problem| problem.with_field("name"))?;
        let config = self.0.config.fresh().await?;
        let root_url = checked_root_url(&config, &name, new.root_url.as_deref())?;
        let entry = DomainEntry { name, workspace, root_url, created_at: self.0.clock.now(), removed: false };
        let add = |earlier: Option<DomainEntry>| {
            let is_free =
                earlier.is_none_or(|earlier| earlier.removed && earlier.workspace == entry.workspace);
            if !is_free || entry.name == *config.site.host() {
                let message = format!("{} is in use, or once belonged to another workspace", entry.name);
                return Err(Code::AlreadyExists.because(message).with_field("name"));
            }
            Ok(entry.clone())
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
                .because("the default domain is changed with the server's admin key")
                .into());
        }
        let root_url =
            patch.root_url.map(|url| checked_root_url(&config, &name, url.as_deref())).transpose()?;
        let edit = |entry| {
            let old = visible_to(caller, &name, entry)?;
            precondition.check(&old)?;
            Ok(DomainEntry { root_url: root_url.clone().unwrap_or(old.root_url), ..old })
        };
        self.change(caller, &name, edit).await
    }

    pub async fn remove(self, caller: &Caller, name: &str, precondition: &Precondition) -> Result<()> {
        let name = self.stored_name(name)?;
        if name.is_default() {
            return Err(Code::Conflict.because("the default domain cannot be removed").into());
        }
        let remove = |entry| {
            let old = visible_to(caller, &name, entry)?;
            precondition.check(&old)?;
            Ok(DomainEntry { removed: true, ..old })
        };
        self.change(caller, &name, remove).await.map(drop)
    }

    fn stored_name(self, name: &str) -> Result<Domain, Problem> {
        let domain = Domain::parse(name).map_err(|_| Problem::not_found("domain"))?;
        Ok(self.0.config.peek().site.stored_form(domain))
    }

    /// Replaces a domain's entry, if it has one, by what `change` makes of it.
    async fn change(
        self,
        caller: &Caller,
        name: &Domain,
        change: impl Fn(Option<DomainEntry>) -> Result<DomainEntry, Problem>,
    ) -> Result<Versioned<DomainView>> {
        let key = keys::domain(name);
        let entry = self.0.db.transact(&caller.actor, async |tx| {
            let entry = match tx.get(&key).await? {
                Some(ConfigEntry::Domain(earlier)) => change(Some(earlier))?,
                _ => change(None)?,
            };
            site_config::set(&tx, &key, Some(ConfigEntry::Domain(entry.clone()))).await?;
            Ok(entry)
        });
        let entry = entry.await?;
        self.0.changes.catch_up().await;
        Ok(Versioned { version: entry.version(), view: view(&self.0.config.peek(), entry) })
    }
}

fn visible_to(caller: &Caller, name: &Domain, entry: Option<DomainEntry>) -> Result<DomainEntry, Problem> {
    match entry {
        // The default domain has an entry only once it has had a root URL.
        None if name.is_default() => Ok(DomainEntry {
            name: Domain::DEFAULT,
            workspace: WorkspaceName::DEFAULT,
            root_url: None,
            created_at: Time::default(),
            removed: false,
        }),
        Some(entry)
            if !entry.removed
                && (name.is_default() || caller.is_operator() || entry.workspace == caller.workspace) =>
        {
            Ok(entry)
        }
        _ => Err(Problem::not_found("domain")),
    }
}

fn view(config: &SiteConfig, entry: DomainEntry) -> DomainView {
    DomainView {
        name: config.site.name_of(&entry.name).to_string(),
        workspace: entry.workspace.to_string(),
        default: entry.name.is_default(),
        root_url: entry.root_url.map(String::from),
    }
}

fn checked_root_url(
    config: &SiteConfig,
    domain: &Domain,
    text: Option<&str>,
) -> Result<Option<LongUrl>, Problem> {
    let check = |text| {
        let url = LongUrl::parse(text)?;
        if host_of(url.as_str()) == host_of(domain.as_str()) {
            return Err(Code::UrlOwnDomain.because("rootUrl is on the domain itself"));
        }
        config.check_destination(&url).map(|()| url)
    };
    text.map(check).transpose().map_err(|problem| problem.with_field("rootUrl"))
}
