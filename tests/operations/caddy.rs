//! One machine on the internet: the real Caddy with the file of `infra/deploy/`, and its own authority in place of a
//! public one.

use std::fs;
use std::net::SocketAddr;

use reqwest::{Certificate, Method, redirect};
use serde_json::json;
use tempfile::TempDir;

use super::BEHIND_A_PROXY;
use crate::clicks::visit_with;
use crate::support::*;

const ADMIN_URL: (&str, &str) = ("LINKMILL_ADMIN_URL", "https://admin.test");

async fn caddy(server: &Client, storage: &TempDir) -> Daemon {
    Daemon::start(|dir, port| {
        let on_loopback = format!(
            "{{\n admin off\n local_certs\n skip_install_trust\n default_bind 127.0.0.1\n https_port {port}\n http_port {}\n on_demand_tls",
            free_port()
        );
        let file = include_str!("../../infra/deploy/Caddyfile");
        assert!(file.contains("{\n\ton_demand_tls"), "it would ask a public authority");
        let file = file.replace("{\n\ton_demand_tls", &on_loopback);
        fs::write(dir.join("Caddyfile"), file.replace("127.0.0.1:8080", server.url.trim_start_matches("http://"))).unwrap();
        words(&format!("env XDG_DATA_HOME={0} XDG_CONFIG_HOME={0} caddy run --config Caddyfile", storage.path().display()))
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Caddy: run scripts/test"]
async fn behind_caddy_adding_a_domain_is_all_that_it_takes() {
    let (service, storage) =
        (Service::with(Setup::Embedded, &[BEHIND_A_PROXY, ADMIN_URL]).await, TempDir::new().unwrap());
    let proxy = caddy(&service.api(), &storage).await;
    let root = storage.path().join("caddy/pki/authorities/local/root.crt");
    let root =
        eventually("Caddy has its authority", async || fs::read(&root).ok().filter(|pem| !pem.is_empty()))
            .await;
    let mut browser =
        reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).timeout(DEADLINE);
    for host in ["admin.test", "short.test", "go.test", "www.go.test"] {
        browser = browser.resolve(host, SocketAddr::from(([127, 0, 0, 1], proxy.port)));
    }
    let browser = browser.tls_certs_only([Certificate::from_pem(&root).unwrap()]).build().unwrap();
    let get = |url: &str| Reply::try_from(browser.get(format!("https://{url}")).bearer_auth(ADMIN_KEY));
    let post = |path: &str| browser.post(format!("https://admin.test/api/v1{path}"));

    assert!(get("go.test/sale").await.is_err(), "a name that is none of ours has got a certificate");
    let signed_in = Reply::from(post("/session").json(&json!({"key": ADMIN_KEY}))).await;
    let cookie = signed_in.header("set-cookie");
    assert!(cookie.contains("Secure"));
    let link = json!({"longUrl": url_of(1), "domain": "go.test", "key": "sale"});
    for (path, body) in [("/domains", json!({"name": "go.test"})), ("/links", link)] {
        Reply::from(post(path).header("cookie", cookie.split(';').next().unwrap()).json(&body)).await.is(201);
    }
    for url in ["go.test/sale", "www.go.test/sale"] {
        assert_eq!(get(url).await.unwrap().header("location"), url_of(1));
    }
    for (host, status) in [("admin.test", 200), ("short.test", 404), ("go.test", 404)] {
        for path in ["console", "api/v1/links", "metrics"] {
            assert_eq!(get(&format!("{host}/{path}")).await.unwrap().status, status, "{host}/{path}");
        }
    }
    Reply::from(browser.get("https://short.test/console").header("host", "localhost")).await.is(404);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_console_and_the_api_answer_only_under_the_admin_url_and_on_loopback() {
    let service = Service::with(Setup::Embedded, &[ADMIN_URL]).await;
    let api = service.api();
    let (job, rows) = api.run("", campaign_file(1)).await;
    assert!(job["resultsUrl"].as_str().unwrap().starts_with(ADMIN_URL.1));
    assert!(service.cli_text(&["users", "invite", "--operator"]).await.starts_with(ADMIN_URL.1));
    api.post("/domains", json!({"name": "admin.test"})).await.is(409);

    let key = rows[0]["key"].as_str().unwrap();
    for (path, on_public_host, on_admin_host) in [
        ("", 404, 302),
        ("console", 404, 200),
        ("api/docs", 404, 200),
        ("api/v1/me", 404, 401),
        ("healthz", 200, 200),
        (key, 302, 302),
    ] {
        for (host, status) in [
            ("short.test", on_public_host),
            ("other.test", on_public_host),
            ("ADMIN.test:443", on_admin_host),
        ] {
            assert_eq!(visit_with(&api, path, &[("host", host)]).await.status, status, "{host}/{path}");
        }
    }
    let scrape = api.plain(Method::GET, "/metrics").bearer_auth(ADMIN_KEY).header("host", "10.0.0.7:8080");
    Reply::from(scrape).await.is(200);
}
