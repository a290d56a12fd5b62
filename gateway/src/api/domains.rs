use std::time::Duration;

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{DomainPatch, DomainView, List, NewDomain, PageQuery};
use linkmill_model::{Code, Directory, Domain, DomainEntry, LongUrl, Problem, Time, WorkspaceName};

use super::caller::Caller;
use super::error::not_found;
use super::extract::{Body, Paging, Segment, list};
use super::links::stored_domain;
use super::{Answer, AppState};
use crate::app::App;

/// The default domain has an entry only once it has had a root URL.
fn default_entry() -> DomainEntry {
    DomainEntry {
        name: Domain::DEFAULT,
        workspace: WorkspaceName::DEFAULT,
        root_url: None,
        created_at: Time::default(),
        removed: false,
    }
}

fn visible(caller: &Caller, name: &Domain, entry: Option<DomainEntry>) -> Result<DomainEntry, Problem> {
    let may_see = |entry: &DomainEntry| {
        name.is_default() || caller.is_operator() || entry.workspace == caller.workspace
    };
    let entry = entry.or_else(|| name.is_default().then(default_entry));
    entry.filter(|entry| !entry.removed && may_see(entry)).ok_or_else(|| not_found("domain"))
}

fn view(directory: &Directory, entry: DomainEntry) -> DomainView {
    DomainView {
        name: directory.site.name_of(&entry.name).to_owned(),
        workspace: entry.workspace.to_string(),
        default: entry.name.is_default(),
        root_url: entry.root_url.map(String::from),
    }
}

fn root_url(directory: &Directory, domain: &Domain, text: Option<&str>) -> Result<Option<LongUrl>, Problem> {
    let Some(url) = text.map(LongUrl::parse).transpose()? else { return Ok(None) };
    if linkmill_model::host_of(url.as_str()) == linkmill_model::host_of(domain.as_str()) {
        return Err(Code::UrlOwnDomain.because("rootUrl is on the domain itself"));
    }
    directory.check_destination(&url).map(|()| Some(url))
}

fn named(app: &App, name: &str) -> Result<Domain, Problem> {
    stored_domain(app, name).map_err(|_| not_found("domain"))
}

async fn change(
    app: &App,
    name: &Domain,
    change: impl Fn(Option<DomainEntry>) -> Result<DomainEntry, Problem>,
) -> Answer<Json<DomainView>> {
    let entry = app.db.directory().change_domain(name, change).await?;
    app.see_changes().await;
    Ok(Json(view(&app.directory.peek(), entry)))
}

/// List domains
#[utoipa::path(
    get, path = "/api/v1/domains", tag = "Teams", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "The default domain and the workspace's own; for the admin key, all.", body = List<DomainView>))
)]
pub async fn list_domains(
    State(app): AppState,
    caller: Caller,
    paging: Paging,
) -> Answer<Json<List<DomainView>>> {
    let directory = app.directory.fresh().await?;
    let names = directory
        .domains()
        .map(|entry| entry.name.clone())
        .filter(|name| !name.is_default())
        .chain([Domain::DEFAULT]);
    let entries = names.filter_map(|name| visible(&caller, &name, directory.domain(&name).cloned()).ok());
    Ok(list(paging.cut(entries.map(|entry| view(&directory, entry)).collect(), |view| &view.name), |view| {
        view
    }))
}

/// Add a domain
///
/// Only the operator can, since nothing proves that a workspace owns a name. Its DNS and its
/// certificate are up to the operator too. The answer takes a second, by which time every gateway knows it.
#[utoipa::path(
    post, path = "/api/v1/domains", tag = "Teams", security(("key" = ["operator"])), request_body = NewDomain,
    responses((status = 201, description = "The domain.", body = DomainView))
)]
pub async fn add_domain(
    State(app): AppState,
    caller: Caller,
    Body(new, _): Body<NewDomain>,
) -> Answer<(StatusCode, Json<DomainView>)> {
    let workspace = app.db.workspaces().get(&caller.acting_in(new.workspace.as_deref())?).await?.name;
    let (name, directory) = (Domain::parse(&new.name)?, app.directory.fresh().await?);
    let root_url = root_url(&directory, &name, new.root_url.as_deref())?;
    let add = |earlier: Option<DomainEntry>| {
        if name == *directory.site.host()
            || earlier.is_some_and(|earlier| !earlier.removed || earlier.workspace != workspace)
        {
            return Err(Code::AlreadyExists
                .because(format!("{name} is in use, or once belonged to another workspace")));
        }
        Ok(DomainEntry {
            name: name.clone(),
            workspace: workspace.clone(),
            root_url: root_url.clone(),
            created_at: Time::now(),
            removed: false,
        })
    };
    let added = change(&app, &name, add).await?;
    // A gateway that has not heard of it yet would answer its keys with the default domain's links.
    tokio::time::sleep(Duration::from_secs(1)).await;
    Ok((StatusCode::CREATED, added))
}

/// Get a domain
#[utoipa::path(
    get, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The domain.", body = DomainView))
)]
pub async fn get_domain(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<Json<DomainView>> {
    let (name, directory) = (named(&app, &name)?, app.directory.fresh().await?);
    Ok(Json(view(&directory, visible(&caller, &name, directory.domain(&name).cloned())?)))
}

/// Set a domain's root redirect
#[utoipa::path(
    patch, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["admin"])), params(("name" = String, Path)),
    request_body = DomainPatch, responses((status = 200, description = "The domain after the change.", body = DomainView))
)]
pub async fn edit_domain(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
    Body(patch, _): Body<DomainPatch>,
) -> Answer<Json<DomainView>> {
    let (name, directory) = (named(&app, &name)?, app.directory.fresh().await?);
    if name.is_default() && !caller.is_operator() {
        return Err(Code::Forbidden
            .because("the default domain is changed with the server's admin key")
            .into());
    }
    let root_url = patch.root_url.map(|url| root_url(&directory, &name, url.as_deref())).transpose()?;
    let edit = |entry| {
        visible(&caller, &name, entry)
            .map(|old| DomainEntry { root_url: root_url.clone().unwrap_or(old.root_url), ..old })
    };
    change(&app, &name, edit).await
}

/// Remove a domain
///
/// Its links answer 410. They are kept, and work again if the domain is added to the same workspace.
#[utoipa::path(
    delete, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "Removed."))
)]
pub async fn remove_domain(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<StatusCode> {
    let name = named(&app, &name)?;
    if name.is_default() {
        return Err(Code::Conflict.because("the default domain cannot be removed").into());
    }
    let remove = |entry| visible(&caller, &name, entry).map(|old| DomainEntry { removed: true, ..old });
    change(&app, &name, remove).await.map(|_| StatusCode::NO_CONTENT)
}
