//! Finding one customer, and erasing them.

use std::path::Path;

use linkmill_files::BackupReader;
use linkmill_model::random_token;
use reqwest::Method;
use serde_json::json;

use super::{counted, feed, members};
use crate::links::{has, text};
use crate::support::*;

on_both!(
    a_search_puts_an_exact_ref_first,
    an_erased_recipient_is_in_no_answer_webhook_backup_or_file,
    a_deleted_links_webhook_is_not_sent_again_with_its_url,
);

async fn a_search_puts_an_exact_ref_first(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file: String = (0..2500).map(|row| format!("{row},{}\n", url_of(row))).collect();
    for campaign in ["w1", "w2"] {
        api.run(&format!("campaign={campaign}"), format!("ref,url\n{file}")).await;
    }
    api.link(json!({"longUrl": url_of(7), "ref": "42"})).await;
    api.link(json!({"longUrl": url_of(7), "key": "42"})).await;

    let found = api.all("/links?q=42&limit=1000").await;
    assert_eq!(members(&found[..4], "ref"), ["null", "42", "42", "42"]);
    assert_eq!(members(&found[1..4], "campaign"), ["null", "w2", "w1"]);
    assert!(found.len() > 100 && found[4..].iter().all(|link| link["ref"] != "42"));
    assert_eq!(api.all("/links?q=42&limit=3").await, found);
    assert_eq!(api.all("/links?ref=42&limit=1").await, found[1..4]);
    assert_eq!(members(&api.all("/links?ref=42&campaign=w1").await, "longUrl"), [url_of(42)]);
    assert_eq!(
        api.get("/recipients/nobody").await.is(200),
        json!({"ref": "nobody", "links": [], "clicks": [], "conversions": []})
    );
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn any_file_holds(path: &Path, text: &str) -> bool {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| any_file_holds(&entry.path(), text)),
        Err(_) => std::fs::read(path).is_ok_and(|bytes| holds(&bytes, text)),
    }
}

async fn an_erased_recipient_is_in_no_answer_webhook_backup_or_file(setup: Setup) {
    let (mut service, receiver) = (Service::start(setup).await, Receiver::start().await);
    // They are random, so that compression leaves them as they are.
    let (ann, bob) = (&random_token()[..20], &random_token()[..20]);
    let (api, url) = (service.api(), |who: &str| format!("https://shop.example/{who}"));
    api.post("/webhooks", json!({"url": receiver.url})).await.is(201);
    let others: String = (0..300).map(|row| format!("c-{row},{},x\n", url_of(row))).collect();
    let file = format!(
        "ref,url,name\n{ann},{},{ann}\n{ann},bad {ann},x\n{bob},{},x\nx,x,x,{ann}\n{others}",
        url(ann),
        url(bob)
    );
    let (job, rows) = api.run("campaign=spring", file).await;
    let key = text(&rows[0]["key"]);
    let update = api.run("mode=update", format!("short_url,title\n{BASE_URL}/{key},{ann}\n")).await.0;
    let single = json!({"longUrl": url(ann), "ref": ann, "tags": [ann], "callbackUrl": format!("{}/{ann}", receiver.url)});
    let single = api.link(single).await;
    api.link(json!({"longUrl": url(bob), "ref": bob})).await;
    api.location(key).await;
    api.post("/conversions", json!({"items": [{"id": "1", "ref": ann, "amount": 5, "currency": "EUR"}]}))
        .await
        .is(200);
    counted(&api, "/stats", 1, 0).await;
    receiver.wait_for(5).await;
    let known = service.cli_text(&["recipients", "show", "--", ann]).await;
    assert!([key, &single, "redirected", "EUR"].iter().all(|text| known.contains(text)), "{known}");
    let store = service.processes[0].dir.join("store");
    assert_eq!(any_file_holds(&store, ann), setup == Setup::Embedded);

    let erased = service.cli(&["recipients", "erase", "--", ann]).await;
    assert!(
        holds(&erased.stderr, "deletes their links") && holds(&erased.stdout, "Links deleted: 2"),
        "{erased:?}"
    );
    // A HEAD is no click, should it come before that gateway has seen the deletion.
    let ask = async || Reply::from(service.other_api().plain(Method::HEAD, &format!("/{key}"))).await.status;
    eventually("the link is gone", async || (ask().await == 410).then_some(())).await;
    let sent_before = receiver.wait_for(6).await.len();
    let deliveries = api.all("/webhooks/deliveries?").await;
    for delivery in &deliveries {
        api.post(&format!("/webhooks/deliveries/{}/resend", text(&delivery["id"])), json!({})).await;
    }
    let resent = receiver.wait_for(sent_before + deliveries.len() - 1).await.split_off(sent_before);
    assert!(
        resent.iter().all(|hook| !holds(&hook.body, ann)) && resent.iter().any(|hook| holds(&hook.body, bob))
    );

    let mut paths =
        ["/jobs", "/links?limit=1000", "/export", "/clicks", "/webhooks/deliveries", "/report?by=tag"]
            .map(String::from)
            .to_vec();
    for job in api.all("/jobs?").await {
        paths.extend(
            ["csv", "jsonl"].map(|format| format!("/jobs/{}/results?format={format}", text(&job["id"]))),
        );
    }
    for path in paths {
        let reply = api.get(&path).await;
        assert!(reply.status == 200 && !reply.text().contains(ann), "{path}: {}", reply.text());
    }
    let after = api.results(&job, "").await.lines();
    has(&after[0], json!({"status": "created", "key": key, "ref": null, "longUrl": null}));
    assert_eq!(
        (&after[1]["error"]["code"], &after[2], &after[4..]),
        (&rows[1]["error"]["code"], &rows[2], &rows[4..])
    );
    has(&api.results(&update, "").await.lines()[0], json!({"status": "updated"}));
    has(
        &api.get(&format!("/recipients/{ann}")).await.is(200),
        json!({"links": [], "clicks": [], "conversions": []}),
    );
    has(&feed(&api, "", 1).await[0], json!({"key": key, "ref": null}));
    let total = api.get("/campaigns/spring/report").await.is(200)["total"].take();
    has(
        &total,
        json!({"clicks": 1, "links": 301, "recipients": 301, "conversions": 1, "revenue": {"EUR": 5}}),
    );

    let backup = api.get("/backup").await.body;
    let items: Vec<_> = BackupReader::new(&backup[..]).unwrap().map(Result::unwrap).collect();
    let is_in_backup = |who| items.iter().any(|(key, value)| holds(key, who) || holds(value, who));
    assert_eq!([ann, bob].map(is_in_backup), [false, true]);
    if setup == Setup::Embedded {
        // The backup may have put the first purge off.
        service.processes[0].restart().await;
        eventually("the files are rewritten", async || (!any_file_holds(&store, ann)).then_some(())).await;
        service.processes[0].restart().await;
        assert!(any_file_holds(&store, bob) && !any_file_holds(&store, ann));
        assert_eq!(service.api().results(&job, "").await.lines(), after);
    }
}

async fn a_deleted_links_webhook_is_not_sent_again_with_its_url(setup: Setup) {
    let (service, receiver) = (Service::start(setup).await, Receiver::start().await);
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1), "ref": "ann", "callbackUrl": receiver.url})).await;
    let first = receiver.wait_for(1).await.remove(0);
    has(&first.json()["data"]["result"], json!({"longUrl": url_of(1), "ref": "ann"}));
    api.delete(&format!("/links/{key}")).await.is(204);
    service.cli_text(&["webhooks", "resend", first.id()]).await;
    has(
        &receiver.wait_for(2).await[1].json()["data"]["result"],
        json!({"longUrl": null, "ref": null, "key": key}),
    );
}
