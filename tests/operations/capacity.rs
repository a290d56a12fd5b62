use serde_json::json;

use super::says_to_retry;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_full_queue_refuses_jobs_until_workers_catch_up() {
    let settings = Setup::Cluster.settings(&[("LINKMILL_MAX_BACKLOG", "3")]);
    let mut service = Service::of_roles(&["gateway"], settings).await;
    let (api, mut jobs) = (service.api(), Vec::new());
    let until_depth_is = async |depth: usize| {
        let seen = async || api.metric("linkmill_queue_depth{lane=\"small\"}").await == depth as f64;
        eventually("the gateway sees the queue's depth", async || seen().await.then_some(())).await;
    };
    while jobs.len() < 3 {
        jobs.push(api.submit("", campaign_file(30)).await);
        until_depth_is(jobs.len()).await;
    }
    let refusal = Reply::from(api.upload("", "text/csv", campaign_file(30))).await;
    refusal.is_problem(503, "overloaded");
    says_to_retry(&refusal, 503);
    // Single links have a queue of their own.
    let single = api.request(reqwest::Method::POST, "/links").header("prefer", "respond-async");
    jobs.push(Reply::from(single.json(&json!({"longUrl": url_of(0)}))).await.is(202));

    service.add("worker", &[]).await;
    for job in &jobs {
        assert_eq!(api.ended(job).await["status"], "completed");
    }
    until_depth_is(0).await;
    api.submit("", campaign_file(30)).await;
}
