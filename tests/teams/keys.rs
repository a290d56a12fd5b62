use linkmill_files::BackupReader;
use serde_json::json;

use super::{with_new_key, workspace};
use crate::links::{has, in_seconds, text};
use crate::support::*;

on_both!(
    a_key_is_shown_once_and_stops_when_revoked_or_expired,
    a_key_cannot_make_a_stronger_one_and_goes_with_its_workspace
);

async fn is_refused_soon(api: &Client) -> String {
    let refused = eventually("the key is refused", async || {
        Some(api.get("/me").await).filter(|reply| reply.status != 200)
    });
    refused.await.is_problem(401, "unauthorized")
}

async fn a_key_is_shown_once_and_stops_when_revoked_or_expired(setup: Setup) {
    let service = Service::with(setup, &[("LINKMILL_LOG", "linkmill=trace")]).await;
    let api = service.api();
    let (here, key) = with_new_key(&api, json!({})).await;
    let (token, path) = (text(&key["key"]), format!("/keys/{}", text(&key["id"])));
    let there = service.other_api().with_key(token);
    has(
        &there.get("/me").await.is(200),
        json!({"workspace": "default", "scopes": ["read", "write"], "operator": false}),
    );
    here.link(json!({"longUrl": url_of(1)})).await;

    let backup = api.get("/backup").await.body;
    let stored: Vec<u8> = BackupReader::new(&backup[..])
        .unwrap()
        .flat_map(|item| <[_; 2]>::from(item.unwrap()).concat())
        .collect();
    let shown =
        [api.get("/keys").await.text(), api.get(&path).await.text(), String::from_utf8_lossy(&stored).into()];
    for place in shown.into_iter().chain(service.processes.iter().map(Process::log)) {
        assert!(!place.contains(&token[token.len() - 16..]) && !place.contains(ADMIN_KEY));
    }
    api.with_key(&token[..token.len() - 1]).get("/me").await.is(401);

    there.get("/me").await.is(200);
    api.delete(&path).await.is(204);
    here.get("/me").await.is(401);
    assert!(is_refused_soon(&there).await.contains("revoked"));

    let (brief, _) = with_new_key(&api, json!({"expiresAt": in_seconds(4)})).await;
    brief.get("/me").await.is(200);
    assert!(is_refused_soon(&brief).await.contains("expired"));
}

async fn a_key_cannot_make_a_stronger_one_and_goes_with_its_workspace(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let sales = workspace(&api, "sales").await;
    let limits = json!({"expiresAt": "2040-01-01T00:00:00Z", "requestsPerSecond": 500, "linksPerDay": 10});
    let mut fields = limits.clone();
    fields["scopes"] = json!(["admin"]);
    let (limited, _) = with_new_key(&sales, fields).await;
    has(&with_new_key(&limited, json!({})).await.1, limits.clone());
    for (field, more) in
        [("expiresAt", json!("2041-01-01")), ("requestsPerSecond", json!(501)), ("linksPerDay", json!(11))]
    {
        let reply = limited.post("/keys", json!({"name": "more", field: more})).await;
        assert!(reply.status >= 400 || reply.is(201)[field] == limits[field], "{}", reply.text());
    }

    let key = sales.link(json!({"longUrl": url_of(1)})).await;
    api.delete("/workspaces/sales").await.is_problem(409, "conflict");
    sales.delete(&format!("/links/{key}")).await.is(204);
    service.other_api().delete("/workspaces/sales").await.is(204);
    is_refused_soon(&sales).await;
    api.post("/workspaces", json!({"name": "sales"})).await.is_problem(409, "already_exists");
    api.post("/keys", json!({"name": "late", "workspace": "sales"})).await.is(404);
}
