//! Workspaces, their keys and domains, and the limits on them.

mod domains;
mod every_route;
mod fairness;
mod hosts;
mod keys;
mod limits;

use serde_json::{Value, json};

use crate::links::text;
use crate::support::*;

/// A client with a new key that has these fields, and that key.
pub async fn with_new_key(api: &Client, mut fields: Value) -> (Client, Value) {
    fields["name"] = json!("test");
    let key = api.post("/keys", fields).await.is(201);
    (api.with_key(text(&key["key"])), key)
}

/// A client with an admin key of a new workspace.
pub async fn workspace(operator: &Client, name: &str) -> Client {
    operator.post("/workspaces", json!({"name": name})).await.is(201);
    with_new_key(operator, json!({"workspace": name, "scopes": ["admin"]})).await.0
}
