use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

on_both!(a_backup_is_made_when_the_last_is_a_day_old_and_the_oldest_go);

fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()),
    );
    names.retain(|name| name != ".lock");
    names.sort();
    names
}

async fn a_backup_is_made_when_the_last_is_a_day_old_and_the_oldest_go(setup: Setup) {
    let folder = TempDir::new().unwrap();
    let settings = [("LINKMILL_BACKUP_DIR", folder.path().to_str().unwrap()), ("LINKMILL_BACKUP_KEEP", "2")];
    let mut service = Service::with(setup, &settings).await;
    let age = async |service: &Service| service.api().metric("linkmill_backup_age_seconds").await;
    eventually("the first is made", async || (age(&service).await < 600.0).then_some(())).await;
    let key = service.api().link(json!({"longUrl": url_of(1)})).await;
    service.processes[0].restart().await;
    let first = names_in(folder.path());
    assert!(first.len() == 1 && age(&service).await < 600.0, "{first:?}");

    let [older, old, other] =
        ["linkmill-20200101T000000Z.backup", "linkmill-20200102T000000Z.backup", "notes.txt"];
    [older, other].iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
    fs::rename(folder.path().join(&first[0]), folder.path().join(old)).unwrap();
    let rotated = async || Some(names_in(folder.path())).filter(|names| names[0] == old);
    let names = eventually("the oldest is gone", rotated).await;
    assert_eq!((names.len(), names[2].as_str()), (3, other));

    let newest = folder.path().join(&names[1]);
    assert_eq!(fs::metadata(&newest).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(service.cli_text(&["backup", "--verify", newest.to_str().unwrap()]).await.contains("is whole"));
    service.cli_text(&["restore", newest.to_str().unwrap(), "--data-dir", "restored"]).await;
    let restored = Process::start(&service.dir().join("restored"), Setup::Embedded.settings(&[])).await;
    assert_eq!(Client::new(&restored.url).location(&key).await, url_of(1));

    let mut damaged = fs::read(&newest).unwrap();
    damaged[100] ^= 1;
    fs::write(&newest, &damaged).unwrap();
    let refusal = service.cli(&["backup", "--verify", newest.to_str().unwrap()]).await;
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("damaged"));
    assert!(fs::read(&newest).unwrap() == damaged);
}
