use axum::extract::State;
use axum::response::Response;
use linkmill_files::BackupWriter;
use linkmill_store::Error;
use secrecy::ExposeSecret;

use super::caller::Caller;
use super::download::download;
use super::{Answer, AppState};
use crate::app::Service;

/// Download a backup
///
/// Everything stored, and the secret, in a file that `linkmill restore` loads into either store.
#[utoipa::path(
    get, path = "/api/v1/backup", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "It ends with a checksum.", content(("application/octet-stream"))))
)]
pub async fn backup(State(app): AppState, _: Caller) -> Answer<Response> {
    download(app, "application/octet-stream", "linkmill.backup", async |app, pipe| {
        let mut file = BackupWriter::new(pipe, app.credentials.secret_text.expose_secret())
            .map_err(Error::unavailable)?;
        let may_write = app.settings.service != Service::ReadOnly;
        app.db
            .backups()
            .dump(may_write, |key, value| file.item(key, value).map_err(Error::unavailable))
            .await?;
        Ok(file.finish().map_err(Error::unavailable)?)
    })
    .await
}
