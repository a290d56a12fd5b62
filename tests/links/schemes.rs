//! Destinations that are not web pages.

use serde_json::json;

use super::has;
use crate::support::*;

on_both!(a_destination_can_be_a_call_a_mail_or_an_app_that_the_operator_allows);

async fn a_destination_can_be_a_call_a_mail_or_an_app_that_the_operator_allows(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let urls = ["tel:+442079460000", "mailto:help@example.com?subject=Hi", "sms:12345?body=STOP"];
    let (_, results) = api.run("utmSource=sms", urls.join("\n")).await;
    assert_eq!(results.len(), 3);
    api.check_redirects(results.iter().zip(urls.map(String::from))).await;
    let (_, results) = api.run("to=sms:{phone}?body={ref}", "ref,phone\nc+1,+4420\n").await;
    has(&results[0], json!({"longUrl": "sms:+4420?body=c%2B1"}));
    let without_header = format!("c-1,{}\nc-2,{}\n", urls[0], url_of(2));
    has(&api.run("urlColumn=2&refColumn=1", without_header).await.0, json!({"created": 2}));

    let (key, app) = (api.link(json!({"longUrl": url_of(1)})).await, "myshop://offer/1");
    for url in [
        app,
        "javascript:alert(1)",
        "\u{1}JavaScript://example.com/%0Aalert(1)",
        "data:text/html,a",
        "file:///etc",
    ] {
        for fields in [json!({"longUrl": url}), json!({"longUrl": url_of(1), "fallbackUrl": url})] {
            api.post("/links", fields.clone()).await.is_problem(422, "url_scheme");
            api.patch(&format!("/links/{key}"), fields).await.is_problem(422, "url_scheme");
        }
        api.patch("/domains/short.test", json!({"endedUrl": url})).await.is_problem(422, "url_scheme");
        assert_eq!(api.run("", format!("url\n\"{url}\"\n")).await.1[0]["error"]["code"], "url_scheme");
    }

    let service = Service::with(setup, &[("LINKMILL_ALLOW_SCHEMES", "myshop")]).await;
    let api = service.api();
    assert_eq!(api.location(&api.link(json!({"longUrl": app})).await).await, app);
    api.post("/links", json!({"longUrl": urls[0]})).await.is_problem(422, "url_scheme");
}
