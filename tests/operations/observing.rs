//! Metrics and logs.

use reqwest::Method;
use serde_json::{Value, json};

use super::BEHIND_A_PROXY;
use crate::support::*;

on_both!(json_logs_name_requests_and_jobs_and_nothing_private);

async fn until_metric_is(process: &Client, name: &str, value: f64) {
    let name = format!("linkmill_{name}");
    eventually(&format!("{name} is {value}"), async || (process.metric(&name).await == value).then_some(()))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn every_role_reports_its_work() {
    let mut service = Service::of_roles(&["gateway"], Setup::Cluster.settings(&[])).await;
    let (gateway, receiver) = (service.api(), Receiver::start().await);
    let job =
        gateway.submit(&format!("callbackUrl={}", receiver.url), campaign_file(30) + "c-31,nonsense\n").await;
    until_metric_is(&gateway, "queue_depth{lane=\"small\"}", 1.0).await;
    let (worker, notifier) = (service.add("worker", &[]).await, service.add("notifier", &[]).await);
    let results = gateway.results(&gateway.ended(&job).await, "").await.lines();
    for key in [results[0]["key"].as_str().unwrap(); 3].into_iter().chain(["unknown"]) {
        gateway.visit(key).await;
    }

    for (process, name, value) in [
        (&gateway, "visits_total", 4.0),
        (&gateway, "visit_seconds_count", 1.0),
        (&gateway, "visits_refused_total{status=\"404\"}", 1.0),
        (&gateway, "cache_hits_total", 2.0),
        (&gateway, "cache_misses_total", 2.0),
        (&gateway, "api_requests_total{route=\"/api/v1/jobs\",status=\"202\"}", 1.0),
        (&worker, "rows_total{status=\"created\"}", 30.0),
        (&worker, "rows_total{status=\"failed\"}", 1.0),
        (&worker, "chunk_seconds_count", 1.0),
        (&worker, "clicks_counted_total", 3.0),
        (&notifier, "webhook_attempts_total{outcome=\"delivered\"}", 1.0),
    ] {
        until_metric_is(process, name, value).await;
    }
    for (process, name) in
        [(&gateway, "clicks_dropped_total"), (&worker, "oldest_job_seconds"), (&notifier, "dead_letters")]
    {
        let metrics = || process.plain(Method::GET, "/metrics");
        Reply::from(metrics()).await.is(401);
        assert!(
            Reply::from(metrics().bearer_auth(ADMIN_KEY))
                .await
                .text()
                .contains(&format!("\nlinkmill_{name} "))
        );
    }
}

async fn json_logs_name_requests_and_jobs_and_nothing_private(setup: Setup) {
    const PRIVATE: &str = "private-words";
    const VISITOR: &str = "203.0.113.7";
    let verbose = [("LINKMILL_LOG_FORMAT", "json"), ("LINKMILL_LOG", "warn,linkmill=trace"), BEHIND_A_PROXY];
    let mut service = Service::with(setup, &verbose).await;
    let (admin, receiver) = (service.api(), Receiver::answering(|_| Receiver::status(500, &[])).await);
    let team_key =
        admin.post("/keys", json!({"name": "team"})).await.is(201)["key"].as_str().unwrap().to_owned();
    let api = admin.with_key(&team_key);

    let options = format!("callbackUrl={}/{PRIVATE}", receiver.url);
    let file = format!("ref,url\n{PRIVATE},https://example.com/{PRIVATE}\nbad,ftp://{PRIVATE}\n");
    let accepted = Reply::from(api.upload(&options, "text/csv", file)).await;
    let job = api.ended(&accepted.is(202)).await;
    let key = api.link(json!({"longUrl": url_of(1), "password": PRIVATE})).await;
    let guess = api.plain(Method::POST, &format!("/{key}")).body(format!("password={PRIVATE}"));
    for request in [guess, api.visitor(PRIVATE), api.with_key(PRIVATE).request(Method::GET, "/links")] {
        Reply::from(request.header("x-forwarded-for", VISITOR)).await;
    }
    receiver.wait_for(1).await;

    let mut logs = String::new();
    for process in &mut service.processes {
        process.stop().await;
        logs += &process.log();
    }
    let lines: Vec<Value> = logs.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let line = |message| lines.iter().find(|line| line["message"] == message).expect(message);
    assert_eq!(line("a job was accepted")["span"]["request"], accepted.header("x-request-id"));
    assert_eq!(line("a job was accepted")["job"], job["id"]);
    assert_eq!(line("the job has ended")["span"]["job"], job["id"]);

    let urls = service.processes[0].settings.values().filter_map(|value| url::Url::parse(value).ok());
    let passwords: Vec<_> = urls.filter_map(|url| url.password().map(str::to_owned)).collect();
    for private in
        [PRIVATE, VISITOR, SECRET, ADMIN_KEY, &team_key].into_iter().chain(passwords.iter().map(|it| &**it))
    {
        assert!(!logs.contains(private), "{private} is in the logs:\n{logs}");
    }
}
