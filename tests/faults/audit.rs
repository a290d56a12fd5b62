//! What must hold once the faults are over.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::clients::{BAD_URL, Clients, MAX_CLICKS};
use super::ledger::{Accepted, Ledger, Row};
use crate::support::*;

pub async fn check(clients: &Clients) {
    let mut ledger = clients.ledger.take();
    let api = &clients.gateways[0];
    every_request_made_one_job_that_ends(api, &ledger).await;
    let mut results = Vec::new();
    for accepted in &ledger.jobs {
        results.extend(accepted.rows.iter().cloned().zip(every_row_has_one_result(api, accepted).await));
    }
    let made = each_link_was_made_once(&results, &mut ledger);
    assert_eq!(api.get("/campaigns/load").await.is(200)["links"], made, "the campaign's count is off");
    assert_eq!(api.all("/links?campaign=load&limit=1000").await.len(), made, "the campaign's list is off");

    every_click_counts_once(api, &clients.clicked, &ledger).await;
    assert!(ledger.limited_redirects <= MAX_CLICKS, "{} visits passed the limit", ledger.limited_redirects);
    every_link_leads_to_its_destination(&clients.gateways, &ledger).await;
    every_job_was_notified(&clients.receiver, &ledger).await;
    assert_eq!(api.get("/dead-letters").await.is(200)["items"], json!([]));
    clients.ledger.replace(ledger);
}

/// They must end well before a sweep would make up for a running chunk whose message was lost.
async fn every_request_made_one_job_that_ends(api: &Client, ledger: &Ledger) {
    let jobs = eventually("every job ends", async || {
        let jobs = api.all("/jobs?limit=1000").await;
        jobs.iter().all(|job| job["finishedAt"].is_string()).then_some(jobs)
    })
    .await;
    assert_eq!(jobs.len(), ledger.jobs.len() + ledger.single_links + Clients::OWN_JOBS);
    for job in jobs.iter().filter(|job| job["result"].is_object()) {
        assert_eq!(job["result"]["status"], "created", "{job}");
    }
}

async fn every_row_has_one_result(api: &Client, Accepted { job, rows }: &Accepted) -> Vec<Value> {
    let job = api.ended(job).await;
    let results = api.results(&job, "").await.lines();
    assert_eq!((&job["status"], &job["total"]), (&json!("completed"), &json!(rows.len())), "{job}");
    assert!(results.iter().map(|result| result["row"].as_u64().unwrap()).eq(1..=rows.len() as u64), "{job}");
    for status in ["created", "existing", "failed"] {
        let count = results.iter().filter(|result| result["status"] == status).count();
        assert_eq!(job[status], count, "the {status} rows of {job}");
    }
    results
}

/// Tells how many there are.
fn each_link_was_made_once(results: &[(Row, Value)], ledger: &mut Ledger) -> usize {
    let (mut creations, mut keys) = (BTreeMap::<_, usize>::new(), BTreeMap::new());
    for (row, result) in results {
        match result["error"]["code"].as_str() {
            Some(code) if row.url == BAD_URL => assert_eq!(code, "url_scheme"),
            Some(code) => assert!(code == "key_taken" && !row.custom_key.is_empty(), "{result}"),
            None => {
                ledger.note_short_url(&result["shortUrl"], &row.url);
                let key = result["key"].as_str().unwrap();
                assert_eq!(
                    *keys.entry((&row.url, &row.custom_key)).or_insert(key),
                    key,
                    "one input, two links"
                );
                *creations.entry(key).or_default() += usize::from(result["status"] == "created");
            }
        }
    }
    for (key, count) in &creations {
        assert_eq!(*count, 1, "{count} rows say that they created {key}");
    }
    for (row, _) in results.iter().filter(|(row, _)| !row.custom_key.is_empty()) {
        assert!(creations.contains_key(row.custom_key.as_str()), "nobody got {}", row.custom_key);
    }
    creations.len()
}

async fn every_click_counts_once(api: &Client, clicked: &Value, ledger: &Ledger) {
    let count = |result: &Value| result["clicks"].as_u64().unwrap();
    let made = |result: &Value| {
        let clicks = ledger.clicks.get(result["key"].as_str().unwrap());
        clicks.map_or(0..=0, |clicks| clicks.certain..=clicks.certain + clicks.doubtful)
    };
    eventually("no click is missing, from a link or from its campaign", async || {
        let is_quiet = api.metric("linkmill_queue_depth{lane=\"clicks\"}").await == 0.0;
        let results = api.results(clicked, "clicks=true").await.lines();
        for result in &results {
            assert!(count(result) <= *made(result).end(), "{result} had only {:?} clicks", made(result));
        }
        let campaign = api.get("/campaigns/clicked/stats").await.is(200);
        let adds_up = campaign["clicks"] == results.iter().map(count).sum::<u64>();
        (is_quiet && adds_up && results.iter().all(|result| made(result).contains(&count(result))))
            .then_some(())
    })
    .await;
}

async fn every_link_leads_to_its_destination(gateways: &[Client], ledger: &Ledger) {
    let seen: Vec<_> =
        ledger.destinations.iter().map(|(short_url, url)| (json!({"shortUrl": short_url}), url)).collect();
    for gateway in gateways {
        gateway.check_redirects(seen.iter().map(|(result, url)| (result, url.to_string()))).await;
        for (key, url) in &ledger.edited {
            eventually("the last edit shows", async || (gateway.location(key).await == *url).then_some(()))
                .await;
        }
    }
}

async fn every_job_was_notified(receiver: &Receiver, ledger: &Ledger) {
    for Accepted { job, rows } in &ledger.jobs {
        let hooks = eventually("every job is notified", async || {
            let hooks = receiver.hooks().into_iter().filter(|hook| hook.json()["data"]["id"] == job["id"]);
            Some(hooks.collect::<Vec<_>>()).filter(|hooks| !hooks.is_empty())
        })
        .await;
        let event = hooks[0].json();
        assert_eq!((&event["type"], &event["data"]["total"]), (&json!("job.completed"), &json!(rows.len())));
        let ids: BTreeSet<_> = hooks.iter().map(|hook| hook.id()).collect();
        assert_eq!(ids.len(), 1, "a receiver could not tell the repeats of {job}");
    }
}
