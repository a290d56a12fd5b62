//! What linkmill is compared with: bare SQLite, bare DynamoDB inserts and a static nginx.

use std::fmt::Write;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::report::per_second;
use crate::server::{Running, service_url};

/// Links a second. Keys and URLs are ready beforehand, so only the inserts are timed.
pub fn sqlite(dir: &Path, links: &[(&str, String)], in_a_commit: usize) -> Result<f64> {
    let dir = tempfile::TempDir::new_in(dir)?;
    let mut database = Connection::open(dir.path().join("links.sqlite"))?;
    database.execute_batch("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE links (key TEXT NOT NULL UNIQUE, url TEXT NOT NULL)")?;
    let began = Instant::now();
    for links in links.chunks(in_a_commit) {
        let transaction = database.transaction()?;
        for (key, url) in links {
            transaction.prepare_cached("INSERT INTO links VALUES (?, ?)")?.execute((key, url))?;
        }
        transaction.commit()?;
    }
    Ok(per_second(links.len(), began.elapsed()))
}

/// Links a second, as PartiQL batches of 25 with 16 in flight. The test server checks no signature.
pub async fn dynamodb(links: &[(&str, String)]) -> Result<f64> {
    let (client, url) =
        (reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?, service_url("DYNAMODB")?);
    let call = async |action: &str, body: Value| {
        let request = client
            .post(&url)
            .header("x-amz-target", format!("DynamoDB_20120810.{action}"))
            .header("x-amz-date", "20300101T000000Z");
        let signature = "AWS4-HMAC-SHA256 Credential=bench/20300101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0";
        let request =
            request.header("authorization", signature).header("content-type", "application/x-amz-json-1.0");
        let answer = request.body(body.to_string()).send().await?.error_for_status()?.text().await?;
        ensure!(!answer.contains("\"Error\""), "{answer}");
        Ok(())
    };
    let table = format!("bare-{:x}", fastrand::u64(..));
    let definition = json!({
        "TableName": table, "BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
    });
    call("CreateTable", definition).await?;
    let text = format!("INSERT INTO \"{table}\" VALUE {{'pk': ?, 'v': ?}}");
    let statement =
        |(key, url): &(&str, String)| json!({"Statement": text, "Parameters": [{"S": key}, {"S": url}]});
    let batches = links.chunks(25).map(|links| {
        call("BatchExecuteStatement", json!({"Statements": links.iter().map(statement).collect::<Vec<_>>()}))
    });
    let began = Instant::now();
    stream::iter(batches).buffer_unordered(16).try_collect::<()>().await?;
    Ok(per_second(links.len(), began.elapsed()))
}

pub struct Nginx {
    pub process: Running,
    pub url: String,
}

/// One process on core 0, with a static `map` and a buffered access log. The keys must differ in
/// more than their case.
pub fn nginx(dir: &Path, links: &[(&str, String)]) -> Result<Nginx> {
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let map = links.iter().fold(String::new(), |mut map, (key, url)| {
        let _ = writeln!(map, "/{key} \"{url}\";");
        map
    });
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .join(" ");
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
        http {{
            {temporary}
            access_log access.log combined buffer=64k;
            keepalive_requests 1000000000;
            map_hash_max_size 8388608; map_hash_bucket_size 256;
            map $uri $destination {{ {map} }}
            server {{
                listen {address} backlog=8192;
                if ($destination) {{ return 302 $destination; }}
                return 404;
            }}
        }}"
    );
    let dir = std::fs::canonicalize(dir)?;
    std::fs::write(dir.join("nginx.conf"), config)?;
    let mut process = Running(
        Command::new("taskset")
            .args(["-c", "0", "nginx", "-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(&dir)
            .spawn()?,
    );
    let began = Instant::now();
    while TcpStream::connect(address).is_err() {
        ensure!(
            process.0.try_wait()?.is_none() && began.elapsed() < Duration::from_secs(300),
            "nginx did not start"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(Nginx { process, url: format!("http://{address}") })
}
