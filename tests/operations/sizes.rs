//! Each limit on a size, at the limit and one past it.

use std::io::Write;

use flate2::write::GzEncoder;
use futures_util::stream;
use reqwest::{Body, Method};
use serde_json::json;

use crate::support::*;

on_both!(a_job_with_one_row_too_many_makes_no_link, a_row_past_64_kib_fails_alone);

const ROW_BYTES: usize = 64 << 10;

async fn a_job_with_one_row_too_many_makes_no_link(setup: Setup) {
    // So many that some chunks are in the store by the time it is refused.
    const ROWS: usize = 9000;
    let service = Service::with(setup, &[("LINKMILL_MAX_ROWS", &ROWS.to_string())]).await;
    let api = service.api();
    let upload = |rows| Reply::from(api.upload("", "text/plain", "https://example.com/\n".repeat(rows)));
    assert!(upload(ROWS + 1).await.is_problem(413, "too_many_rows").contains("9000"));
    assert!(api.all("/jobs?").await.is_empty());
    let job = api.ended(&upload(ROWS).await.is(202)).await;
    assert_eq!((&job["created"], &job["existing"]), (&json!(1), &json!(ROWS - 1)));
}

fn padded(start: &str, end: &str, bytes: usize) -> String {
    [start, &" ".repeat(bytes - start.len() - end.len()), end].concat()
}

/// Without a `Content-Length`.
fn unannounced(text: &str) -> Body {
    Body::wrap_stream(stream::iter([std::io::Result::Ok(text.to_owned())]))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_is_measured_unpacked_however_it_is_sent() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_MAX_JOB_BYTES", "5000")]).await;
    let api = service.api();
    for (bytes, status, jobs) in [(5001, 413, 0), (5000, 202, 3)] {
        let file = format!("{:a<bytes$}", "https://example.com/");
        let mut packed = GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(file.as_bytes()).unwrap();
        for request in [
            api.upload("", "text/plain", file.clone()),
            api.upload("", "text/plain", unannounced(&file)),
            api.upload("", "text/plain", packed.finish().unwrap()).header("content-encoding", "gzip"),
        ] {
            Reply::from(request).await.is(status);
        }
        assert_eq!(api.all("/jobs?").await.len(), jobs);
    }
}

async fn a_row_past_64_kib_fails_alone(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    // A line of CSV counts with its line break.
    let csv = |row, bytes| padded(&format!("{},x", url_of(row)), "x\n", bytes);
    let json = |row, bytes| padded(&format!(r#"{{"longUrl": "{}""#, url_of(row)), "}", bytes) + "\n";
    for (media_type, file) in [
        ("text/csv", ["url,note\n".into(), csv(1, ROW_BYTES), csv(2, ROW_BYTES + 1), csv(3, 100)].concat()),
        ("application/x-ndjson", [json(4, ROW_BYTES), json(5, ROW_BYTES + 1), json(6, 100)].concat()),
    ] {
        let job = api.ended(&Reply::from(api.upload("", media_type, file)).await.is(202)).await;
        let results = api.results(&job, "").await.lines();
        let codes: Vec<_> = results.iter().map(|result| result["error"]["code"].as_str()).collect();
        assert_eq!(codes, [None, Some("row_too_large"), None], "{media_type}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn any_other_body_may_have_one_mib() {
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    let post = |body: Body| {
        Reply::from(api.request(Method::POST, "/links").header("prefer", "respond-async").body(body))
    };
    let fields = json!({"longUrl": url_of(1)}).to_string();
    for send in [|text: &str| Body::from(text.to_owned()), unannounced] {
        post(send(&padded(&fields, "", 1 << 20))).await.is(202);
        post(send(&padded(&fields, "", (1 << 20) + 1))).await.is_problem(413, "body_too_large");
    }
}
