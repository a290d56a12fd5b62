//! Walks over all that the OpenAPI file lists, so that a new route cannot be forgotten.

use reqwest::Method;
use serde_json::{Value, json};

use super::{with_new_key, workspace};
use crate::links::text;
use crate::openapi::{Operation, operations};
use crate::people::{person, session_of_key};
use crate::support::*;

on_both!(
    no_route_shows_or_changes_another_workspace,
    every_route_refuses_too_weak_a_key_and_answers_a_sufficient_one_as_documented,
    every_route_does_the_same_for_a_role,
    every_route_does_the_same_for_the_session_of_a_key,
    no_route_shows_or_changes_a_workspace_where_a_person_has_no_role,
);

#[derive(Clone, Copy)]
enum Proof {
    Key,
    SessionOfKey,
    Role,
}

impl Proof {
    async fn client(self, api: &Client, workspace: &str, scope: &str) -> Client {
        let key = async || match scope {
            "operator" => ADMIN_KEY.to_owned(),
            _ => text(&with_new_key(api, json!({"workspace": workspace, "scopes": [scope]})).await.1["key"])
                .to_owned(),
        };
        let email = format!("{scope}@{workspace}.example");
        match self {
            Self::Key => api.with_key(&key().await),
            Self::SessionOfKey => session_of_key(api, &key().await).await,
            Self::Role if scope == "operator" => person(api, json!({"email": email, "operator": true})).await,
            Self::Role => person(api, json!({"email": email, "workspace": workspace, "role": scope})).await,
        }
    }
}

/// In the name of each of the owner's resources that has a name.
const MARK: &str = "owner";
const SCOPES: [&str; 4] = ["read", "write", "admin", "operator"];

/// A workspace with one resource of each kind.
struct Owned {
    owner: Client,
    receiver: Receiver,
    /// What fills the variable that follows each path segment.
    names: Vec<(&'static str, String)>,
}

impl Owned {
    async fn new(api: &Client) -> Self {
        let (owner, receiver) = (workspace(api, MARK).await, Receiver::start().await);
        api.post("/domains", json!({"name": "owner.test", "workspace": MARK})).await.is(201);
        let endpoint =
            owner.post("/webhooks", json!({"url": format!("{}/owner", receiver.url)})).await.is(201);
        let (job, rows) = owner.run("campaign=owner", "url,ref\nhttps://example.com/owner,c-17\n").await;
        api.location(text(&rows[0]["key"])).await;
        crate::clicks::counted(&owner, "/stats", 1, 0).await;
        let delivered = async || owner.all("/webhooks/deliveries?state=delivered").await.pop();
        let delivery = eventually("the webhook is delivered", delivered).await;
        person(&owner, json!({"email": "owner@example.com"})).await;
        let invitation = owner.post("/invitations", json!({"email": "next.owner@example.com"})).await.is(201);
        let names = [
            ("links", &rows[0]["key"]),
            ("jobs", &job["id"]),
            ("campaigns", &json!(MARK)),
            ("webhooks", &endpoint["id"]),
            ("deliveries", &delivery["id"]),
            ("keys", &with_new_key(&owner, json!({})).await.1["id"]),
            ("domains", &json!("owner.test")),
            ("workspaces", &json!(MARK)),
            ("blocklist", &json!("bad.example")),
            ("recipients", &json!("c-17")),
            ("users", &json!("owner@example.com")),
            ("invitations", &invitation["id"]),
        ]
        .map(|(kind, name)| (kind, text(name).to_owned()));
        Self { owner, receiver, names: names.into() }
    }

    fn path(&self, operation: &Operation) -> String {
        let Some((start, rest)) = operation.path.split_once("/{") else { return operation.path.clone() };
        let (_, name) = self.names.iter().find(|(kind, _)| start.ends_with(kind)).expect(start);
        format!("{start}/{name}{}", rest.split_once('}').unwrap().1)
    }

    /// A valid request.
    async fn send(&self, caller: &Client, operation: &Operation, path: &str) -> Reply {
        let request = caller.authorized(operation.method.clone(), path);
        let body = match (operation.method.as_str(), operation.path.trim_start_matches("/api/v1")) {
            ("POST", "/links" | "/shorten" | "/shorten-url") => json!({"longUrl": url_of(1)}),
            ("POST", "/jobs" | "/jobs/preview") => json!({"links": [{"longUrl": url_of(1)}]}),
            ("POST", "/campaigns" | "/keys" | "/workspaces") => json!({"name": "spare"}),
            ("POST", "/domains") => json!({"name": "spare.test"}),
            ("POST", "/webhooks") => json!({"url": self.receiver.url}),
            ("POST", "/conversions") => json!({"items": [{"id": "1", "ref": "c-17"}]}),
            ("POST", "/blocklist") => json!({"host": "bad.example"}),
            ("POST", "/invitations") => json!({"email": "spare@example.com"}),
            ("PATCH", "/users/{email}") => json!({"role": "read"}),
            ("PATCH", "/links/{key}" | "/campaigns/{name}") => json!({"expiresAt": "2040-01-01"}),
            ("PATCH", "/webhooks/{id}") => json!({"events": ["job.failed"]}),
            ("PATCH", "/domains/{name}") => json!({"rootUrl": url_of(1)}),
            _ => return Reply::from(request).await,
        };
        Reply::from(request.json(&body)).await
    }

    async fn everything(&self) -> Vec<Value> {
        let mut all = vec![self.owner.get("/webhooks/secret").await.is(200)];
        let lists = "links jobs campaigns webhooks webhooks/deliveries keys domains workspaces users invitations audit";
        for list in lists.split(' ') {
            all.extend(self.owner.all(&format!("/{list}?")).await);
        }
        all
    }
}

/// Stated here, and not read from the file, which is what the server goes by.
fn scope_needed(operation: &Operation) -> &'static str {
    let mut segments = operation.path.trim_start_matches("/api/v1").split('/').skip(1);
    match (segments.next().unwrap(), operation.method.as_str()) {
        ("blocklist" | "backup" | "dead-letters", _)
        | ("domains" | "clicks", "POST")
        | ("workspaces", "POST" | "DELETE") => "operator",
        ("keys" | "webhooks" | "users" | "invitations" | "audit", _) | ("domains", "PATCH" | "DELETE") => {
            "admin"
        }
        (_, "GET") => "read",
        _ => "write",
    }
}

async fn with_a_key(api: &Client) -> Vec<Operation> {
    let mut all = operations(api).await;
    all.retain(|operation| operation.description.get("security").is_some());
    all.sort_by_key(|operation| operation.method == Method::DELETE);
    assert!(all.len() > 50, "{} routes", all.len());
    all
}

async fn no_route_shows_or_changes_another_workspace(setup: Setup) {
    walk_as_a_stranger(setup, Proof::Key).await;
}

async fn no_route_shows_or_changes_a_workspace_where_a_person_has_no_role(setup: Setup) {
    walk_as_a_stranger(setup, Proof::Role).await;
}

async fn walk_as_a_stranger(setup: Setup, proof: Proof) {
    let service = Service::start(setup).await;
    let api = service.api();
    let owned = Owned::new(&api).await;
    workspace(&api, "stranger").await;
    let (stranger, before) =
        (proof.client(&service.other_api(), "stranger", "admin").await, owned.everything().await);
    let job = &owned.names[1].1;

    for operation in with_a_key(&api).await {
        owned.send(&stranger.in_workspace(MARK), &operation, &owned.path(&operation)).await.is(404);
        let mut queries = vec![String::new()];
        let pointers = [
            ("workspace", MARK),
            ("campaign", MARK),
            ("domain", "owner.test"),
            ("job", job),
            ("q", &owned.names[0].1),
            ("key", &owned.names[0].1),
            ("ref", "c-17"),
        ];
        let taken =
            pointers.iter().filter(|(name, _)| operation.method != Method::POST && operation.takes(name));
        queries.extend(taken.map(|(name, value)| format!("?{name}={value}")));
        for query in queries {
            let path = owned.path(&operation) + &query;
            let reply = owned.send(&stranger, &operation, &path).await;
            let (what, body) = (format!("{} {path}: {}", operation.method, reply.text()), reply.text());
            if scope_needed(&operation) == "operator" || path == "/metrics" {
                assert_eq!(reply.status, 403, "{what}");
            } else if operation.path.contains("{ref}") {
                assert!(reply.status < 300 && !body.contains(MARK), "{what}");
            } else if operation.path.contains('{') {
                assert_eq!(reply.status, 404, "{what}");
            } else {
                assert!(reply.status < 300 || (reply.status == 404 && !query.is_empty()), "{what}");
                assert!(owned.names.iter().all(|(_, name)| !body.contains(name)), "{what}");
            }
        }
    }
    stranger.post("/keys", json!({"name": "way in", "workspace": MARK})).await.is(404);
    stranger.post("/invitations", json!({"email": "way.in@example.com", "workspace": MARK})).await.is(404);
    assert_eq!(owned.everything().await, before);
    assert_eq!(api.location(&owned.names[0].1).await, "https://example.com/owner");
}

async fn every_route_refuses_too_weak_a_key_and_answers_a_sufficient_one_as_documented(setup: Setup) {
    walk_with_each_scope(setup, Proof::Key).await;
}

async fn every_route_does_the_same_for_a_role(setup: Setup) {
    walk_with_each_scope(setup, Proof::Role).await;
}

async fn every_route_does_the_same_for_the_session_of_a_key(setup: Setup) {
    walk_with_each_scope(setup, Proof::SessionOfKey).await;
}

async fn walk_with_each_scope(setup: Setup, proof: Proof) {
    let service = Service::start(setup).await;
    let api = service.api();
    let owned = Owned::new(&api).await;
    let mut callers = Vec::new();
    for scope in SCOPES {
        callers.push(proof.client(&api, MARK, scope).await);
    }
    let (for_metrics, signed_out) =
        (proof.client(&api, "default", "read").await, session_of_key(&api, ADMIN_KEY).await);
    signed_out.delete("/session").await.is(204);

    for operation in with_a_key(&api).await {
        let (mut path, scope) = (owned.path(&operation), scope_needed(&operation));
        if operation.method == Method::DELETE {
            path = path.replace("workspaces/owner", "workspaces/spare");
        }
        let what = format!("{} {path}", operation.method);
        assert_eq!(operation.description["security"][0]["key"], json!([scope]), "{what}");
        let needed = SCOPES.iter().position(|known| *known == scope).unwrap();
        for unknown in [&api.with_key("wrong"), &signed_out] {
            assert_eq!(owned.send(unknown, &operation, &path).await.status, 401, "{what}");
        }
        for weaker in &callers[..needed] {
            assert_eq!(owned.send(weaker, &operation, &path).await.status, 403, "{what}");
        }
        let caller = if path == "/metrics" { &for_metrics } else { &callers[needed] };
        let reply = owned.send(caller, &operation, &path).await;
        // A test of moving has a real batch for it.
        let needs_a_batch = path.ends_with("/batches") && reply.status == 422;
        assert!(
            (reply.status < 300 || needs_a_batch) && operation.describes(&reply),
            "{what}: {} {}",
            reply.status,
            reply.text()
        );
    }
}
