//! The real HAProxy and nginx, with the files of `infra/deploy/`.

use std::cell::Cell;
use std::fs;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::{Certificate, Method, redirect};
use serde_json::json;
use tempfile::TempDir;

use super::{BEHIND_A_PROXY, says_to_retry};
use crate::support::*;

fn address(api: &Client) -> &str {
    api.url.trim_start_matches("http://")
}

async fn haproxy(gateways: impl Iterator<Item = Client>, mut variables: Vec<String>) -> Daemon {
    variables
        .extend((1..=3).zip(gateways).map(|(number, api)| format!("GATEWAY_{number}={}", address(&api))));
    Daemon::haproxy(include_str!("../../infra/deploy/haproxy.cfg"), &variables).await
}

fn longest_url() -> String {
    format!("{:a<32768}", "https://example.com/")
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs HAProxy and certificates: run scripts/test"]
async fn haproxy_ends_tls_and_tells_who_the_visitor_is() {
    let service =
        Service::with(Setup::Embedded, &[BEHIND_A_PROXY, ("LINKMILL_REDIRECT_LIMIT", "2/day")]).await;
    let authority = PathBuf::from(std::env::var("LINKMILL_TEST_CA_FILE").unwrap());
    let read = |name| fs::read(authority.with_file_name(name)).unwrap();
    let dir = TempDir::new().unwrap();
    let pem = dir.path().join("site.pem");
    fs::write(&pem, [read("server.pem"), read("server.key")].concat()).unwrap();
    let proxy = haproxy(std::iter::repeat(service.api()), vec![format!("TLS_PEM={}", pem.display())]).await;
    let url = format!("https://127.0.0.1:{}", proxy.port);
    let client_at = |address: [u8; 4]| {
        let client =
            reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).timeout(DEADLINE);
        let client = client.tls_certs_only([Certificate::from_pem(&read("ca.pem")).unwrap()]);
        client.local_address(IpAddr::from(address)).build().unwrap()
    };
    let (trusted_cdn, stranger) = (client_at([127, 0, 0, 1]), client_at([127, 0, 0, 2]));

    let upload = stranger
        .post(format!("{url}/api/v1/jobs"))
        .bearer_auth(ADMIN_KEY)
        .header("content-type", "text/plain");
    let job = service.api().ended(&Reply::from(upload.body(longest_url())).await.is(202)).await;
    let link = service.api().results(&job, "").await.lines().remove(0);
    let visit = |client: &reqwest::Client| {
        let url = link["shortUrl"].as_str().unwrap().replace(BASE_URL, &url);
        Reply::from(client.get(url).header("x-forwarded-for", "203.0.113.7"))
    };
    // The stranger's claim is not believed, so it uses up nothing of that visitor's limit.
    for client in [&stranger, &stranger, &stranger, &trusted_cdn, &trusted_cdn] {
        assert!(visit(client).await.header("location") == longest_url());
    }
    says_to_retry(&visit(&trusted_cdn).await, 429);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nginx: run scripts/test"]
async fn a_cdn_keeps_only_the_redirects_that_allow_it() {
    let service = Service::with(Setup::Embedded, &[BEHIND_A_PROXY]).await;
    let origin = service.api();
    let nginx = Daemon::start(|dir, port| {
        let mut config = include_str!("../../infra/deploy/nginx-cdn.conf").to_owned();
        for (usual, own) in [("127.0.0.1:8080", address(&origin)), ("8000", &format!("127.0.0.1:{port}"))] {
            let usual = format!(" {usual};");
            assert!(config.contains(&usual));
            config = config.replace(&usual, &format!(" {own};"));
        }
        fs::write(dir.join("nginx.conf"), config + "daemon off; master_process off;").unwrap();
        words("nginx -e stderr -p . -c nginx.conf")
    })
    .await;
    let cdn = Client::new(&format!("http://127.0.0.1:{}", nginx.port));
    let cacheable = cdn.link(json!({"longUrl": url_of(1), "cacheSeconds": 3600})).await;
    let ordinary = cdn.link(json!({"longUrl": longest_url()})).await;

    Reply::from(cdn.plain(Method::HEAD, &format!("/{cacheable}"))).await.is(302);
    for (key, url, second_time) in [(&cacheable, url_of(1), "HIT"), (&ordinary, longest_url(), "MISS")] {
        for source in ["MISS", second_time] {
            let reply = cdn.visit(key).await;
            assert_eq!((reply.status, reply.header("x-cache")), (302, source));
            assert!(reply.header("location") == url);
        }
    }
    until_counted(&cdn, &ordinary, 2).await;
    until_counted(&cdn, &cacheable, 1).await;

    cdn.patch(&format!("/links/{ordinary}"), json!({"longUrl": url_of(2)})).await.is(200);
    assert_eq!(cdn.location(&ordinary).await, url_of(2));
    cdn.visit("later").await.is(404);
    cdn.link(json!({"longUrl": url_of(3), "key": "later"})).await;
    assert_eq!(cdn.location("later").await, url_of(3));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs HAProxy, DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_rolling_restart_fails_no_redirect_and_loses_no_click() {
    let mut service = Service::of_roles(&["worker"], Setup::Cluster.settings(&[])).await;
    for _ in 0..3 {
        service
            .add(
                "gateway",
                &[BEHIND_A_PROXY, ("LINKMILL_DRAIN_DELAY_SECONDS", "3"), ("LINKMILL_DRAIN_SECONDS", "50")],
            )
            .await;
    }
    let proxy = haproxy(service.gateways(), Vec::new()).await;
    let public = Client::new(&format!("http://127.0.0.1:{}", proxy.port));
    let key = public.link(json!({"longUrl": url_of(1)})).await;

    let (visits, is_over) = (Cell::new(0), Cell::new(false));
    let visit = async |_| {
        while !is_over.get() {
            assert_eq!(public.location(&key).await, url_of(1));
            visits.set(visits.get() + 1);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let restart = async {
        for gateway in service.with_role("gateway") {
            assert!(gateway.stop().await.success());
            gateway.restart().await;
            let api = Client::new(&gateway.url);
            eventually("it gets visits again", async || {
                (api.metric("linkmill_visits_total").await > 0.0).then_some(())
            })
            .await;
        }
        is_over.set(true);
    };
    tokio::join!(restart, join_all((0..8).map(visit)));
    println!("{} redirects", visits.get());
    until_counted(&public, &key, visits.get()).await;
}
