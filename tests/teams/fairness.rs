use serde_json::json;

use super::workspace;
use crate::links::{has, text};
use crate::pipeline::in_process::InProcess;
use crate::support::*;

on_both!(a_job_does_not_wait_for_the_jobs_that_another_workspace_sent_before_it);

async fn a_job_does_not_wait_for_the_jobs_that_another_workspace_sent_before_it(setup: Setup) {
    let InProcess { api, plan, .. } = &InProcess::start(setup).await;
    let sales = workspace(api, "sales").await;
    plan.hold_claims.send_replace(true);
    let mut earlier = Vec::new();
    for number in 0..60 {
        earlier.push(api.submit(&format!("utmTerm={number}"), campaign_file(100)).await);
    }
    let last = sales.submit("", campaign_file(100)).await;
    // A worker's list of the waiting jobs can be this old.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    plan.hold_claims.send_replace(false);

    let last = sales.ended(&last).await;
    has(&last, json!({"status": "completed", "created": 100}));
    let ended_at = |job: &serde_json::Value| text(&job["finishedAt"]).parse::<jiff::Timestamp>().unwrap();
    let mut ended_before = 0;
    for job in &earlier {
        let job = api.ended(job).await;
        has(&job, json!({"created": 100}));
        ended_before += u32::from(ended_at(&job) < ended_at(&last));
    }
    // In the order of the queue it would be over 50. Eight had begun, and eight run beside it.
    assert!(ended_before < 40, "{ended_before} of 60 jobs ended first");
}
