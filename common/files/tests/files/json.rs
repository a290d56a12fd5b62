use linkmill_files::InputFormat::{Json, JsonLines};
use linkmill_model::Code;

use crate::harness::*;

/// The same rows as a document and as lines.
fn both(rows: &[String]) -> [Job; 2] {
    let document = format!("{{\n \"links\" : [\n{}\n]\n}}\n", rows.join(" ,\n"));
    [read(Json, document, json!({})).unwrap(), read(JsonLines, rows.join("\r\n\n"), json!({})).unwrap()]
}

#[test]
fn fields_get_columns_as_they_are_first_seen() {
    let rules = json!([{"country": "DE", "longUrl": B}]);
    let rows = [
        json!({"longUrl": A, "title": null}),
        json!({"ref": 17, "longUrl": B, "key": "sale"}),
        json!({"longUrl": C, "tags": ["a,b", "c"], "title": "\"é\"", "rules": rules, "maxClicks": 2.0}),
    ];
    for job in both(&rows.map(|row| row.to_string())) {
        assert_eq!(job.urls(), [A, B, C]);
        assert_eq!(job.manifest.layout.columns[..4], ["long_url", "ref", "custom_key", "tags"]);
        assert_eq!(job.draft(1).reference.unwrap(), "17");
        let last = job.draft(2);
        assert_eq!(
            (last.tags, last.title.unwrap()),
            (vec!["a,b".to_owned(), "c".to_owned()], "\"é\"".to_owned())
        );
        assert_eq!((last.settings.rules.len(), last.settings.max_clicks), (1, Some(2)));
    }
}

#[test]
fn a_bad_object_fails_alone_and_names_the_cause() {
    for (row, code, word) in [
        (json!({"url": C}).to_string(), Code::UnknownField, "\"url\""),
        (json!({"longUrl": C, "status": "new"}).to_string(), Code::UnknownField, "\"status\""),
        (json!({"longUrl": 5}).to_string(), Code::InvalidField, "longUrl must be a string"),
        (json!({"longUrl": C, "maxClicks": "5"}).to_string(), Code::InvalidField, "maxClicks"),
        (json!({"longUrl": C, "tags": "a"}).to_string(), Code::InvalidField, "tags"),
        (json!({"longUrl": C, "rules": [{"town": 1}]}).to_string(), Code::InvalidField, "town"),
        (json!({"longUrl": C, "callbackUrl": B}).to_string(), Code::InvalidField, "callbackUrl"),
        (format!(r#"{{"longUrl": "{B}", "longUrl": "{C}"}}"#), Code::InvalidField, "twice"),
        ("{}".to_owned(), Code::UrlMissing, "empty"),
        ("17".to_owned(), Code::InvalidField, "object"),
    ] {
        for job in both(&[row, json!({"longUrl": C}).to_string()]) {
            assert_problem(job.action(0), code, &[word]);
            assert_eq!(job.urls()[1..], [C]);
        }
    }
}

#[test]
fn a_value_of_the_wrong_type_is_not_lost_when_the_results_are_sent_again() {
    let job = read(JsonLines, json!({"longUrl": C, "maxClicks": "5"}).to_string(), json!({})).unwrap();
    assert_problem(csv(job.csv_results()).action(0), Code::InvalidField, &["maxClicks"]);
}

#[test]
fn a_password_fails_its_row_and_is_kept_nowhere() {
    let lines = format!(
        "{}\n{{\"password\": \"hunter2\", \n\"hunter2\"\n",
        json!({"longUrl": C, "password": "hunter2"})
    );
    let job = read(JsonLines, lines, json!({})).unwrap();
    assert_eq!(job.urls(), ["password_in_bulk", "invalid_json", "invalid_field"]);
    assert!(!format!("{job:?}").contains("hunter2"));
}

#[test]
fn a_document_that_is_cut_anywhere_is_refused() {
    let document = json!({"links": [{"longUrl": A, "maxClicks": 10}, {"longUrl": B}]}).to_string();
    for end in 1..document.len() {
        assert_problem(read(Json, &document[..end], json!({})), Code::InvalidJson, &[]);
    }
}

#[test]
fn a_malformed_document_is_refused() {
    for document in
        [r#"{"links": [{},]}"#, r#"{"links": [{} {}]}"#, r#"{"links": {}}"#, "[{}] []", "[{'a': 1}]"]
    {
        assert_problem(read(Json, document, json!({})), Code::InvalidJson, &["malformed"]);
    }
    assert_problem(
        read(Json, r#"{"links": [{}], "campaign": "a"}"#, json!({})),
        Code::UnknownField,
        &["campaign"],
    );
    for document in ["", "{}", "[]", r#"{"links": []}"#] {
        assert_problem(read(Json, document, json!({})), Code::NoRows, &[]);
    }
}

#[test]
fn column_options_name_an_objects_members() {
    let line = json!({"longUrl": C, "id": 7}).to_string();
    assert_eq!(read(JsonLines, &line, json!({"refColumn": "id"})).unwrap().draft(0).reference.unwrap(), "7");
    assert_problem(read(JsonLines, &line, json!({"refColumn": "uid"})), Code::ColumnMissing, &["refColumn"]);
}
