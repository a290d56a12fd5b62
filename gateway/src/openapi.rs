//! What the OpenAPI file says besides its routes.

use linkmill_model::Code;
use linkmill_model::api::{ClicksWebhookBody, ProblemDetails, RowResult, WebhookBody};
use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::problem::PROBLEM_TYPE;

#[derive(OpenApi)]
#[openapi(
    components(schemas(ProblemDetails, RowResult, WebhookBody, ClicksWebhookBody)),
    tags(
        (name = "Links", description = "Making, finding and changing single links."),
        (name = "Jobs", description = "Whole files of links. A job that has been accepted survives any crash."),
        (name = "Redirects", description = "What visitors ask for. No key is needed."),
        (name = "Campaigns", description = "Groups of links that are counted, paused and deleted together."),
        (name = "Statistics", description = "Totals and reports. Clicks show within a few seconds."),
        (name = "Clicks", description = "Every visit as an event, for a CRM or a warehouse."),
        (name = "Recipients", description = "One customer by their ref, and their purchases."),
        (name = "Webhooks", description = "Messages about jobs' ends and clicks, signed as Standard Webhooks says."),
        (name = "People", description = "Signing in, roles, invitations and the audit trail."),
        (name = "Teams", description = "Workspaces, their API keys and their domains."),
        (name = "Operations", description = "For whoever runs the service."),
    )
)]
struct Outline;

const DESCRIPTION: &str = "A URL shortener for bulk work: submit a file of URLs as a job, and get it back with a short URL on each row.\n\n\
    Send your API key as `Authorization: Bearer KEY`. Each route names the scope that it needs: `read`, `write`, `admin`, or \
    `operator` for the server's own admin key. A person's session works in its place, with their role as its scope. A person \
    or the admin key chooses a workspace with the header `Linkmill-Workspace`. An unknown field or option is an error that names it, and another \
    workspace's resource is a 404.";

pub fn describe(routes: utoipa::openapi::OpenApi) -> Value {
    let mut spec = json!(Outline::openapi().merge_from(routes));
    spec["info"] =
        json!({"title": "linkmill", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION});
    spec["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    let codes: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
    for schema in ["ProblemDetails", "Problem"] {
        spec["components"]["schemas"][schema]["properties"]["code"]["enum"] = json!(codes);
    }
    let body = |schema: &str| json!({"schema": {"$ref": format!("#/components/schemas/{schema}")}});
    for (name, summary, schema) in [
        ("jobEnded", "A job has ended", "WebhookBody"),
        ("linkClicked", "People have clicked", "ClicksWebhookBody"),
    ] {
        spec["webhooks"][name]["post"] = json!({
            "summary": summary,
            "requestBody": {"content": {"application/json": body(schema)}},
            "responses": {"2XX": {"description": "Taken. Any other answer is retried, except 410."}},
        });
    }
    let paths = spec["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        if operation.get("security").is_some() || operation.get("requestBody").is_some() {
            let problem = |description| json!({"description": description, "content": {PROBLEM_TYPE: body("ProblemDetails")}});
            operation["responses"]["4XX"] = problem("The request was refused. `code` says why.");
            operation["responses"]["5XX"] = problem("The server cannot do it now. A 503 has `Retry-After`.");
        }
    }
    correct_formats(&mut spec);
    spec
}

/// utoipa writes `u-int32` and its like, where the registered formats are `uint32` and so on.
fn correct_formats(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("u-int") => *text = text.replacen('-', "", 1),
        Value::Array(items) => items.iter_mut().for_each(correct_formats),
        Value::Object(members) => members.values_mut().for_each(correct_formats),
        _ => {}
    }
}
