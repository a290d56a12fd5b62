//! What can be done with links and campaigns once they exist.

mod campaigns;
mod deletions;
mod edits;
mod lists;
mod mangled;
mod methods;
mod preconditions;
mod qr;
mod restrictions;
mod routing;
mod schemes;
mod statuses;
mod updates;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::*;

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// Checks the fields that `wanted` names.
#[track_caller]
pub fn has(found: &Value, wanted: Value) {
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&found[name], value, "{name} in {found}");
    }
}

/// Waits until a visit gets this status and this `Location`, which is empty for none.
pub async fn comes_to(api: &Client, key: &str, status: u16, location: &str) {
    eventually(&format!("{key} answers {status} {location}"), async || {
        let reply = api.visit(key).await;
        (reply.status == status && reply.header("location") == location).then_some(())
    })
    .await;
}

pub fn in_seconds(seconds: i64) -> String {
    (Timestamp::now() + SignedDuration::from_secs(seconds)).to_string()
}
