//! The commands of the README and of the first guide, run as they are written.

use std::path::Path;

use tempfile::TempDir;

use crate::support::*;

/// The commands of the `sh` blocks.
fn commands(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", "");
    let blocks = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    blocks.flat_map(str::lines).map(str::to_owned).collect()
}

/// Runs the page's client commands in a folder like a checkout, against a server with no settings
/// but a free port. Gives that folder, and all that they printed.
async fn run(page: &str) -> (TempDir, String) {
    let (dir, checkout) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    std::os::unix::fs::symlink(checkout.join("examples"), dir.path().join("examples")).unwrap();
    let any_port = Settings::from([("LINKMILL_LISTEN".into(), "127.0.0.1:0".into())]);
    let _server = Process::start(&dir.path().join("linkmill-data"), any_port).await;
    let path =
        format!("{}:/usr/bin:/bin", Path::new(env!("CARGO_BIN_EXE_linkmill")).parent().unwrap().display());
    let mut printed = String::new();
    for command in commands(page)
        .into_iter()
        .filter(|line| line.starts_with("linkmill ") && !line.starts_with("linkmill serve"))
    {
        let mut shell = tokio::process::Command::new("sh");
        let output = shell
            .args(["-c", &command])
            .env_clear()
            .env("PATH", &path)
            .current_dir(&dir)
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        printed += &String::from_utf8(output.stdout).unwrap();
    }
    (dir, printed)
}

fn rows_with(dir: &TempDir, file: &str, status: &str) -> usize {
    std::fs::read_to_string(dir.path().join(file)).unwrap().matches(&format!(",{status},")).count()
}

#[tokio::test]
async fn the_readmes_commands_work() {
    let readme = include_str!("../README.md");
    let (dir, printed) = run(readme).await;
    assert!(printed.starts_with("http://127.0.0.1:") && printed.contains("0 of 5"), "{printed}");
    assert_eq!(rows_with(&dir, "sms.csv", "created"), 5);
    for script in commands(readme).into_iter().filter(|line| line.starts_with("scripts/")) {
        assert!(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(script.split(' ').next().unwrap()).is_file(),
            "{script}"
        );
    }
}

#[tokio::test]
async fn the_sms_guides_commands_work() {
    let (dir, _) = run(include_str!("../docs/guides/sms-campaign.md")).await;
    assert_eq!([rows_with(&dir, "sms.csv", "created"), rows_with(&dir, "updated.csv", "updated")], [5, 5]);
}
