use linkmill_files::InputFormat::{Csv, JsonLines};
use linkmill_model::api::OutputFormat;
use linkmill_model::fields::LinkField;
use linkmill_model::{Code, Problem, RowAction, RowEdit};
use serde_json::Value;

use crate::harness::*;

fn update(file: impl AsRef<[u8]>) -> Job {
    csv_with(file, json!({"mode": "update"}))
}

/// For each row, its error's code, or an object with each link that it names and what that is given.
fn changes(job: &Job) -> Value {
    let change = |RowEdit { link, edit, .. }: RowEdit| {
        let values = edit.values().map(|(field, value)| (LinkField::of(field).unwrap().name, json!(value)));
        (format!("{}/{}", link.domain, link.key), Value::from_iter(values))
    };
    let of_row = |action: Result<_, Problem>| match action {
        Ok(RowAction::Update(edits)) => edits.into_iter().map(change).collect(),
        other => json!(other.unwrap_err().code.name()),
    };
    job.actions().into_iter().map(of_row).collect()
}

#[test]
fn an_empty_cell_leaves_a_field_and_never_clears_the_expiry() {
    let job = update(format!(
        "Short URL,url,expires_at\n\
         http://localhost:8080/a,{C},\ngo.example/docs/caf%C3%A9?x=1,,never\ngo.example/c,,2039-12-31\n"
    ));
    let wanted = json!([
        {"localhost:8080/a": {"longUrl": C}},
        {"go.example/docs/café": {"expiresAt": null}},
        {"go.example/c": {"expiresAt": "2040-01-01T00:00:00Z"}},
    ]);
    assert_eq!(changes(&job), wanted);
}

#[test]
fn every_editable_field_can_be_set_and_cleared() {
    let job = update(format!(
        "key,title,tags,fallback_url,utm_source,max_clicks,confirm,paused,campaign\n\
         a,New,\"x, y\",{B},sms,5,yes,true,mine\nb,(none),(none),(none),(none),(none),,,\n"
    ));
    let set = json!({
        "title": "New", "tags": ["x", "y"], "fallbackUrl": B, "utmSource": "sms", "maxClicks": 5, "confirm": true,
        "paused": true,
    });
    let cleared =
        json!({"title": null, "tags": [], "fallbackUrl": null, "utmSource": null, "maxClicks": null});
    assert_eq!(changes(&job), json!([{"/a": set}, {"/b": cleared}]));
}

#[test]
fn a_link_is_matched_by_key_and_domain() {
    for header in ["custom_key,short_domain,url", "key,domain,url"] {
        let job = update(format!("{header}\na,go.example,{C}\nb,,{C}\n,,{C}\n"));
        assert_eq!(
            changes(&job),
            json!([{"go.example/a": {"longUrl": C}}, {"/b": {"longUrl": C}}, "link_not_found"])
        );
    }
}

#[test]
fn a_file_must_say_which_links_and_what_changes() {
    let refusal = |file: &str| read(Csv, file, json!({"mode": "update"}));
    assert_problem(refusal(&format!("id,url\n1,{C}\n")), Code::ColumnMissing, &["short_url", "keyColumn"]);
    assert_problem(refusal("short_url,note\ngo.example/a,x\n"), Code::ColumnMissing, &["urlColumn"]);
    let list = csv_with("short_url\ngo.example/a\n", json!({"mode": "update", "expiresAt": "2039-12-31"}));
    assert_eq!(changes(&list), json!([{"go.example/a": {"expiresAt": "2040-01-01T00:00:00Z"}}]));
}

#[test]
fn a_corrected_results_file_is_matched_by_our_short_urls() {
    let made = csv(format!("short_url,custom_key,website\nhttps://old.example/x,,{B}\n,taken,none\n"));
    for format in [OutputFormat::Csv, OutputFormat::Xlsx, OutputFormat::Jsonl] {
        let results = made.results(format, false).unwrap();
        let job = read(input_format(format), results, json!({"mode": "update"})).unwrap();
        assert_eq!(changes(&job)[0], json!({"go.example/k1": {"longUrl": B}}), "{format:?}");
        assert!(job.action(1).is_err(), "{format:?}");
    }
}

#[test]
fn a_template_corrects_the_link_of_its_label_and_leaves_the_others() {
    let made = csv_with("id\n7\n", json!({"to": [format!("hero={B}/{{id}}"), format!("stop={B}")]}));
    let update = |to: &str| read(Csv, made.csv_results(), json!({"mode": "update", "to": to}));
    assert_eq!(
        changes(&update(&format!("hero={C}/{{id}}")).unwrap()),
        json!([{"go.example/k1hero": {"longUrl": format!("{C}/7")}, "go.example/k1stop": {}}])
    );
    assert_problem(update(C), Code::InvalidField, &["hero_short_url"]);
}

#[test]
fn the_results_of_an_update_can_be_corrected_and_sent_again() {
    let results = update(format!("short_url,url\ngo.example/a,{B}\ngo.example/b,none\n")).csv_results();
    let again = update(results.replace(",none,", &format!(",{C},")));
    assert_eq!(changes(&again), json!([{"go.example/a": {"longUrl": B}}, {"go.example/b": {"longUrl": C}}]));
    assert_eq!(again.csv_results().lines().next(), results.lines().next());
}

#[test]
fn json_that_asks_for_a_change_that_no_edit_can_make_fails() {
    let line = json!({"key": "a", "campaign": "new"}).to_string();
    let job = read(JsonLines, line, json!({"mode": "update"})).unwrap();
    assert_problem(job.action(0), Code::InvalidField, &["campaign"]);
}
