use axum::extract::State;
use axum::response::Response;

use super::auth::Auth;
use super::download::download;
use super::state::ApiState;
use crate::problem::Answer;

/// Download a backup
///
/// Everything stored, and the secret, in a file that `linkmill restore` loads into either store.
#[utoipa::path(
    get, path = "/api/v1/backup", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "It ends with a checksum.", content(("application/octet-stream"))))
)]
pub async fn backup(State(api): ApiState, Auth(caller): Auth) -> Answer<Response> {
    let permit = api.engine.permits().backup().await?;
    let backup = api.engine.backups().prepare_for(&caller).await?;
    download(&api, permit, "application/octet-stream", "linkmill.backup", async |pipe| {
        backup.write_to(pipe).await
    })
    .await
}
