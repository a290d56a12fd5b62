use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use linkmill_backend::{Rate, SharedCache};
use linkmill_infra::RedisCache;

use super::cable::{Cable, State};
use super::{bytes, open, soon, until};

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_fill_that_raced_an_edit_is_dropped() {
    let cache = open::redis().await;
    cache.fill(b"1", b"a", b"unstamped").await.unwrap();
    assert_eq!(cache.get(b"a").await.unwrap(), (None, None));

    cache.advance(None, b"1", &[]).await.unwrap();
    cache.fill(b"1", b"a", b"old").await.unwrap();
    cache.fill(b"1", b"\xff\0", b"\0\xfe").await.unwrap();
    assert_eq!(cache.get(b"a").await.unwrap(), (Some(bytes(1)), Some(bytes("old"))));

    cache.advance(Some(b"1"), b"2", &[b"a".to_vec()]).await.unwrap();
    cache.fill(b"1", b"a", b"old").await.unwrap();
    assert_eq!(cache.get(b"a").await.unwrap(), (Some(bytes(2)), None));
    assert_eq!(cache.get(b"\xff\0").await.unwrap().1.unwrap(), b"\0\xfe"[..]);
    assert_eq!(open::redis().await.get(b"\xff\0").await.unwrap(), (None, None));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn advancing_from_another_stamp_changes_nothing() {
    let cache = open::redis().await;
    cache.advance(Some(b""), b"wrong", &[]).await.unwrap();
    cache.advance(None, b"", &[]).await.unwrap();
    cache.fill(b"", b"9999", b"kept").await.unwrap();
    let many: Vec<_> = (0..10_000).map(|number| number.to_string().into_bytes()).collect();
    for from in [None, Some(&b"other"[..])] {
        cache.advance(from, b"wrong", &many[9999..]).await.unwrap();
        assert_eq!(cache.get(b"9999").await.unwrap(), (Some(bytes("")), Some(bytes("kept"))));
    }
    cache.advance(Some(b""), b"next", &many).await.unwrap();
    assert_eq!(cache.get(b"9999").await.unwrap(), (Some(bytes("next")), None));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_bucket_gives_its_burst_and_then_tells_how_long_to_wait() {
    let cache = open::redis().await;
    let rate = Rate { interval: Duration::from_secs(3600), burst: 5 };
    let answers = join_all((0..20).map(|_| cache.take(b"a", rate))).await;
    let waits: Vec<_> = answers.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(waits.len(), 15);
    assert!(waits.iter().all(|wait| (rate.interval / 2..=rate.interval).contains(wait)), "{waits:?}");
    assert_eq!(cache.take(b"b", rate).await.unwrap(), None);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_empty_bucket_fills_again() {
    let cache = open::redis().await;
    let rate = Rate::per(2, Duration::from_millis(400));
    until(async || cache.take(b"a", rate).await.unwrap().is_some()).await;
    until(async || cache.take(b"a", rate).await.unwrap().is_none()).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn calls_fail_at_once_during_an_outage_and_work_after_it() {
    let cable = Cable::to(&open::url("REDIS"), State::Unplugged).await;
    let cache = RedisCache::connect(&cable.url, &open::new_name()).await.unwrap();
    let fails_at_once =
        || cache.get(b"a").now_or_never().is_some_and(|answer| answer.unwrap_err().is_transient());
    assert!(fails_at_once());
    for outage in [State::Stalled, State::Unplugged] {
        cable.set(State::Working);
        until(async || cache.get(b"a").await.is_ok()).await;
        cable.set(outage);
        assert!(soon(cache.get(b"a")).await.is_err());
        until(async || fails_at_once()).await;
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_malformed_url_and_a_wrong_or_missing_password_are_refused() {
    let url = open::url("REDIS");
    let malformed = "redis://:hunter2@127.0.0.1:port".to_owned();
    for url in [malformed, open::with_password(&url, Some("hunter2")), open::with_password(&url, None)] {
        let error = RedisCache::connect(&url, "refused").await.err().expect("it was accepted");
        assert!(!error.is_transient() && !format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_server_in_cluster_mode_is_refused_with_or_without_slots() {
    use crate::support::{Daemon, free_port, words};
    let options = format!("--bind 127.0.0.1 --cluster-enabled yes --cluster-port {}", free_port());
    let redis = Daemon::start(|_, port| words(&format!("redis-server --port {port} {options}"))).await;
    let ask = |command: &str| {
        let arguments = words(&format!("-h 127.0.0.1 -p {} {command}", redis.port));
        String::from_utf8(std::process::Command::new("redis-cli").args(arguments).output().unwrap().stdout)
            .unwrap()
    };
    let assert_refused = async || {
        let cache = RedisCache::connect(&format!("redis://127.0.0.1:{}", redis.port), "linkmill").await;
        let error = cache.err().expect("it was accepted");
        assert!(!error.is_transient() && error.to_string().contains("cluster mode"), "{error}");
    };
    assert_refused().await;
    ask("CLUSTER ADDSLOTSRANGE 0 16383");
    until(async || ask("CLUSTER INFO").contains("cluster_state:ok")).await;
    assert_refused().await;
}
