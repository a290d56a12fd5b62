//! Where a webhook may go. Every address here is the test's own receiver.

use serde_json::json;

use super::{call_back, delivery};
use crate::links::text;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_refused_without_the_allow_list_however_it_is_spelled() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_WEBHOOK_ALLOW", "")]).await;
    let (api, receiver) = (service.api(), Receiver::start().await);
    for host in ["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"] {
        let url = receiver.url.replace("127.0.0.1", host);
        for reply in [
            api.post("/links", json!({"longUrl": url_of(1), "callbackUrl": url})).await,
            api.post("/webhooks", json!({"url": url})).await,
            Reply::from(api.upload(&format!("callbackUrl={url}"), "text/csv", campaign_file(1))).await,
        ] {
            assert!(reply.is_problem(422, "callback_not_allowed").contains("LINKMILL_WEBHOOK_ALLOW"));
        }
    }
    assert!(api.all("/links?").await.is_empty());

    let by_name = receiver.url.replace("127.0.0.1", "localhost");
    call_back(&api, &by_name).await;
    let refused = delivery(&api, &by_name, 1).await;
    assert!(text(&refused["attempts"][0]["error"]).contains("LINKMILL_WEBHOOK_ALLOW"), "{refused}");
    assert!(receiver.hooks().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_allowed_name_is_called_directly_whatever_proxy_the_environment_names() {
    let (proxy, receiver) = (Receiver::start().await, Receiver::start().await);
    let variables = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "all_proxy"];
    let settings = variables.map(|name| (name, proxy.url.trim_end_matches("/hook")));
    let service = Service::with(Setup::Embedded, &settings).await;
    call_back(&service.api(), &format!("{}?token=a%2Bb", receiver.url.replace("127.0.0.1", "localhost")))
        .await;
    assert_eq!(receiver.wait_for(1).await[0].path, "/hook?token=a%2Bb");
    assert!(proxy.hooks().is_empty());
}
