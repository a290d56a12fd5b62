use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

on_both!(a_process_that_disagrees_with_the_store_refuses_to_start);

async fn refusal(dir: &TempDir, settings: Settings) -> (Option<i32>, String) {
    let _ = std::fs::remove_file(dir.path().join("log"));
    let (status, log) = Process::try_start(dir.path(), settings).await.err().expect("it started");
    (status.code(), log)
}

async fn a_process_that_disagrees_with_the_store_refuses_to_start(setup: Setup) {
    let (dir, settings) = (TempDir::new().unwrap(), setup.settings(&[]));
    let with =
        |name: &str, value: &str| settings.clone().into_iter().chain([(name.into(), value.into())]).collect();
    drop(Process::start(dir.path(), with("LINKMILL_KEY_LENGTH", "5")).await);
    assert!(refusal(&dir, with("LINKMILL_KEY_LENGTH", "6")).await.1.contains("key length is 5, not 6"));
    assert!(refusal(&dir, with("LINKMILL_SECRET", &"x".repeat(32))).await.1.contains("the secret differs"));

    let process = Process::start(dir.path(), settings.clone()).await;
    assert_eq!(Client::new(&process.url).link(json!({"longUrl": "https://example.com/"})).await.len(), 5);
    drop(process);

    use linkmill_backend::{Action, Change, Condition, ItemKey, RecordKind};
    let format_2 = Action::Put(vec![1, 2].into());
    let newer = Change {
        key: ItemKey::new(RecordKind::Meta, &[b"format"], &[]),
        condition: Condition::Any,
        action: format_2,
    };
    assert!(open_store(&settings, dir.path()).await.commit(vec![newer]).await.unwrap());
    assert!(refusal(&dir, settings).await.1.contains("the store has format 2"));
}

#[tokio::test]
async fn every_bad_setting_is_reported_at_once() {
    let bad = [
        ("LINKMILL_LISTEN", "0.0.0.0:0"),
        ("LINKMILL_STORE", "dynamodb"),
        ("LINKMILL_KEY_LENGTH", "10"),
        ("LINKMILL_SECRET", "too-short"),
        ("LINKMILL_TRUSTED_PROXIES", "10.0.0.0/8,office"),
        ("LINKMILL_REDIRECT_LIMIT", "fast"),
    ];
    let dir = TempDir::new().unwrap();
    let (status, log) = refusal(&dir, bad.map(|(name, value)| (name.into(), value.into())).into()).await;
    assert_eq!(status, Some(2));
    for named in ["BASE_URL", "KEY_LENGTH", "SECRET", "office", "REDIRECT_LIMIT", "AMQP_URL", "ADMIN_KEY"] {
        assert!(log.contains(named), "{named} is not in:\n{log}");
    }
    assert!(!log.contains("too-short"));
    assert!(
        refusal(&dir, Setup::Embedded.settings(&[("LINKMILL_ROLES", "gateway")]))
            .await
            .1
            .contains("gateway and worker")
    );
}

#[tokio::test]
async fn an_empty_variable_counts_as_unset() {
    let empty = ["STORE", "ROLES", "CACHE_MB", "STORE_CACHE_MB", "READ_ONLY", "LOG_FORMAT", "AMQP_URL"];
    let mut settings = Setup::Embedded.settings(&[]);
    settings.extend(empty.map(|name| (format!("LINKMILL_{name}"), String::new())));
    let dir = TempDir::new().unwrap();
    let process = Process::start(dir.path(), settings).await;
    Client::new(&process.url).post("/links", json!({"longUrl": "https://example.com/"})).await.is(201);
}

#[tokio::test]
async fn the_first_start_makes_private_secrets_and_later_ones_keep_them() {
    let dir = TempDir::new().unwrap();
    let settings = Settings::from([("LINKMILL_LISTEN".into(), "127.0.0.1:0".into())]);
    let mut process = Process::start(dir.path(), settings.clone()).await;
    let read = |name| {
        assert_eq!(dir.path().join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
        std::fs::read_to_string(dir.path().join(name)).unwrap().trim().to_owned()
    };
    let (secret, admin_key) = (read("secret"), read("admin-key"));
    let create = async |process: &Process| {
        Client::new(&process.url)
            .with_key(&admin_key)
            .post("/links", json!({"longUrl": "https://example.com/"}))
            .await
    };
    assert!(create(&process).await.is(201)["shortUrl"].as_str().unwrap().starts_with(&process.url));
    let log = process.log();
    assert!(
        log.contains(" shorten ")
            && log.contains("/console")
            && !log.contains(&secret)
            && !log.contains(&admin_key),
        "{log}"
    );

    let second = linkmill(&settings).args(["serve", "--data-dir"]).arg(dir.path()).output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("another process is using it"));
    process.restart().await;
    create(&process).await.is(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_container_images_settings_are_enough_to_start() {
    let variables =
        include_str!("../../infra/deploy/Dockerfile").lines().find_map(|line| line.strip_prefix("ENV "));
    let mut flags = Vec::new();
    for (name, value) in variables.unwrap().split(' ').filter_map(|variable| variable.split_once('=')) {
        flags.extend([
            format!("--{}", name["LINKMILL_".len()..].to_lowercase().replace('_', "-")),
            value.to_owned(),
        ]);
    }
    // Its address is not bound here, since tests listen only on loopback.
    let serve = <linkmill::server::ServeArgs as clap::Args>::augment_args(clap::Command::new("serve"));
    let matches =
        serve.arg(clap::arg!(--"data-dir" <DIR>)).get_matches_from(["serve".into()].into_iter().chain(flags));
    let config =
        linkmill::server::Config::new(&clap::FromArgMatches::from_arg_matches(&matches).unwrap()).unwrap();
    assert!(config.listen.ip().is_unspecified() && config.site.is_none());
}
