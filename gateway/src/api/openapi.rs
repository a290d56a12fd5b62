//! The OpenAPI file, and the rules that are read from it.

use std::sync::LazyLock;

use axum::response::IntoResponse;
use foldhash::HashMap;
use http::Method;
use http::header::CONTENT_TYPE;
use linkmill_model::Code;
use linkmill_model::api::{ProblemDetails, RowResult, WebhookBody};
use linkmill_model::team::Access;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::error::PROBLEM_TYPE;

#[derive(OpenApi)]
#[openapi(
    paths(super::look_up::visit),
    components(schemas(ProblemDetails, RowResult, WebhookBody)),
    tags(
        (name = "Links", description = "Making, finding and changing single links."),
        (name = "Jobs", description = "Whole files of links. A job that has been accepted survives any crash."),
        (name = "Redirects", description = "What visitors ask for. No key is needed."),
        (name = "Campaigns", description = "Groups of links that are counted, paused and deleted together."),
        (name = "Statistics", description = "Clicks, which show within a few seconds."),
        (name = "Webhooks", description = "Messages at a job's end, signed as Standard Webhooks says."),
        (name = "Teams", description = "Workspaces, their API keys and their domains."),
        (name = "Operations", description = "For whoever runs the service."),
    )
)]
struct Outline;

const DESCRIPTION: &str = "A URL shortener for bulk work: submit a file of URLs as a job, and get it back with a short URL on each row.\n\n\
    Send your API key as `Authorization: Bearer KEY`. Each route names the scope that it needs: `read`, `write`, `admin`, or \
    `operator` for the server's own admin key. An unknown field or option is an error that names it, and another \
    workspace's resource is a 404.";

static SPECIFICATION: LazyLock<Value> = LazyLock::new(|| {
    let mut spec = json!(Outline::openapi().merge_from(super::all_routes().into_openapi()));
    spec["info"] =
        json!({"title": "linkmill", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION});
    spec["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    let codes: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
    spec["components"]["schemas"]["ProblemDetails"]["properties"]["code"]["enum"] = json!(codes);
    let body = |schema: &str| json!({"schema": {"$ref": format!("#/components/schemas/{schema}")}});
    spec["webhooks"]["jobEnded"]["post"] = json!({
        "summary": "A job has ended",
        "requestBody": {"content": {"application/json": body("WebhookBody")}},
        "responses": {"2XX": {"description": "Taken. Any other answer is retried, except 410."}},
    });
    let paths = spec["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        if operation.get("security").is_some() {
            let problem = |description| json!({"description": description, "content": {PROBLEM_TYPE: body("ProblemDetails")}});
            operation["responses"]["4XX"] = problem("The request was refused. `code` says why.");
            operation["responses"]["5XX"] = problem("The server cannot do it now. A 503 has `Retry-After`.");
        }
    }
    spec
});

static RULES: LazyLock<HashMap<&str, Vec<(Method, RouteRule)>>> = LazyLock::new(|| {
    let rule = |(method, operation): (&String, &'static Value)| {
        let scope = operation["security"][0]["key"][0].as_str()?;
        let need =
            Access::ALL.into_iter().find(|access| access.name() == scope).map_or(Need::Operator, Need::Scope);
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let options =
            parameters.filter(|found| found["in"] == "query").filter_map(|found| found["name"].as_str());
        Some((method.to_ascii_uppercase().parse().ok()?, RouteRule { need, options: options.collect() }))
    };
    let paths = SPECIFICATION["paths"].as_object().into_iter().flatten();
    paths
        .map(|(path, methods)| {
            (path.as_str(), methods.as_object().into_iter().flatten().filter_map(rule).collect())
        })
        .collect()
});

pub enum Need {
    Scope(Access),
    Operator,
}

pub struct RouteRule {
    pub need: Need,
    /// The names that its query may have.
    pub options: Vec<&'static str>,
}

impl RouteRule {
    pub fn of(path: &str, method: &Method) -> Option<&'static Self> {
        RULES.get(path)?.iter().find(|(known, _)| known == method).map(|(_, rule)| rule)
    }
}

/// This description of the API
///
/// `/api/docs` shows it as a page.
#[utoipa::path(get, path = "/api/openapi.json", tag = "Operations", responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
pub async fn openapi_file() -> impl IntoResponse {
    // utoipa misspells the registered formats `uint32` and its like.
    ([(CONTENT_TYPE, "application/json")], SPECIFICATION.to_string().replace("\"u-int", "\"uint"))
}
