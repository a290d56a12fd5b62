use axum::extract::State;
use axum::response::Response;
use linkmill_files::{ExportWriter, output_extension, output_media_type};
use linkmill_model::api::ExportQuery;
use linkmill_model::{Problem, Scope};
use linkmill_store::{ListReader, TotalsReader};

use super::caller::Caller;
use super::download::{Pipe, download};
use super::extract::Query;
use super::links::views;
use super::{Answer, AppState};
use crate::app::App;

const LINKS_IN_A_READ: usize = 1000;

/// Export links with their clicks
///
/// Oldest first. An import reads the CSV and the JSON Lines back.
#[utoipa::path(
    get, path = "/api/v1/export", tag = "Links", security(("key" = ["read"])), params(ExportQuery),
    responses((
        status = 200, description = "JSON Lines of `Link`, or the same as columns.",
        content(("application/x-ndjson"), ("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))
    ))
)]
pub async fn export(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<ExportQuery>,
) -> Answer<Response> {
    let scope = caller.scope(query.campaign.as_deref())?;
    if scope.campaign.is_some() {
        app.db.campaigns().get(&scope).await?;
    }
    let format = query.format.unwrap_or_default();
    let name = format!("links.{}", output_extension(format));
    download(app, output_media_type(format), &name, async move |app, pipe| {
        write_links(app, scope, &query, pipe).await
    })
    .await
}

async fn write_links(app: &App, scope: Scope, query: &ExportQuery, pipe: Pipe) -> Result<(), Problem> {
    let (directory, is_abandoned) = (app.directory.fresh().await?, pipe.is_closed());
    let mut writer = ExportWriter::new(pipe, query.format.unwrap_or_default())?;
    let (mut reader, mut counts) = (ListReader::oldest_first(&app.db, scope), TotalsReader::new(&app.db));
    let mut batch = reader.next(LINKS_IN_A_READ).await?;
    while !batch.is_empty() && !is_abandoned() {
        let mut links: Vec<_> = batch.into_iter().filter_map(|(_, link)| link).collect();
        // A campaign's expiry has to travel with each link, or an import would bring it back open.
        links.iter_mut().for_each(|(_, link)| link.settings.expires_at = link.ends_at(&directory));
        let write = async {
            let views = views(app, links, Some(&mut counts)).await?;
            let mut wanted =
                views.iter().filter(|view| query.clicked != Some(true) || view.clicks.clicks > Some(0));
            wanted.try_for_each(|view| writer.write(view))
        };
        let (next, written) = tokio::join!(biased; reader.next(LINKS_IN_A_READ), write);
        written?;
        batch = next?;
    }
    writer.finish()
}
