use futures_util::future::join_all;
use serde_json::json;

use super::*;
use crate::links::has;
use crate::teams::{with_new_key, workspace};

on_both!(
    an_invitation_works_once_and_only_while_its_maker_could_make_it,
    an_invitation_never_sets_the_password_of_someone_who_has_one,
    a_link_for_a_forgotten_password_gives_its_maker_nothing_new,
    the_first_start_prints_a_link_for_the_operator_and_a_command_prints_another,
);

async fn an_invitation_works_once_and_only_while_its_maker_could_make_it(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let sales = workspace(&api, "sales").await;
    let replaced = invite(&sales, json!({"email": ANN})).await;
    let token = invite(&sales, json!({"email": " Ann@Example.com", "role": "admin"})).await;
    accept(&api, &replaced, PASSWORD).await.is(404);
    assert!(accept(&api, &token, "short").await.is_problem(422, "invalid_field").contains("10 characters"));

    let tries = join_all([&api, &other, &api].map(|gateway| accept(gateway, &token, PASSWORD))).await;
    let accepted = Vec::from_iter(tries.iter().filter(|reply| reply.status == 201));
    assert_eq!(accepted.len(), 1);
    has(&accepted[0].is(201), json!({"email": ANN, "workspace": "sales", "operator": false}));
    assert_eq!(sales.all("/invitations?").await.len(), 0);

    let ann = other.with_session(accepted[0]);
    ann.post("/invitations", json!({"email": "bo@example.com", "operator": true})).await.is(403);
    let way_back = invite(&ann, json!({"email": "ann.again@example.com", "role": "admin"})).await;
    ann.post("/keys", json!({"name": "fast", "requestsPerSecond": 1001})).await.is(403);
    let kept = invite(&sales, json!({"email": ANN})).await;
    sales.delete(&format!("/users/{ANN}")).await.is(204);
    for token in [&way_back, &kept] {
        accept(&api, token, PASSWORD).await.is(404);
    }
    assert_eq!(sales.all("/invitations?").await.len(), 0);
    sign_in(&api, ANN, PASSWORD).await.is(401);

    let (limited, _) = with_new_key(&sales, json!({"scopes": ["admin"], "linksPerDay": 5})).await;
    limited.post("/invitations", json!({"email": ANN})).await.is_problem(403, "forbidden");
    person(&sales, json!({"email": ANN, "role": "read"})).await;
    accept(&api, &way_back, PASSWORD).await.is(404);
    limited.patch(&format!("/users/{ANN}"), json!({"role": "admin"})).await.is(403);
}

async fn an_invitation_never_sets_the_password_of_someone_who_has_one(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (sales, support) = (workspace(&api, "sales").await, workspace(&api, "support").await);
    let made_before = invite(&support, json!({"email": ANN, "role": "read"})).await;
    let ann = person(&sales, json!({"email": ANN})).await;

    accept(&api, &made_before, "the admin's own password").await.is_problem(401, "unauthorized");
    ann.in_workspace("support").get("/links").await.is(404);
    support.get(&format!("/users/{ANN}")).await.is(404);
    accept(&api, &made_before, PASSWORD).await.is(201);

    has(&ann.in_workspace("support").get("/me").await.is(200), json!({"scopes": ["read"]}));
    ann.in_workspace("support").post("/links", json!({"longUrl": url_of(1)})).await.is(403);
    ann.in_workspace("sales").link(json!({"longUrl": url_of(1)})).await;
    assert_eq!(ann.all("/workspaces?").await.len(), 2);
    assert_eq!(support.all("/users?").await[0]["roles"], json!({"support": "read"}));
    assert_eq!(api.all("/users?all=true").await[0]["roles"], json!({"sales": "write", "support": "read"}));
}

async fn a_link_for_a_forgotten_password_gives_its_maker_nothing_new(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (sales, support) = (workspace(&api, "sales").await, workspace(&api, "support").await);
    let admin = person(&sales, json!({"email": "admin@example.com", "role": "admin"})).await;
    person(&sales, json!({"email": ANN})).await;
    let ask = async |maker: &Client| maker.post(&format!("/users/{ANN}/password-link"), json!({})).await;
    let link_from = async |maker| token_of(text(&ask(maker).await.is(201)["url"])).to_owned();

    let kept_for_later = link_from(&admin).await;
    let ann = person(&support, json!({"email": ANN})).await;
    accept(&api, &kept_for_later, "a new password").await.is(404);
    assert!(ask(&admin).await.is_problem(403, "forbidden").contains("ask an operator"));

    person(&support, json!({"email": "admin@example.com", "role": "admin"})).await;
    accept(&api, &link_from(&admin).await, "a new password").await.is(201);
    ann.get("/me").await.is(401);
    sign_in(&api, ANN, PASSWORD).await.is(401);
    sign_in(&api, ANN, "a new password").await.is(201);

    // The admin may know that password now, so Ann gains nothing without a link of her own.
    for more in [json!({"operator": true}), json!({"role": "admin"})] {
        api.patch(&format!("/users/{ANN}"), more).await.is_problem(409, "conflict");
    }
    accept(&api, &invite(&api, json!({"email": ANN, "operator": true})).await, "a new password")
        .await
        .is(201);
    admin.patch(&format!("/users/{ANN}"), json!({"operator": false})).await.is(403);
    ask(&admin).await.is(403);
    accept(&api, &link_from(&api).await, PASSWORD).await.is(201);
}

async fn the_first_start_prints_a_link_for_the_operator_and_a_command_prints_another(setup: Setup) {
    let mut service = Service::start(setup).await;
    let printed = |service: &Service| {
        let logs = String::from_iter(service.processes.iter().map(Process::log));
        Vec::from_iter(logs.lines().filter(|line| line.contains("#/invitation/")).map(str::to_owned))
    };
    let first = eventually("the link is printed", async || printed(&service).pop()).await;
    assert!(first.trim().starts_with(BASE_URL));
    service.processes[0].restart().await;
    let become_operator = async |link: &str, email| {
        let fields = json!({"token": token_of(link), "email": email, "password": PASSWORD});
        post_as_newcomer(&service.api(), "/invitations/accept", fields).await
    };
    has(&become_operator(&first, ANN).await.is(201), json!({"email": ANN, "operator": true}));
    become_operator(&first, "bo@example.com").await.is(404);

    let second = service.cli_text(&["users", "invite", "--operator"]).await;
    become_operator(&second, "bo@example.com").await.is(201);
    let reset = service.cli_text(&["users", "reset-password", ANN]).await;
    // The whole link with its line break, and one letter in two forms.
    accept(&service.api(), &reset, "cr\u{e8}me and cake").await.is(201);
    sign_in(&service.api(), ANN, "cre\u{300}me and cake").await.is(201);
    assert!(service.cli_text(&["users", "list", "--all"]).await.contains("bo@example.com"));
    assert_eq!(printed(&service).len(), 1);
}
