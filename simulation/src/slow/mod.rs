//! How the cluster's rates grow with its workers, in simulated time: every call takes 10 ms, and partitions
//! have DynamoDB's limits. The table as a whole has no quota, and computing takes no time.

use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use serde_json::json;

pub mod clicks;

use crate::clients::{Request, ask, text};
use crate::history::{History, Millis};
use crate::run::on_paused_clock;
use crate::world::{ADMIN_KEY, Role, World};

const CALL: Millis = 10;
const ROWS: usize = 2_000_000;
const SINGLES_FOR: Millis = 3000;
const CLIENTS_FOR_A_WORKER: usize = 150;

fn in_cluster<T>(gateways: usize, workers: usize, measure: impl AsyncFnOnce(Arc<World>) -> T) -> T {
    on_paused_clock(1, async {
        let world = World::for_rates(&History::new(), CALL);
        let roles = [vec![Role::Gateway; gateways], vec![Role::Worker; workers]].concat();
        join_all(roles.into_iter().map(|role| world.start(role))).await;
        measure(world).await
    })
}

/// From the job's 202 to its end.
async fn rate_of_one_job(world: Arc<World>) -> u64 {
    let file = String::from_iter((0..ROWS).map(|row| format!("https://shop.example/{row}\n")));
    let upload = Request::api(ADMIN_KEY, "POST /jobs?campaign=spring").body("text/plain", file);
    let id = text(&ask(&world, &upload).await.json()["id"]);
    let began = world.history.now();
    let job = ask(&world, &Request::api(ADMIN_KEY, &format!("GET /jobs/{id}?wait=300"))).await.json();
    assert_eq!(job["created"], ROWS, "{job}");
    ROWS as u64 * 1000 / (world.history.now() - began)
}

async fn rate_of_single_links(world: Arc<World>, clients: usize) -> u64 {
    let began = world.history.now();
    let client = |world: Arc<World>, number: usize| async move {
        let mut made = 0;
        while world.history.now() < began + SINGLES_FOR {
            let link = json!({"longUrl": format!("https://shop.example/{number}/{made}")});
            assert_eq!(ask(&world, &Request::api(ADMIN_KEY, "POST /links").json(link)).await.status, 201);
            made += 1;
        }
        made
    };
    let made =
        try_join_all((0..clients).map(|number| tokio::spawn(client(Arc::clone(&world), number)))).await;
    made.unwrap().iter().sum::<u64>() * 1000 / (world.history.now() - began)
}

#[test]
#[ignore = "needs an optimised build: run scripts/simulate rates"]
fn one_job_grows_with_the_workers() {
    let rates = [1, 2, 4, 8, 16].map(|workers| (workers, in_cluster(1, workers, rate_of_one_job)));
    println!("Workers, and links a second in one job: {rates:?}");
    assert!(rates[1].1 > rates[0].1 * 3 / 2 && rates[4].1 >= 100_000);
}

#[test]
#[ignore = "needs an optimised build: run scripts/simulate rates"]
fn single_links_grow_with_the_workers() {
    let rates = [1, 4, 24_usize].map(|workers| {
        let measure = async |world| rate_of_single_links(world, workers * CLIENTS_FOR_A_WORKER).await;
        (workers, in_cluster(workers.div_ceil(4), workers, measure))
    });
    println!("Workers, and single links a second: {rates:?}");
    assert!(rates[2].1 >= 20_000);
}

#[test]
#[ignore = "needs an optimised build: run scripts/simulate rates"]
fn a_link_with_its_ref_costs_little_more_than_one_write_unit() {
    const ROWS: usize = 200_000;
    let [units, _] = in_cluster(1, 2, async |world| {
        let rows = (0..ROWS).map(|row| format!("customer-{row},https://shop.example/offer?c={row}\n"));
        let file = String::from_iter(["ref,url\n".to_owned()].into_iter().chain(rows));
        let upload = Request::api(ADMIN_KEY, "POST /jobs?campaign=spring").body("text/csv", file);
        let id = text(&ask(&world, &upload).await.json()["id"]);
        let job = ask(&world, &Request::api(ADMIN_KEY, &format!("GET /jobs/{id}?wait=300"))).await.json();
        assert_eq!(job["created"], ROWS, "{job}");
        world.billed()
    });
    println!("Write units for a link with its ref: {:.3}", units as f64 / ROWS as f64);
    assert!(units * 10 <= ROWS * 13);
}
