use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

on_both!(
    every_format_gives_the_same_links,
    a_bad_row_fails_alone,
    wide_rows_and_long_urls_come_back_unchanged,
    a_refused_upload_makes_no_job_and_no_link,
    an_idempotency_key_gives_one_job,
    deleting_a_job_erases_its_results_and_keeps_its_links,
    lists_are_newest_first_and_complete,
    real_collisions_give_distinct_and_right_links,
);

fn column<'a>(results: &'a [Value], name: &str) -> Vec<&'a str> {
    results.iter().map(|result| result[name].as_str().unwrap_or("")).collect()
}

async fn every_format_gives_the_same_links(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let urls: Vec<_> = (1..=1500).map(url_of).collect();
    let objects: Vec<_> = urls.iter().map(|url| json!({"longUrl": url})).collect();
    let (job, first) = api.run("", format!("url\n{}", urls.join("\n"))).await;
    assert_eq!(
        (&job["status"], &job["total"], &job["created"]),
        (&json!("completed"), &json!(1500), &json!(1500))
    );
    assert!(
        first.iter().zip(1..).all(|(result, row)| result["row"] == row && result["longUrl"] == url_of(row))
    );
    service.other_api().check_redirects(first.iter().zip(urls.clone()).step_by(10)).await;

    for (media_type, file) in [
        ("text/plain", urls.join("\n")),
        ("application/json", json!({"links": objects}).to_string()),
        ("application/x-ndjson", objects.iter().map(|object| format!("{object}\n")).collect()),
    ] {
        let job = api.ended(&Reply::from(api.upload("", media_type, file)).await.is(202)).await;
        assert_eq!(job["existing"], 1500, "{media_type}");
        assert_eq!(column(&api.results(&job, "").await.lines(), "shortUrl"), column(&first, "shortUrl"));
    }
}

async fn a_bad_row_fails_alone(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file = "custom_key,url\n,https://example.com/a\n,javascript:alert(1)\nsale,https://example.com/b\n\
        sale,https://example.com/c\napi,https://example.com/d\n,https://example.com/a\n,https://short.test/x\n";
    let (job, results) = api.run("", file).await;
    assert_eq!(
        column(&results, "status"),
        ["created", "failed", "created", "failed", "failed", "existing", "failed"]
    );
    assert_eq!([&job["created"], &job["existing"], &job["failed"]], [2, 1, 4]);
    assert_eq!(results[0]["key"], results[5]["key"]);
    assert_eq!(api.location("sale").await, "https://example.com/b");

    let failed = api.results(&job, "status=failed").await.lines();
    let reasons: Vec<_> =
        failed.iter().map(|result| json!([result["row"], result["error"]["code"]])).collect();
    assert_eq!(
        json!(reasons),
        json!([[2, "url_scheme"], [4, "key_taken"], [5, "key_reserved"], [7, "url_own_domain"]])
    );
}

async fn wide_rows_and_long_urls_come_back_unchanged(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let url = |row: usize| format!("https://example.com/{row}/{}", "日本語".repeat(8 * row));
    let cells =
        |row: usize| (1..30).map(move |n| format!("00{n} \"Zoë\", {row}\nline two")).chain([url(row)]);
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record((1..30).map(|n| format!("field {n}")).chain(["url".into()])).unwrap();
    (1..=150).for_each(|row| file.write_record(cells(row)).unwrap());

    let (job, results) = api.run("", file.into_inner().unwrap()).await;
    let escaped = |row| url::Url::parse(&url(row)).unwrap().to_string();
    service.other_api().check_redirects(results.iter().zip((1..).map(escaped))).await;
    let out = api.results(&job, "format=csv").await.body;
    let rows: Vec<_> = csv::Reader::from_reader(&out[..]).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 150);
    for ((record, result), row) in rows.iter().zip(&results).zip(1..) {
        let ours = [result["shortUrl"].as_str().unwrap(), "created", ""].map(str::to_owned);
        assert_eq!(record, &cells(row).chain(ours).collect::<csv::StringRecord>());
    }
}

async fn a_refused_upload_makes_no_job_and_no_link(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    // Each is long enough for chunks to be stored before its fault shows.
    let (file, links) =
        (campaign_file(12_000), json!({"links": vec![json!({"longUrl": url_of(1)}); 12_000]}).to_string());
    Reply::from(api.upload("", "application/json", links[..links.len() - 9].to_owned())).await.is(400);
    Reply::from(api.upload("", "text/csv", [file.as_bytes(), b"c,caf\xe9\n"].concat()))
        .await
        .is_problem(422, "not_utf8");
    Reply::from(api.upload("", "image/png", file.clone())).await.is_problem(415, "unsupported_media_type");
    assert!(
        Reply::from(api.upload("colour=red", "text/csv", file.clone()))
            .await
            .is_problem(422, "unknown_field")
            .contains("colour")
    );

    for framing in [
        format!("content-length: {}\r\n\r\n", file.len() + 1),
        format!("transfer-encoding: chunked\r\n\r\n{:x}\r\n", file.len()),
    ] {
        let mut connection =
            tokio::net::TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
        let head = format!(
            "POST /api/v1/jobs HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {ADMIN_KEY}\r\ncontent-type: text/csv\r\n"
        );
        connection.write_all([head.as_str(), &framing, &file].concat().as_bytes()).await.unwrap();
        connection.shutdown().await.unwrap();
        let mut answer = String::new();
        connection.read_to_string(&mut answer).await.unwrap();
        assert!(answer.contains("upload_incomplete"), "{answer}");
    }
    assert_eq!((api.all("/jobs?").await, api.all("/links?").await), (vec![], vec![]));
    assert_eq!(api.run("", campaign_file(1)).await.0["created"], 1);
}

async fn an_idempotency_key_gives_one_job(setup: Setup) {
    let service = Service::start(setup).await;
    let send = |api: Client, options: &str, rows| {
        Reply::from(api.upload(options, "text/csv", campaign_file(rows)).header("idempotency-key", "k"))
    };
    let gateways = [service.api(), service.other_api(), service.api(), service.other_api()];
    let replies = join_all(gateways.map(|api| send(api, "campaign=a", 1100))).await;
    assert_eq!(replies.iter().map(|reply| reply.is(202)["id"].take()).collect::<HashSet<_>>().len(), 1);
    send(service.api(), "campaign=b", 1100).await.is_problem(422, "idempotency_key_reused");
    send(service.api(), "campaign=a", 1101).await.is_problem(422, "idempotency_key_reused");
    assert_eq!(service.api().all("/jobs?").await.len(), 1);
}

async fn deleting_a_job_erases_its_results_and_keeps_its_links(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (job, results) = api.run("", campaign_file(3)).await;
    let path = format!("/jobs/{}", job["id"].as_str().unwrap());
    assert_eq!(api.post(&format!("{path}/cancel"), json!({})).await.is(200), job);
    api.delete(&path).await.is(204);
    api.get(&path).await.is_problem(404, "not_found");
    api.results(&job, "").await.is_problem(404, "not_found");
    api.check_redirects(results.iter().zip((1..).map(url_of))).await;
    assert_eq!(api.all("/links?").await.len(), 3);
}

async fn lists_are_newest_first_and_complete(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let mut keys = vec![api.link(json!({"longUrl": "https://example.com/first"})).await];
    let (job, results) = api.run("campaign=spring", campaign_file(2100)).await;
    keys.extend(column(&results, "key").into_iter().map(str::to_owned));
    keys.push(api.link(json!({"longUrl": "https://example.com/last"})).await);
    keys.reverse();
    assert_eq!(column(&api.all("/links?limit=333").await, "key"), keys);
    assert_eq!(column(&api.all("/links?limit=1000&campaign=spring").await, "key"), keys[1..2101]);
    assert_eq!(column(&api.all("/jobs?limit=1").await, "kind"), ["single", "create", "single"]);
    assert_eq!(api.all("/jobs?only=bulk").await, [job]);
}

async fn real_collisions_give_distinct_and_right_links(setup: Setup) {
    const ROWS: usize = 100_000;
    let service = Service::with(setup, &[("LINKMILL_KEY_LENGTH", "4")]).await;
    let api = service.api();
    let (job, results) = api.run("", campaign_file(ROWS)).await;
    assert_eq!(
        (&job["created"], column(&results, "key").iter().collect::<HashSet<_>>().len()),
        (&json!(ROWS), ROWS)
    );

    let stored = api.get("/export").await.lines();
    assert_eq!(column(&stored, "key"), column(&results, "key"));
    assert!(stored.iter().zip(1..).all(|(link, row)| link["longUrl"] == url_of(row)));

    let collided: Vec<_> =
        results.iter().zip(1..).filter(|(result, row)| result["key"] != first_key(*row).as_str()).collect();
    assert!((200..500).contains(&collided.len()), "about 338 are expected, not {}", collided.len());
    api.check_redirects(collided.into_iter().map(|(result, row)| (result, url_of(row)))).await;
}

/// The key that a row of [`campaign_file`] gets unless it collides.
fn first_key(row: usize) -> linkmill_model::Key {
    use linkmill_model::*;
    let (long_url, reference) = (LongUrl::parse(&url_of(row)).unwrap(), Some(format!("c-{row}")));
    let draft = Draft { long_url, reference, ..Draft::default() };
    let origin = Origin { job: job::JobId::from_bytes([1; 16]), row: 1 };
    KeyMaker::new(Secret::new(SECRET).unwrap(), 4).input(&WorkspaceName::DEFAULT, &draft, origin).key(0)
}
