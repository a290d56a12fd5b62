use linkmill_files::BackupReader;
use serde_json::json;

use super::*;
use crate::links::has;
use crate::teams::workspace;

on_both!(
    a_links_history_says_who_made_and_changed_it_also_by_a_job,
    each_kind_of_change_has_one_entry_and_none_holds_a_secret,
    an_erasure_blanks_the_entries_of_every_link_that_had_the_ref,
);

/// Oldest first.
async fn column(api: &Client, path: &str, name: &str) -> Vec<String> {
    api.all(path).await.iter().rev().map(|entry| text(&entry[name]).to_owned()).collect()
}

async fn a_links_history_says_who_made_and_changed_it_also_by_a_job(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let ann = person(&api, json!({"email": ANN})).await;
    let key = ann.link(json!({"longUrl": url_of(1), "title": "Spring"})).await;
    let (path, history) = (format!("/links/{key}"), format!("/links/{key}/history?limit=2"));
    for _ in 0..2 {
        api.patch(&path, json!({"longUrl": url_of(2), "title": "Spring"})).await.is(200);
    }
    for row in [3, 3, 4] {
        ann.run("mode=update", format!("short_url,url\n{BASE_URL}/{key},{}\n", url_of(row))).await;
    }
    ann.delete(&path).await.is(204);

    let actions = ["link.created", "link.edited", "job.submitted", "job.submitted", "link.deleted"];
    assert_eq!(column(&ann, &history, "action").await, actions);
    assert_eq!(column(&ann, &history, "actor").await, [ANN, "admin key", ANN, ANN, ANN]);
    let entries = ann.all(&history).await;
    has(&entries[4]["after"], json!({"longUrl": url_of(1), "title": "Spring"}));
    let edit = json!({"subject": format!("{BASE_URL}/{key}"), "before": {"longUrl": url_of(1)}, "after": {"longUrl": url_of(2)}});
    has(&entries[3], edit);
    has(&entries[0]["before"], json!({"longUrl": url_of(4)}));

    let (_, rows) = ann.run("campaign=spring", campaign_file(2500)).await;
    let made = ann.all(&format!("/links/{}/history?", text(&rows[2400]["key"]))).await;
    has(&made[0], json!({"actor": ANN, "after": {"kind": "create", "rows": 2500, "campaign": "spring"}}));
    assert_eq!((made.len(), api.all("/audit?action=link").await.len()), (1, 3));
    assert!(service.cli_text(&["links", "history", &key]).await.contains("link.deleted"));
}

async fn each_kind_of_change_has_one_entry_and_none_holds_a_secret(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, receiver) = (service.api(), Receiver::start().await);
    workspace(&api, "sales").await;
    let ann = person(&api, json!({"email": ANN, "role": "admin", "workspace": "sales"})).await;
    api.in_workspace("sales").post("/domains", json!({"name": "go.test"})).await.is(201);
    ann.patch("/domains/go.test", json!({"rootUrl": url_of(1)})).await.is(200);
    ann.delete("/domains/go.test").await.is(204);
    let key = ann.post("/keys", json!({"name": "CRM"})).await.is(201);
    ann.delete(&format!("/keys/{}", text(&key["id"]))).await.is(204);
    let endpoint =
        ann.post("/webhooks", json!({"url": format!("{}/hook-token", receiver.url)})).await.is(201);
    let webhook = format!("/webhooks/{}", text(&endpoint["id"]));
    ann.patch(&webhook, json!({"url": format!("{}/hook-token-2", receiver.url)})).await.is(200);
    let rotated = ann.post(&format!("{webhook}/rotate"), json!({})).await.is(200);
    ann.delete(&webhook).await.is(204);
    let link = ann.link(json!({"longUrl": url_of(1), "password": "link password 1"})).await;
    ann.patch(&format!("/links/{link}"), json!({"password": "link password 2"})).await.is(200);
    let (job, _) = ann.run("campaign=spring", campaign_file(3)).await;
    ann.patch("/campaigns/spring", json!({"paused": true})).await.is(200);
    ann.patch("/campaigns/unknown", json!({"paused": true})).await.is(404);
    ann.get("/export").await.is(200);
    ann.get("/clicks/export").await.is(200);
    ann.delete(&format!("/jobs/{}", text(&job["id"]))).await.is(204);
    ann.delete("/campaigns/spring").await.is(202);
    ann.delete("/recipients/c-1").await.is(202);
    let token = invite(&ann, json!({"email": "bo@example.com"})).await;

    let expected = "user.joined session.began domain.edited domain.removed key.created key.revoked webhook.added \
        webhook.edited webhook.secret_rotated webhook.removed link.created link.edited job.submitted export.results \
        campaign.edited export.links export.clicks job.deleted campaign.deleted recipient.erased invitation.created";
    assert_eq!(column(&ann, "/audit?actor=ann@&limit=5", "action").await.join(" "), expected);
    assert_eq!(
        column(&ann, "/audit?actor=admin", "action").await,
        ["key.created", "invitation.created", "domain.added"]
    );
    let all = json!(ann.all("/audit?").await).to_string();
    let of_webhook = [&endpoint, &rotated].map(|it| text(&it["secret"]));
    for secret in [text(&key["key"]), &token[32..], PASSWORD, "link password", "hook-token", "argon2"]
        .iter()
        .chain(&of_webhook)
    {
        assert!(!all.contains(secret), "{secret}");
    }

    api.post("/blocklist", json!({"host": "bad.example"})).await.is(201);
    api.get("/backup").await.is(200);
    assert_eq!(
        column(&api, "/audit?server=true", "action").await,
        ["invitation.created", "workspace.created", "host.blocked", "export.backup"]
    );
    ann.get("/audit?server=true").await.is(403);
    assert!(
        service
            .cli_text(&["audit", "--in-workspace", "sales", "--action", "campaign"])
            .await
            .contains(r#"{"paused":true}"#)
    );
}

async fn an_erasure_blanks_the_entries_of_every_link_that_had_the_ref(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let mut keys = Vec::new();
    for (row, reference) in ["c-1042", "c-1042", "c-1042", "", "c-7"].into_iter().enumerate() {
        let page = if reference == "c-7" { "other" } else { "personal" };
        let fields = json!({"longUrl": format!("https://example.com/{page}/{row}"), "ref": reference});
        keys.push(api.link(fields).await);
    }
    api.delete(&format!("/links/{}", keys[1])).await.is(204);
    api.patch(&format!("/links/{}", keys[2]), json!({"ref": "c-8", "longUrl": url_of(8)})).await.is(200);
    api.run("mode=update", format!("short_url,ref\n{BASE_URL}/{},c-1042\n", keys[3])).await;
    let before = api.all("/audit?action=link").await;
    assert_eq!(json!(before).to_string().matches("personal").count(), 6);

    api.ended(&api.delete("/recipients/c-1042").await.is(202)).await;
    let after = json!(api.all("/audit?").await).to_string();
    assert!(!after.contains("c-1042") && !after.contains("personal") && after.contains("other/4"), "{after}");
    assert_eq!(api.all("/audit?action=link").await.len(), before.len());
    let backup = api.get("/backup").await.body;
    for (_, value) in BackupReader::new(&backup[..]).unwrap().map(Result::unwrap) {
        assert!(!String::from_utf8_lossy(&value).contains("c-1042"));
    }
}
