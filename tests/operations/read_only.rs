use serde_json::json;

use crate::backends::open;
use crate::backends::scripted_dynamodb::{Fault, ScriptedDynamo};
use crate::support::*;

/// `slow::lagging_replica` goes on from here, once the gateway has come to trust its replica.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_gateway_in_another_region_redirects_and_makes_no_links() {
    let replica = ScriptedDynamo::start().await;
    replica.improvise(|_, _| Some(Fault::Stale));
    let mut service = Service::of_roles(&["gateway,worker"], Setup::Cluster.settings(&[])).await;
    let (home, abroad) = (service.api(), add_gateway_abroad(&mut service, &replica).await);

    let key = home.link(json!({"longUrl": url_of(1)})).await;
    assert_eq!(abroad.location(&key).await, url_of(1));
    until_counted(&home, &key, 1).await;
    let limited = home.link(json!({"longUrl": url_of(2), "maxClicks": 1})).await;
    assert_eq!([abroad.visit(&limited).await.status, home.visit(&limited).await.status], [302, 410]);

    abroad.post("/links", json!({"longUrl": url_of(3)})).await.is_problem(403, "read_only");
    Reply::from(abroad.upload("", "text/csv", campaign_file(1))).await.is_problem(403, "read_only");
    abroad.delete(&format!("/links/{key}")).await.is_problem(403, "read_only");
    assert_eq!(abroad.all("/links?").await.len(), 2);
    assert!(replica.operations().iter().all(|operation| operation == "BatchGetItem"));
}

pub async fn add_gateway_abroad(service: &mut Service, replica: &ScriptedDynamo) -> Client {
    let settings = [
        ("LINKMILL_READ_ONLY", "true"),
        ("AWS_ENDPOINT_URL", &replica.url),
        ("LINKMILL_DYNAMODB_HOME_ENDPOINT", &open::url("DYNAMODB")),
    ];
    service.add("gateway", &settings).await
}
