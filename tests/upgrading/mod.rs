//! How a store gets from one format to the next, and what a process does with bytes that are too new
//! for it. `fixtures` checks that nothing is lost on the way.

mod cluster;
mod folder;
mod newer;

use std::path::Path;

use crate::support::*;

/// Some links of the fixtures' workspace `default`, whose answers do not depend on the date.
async fn check_known_links(api: &Client) {
    assert_eq!(api.location("crm").await, "https://example.com/");
    api.visit("gone").await.is(410);
}

/// Its standard error, as `Err` if it failed.
pub async fn run_upgrade(settings: &Settings, data_dir: &Path) -> Result<String, String> {
    let mut command = tokio::process::Command::from(linkmill(settings));
    let output = command.arg("upgrade").arg("--data-dir").arg(data_dir).kill_on_drop(true).output();
    let output = tokio::time::timeout(DEADLINE, output).await.unwrap().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    if output.status.success() { Ok(log) } else { Err(log) }
}
