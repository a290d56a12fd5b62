use linkmill_files::InputFormat::{Csv, JsonLines};
use linkmill_model::api::OutputFormat;
use linkmill_model::dates::DateStyle;
use linkmill_model::fields::{FieldValue, LinkField};
use linkmill_model::rows::Field;
use linkmill_model::{Code, Domain, Edit, Key, LinkId, Problem, RowAction, Time};

use crate::harness::*;

fn update(file: impl AsRef<[u8]>) -> Job {
    csv_with(file, json!({"mode": "update"}))
}

fn change(
    domain: &str,
    key: &str,
    url: Option<&str>,
    expiry: Option<Option<Time>>,
) -> Result<RowAction, Problem> {
    let domain = if domain.is_empty() { Domain::DEFAULT } else { Domain::parse(domain)? };
    let given =
        [(Field::LongUrl, url.map(FieldValue::from)), (Field::ExpiresAt, expiry.map(FieldValue::from))];
    let values = given.into_iter().filter_map(|(field, value)| LinkField::of(field).zip(value));
    let edit = Box::new(Edit::new(values.collect(), &DateStyle::default())?);
    Ok(RowAction::Update { link: LinkId { domain, key: Key::parse(key)? }, edit })
}

#[test]
fn an_empty_cell_leaves_a_field_and_never_clears_the_expiry() {
    let job = update(format!(
        "Short URL,url,expires_at,title\n\
         http://localhost:8080/a,{C},,Ignored\ngo.example/docs/caf%C3%A9?x=1,,never,\ngo.example/c,,2039-12-31,\n"
    ));
    assert_eq!(
        job.actions(),
        [
            change("localhost:8080", "a", Some(C), None),
            change("go.example", "docs/café", None, Some(None)),
            change("go.example", "c", None, Some(Some(Time::from_seconds(2_208_988_800)))),
        ]
    );
}

#[test]
fn a_link_is_matched_by_key_and_domain() {
    for header in ["custom_key,short_domain,url", "key,domain,url"] {
        let job = update(format!("{header}\na,go.example,{C}\nb,,{C}\n,,{C}\n"));
        assert_eq!(
            job.actions()[..2],
            [change("go.example", "a", Some(C), None), change("", "b", Some(C), None)]
        );
        assert_problem(job.action(2), Code::LinkNotFound, &["no short URL"]);
    }
    assert_eq!(update("key,expires_at\na,never\n").actions(), [change("", "a", None, Some(None))]);
}

#[test]
fn a_file_must_say_which_links_and_what_changes() {
    let refusal = |file: &str| read(Csv, file, json!({"mode": "update"}));
    assert_problem(refusal(&format!("id,url\n1,{C}\n")), Code::ColumnMissing, &["short_url", "keyColumn"]);
    assert_problem(refusal("short_url,note\ngo.example/a,x\n"), Code::ColumnMissing, &["urlColumn"]);
    let list = csv_with("short_url\ngo.example/a\n", json!({"mode": "update", "expiresAt": "2039-12-31"}));
    assert_eq!(
        list.actions(),
        [change("go.example", "a", None, Some(Some(Time::from_seconds(2_208_988_800))))]
    );
}

#[test]
fn a_corrected_results_file_is_matched_by_our_short_urls() {
    let made = csv(format!("short_url,custom_key,website\nhttps://old.example/x,,{B}\n,taken,none\n"));
    for format in [OutputFormat::Csv, OutputFormat::Xlsx] {
        let job = read(input_format(format), made.results(format, false).unwrap(), json!({"mode": "update"}))
            .unwrap();
        assert_eq!(job.action(0), change("go.example", "k1", Some(B), None));
        assert_problem(job.action(1), Code::LinkNotFound, &[]);
    }
    let lines = made.results(OutputFormat::Jsonl, false).unwrap();
    assert_eq!(
        read(JsonLines, lines, json!({"mode": "update"})).unwrap().action(0),
        change("go.example", "k1", Some(B), None)
    );
}

#[test]
fn the_results_of_an_update_can_be_corrected_and_sent_again() {
    let results = update(format!("short_url,url\ngo.example/a,{B}\ngo.example/b,none\n")).csv_results();
    let again = update(results.replace(",none,", &format!(",{C},")));
    assert_eq!(
        again.actions(),
        [change("go.example", "a", Some(B), None), change("go.example", "b", Some(C), None)]
    );
    assert_eq!(again.csv_results().lines().next(), results.lines().next());
}

#[test]
fn json_that_asks_for_another_change_fails() {
    let job =
        read(JsonLines, json!({"key": "a", "title": "New"}).to_string(), json!({"mode": "update"})).unwrap();
    assert_problem(job.action(0), Code::InvalidField, &["title"]);
}
