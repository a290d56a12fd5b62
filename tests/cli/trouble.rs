//! Errors that say what to do next, and help.

use std::{fs, io};

use axum::body::Body;
use axum::response::Response;
use futures_util::{StreamExt, stream};

use super::{exits_with, files_of, words};
use serde_json::json;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_error_names_its_cause_and_its_remedy_and_leaves_no_file() {
    let mut service = Service::start(Setup::Embedded).await;
    // Large enough that the refusal comes while the upload is still under way.
    let two_urls = "https://example.com/a,https://example.com/b\n".repeat(500_000);
    fs::write(service.dir().join("two.csv"), format!("home,shop\n{two_urls}")).unwrap();
    for (line, status, said) in [
        ("shorten two.csv -o out.csv", 1, "--url-column"),
        ("shorten two.csv -o out.csv --domain other.test", 1, "other.test"),
        ("shorten two.csv -o out.csv --api-key wrong", 1, "LINKMILL_API_KEY"),
        ("shorten two.csv -o out.csv --api-key=", 1, "--data-dir"),
        ("shorten two.csv -o nowhere/out.csv", 1, "cannot write nowhere/out.csv"),
        ("shorten missing.csv -o out.csv", 1, "cannot read missing.csv"),
        ("shorten exports/list -o out.csv", 1, "cannot read exports/list"),
        ("shorten list.xls", 1, "save it as CSV"),
        ("shorten ftp://example.com/", 1, "url_scheme"),
        ("stats --campaign unknown", 1, "no such campaign"),
        ("shorten", 2, "<FILE>"),
        ("shorten two.csv --format pdf", 2, "xlsx"),
        ("serve --key-length 3", 2, "LINKMILL_KEY_LENGTH"),
    ] {
        let output = service.cli(&words(line)).await;
        let messages = exits_with(status, &output);
        assert!(messages.contains(said) && output.stdout.is_empty(), "{line}: {messages}");
    }
    assert_eq!(files_of(&service), ["two.csv"]);
    assert!(service.api().all("/jobs?").await.is_empty());

    service.processes[0].stop().await;
    assert!(exits_with(1, &service.cli(&["jobs"]).await).contains("start one with `linkmill serve`"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_download_that_breaks_off_leaves_the_earlier_file_as_it_was() {
    let broken = || {
        let pieces = stream::iter([Ok("short_url,key\n"), Err(io::Error::other("cut"))]);
        // The pause lets the first piece out.
        Body::from_stream(pieces.then(async |piece| (tokio::task::yield_now().await, piece).1))
    };
    let (server, dir) =
        (Receiver::answering(move |_| Some(Response::new(broken()))).await, tempfile::tempdir().unwrap());
    fs::write(dir.path().join("out.csv"), "earlier").unwrap();
    let mut command = tokio::process::Command::from(linkmill(&Settings::new()));
    command
        .args(["export", "-o", "out.csv", "--api-key", "any", "--url", server.url.trim_end_matches("/hook")])
        .current_dir(&dir);
    assert!(exits_with(1, &command.output().await.unwrap()).contains("broke off"));
    assert_eq!(fs::read_to_string(dir.path().join("out.csv")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let printed = |args: &[&str]| {
        let output = linkmill(&Settings::new()).args(args).output().unwrap();
        exits_with(0, &output);
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(printed(&["--help"]).contains("Exit status"));
    for command in words("serve shorten update import export jobs links campaigns keys stats backup restore")
    {
        assert!(
            printed(&[command, "--help"]).contains(&format!("  linkmill {command}")),
            "{command} has no example"
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(printed(&["completions", shell]).contains("url-column"), "{shell}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_folders_admin_key_and_the_file_go_only_to_the_folders_own_server() {
    let dir = tempfile::TempDir::new().unwrap();
    let mut server =
        Process::start(dir.path(), [("LINKMILL_LISTEN".into(), "127.0.0.1:0".into())].into()).await;
    let shop = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    shop.set_nonblocking(true).unwrap();
    let shorten = |url: &str| {
        let mut command = linkmill(&Settings::new());
        command.args(["shorten", &url_of(1), "--url", url, "--data-dir"]).arg(dir.path()).output().unwrap()
    };
    let refused = shorten(&format!("http://{}", shop.local_addr().unwrap()));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("use --to") && shop.accept().is_err());
    assert!(shorten(&server.url).status.success());

    server.kill();
    assert!(String::from_utf8_lossy(&shorten(&server.url).stderr).contains("no server is running on"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs util-linux's script, for a terminal: run scripts/test"]
async fn on_a_terminal_a_deletion_asks_first() {
    let service = Service::start(Setup::Embedded).await;
    let (api, executable) = (service.api(), env!("CARGO_BIN_EXE_linkmill"));
    for (answer, flag, status) in [("", "", 200), ("y", "", 404), ("", "--yes", 404)] {
        api.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await;
        let delete =
            format!("{executable} campaigns delete spring {flag} --url {} --api-key {ADMIN_KEY}", api.url);
        let on_terminal = format!("echo {answer} | timeout 100 script -qc '{delete}' /dev/null");
        let shown =
            tokio::process::Command::new("sh").args(["-c", &on_terminal]).output().await.unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&shown).contains("and all its links? [y/N]"), flag.is_empty());
        assert_eq!(api.get("/campaigns/spring").await.status, status);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_proxys_page_replaces_no_backup_or_export() {
    let page = || Response::builder().header("content-type", "text/html").body(Body::from("Sign in")).ok();
    let (proxy, dir) = (Receiver::answering(move |_| page()).await, tempfile::tempdir().unwrap());
    fs::write(dir.path().join("out"), "earlier").unwrap();
    for download in ["backup", "export"] {
        let mut command = tokio::process::Command::from(linkmill(&Settings::new()));
        command.args([
            download,
            "-o",
            "out",
            "--api-key",
            "any",
            "--url",
            proxy.url.trim_end_matches("/hook"),
        ]);
        assert!(exits_with(1, &command.current_dir(&dir).output().await.unwrap()).contains("LINKMILL_URL"));
        assert_eq!(fs::read_to_string(dir.path().join("out")).unwrap(), "earlier");
    }
}
