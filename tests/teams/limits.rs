//! Rates and quotas. Visitors' addresses are only ever text in a header.

use futures_util::future::join_all;
use serde_json::json;

use super::with_new_key;
use crate::clicks::{BEHIND_A_PROXY, visit_with};
use crate::links::text;
use crate::support::*;

on_both!(
    a_key_has_a_request_rate_and_a_quota_that_refuses_a_job_whole,
    redirects_can_be_limited_for_each_address_across_gateways,
);

#[track_caller]
fn tells_when_to_retry(reply: &Reply) {
    assert_eq!(reply.status, 429);
    assert!(reply.header("retry-after").parse::<u32>().unwrap() > 0);
}

async fn a_key_has_a_request_rate_and_a_quota_that_refuses_a_job_whole(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (slow, _) = with_new_key(&api, json!({"requestsPerSecond": 2})).await;
    let replies = join_all((0..30).map(|_| slow.get("/me"))).await;
    let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
    assert!((15..=28).contains(&refused.len()), "{} were refused", refused.len());
    refused[0].is_problem(429, "rate_limited");
    tells_when_to_retry(refused[0]);
    eventually("the bucket drains", async || (slow.get("/me").await.status == 200).then_some(())).await;

    let (small, key) = with_new_key(&api, json!({"linksPerDay": 10})).await;
    let elsewhere = service.other_api().with_key(text(&key["key"]));
    let (_, rows) = small.run("", campaign_file(6)).await;
    let over = Reply::from(elsewhere.upload("campaign=over", "text/csv", campaign_file(5))).await;
    assert!(over.is_problem(429, "quota_exceeded").contains("10 links a day"));
    tells_when_to_retry(&over);
    let (job, _) =
        small.run("mode=update", format!("key,url\n{},{}\n", text(&rows[0]["key"]), url_of(0))).await;
    assert_eq!(job["updated"], 1);
    let single =
        |number: usize| [&small, &elsewhere][number % 2].post("/links", json!({"longUrl": url_of(number)}));
    let statuses: Vec<_> = join_all((100..110).map(single)).await.iter().map(|reply| reply.status).collect();
    assert_eq!(statuses.iter().filter(|status| **status == 429).count(), 6, "{statuses:?}");
    eventually("ten links exist", async || (api.all("/links?").await.len() == 10).then_some(())).await;
    assert!(api.all("/campaigns?").await.is_empty());
}

/// Embedded only: on a busy machine, a cluster answers guesses no faster than the bucket drains.
#[tokio::test(flavor = "multi_thread")]
async fn an_address_that_guesses_keys_gets_only_what_is_cached() {
    let service = Service::with(Setup::Embedded, &[BEHIND_A_PROXY]).await;
    let api = service.api();
    let cached = api.link(json!({"longUrl": url_of(1)})).await;
    api.location(&cached).await;
    let guess = async |address: &str| {
        let keys: Vec<_> = (0..50).map(|_| format!("guess-{}", fastrand::u64(..))).collect();
        let header = [("x-forwarded-for", address)];
        join_all(keys.iter().map(|key| visit_with(&api, key, &header))).await
    };

    let mut allowed = 0;
    let refusal = eventually("guesses are refused", async || {
        let replies = guess("203.0.113.1").await;
        allowed += replies.iter().filter(|reply| reply.status == 404).count();
        replies.into_iter().find(|reply| reply.status != 404)
    });
    tells_when_to_retry(&refusal.await);
    assert!(allowed >= 1000, "only {allowed} were answered");
    visit_with(&api, &cached, &[("x-forwarded-for", "203.0.113.1")]).await.is(302);
    assert!(guess("203.0.113.2").await.iter().all(|reply| reply.status == 404));
}

async fn redirects_can_be_limited_for_each_address_across_gateways(setup: Setup) {
    let service = Service::with(setup, &[BEHIND_A_PROXY, ("LINKMILL_REDIRECT_LIMIT", "3/hour")]).await;
    let gateways = [service.api(), service.other_api()];
    let key = gateways[0].link(json!({"longUrl": url_of(1)})).await;
    for (pattern, wanted) in [
        ("203.0.113.1", [302, 302, 302, 429]),
        ("198.51.100.N, 203.0.113.2", [302, 302, 302, 429]),
        ("2001:db8:0:1::N", [302, 302, 302, 429]),
        ("2001:db8:N:2::1", [302; 4]),
        ("10.0.0.1", [302; 4]),
        ("", [302; 4]),
    ] {
        for (number, status) in wanted.into_iter().enumerate() {
            let address = pattern.replace('N', &number.to_string());
            let reply = visit_with(&gateways[number % 2], &key, &[("x-forwarded-for", &address)]).await;
            assert_eq!(reply.status, status, "visit {number} from {address}");
        }
    }
    tells_when_to_retry(&visit_with(&gateways[0], &key, &[("x-forwarded-for", "::ffff:203.0.113.1")]).await);
}
