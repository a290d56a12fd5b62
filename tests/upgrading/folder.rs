use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use linkmill_backend::{Item, ItemKey, RecordKind, Store};
use linkmill_infra::{EmbeddedStore, StoreLimits};
use serde_json::json;
use tempfile::TempDir;

use super::{check_known_links, run_upgrade};
use crate::clicks::visit_with;
use crate::fixtures::{Fixture, Kind, run};
use crate::support::*;

fn settings() -> Settings {
    Setup::Embedded.settings(&[])
}

async fn folder_of_format_1() -> TempDir {
    let dir = TempDir::new().unwrap();
    Fixture::of_format_1(Kind::Folder).load(&settings(), dir.path()).await;
    dir
}

async fn items_in(store: &Path) -> Vec<Item> {
    assert!(store.is_dir(), "{} is missing", store.display());
    all_items(&EmbeddedStore::open(store, StoreLimits::SMALL).unwrap()).await
}

fn stores_in(dir: &Path) -> Vec<String> {
    let names = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut stores: Vec<_> = names.filter(|name| name.starts_with("store")).collect();
    stores.sort();
    stores
}

fn copy(from: &Path, to: &Path) {
    run(Command::new("cp").arg("-R").arg(from).arg(to));
}

/// What a folder must hold after its upgrade, however often that was interrupted.
struct Expected {
    old: Vec<Item>,
    new: Vec<Item>,
    /// It was upgraded without interruption.
    dir: TempDir,
}

impl Expected {
    async fn of(original: &Path) -> Self {
        let dir = TempDir::new().unwrap();
        copy(&original.join("store"), dir.path());
        let old = items_in(&dir.path().join("store")).await;
        run_upgrade(&settings(), dir.path()).await.unwrap();
        let new = items_in(&dir.path().join("store")).await;
        // Lists gain their filters, and lose the pages whose links are all deleted. Chosen keys gain a record.
        let is_derived = |key: &ItemKey| {
            matches!(key.kind(), Some(RecordKind::Lists | RecordKind::ListFilters | RecordKind::Spellings))
        };
        let others = |items: &[Item]| items.iter().filter(|(key, _)| !is_derived(key)).count();
        assert_eq!(others(&new), others(&old));
        assert!(new != old);
        Self { old, new, dir }
    }

    async fn check(&self, dir: &Path) {
        assert_eq!(stores_in(dir), ["store", "store-format-1"]);
        assert!(items_in(&dir.join("store")).await == self.new, "the upgraded store differs");
        assert!(items_in(&dir.join("store-format-1")).await == self.old, "the old store has changed");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_start_upgrades_and_keeps_the_old_store_as_it_was() {
    let dir = folder_of_format_1().await;
    let before = items_in(&dir.path().join("store")).await;
    let mut server = Process::start(dir.path(), settings()).await;
    check_known_links(&Client::new(&server.url)).await;
    assert_eq!(Client::new(&server.url).location("CRM").await, "https://example.com/");
    let key = Client::new(&server.url).link(json!({"longUrl": url_of(99)})).await;

    server.restart().await;
    assert_eq!(Client::new(&server.url).location(&key).await, url_of(99));
    assert_eq!(server.log().matches("upgrading the store").count(), 1);
    assert!(server.log().contains("store-format-1: delete that once"), "{}", server.log());
    assert!(items_in(&dir.path().join("store-format-1")).await == before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_base_url_that_was_also_an_added_domain_goes_on_serving_the_default_domain() {
    let dir = folder_of_format_1().await;
    for base_url in ["https://go.sales.test", "https://go.sales.test", "https://new.test"] {
        let server =
            Process::start(dir.path(), Setup::Embedded.settings(&[("LINKMILL_BASE_URL", base_url)])).await;
        let api = Client::new(&server.url);
        let visit = visit_with(&api, "crm", &[("host", "go.sales.test")]).await;
        assert_eq!(visit.header("location"), "https://example.com/");
        api.post("/domains", json!({"name": "go.sales.test"})).await.is_problem(409, "already_exists");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_state_between_two_steps_leads_to_the_same_store() {
    let original = folder_of_format_1().await;
    let expected = Expected::of(original.path()).await;
    let (old, new) = (original.path().join("store"), expected.dir.path().join("store"));
    for state in [
        [("store", &old), ("store-upgrading", &old)],
        [("store", &old), ("store-upgrading", &new)],
        [("store", &old), ("store-upgraded", &new)],
        [("store-format-1", &old), ("store-upgraded", &new)],
        [("store-format-1", &old), ("store", &new)],
    ] {
        let dir = TempDir::new().unwrap();
        state.iter().for_each(|(name, source)| copy(source, &dir.path().join(name)));
        run_upgrade(&settings(), dir.path()).await.unwrap();
        expected.check(dir.path()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_at_any_moment_lose_nothing() {
    let dir = folder_of_format_1().await;
    add_copies_of_a_link(&dir.path().join("store"), 30_000).await;
    let began = Instant::now();
    let expected = Expected::of(dir.path()).await;

    // Each run lives a little longer than the last, until one is through.
    let (step, mut interrupted_copies) = (began.elapsed() / 40, 0);
    for run in 1.. {
        let mut command = linkmill(&settings());
        let mut upgrade =
            command.arg("upgrade").arg("--data-dir").arg(dir.path()).stderr(Stdio::null()).spawn().unwrap();
        tokio::time::sleep(step * run).await;
        upgrade.kill().unwrap();
        let status = upgrade.wait().unwrap();
        if status.success() {
            break;
        }
        assert!(status.code().is_none() && run < 200, "run {run} ended with {status}");
        interrupted_copies += u32::from(dir.path().join("store-upgrading").exists());
    }
    assert!(interrupted_copies > 0, "no kill came during the copy");
    expected.check(dir.path()).await;
}

async fn add_copies_of_a_link(store: &Path, count: u32) {
    let (_, link) = items_in(store).await.into_iter().find(|(key, _)| key.is_in(RecordKind::Links)).unwrap();
    let key = |number: u32| ItemKey::new(RecordKind::Links, &[format!("copy-{number}").as_bytes()], &[]);
    let copies = (0..count).map(|number| (key(number), link.clone())).collect();
    EmbeddedStore::open(store, StoreLimits::SMALL).unwrap().insert(copies).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_that_was_taken_back_upgrades_again_but_never_over_an_old_store() {
    let dir = folder_of_format_1().await;
    let expected = Expected::of(dir.path()).await;
    let way_back = dir.path().join("store-format-1");
    copy(&dir.path().join("store"), &way_back);
    let refusal = run_upgrade(&settings(), dir.path()).await.unwrap_err();
    assert!(refusal.contains("store-format-1 is in the way"), "{refusal}");
    assert!(items_in(&dir.path().join("store")).await == expected.old);

    fs::remove_dir_all(way_back).unwrap();
    run_upgrade(&settings(), dir.path()).await.unwrap();
    expected.check(dir.path()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_at_once_make_one_upgrade() {
    let dir = folder_of_format_1().await;
    let (expected, settings) = (Expected::of(dir.path()).await, settings());
    let (first, second) =
        tokio::join!(run_upgrade(&settings, dir.path()), run_upgrade(&settings, dir.path()));
    assert!(first.is_ok() || second.is_ok());
    for refusal in [first.err(), second.err()].into_iter().flatten() {
        assert!(refusal.contains("another process is using it"), "{refusal}");
    }
    expected.check(dir.path()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_makes_no_store_where_there_is_none() {
    let dir = TempDir::new().unwrap();
    let refusal = run_upgrade(&settings(), &dir.path().join("mistyped")).await.unwrap_err();
    assert!(refusal.contains("check --data-dir"), "{refusal}");
    assert!(!dir.path().join("mistyped").exists());
}
