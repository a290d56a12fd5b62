//! People: their invitations, their sessions, and the record of what they do. `teams::every_route` tries each role on
//! every route, and the console's tests sign in through a provider.

mod audit;
mod invitations;
mod sessions;

use reqwest::Method;
use serde_json::{Value, json};

use crate::links::text;
use crate::support::*;

const PASSWORD: &str = "correct horse battery";
const ANN: &str = "ann@example.com";

/// A request of someone who has not signed in.
async fn post_as_newcomer(api: &Client, path: &str, body: Value) -> Reply {
    Reply::from(api.plain(Method::POST, &format!("/api/v1{path}")).json(&body)).await
}

fn token_of(link: &str) -> &str {
    link.rsplit('/').next().unwrap().trim()
}

/// Gives its token.
async fn invite(admin: &Client, fields: Value) -> String {
    token_of(text(&admin.post("/invitations", fields).await.is(201)["url"])).to_owned()
}

async fn accept(api: &Client, token: &str, password: &str) -> Reply {
    post_as_newcomer(api, "/invitations/accept", json!({"token": token, "password": password})).await
}

async fn sign_in(api: &Client, email: &str, password: &str) -> Reply {
    post_as_newcomer(api, "/session", json!({"email": email, "password": password})).await
}

/// A client with the session of someone who has accepted this invitation.
pub async fn person(admin: &Client, invitation: Value) -> Client {
    admin.with_session(&accept(admin, &invite(admin, invitation).await, PASSWORD).await)
}

pub async fn session_of_key(api: &Client, key: &str) -> Client {
    api.with_session(&post_as_newcomer(api, "/session", json!({"key": key})).await)
}
