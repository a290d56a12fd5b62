use serde_json::json;

use crate::backends::scripted_dynamodb::{Fault, ScriptedDynamo};
use crate::operations::read_only::add_gateway_abroad;
use crate::support::*;

/// It is slow because a gateway does not trust its replica for its first minute.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn a_replica_that_lags_hides_no_link_and_no_edit() {
    let replica = ScriptedDynamo::start().await;
    let settings = Setup::Cluster.settings(&[("LINKMILL_REDIS_URL", "")]);
    let mut service = Service::of_roles(&["gateway,worker"], settings).await;
    let (home, abroad) = (service.api(), add_gateway_abroad(&mut service, &replica).await);
    let old = home.link(json!({"longUrl": url_of(1)})).await;
    eventually_within(2 * DEADLINE, "the replica is read", async || {
        tokio::time::sleep(DEADLINE / 60).await;
        abroad.visit("unknown").await.is(404);
        replica.operations().pop()
    })
    .await;
    assert_eq!(abroad.location(&old).await, url_of(1));
    assert_eq!(replica.operations(), ["BatchGetItem"]);

    replica.improvise(|_, _| Some(Fault::Stale));
    let new = home.link(json!({"longUrl": url_of(2)})).await;
    assert_eq!(abroad.location(&new).await, url_of(2));
    assert_eq!(replica.operations(), ["BatchGetItem"]);

    home.patch(&format!("/links/{old}"), json!({"longUrl": url_of(3)})).await.is(200);
    eventually("the edit shows abroad", async || (abroad.location(&old).await == url_of(3)).then_some(()))
        .await;
}
