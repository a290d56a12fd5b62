//! From a file of customers to their links and messages.

use std::fs;

use serde_json::{Value, json};

use super::{case, column, query, table};
use crate::clicks::counted;
use crate::links::{has, text};
use crate::support::*;

on_both!(
    a_crm_file_becomes_messages_whose_links_work,
    a_rows_links_are_made_together_or_not_at_all,
    a_reminder_goes_only_to_those_who_have_not_clicked,
    a_chunk_of_the_longest_templated_urls_is_made
);

const OFFER: &str = "https://example.com/o?c={customer_id}&n={first_name}";

fn customers(rows: usize) -> String {
    (1..=rows).fold("id,name,store\n".to_owned(), |file, id| file + &format!("{id},Ann,s{}\n", id % 2))
}

fn three_links() -> String {
    let to = ["hero", "product", "stop"].map(|label| format!("{label}=https://example.com/{label}?c={{id}}"));
    query(&[("refColumn", "id"), ("campaign", "w02"), ("to", &to[0]), ("to", &to[1]), ("to", &to[2])])
}

async fn a_crm_file_becomes_messages_whose_links_work(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, file) = (service.api(), case("crm.csv"));
    let message = "Hi {first_name}, 20% off: {short_url}";
    let options = ["--ref-column", "customer_id", "--tag-column", "first_name", "--key-prefix", "ACME/"];
    let command =
        [&["shorten", &file, "--to", OFFER, "--message", message, "--max-segments", "1"], &options[..]]
            .concat();

    let shown = service.cli_text(&[&command[..], &["--dry-run"]].concat()).await;
    assert!(shown.contains("Hi Bo & Co, 20% off: https://short.test/ACME/xxxxxxx"), "{shown}");
    assert_eq!([api.all("/jobs?").await.len(), api.all("/links?").await.len()], [0, 0]);

    let output = service.cli(&command).await;
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("ref from customer_id"), "{said}");
    let results = table(&output.stdout);
    let short_url = column(&results, "short_url")[2];
    assert!(short_url.starts_with("https://short.test/ACME/"), "{short_url}");
    assert_eq!(column(&results, "message")[2], format!("Hi Bo & Co, 20% off: {short_url}"));
    assert_eq!([column(&results, "sms_encoding")[2], column(&results, "sms_segments")[2]], ["gsm7", "1"]);
    assert_eq!(service.other_api().location(short_url).await, "https://example.com/o?c=0019&n=Bo%20%26%20Co");
    has(&api.all("/links?ref=0019").await[0], json!({"tags": ["first_name:Bo & Co"]}));
    has(&api.all("/jobs?").await[0]["options"], json!({"to": [OFFER], "message": message, "maxSegments": 1}));
}

async fn a_rows_links_are_made_together_or_not_at_all(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let limit = query(&[("message", "{name}: {hero_short_url}"), ("maxSegments", "1")]);
    let file = customers(700) + &format!("701,{},s1\n", "Zoë".repeat(20));
    let (job, rows) = api.run(&format!("{}&{limit}", three_links()), file).await;
    has(&job, json!({"total": 701, "created": 700, "failed": 1}));
    has(&rows[700], json!({"row": 701, "fileRow": 702}));
    assert!(text(&rows[700]["error"]["message"]).contains("'ë'"), "{}", rows[700]);
    has(&api.get("/campaigns/w02").await.is(200), json!({"links": 2100}));
    assert_eq!(api.all("/links?limit=1000").await.len(), 2100);
    for label in ["hero", "product", "stop"] {
        let link = &rows[699]["links"][label];
        assert_eq!(api.location(text(&link["key"])).await, format!("https://example.com/{label}?c=700"));
        has(
            &api.get(&format!("/links/{}", text(&link["key"]))).await.is(200),
            json!({"label": label, "ref": "700"}),
        );
    }

    api.patch(&format!("/links/{}", text(&rows[0]["links"]["stop"]["key"])), json!({"paused": true}))
        .await
        .is(200);
    let with_a_fourth = format!("{}&to=more%3Dexample.com", three_links());
    let (_, again) = api.run(&with_a_fourth, customers(2)).await;
    assert_eq!([&again[0]["error"]["code"], &again[1]["status"]], ["link_ended", "created"]);
    assert_eq!(again[1]["links"]["hero"], rows[1]["links"]["hero"]);
    has(&api.get("/campaigns/w02").await.is(200), json!({"links": 2101}));
}

async fn a_reminder_goes_only_to_those_who_have_not_clicked(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (job, rows) = api.run(&three_links(), customers(3) + ",Bo,s1\n").await;
    api.location(text(&rows[1]["links"]["product"]["key"])).await;
    counted(&api, "/campaigns/w02/stats", 1, 0).await;

    let refs = |lines: Vec<Value>| Vec::from_iter(lines.iter().map(|line| text(&line["ref"]).to_owned()));
    assert_eq!(refs(api.results(&job, "clicked=true").await.lines()), ["2"]);
    assert_eq!(refs(api.results(&job, "clicked=false").await.lines()), ["1", "3"]);
    let reminder = service.cli_text(&["jobs", "results", text(&job["id"]), "--not-clicked"]).await;
    assert_eq!(column(&table(reminder.as_bytes()), "id"), ["1", "3"]);
    for (flags, links) in [(&[][..], 9), (&["--clicked"], 1), (&["--not-clicked"], 8)] {
        let export = service.cli_text(&[&["export", "--format", "jsonl"], flags].concat()).await;
        assert_eq!(export.lines().count(), links, "{flags:?}");
    }
}

async fn a_chunk_of_the_longest_templated_urls_is_made(setup: Setup) {
    let service = Service::start(setup).await;
    let file =
        (0..1000).fold("id,name\n".to_owned(), |file, id| file + &format!("{id},{}\n", "é".repeat(50)));
    let to = format!("https://example.com/{{id}}?n={}", "{name}".repeat(100));
    let (job, rows) = service.api().run(&query(&[("to", &to)]), file).await;
    has(&job, json!({"created": 1000}));
    assert!(service.api().location(text(&rows[999]["key"])).await.len() > 30_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_ends_as_the_job_would_and_every_run_prints_its_warnings() {
    let service = Service::start(Setup::Embedded).await;
    fs::write(service.dir().join("late.csv"), customers(3000) + "3001,,s1\n").unwrap();
    for (args, status, words) in [
        (vec!["late.csv", "--dry-run", "--to", "example.com/{id}/{name}"], 3, "row 3002: "),
        (vec!["late.csv", "--dry-run", "--to", "example.com/{store}"], 1, "--share-links"),
        (vec!["late.csv"], 1, "--to"),
        (vec![&case("key-like-column.csv")], 0, "Warning: "),
        (vec![&case("phone-formats.xlsx")], 0, "Sheet: "),
    ] {
        let output = service.cli(&[&["shorten"], &args[..]].concat()).await;
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(words), "{args:?}: {said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_option_that_takes_one_value_is_refused_if_it_has_two() {
    let service = Service::start(Setup::Embedded).await;
    let twice = service.api().upload("campaign=a&campaign=b", "text/csv", campaign_file(1));
    assert!(Reply::from(twice).await.is_problem(422, "invalid_field").contains("campaign is given twice"));
}
