use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;
use tempfile::TempDir;

use super::{exits_with, files_of, json_of, words};
use crate::files::{column, table};
use crate::links::has;
use crate::support::*;

on_both!(results_go_to_standard_output_or_a_file_and_the_exit_status_tells_of_failed_rows);

async fn results_go_to_standard_output_or_a_file_and_the_exit_status_tells_of_failed_rows(setup: Setup) {
    let service = Service::start(setup).await;
    for url in ["https://example.com/", "example.com"] {
        let output = service.cli(&["shorten", url]).await;
        assert_eq!(
            (exits_with(0, &output).as_str(), &output.stdout[..]),
            ("", &b"https://short.test/KkYE3m9\n"[..])
        );
    }
    let list = service.dir().join("list.csv");
    fs::write(&list, campaign_file(2)).unwrap();
    let piped = service
        .command(&words("shorten - --format jsonl"))
        .stdin(File::open(&list).unwrap())
        .output()
        .await
        .unwrap();
    assert!(exits_with(0, &piped).contains("2 created"));
    assert_eq!(
        serde_json::Deserializer::from_slice(&piped.stdout)
            .into_iter::<serde_json::Value>()
            .flatten()
            .count(),
        2
    );

    fs::write(&list, campaign_file(2) + "c-3,nonsense\n").unwrap();
    let out = service.dir().join("out.csv");
    File::create(&out).unwrap().set_permissions(Permissions::from_mode(0o600)).unwrap();
    let output = service.cli(&words("shorten list.csv -o out.csv")).await;
    assert_eq!(fs::metadata(&out).unwrap().permissions().mode() & 0o777, 0o600);
    let messages = exits_with(3, &output);
    assert!(
        output.stdout.is_empty() && messages.contains("row 4") && messages.contains("1 of 3 rows failed"),
        "{messages}"
    );
    let results = table(&fs::read(out).unwrap());
    assert_eq!(column(&results, "status"), ["existing", "existing", "failed"]);

    let line = "shorten list.csv --no-wait --campaign spring --expires-at 2040-01-01 --idempotency-key once";
    let id = service.cli_text(&words(line)).await;
    assert_eq!(service.cli_text(&words(line)).await, id);
    let id = id.trim();
    has(
        &json_of(&service, &format!("jobs get {id} --wait")).await,
        json!({"name": "list.csv", "created": 2}),
    );
    let failed = service.cli_text(&["jobs", "results", id, "--status", "failed"]).await;
    assert_eq!(column(&table(failed.as_bytes()), "ref"), ["c-3"]);
    has(
        &service.api().all("/links?").await[0],
        json!({"campaign": "spring", "expiresAt": "2040-01-02T00:00:00Z"}),
    );
    assert!(service.cli_text(&["jobs"]).await.contains(id));
    service.cli_text(&["jobs", "delete", id]).await;
    exits_with(1, &service.cli(&["jobs", "get", id]).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_settings_a_command_finds_the_local_server_and_notes_that_its_urls_are_local() {
    let dir = TempDir::new().unwrap();
    let settings = [("LINKMILL_LISTEN".into(), "127.0.0.1:0".into())];
    let server = Process::start(&dir.path().join("linkmill-data"), settings.into()).await;
    fs::write(dir.path().join("list.csv"), campaign_file(1)).unwrap();
    for input in ["https://example.com/", "list.csv"] {
        let output = linkmill(&Settings::new()).args(["shorten", input]).current_dir(&dir).output().unwrap();
        assert!(exits_with(0, &output).contains("LINKMILL_BASE_URL"));
        assert!(String::from_utf8_lossy(&output.stdout).contains(&format!("{}/", server.url)));
    }
    let key = fs::read_to_string(server.dir.join("admin-key")).unwrap();
    assert!(
        server.log().contains("/console")
            && server.log().contains("admin-key")
            && !server.log().contains(key.trim())
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn an_interrupted_shorten_leaves_no_file_and_prints_the_command_that_finishes_it() {
    // Without a worker, the job is sure to be waiting still.
    let settings = Setup::Cluster.settings(&[]);
    let service = Service::of_roles(&["gateway"], settings.clone()).await;
    fs::write(service.dir().join("list.csv"), campaign_file(3)).unwrap();
    let mut command = service.command(&["shorten", "list.csv", "-o", "Zoë's links.txt", "--format", "jsonl"]);
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    let polls = "linkmill_api_requests_total{route=\"/api/v1/jobs/{id}\",status=\"200\"}";
    eventually("the command waits", async || (service.api().metric(polls).await > 0.0).then_some(())).await;
    signal(child.id().unwrap(), "INT");
    let messages = exits_with(1, &child.wait_with_output().await.unwrap());
    assert_eq!(files_of(&service), ["list.csv"]);

    let _worker = Service::of_roles(&["worker"], settings).await;
    let script = format!("linkmill() {{ \"$0\" \"$@\"; }}; {}", messages.lines().last().unwrap());
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_linkmill")]).current_dir(service.dir());
    shell.env("LINKMILL_API_KEY", ADMIN_KEY);
    exits_with(0, &shell.output().await.unwrap());
    let results = fs::read_to_string(service.dir().join("Zoë's links.txt")).unwrap();
    assert_eq!(results.lines().filter(|line| line.contains("\"status\":\"created\"")).count(), 3);
}
