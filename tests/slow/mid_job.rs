//! A service fails while a job is running.

use std::time::Duration;

use linkmill_backend::{Lane, Queue};
use linkmill_infra::RabbitQueue;
use serde_json::{Value, json};

use crate::backends::cable::{Cable, State};
use crate::backends::open;
use crate::support::*;

/// More chunks than one worker takes at a time.
const ROWS: usize = 12_000;

/// A job of which some rows are done.
async fn begin_job(api: &Client) -> Value {
    let path = format!("/jobs/{}", api.submit("", campaign_file(ROWS)).await["id"].as_str().unwrap());
    let begun = async || Some(api.get(&path).await.is(200)).filter(|job| job["created"] != 0);
    let job = eventually_within(3 * DEADLINE, "a chunk is done", begun).await;
    assert_eq!(job["status"], "running");
    job
}

async fn check_completes(api: &Client, job: &Value) {
    let path = format!("/jobs/{}?wait=5", job["id"].as_str().unwrap());
    let ended = async || {
        Some(api.get(&path).await)
            .filter(|reply| reply.status != 503 && reply.is(200)["finishedAt"].is_string())
    };
    let job = eventually_within(5 * DEADLINE, "the job ends", ended).await.is(200);
    assert_eq!(
        (&job["status"], &job["created"], &job["failed"]),
        (&json!("completed"), &json!(ROWS), &json!(0))
    );
    let results = api.results(&job, "").await.lines();
    assert_eq!(results.len(), ROWS);
    api.check_redirects(results.iter().zip((1..).map(url_of)).step_by(37)).await;
    assert_eq!(api.get("/dead-letters").await.is(200)["items"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn a_job_outlasts_a_store_outage_of_ten_minutes() {
    const VISITS: u64 = 600;
    let store = Cable::to(&open::url("DYNAMODB"), State::Working).await;
    let settings = Setup::Cluster.settings(&[("AWS_ENDPOINT_URL", &store.url)]);
    let service = Service::of_roles(&["gateway", "worker,notifier"], settings).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    api.location(&key).await;

    let job = begin_job(&api).await;
    store.set(State::Unplugged);
    for _ in 0..VISITS {
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(api.location(&key).await, url_of(0));
    }
    assert!(
        Client::new(&service.processes[1].url).metric("linkmill_rows_total{status=\"created\"}").await
            < ROWS as f64
    );
    store.set(State::Working);

    check_completes(&api, &job).await;
    until_counted(&api, &key, VISITS + 1).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn a_job_outlasts_the_loss_of_one_rabbitmq_node_in_three() {
    let mut broker = Broker::start(3).await;
    // Everyone connects to the first node while it lives, so it also leads every queue.
    let mut config =
        "listen amqp\n bind \"$BIND\"\n timeout connect 2s\n timeout client 1h\n timeout server 1h\n"
            .to_owned();
    for (index, node) in broker.nodes.iter().enumerate() {
        let spare = if index == 0 { "" } else { "backup" };
        config += &format!(" server node-{index} 127.0.0.1:{} check {spare}\n", node.port);
    }
    let balancer = Daemon::haproxy(&config, &[]).await;
    let settings = Setup::Cluster.settings(&[("LINKMILL_AMQP_URL", &broker.url(balancer.port))]);
    let service = Service::of_roles(&["gateway", "worker,notifier"], settings).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(0)})).await;

    // Sweeps would finish the job even if the nodes shared nothing. No sweep knows of this message.
    let witness = RabbitQueue::connect(&broker.url(balancer.port), "witness").await.unwrap();
    witness.publish(Lane::Small, vec!["kept".into()]).await.unwrap();

    let job = begin_job(&api).await;
    broker.nodes[0].kill();
    for _ in 0..50 {
        assert_eq!(api.location(&key).await, url_of(0));
    }

    check_completes(&api, &job).await;
    until_counted(&api, &key, 50).await;
    assert_eq!(tokio::time::timeout(DEADLINE, witness.receive(Lane::Small)).await.unwrap().body, "kept");
    assert_eq!(api.run("campaign=later", campaign_file(30)).await.0["created"], 30);
}
