//! The API's description. `teams::every_route` calls each route in it that needs a key.

use reqwest::Method;
use serde_json::{Value, json};

use crate::links::text;
use crate::support::*;

/// The routes that users' programs rely on.
const PROMISED: [(&str, &str); 26] = [
    ("GET", "/{key}"),
    ("POST", "/shorten"),
    ("POST", "/api/v1/shorten-url"),
    ("GET", "/api/v1/get-long-url/{key}"),
    ("GET", "/lookup"),
    ("GET POST", "/api/v1/links"),
    ("GET PATCH DELETE", "/api/v1/links/{key}"),
    ("GET", "/api/v1/links/{key}/stats"),
    ("GET", "/api/v1/links/{key}/qr"),
    ("GET POST", "/api/v1/jobs"),
    ("GET DELETE", "/api/v1/jobs/{id}"),
    ("GET", "/api/v1/jobs/{id}/results"),
    ("POST", "/api/v1/jobs/{id}/cancel"),
    ("GET POST", "/api/v1/campaigns"),
    ("GET", "/api/v1/campaigns/{name}/stats"),
    ("GET", "/api/v1/stats"),
    ("GET POST", "/api/v1/domains"),
    ("GET POST", "/api/v1/workspaces"),
    ("GET POST", "/api/v1/keys"),
    ("GET POST", "/api/v1/webhooks"),
    ("GET", "/api/v1/webhooks/secret"),
    ("GET", "/api/v1/export"),
    ("GET", "/healthz"),
    ("GET", "/readyz"),
    ("GET", "/metrics"),
    ("GET", "/api/openapi.json"),
];

pub struct Operation {
    pub method: Method,
    pub path: String,
    pub description: Value,
}

impl Operation {
    pub fn takes(&self, option: &str) -> bool {
        let mut parameters = self.description["parameters"].as_array().into_iter().flatten();
        parameters.any(|parameter| parameter["in"] == "query" && parameter["name"] == option)
    }

    /// Whether the reply's status is documented, and with its media type, if with any.
    pub fn describes(&self, reply: &Reply) -> bool {
        let responses = &self.description["responses"];
        let response =
            responses.get(reply.status.to_string()).or(responses.get(format!("{}XX", reply.status / 100)));
        let media_type = reply.header("content-type").split(';').next().unwrap();
        response.is_some_and(|response| {
            response.get("content").is_none_or(|content| content.get(media_type).is_some())
        })
    }
}

async fn specification(api: &Client) -> Value {
    api.visit("api/openapi.json").await.is(200)
}

pub async fn operations(api: &Client) -> Vec<Operation> {
    let mut all = Vec::new();
    for (path, methods) in specification(api).await["paths"].as_object().unwrap() {
        all.extend(methods.as_object().unwrap().iter().map(|(method, description)| Operation {
            method: method.to_uppercase().parse().unwrap(),
            path: path.clone(),
            description: description.clone(),
        }));
    }
    all
}

#[tokio::test(flavor = "multi_thread")]
async fn every_promised_route_is_described_and_every_open_one_answers() {
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    let (all, key) = (operations(&api).await, api.link(json!({"longUrl": url_of(1)})).await);
    for (methods, path) in PROMISED {
        for method in methods.split(' ') {
            assert!(all.iter().any(|found| found.method == method && found.path == path), "{method} {path}");
        }
    }
    api.patch("/domains/short.test", json!({"appleAppSiteAssociation": {}, "assetLinks": []})).await.is(200);
    // The tests of people call those for signing in.
    let is_open = |it: &&Operation| {
        it.description.get("security").is_none() && it.description["tags"] != json!(["People"])
    };
    for operation in all.iter().filter(is_open) {
        let path = operation.path.replace("{key}", &key).replace("lookup", &format!("lookup?shortUrl={key}"));
        let path = path.replace("certificate-check", "certificate-check?domain=short.test");
        let reply = api.visit(&path[1..]).await;
        assert!(
            operation.method == Method::GET && reply.status < 400 && operation.describes(&reply),
            "{path}"
        );
    }
    for page in ["console", "console/", "api/docs"] {
        let reply = api.visit(page).await;
        assert_eq!((reply.status, reply.header("content-type")), (200, "text/html"));
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
    }
    api.get("/nothing").await.is_problem(404, "not_found");
    api.delete("/links").await.is_problem(405, "method_not_allowed");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_file_is_whole_and_its_examples_are_accepted() {
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    let file = specification(&api).await;
    assert!(text(&file["openapi"]).starts_with("3.1."));
    for reference in file.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(file.pointer(pointer).is_some(), "{pointer} leads nowhere");
    }
    // A client that is generated from it must be able to hold every number that the server sends.
    assert_eq!(
        file["components"]["schemas"]["ApiKey"]["properties"]["requestsPerSecond"]["format"],
        "uint32"
    );
    let example = |schema: &str| file["components"]["schemas"][schema]["example"].clone();
    for (path, schema, status) in
        [("/jobs", "NewLinks", 202), ("/keys", "NewApiKey", 201), ("/domains", "NewDomain", 201)]
    {
        api.post(path, example(schema)).await.is(status);
    }
    let key = api.link(example("NewLink")).await;
    api.patch(&format!("/links/{key}"), example("LinkPatch")).await.is(200);
    api.patch("/campaigns/spring", example("CampaignPatch")).await.is(200);
}
