use crate::faults;
use crate::support::Setup;

fn seeds() -> Vec<u64> {
    let seed = |name, default| std::env::var(name).map_or(default, |seed| seed.parse().unwrap());
    (seed("LINKMILL_TEST_FIRST_SEED", 1)..=seed("LINKMILL_TEST_LAST_SEED", 200)).collect()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn the_promises_hold_for_every_seed_when_embedded() {
    faults::run(Setup::Embedded, &seeds()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn the_promises_hold_for_every_seed_in_a_cluster() {
    faults::run(Setup::Cluster, &seeds()).await;
}
