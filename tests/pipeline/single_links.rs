use std::collections::HashSet;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

on_both!(
    keys_match_the_published_vectors,
    three_routes_make_the_same_link_and_three_follow_it,
    a_link_comes_back_with_its_fields,
    an_asynchronous_link_is_a_job_with_a_result,
    one_url_from_fifty_clients_at_once_gives_one_link,
    destinations_are_kept_byte_for_byte,
    bad_requests_are_refused_with_their_cause,
    a_custom_key_is_never_altered_or_replaced,
    a_link_stops_when_it_expires,
    an_idempotency_key_gives_one_link,
    a_link_that_is_deleted_again_and_again_keeps_getting_new_keys,
);

const URL: &str = "https://example.com/";

fn cases(kind: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(include_str!("../cases/links.json")).unwrap()[kind]
        .as_array()
        .unwrap()
        .clone()
}

async fn keys_match_the_published_vectors(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    assert_eq!(api.link(json!({"longUrl": URL, "domain": "short.test"})).await, "KkYE3m9");
    assert_eq!(api.link(json!({"longUrl": URL, "campaign": "spring", "ref": "c-17"})).await, "8aOurJW");
    assert_eq!(api.link(json!({"longUrl": URL, "expiresAt": "2040-01-01T00:00:00Z"})).await, "eP0tTbp");
    api.delete("/links/KkYE3m9").await.is(204);
    assert_eq!(api.link(json!({"longUrl": URL})).await, "TzUrnYg");
}

async fn three_routes_make_the_same_link_and_three_follow_it(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    for (route, status) in [("/shorten", 201), ("/api/v1/shorten-url", 200), ("/api/v1/links/", 200)] {
        let request = api.plain(Method::POST, route).json(&json!({"longUrl": URL}));
        Reply::from(request.try_clone().unwrap()).await.is_problem(401, "unauthorized");
        assert_eq!(
            Reply::from(request.bearer_auth(ADMIN_KEY)).await.is(status)["shortUrl"],
            "https://short.test/KkYE3m9"
        );
    }
    let other = service.other_api();
    for route in [
        "KkYE3m9",
        "api/v1/get-long-url/KkYE3m9",
        "lookup?shortUrl=https%3A%2F%2Fshort.test%2FKkYE3m9",
        "lookup?shortUrl=KkYE3m9",
    ] {
        for method in [Method::GET, Method::HEAD] {
            let reply = Reply::from(other.plain(method, &format!("/{route}"))).await;
            assert_eq!(
                (reply.status, reply.header("location"), reply.header("cache-control")),
                (302, URL, "no-store")
            );
        }
        other.visit(&route.replace("KkYE3m9", "kkye3m9")).await.is(404);
    }
}

async fn a_link_comes_back_with_its_fields(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let fields = json!({
        "longUrl": URL, "key": "sale", "campaign": "spring", "ref": "c-17", "title": "Zoë's", "tags": ["a", "b"],
        "expiresAt": "2040-01-01T00:00:00Z",
    });
    let made = api.post("/links", fields.clone()).await.is(201);
    fields.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&made[name], value));
    assert_eq!(api.all("/links?").await, [made]);

    let unique = || api.link(json!({"longUrl": URL, "unique": true}));
    let keys = [
        unique().await,
        unique().await,
        api.link(json!({"longUrl": URL})).await,
        api.link(json!({"longUrl": URL, "ref": "a"})).await,
    ];
    assert_eq!(HashSet::from(keys).len(), 4);
}

async fn an_asynchronous_link_is_a_job_with_a_result(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let request =
        api.request(Method::POST, "/links").header("prefer", "respond-async").json(&json!({"longUrl": URL}));
    let reply = Reply::from(request).await;
    let job = service.other_api().ended(&reply.is(202)).await;
    assert_eq!(reply.header("location"), format!("/api/v1/jobs/{}", job["id"].as_str().unwrap()));
    assert_eq!(
        (&job["status"], &job["created"], &job["result"]["key"]),
        (&json!("completed"), &json!(1), &json!("KkYE3m9"))
    );
    assert_eq!(api.results(&job, "").await.lines(), [job["result"].clone()]);
}

async fn one_url_from_fifty_clients_at_once_gives_one_link(setup: Setup) {
    let service = Service::start(setup).await;
    let gateways = [service.api(), service.other_api()];
    let keys =
        join_all((0..50).map(|client| gateways[client % 2].link(json!({"longUrl": URL, "campaign": "c"}))))
            .await;
    assert_eq!(keys.iter().collect::<HashSet<_>>().len(), 1);
    let api = service.api();
    assert_eq!(api.all("/jobs?").await.iter().map(|job| job["created"].as_u64().unwrap()).sum::<u64>(), 1);
    assert_eq!(
        (api.all("/links?").await.len(), &api.get("/campaigns/c").await.is(200)["links"]),
        (1, &json!(1))
    );
}

async fn destinations_are_kept_byte_for_byte(setup: Setup) {
    let service = Service::start(setup).await;
    for case in cases("destinations") {
        let key = service.api().link(json!({"longUrl": case["longUrl"]})).await;
        assert_eq!(service.other_api().location(&key).await, case["location"], "{}", case["why"]);
    }
}

async fn bad_requests_are_refused_with_their_cause(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    for case in cases("refused") {
        let code = api.post("/links", json!({"longUrl": case["longUrl"]})).await.is(422)["code"].take();
        assert!(code.as_str().unwrap().starts_with("url_"), "{}: {code}", case["why"]);
    }
    for (fields, code, named) in [
        (json!({"longUrl": "http://SHORT.test./a"}), "url_own_domain", "short.test"),
        (json!({"longUrl": URL, "colour": "red"}), "unknown_field", "colour"),
        (json!({"longUrl": URL, "tags": "a"}), "invalid_field", "tags"),
        (json!({"longUrl": URL, "ref": "a\nb"}), "invalid_field", "ref"),
        (json!({"longUrl": URL, "expiresAt": "2001-01-01"}), "already_expired", "2001"),
        (json!({"longUrl": URL, "domain": "other.test"}), "domain_unknown", "other.test"),
        (json!({}), "invalid_field", "longUrl"),
    ] {
        assert!(api.post("/links", fields).await.is_problem(422, code).contains(named), "{code}");
    }
    assert!(
        api.post("/links?campaign=a", json!({"longUrl": URL}))
            .await
            .is_problem(422, "unknown_field")
            .contains("campaign")
    );
    Reply::from(api.request(Method::POST, "/links").body("{\"longUrl\":"))
        .await
        .is_problem(400, "invalid_json");
    assert_eq!(api.all("/links?").await, [] as [Value; 0]);
}

async fn a_custom_key_is_never_altered_or_replaced(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let post = |url: &str, key: &str| api.post("/links", json!({"longUrl": url, "key": key}));
    post(URL, "sale").await.is(201);
    post(URL, "sale").await.is(200);
    post("https://example.com/other", "sale").await.is_problem(409, "key_taken");
    post(URL, "console").await.is_problem(422, "key_reserved");
    post(URL, " sale").await.is_problem(422, "key_invalid");
    assert_eq!(api.location("sale").await, URL);
    api.delete("/links/sale").await.is(204);
    post(URL, "sale").await.is_problem(409, "key_taken");

    // A generated key steps around a custom one.
    post("https://example.com/other", "KkYE3m9").await.is(201);
    assert_eq!(api.link(json!({"longUrl": URL})).await, "TzUrnYg");
}

async fn a_link_stops_when_it_expires(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let end = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 4).unwrap();
    let key = api.link(json!({"longUrl": URL, "expiresAt": end})).await;
    assert_eq!(api.location(&key).await, URL);
    eventually("it has expired", async || {
        let was_due = jiff::Timestamp::now() >= end;
        let is_gone = api.visit(&key).await.status == 410;
        assert!(if is_gone { jiff::Timestamp::now() >= end } else { !was_due });
        is_gone.then_some(())
    })
    .await;
}

async fn an_idempotency_key_gives_one_link(setup: Setup) {
    let service = Service::start(setup).await;
    let post = |api: Client, url: &str| {
        Reply::from(
            api.request(Method::POST, "/links")
                .header("idempotency-key", "k")
                .json(&json!({"longUrl": url, "unique": true})),
        )
    };
    let replies =
        join_all((0..10).map(|n| post(if n % 2 == 0 { service.api() } else { service.other_api() }, URL)))
            .await;
    assert_eq!(replies.iter().map(|reply| reply.is(201)["key"].take()).collect::<HashSet<_>>().len(), 1);
    post(service.api(), "https://example.com/other").await.is_problem(422, "idempotency_key_reused");
    assert_eq!(service.api().all("/links?").await.len(), 1);
}

async fn a_link_that_is_deleted_again_and_again_keeps_getting_new_keys(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, mut keys) = (service.api(), HashSet::new());
    for _ in 0..25 {
        let key = api.link(json!({"longUrl": URL})).await;
        assert_eq!(api.post("/links", json!({"longUrl": URL})).await.is(200)["key"], key);
        api.delete(&format!("/links/{key}")).await.is(204);
        assert!(keys.insert(key));
    }
}

#[tokio::test]
async fn an_idempotency_key_is_the_same_with_and_without_quotes() {
    let service = Service::start(Setup::Embedded).await;
    let send = async |key: &str| {
        let request = service.api().request(reqwest::Method::POST, "/links").header("idempotency-key", key);
        Reply::from(request.json(&json!({"longUrl": url_of(1), "unique": true}))).await
    };
    let link_under = async |key: &str| send(key).await.is(201)["key"].take();
    assert_eq!(link_under("abc").await, link_under(r#""abc""#).await);
    assert_eq!(link_under(r#""a\"b\\c""#).await, link_under(r#"a"b\c"#).await);
    assert_ne!(link_under("abc").await, link_under("abd").await);
    send(r#""""#).await.is_problem(422, "invalid_field");

    // The first is stored as format 1 stored the second: with quotes around it.
    assert_eq!(link_under(r#""\"old\"""#).await, link_under(r#""old""#).await);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn a_single_link_takes_at_most_six_write_units() {
    let service = Service::start(Setup::Cluster).await;
    let apis: Vec<_> = service.processes.iter().map(|process| Client::new(&process.url)).collect();
    let units = async || {
        join_all(apis.iter().map(|api| api.metric("linkmill_dynamodb_write_units_total")))
            .await
            .iter()
            .sum::<f64>()
    };
    let before = units().await;
    for row in 0..50 {
        service.api().post("/links", json!({"longUrl": url_of(row)})).await.is(201);
    }
    let each = (units().await - before) / 50.0;
    assert!((1.0..=6.0).contains(&each), "{each} units");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
async fn links_that_no_worker_took_in_time_are_jobs_and_an_erased_one_is_never_made() {
    let mut service = Service::of_roles(&["gateway"], Setup::Cluster.settings(&[])).await;
    let api = service.api();
    let send = async |key: &str| api.post("/links", json!({"longUrl": URL, "key": key})).await.is(202);
    let (erased, kept) = tokio::join!(send("erased"), send("kept"));
    let path = format!("/jobs/{}", erased["id"].as_str().unwrap());
    assert_eq!(api.post(&format!("{path}/cancel"), json!({})).await.is(200)["status"], "canceled");
    api.delete(&path).await.is(204);

    service.add("worker", &[]).await;
    assert_eq!(api.ended(&kept).await["result"]["key"], "kept");
    api.link(json!({"longUrl": url_of(1), "key": "erased"})).await;
    api.get(&path).await.is(404);
}
