use linkmill_files::InputFormat::{Csv, JsonLines};
use linkmill_model::Code;
use linkmill_model::api::OutputFormat;
use serde_json::Value;

use crate::harness::*;

fn with_two_links() -> Value {
    json!({
        "to": [format!("hero={C}/{{id}}"), format!("stop={B}?u={{id}}")],
        "message": "{name}: {hero_short_url} {{or}} {stop_short_url}",
    })
}

#[test]
fn a_file_without_urls_gets_its_destinations_from_a_template() {
    let job =
        csv_with(fixture("crm.csv"), json!({"to": "https://example.com/o?c={customer_id}&n={First Name}"}));
    assert_eq!(job.urls().len(), 3);
    assert_eq!(job.urls()[2], "https://example.com/o?c=0019&n=Bo%20%26%20Co");
    assert_problem(read(Csv, fixture("crm.csv"), json!({})), Code::ColumnMissing, &["give to"]);
}

#[test]
fn no_cell_can_add_a_parameter_a_segment_or_a_fragment() {
    let file = "id\na&b=c\n../@evil.example/#x?\n%2F+é\n";
    let job = csv_with(file, json!({"to": "https://example.com/{id}?c={id}#{id}"}));
    let everywhere = |cell| format!("https://example.com/{cell}?c={cell}#{cell}");
    assert_eq!(job.urls(), ["a%26b%3Dc", "..%2F%40evil.example%2F%23x%3F", "%252F%2B%C3%A9"].map(everywhere));
    assert_eq!(csv_with("id\n..\n", json!({"to": "https://example.com/a/{id}/b"})).urls(), ["url_invalid"]);
}

#[test]
fn an_unknown_placeholder_refuses_the_file_and_lists_the_columns() {
    for options in [json!({"to": format!("{C}/{{town}}")}), json!({"to": C, "message": "{town}"})] {
        assert_problem(read(Csv, fixture("crm.csv"), options), Code::ColumnMissing, &["town", "first_name"]);
    }
}

#[test]
fn an_empty_cell_fails_its_row_with_all_its_links() {
    let job = csv_with("id,name\n1,Ann\n ,Bo\n3,\n", with_two_links());
    assert_eq!(job.urls()[0], format!("{C}/1 {B}?u=1"));
    assert_problem(job.action(1), Code::CellEmpty, &["hero", "id"]);
    assert_problem(job.action(2), Code::CellEmpty, &["message", "name"]);
}

#[test]
fn columns_of_urls_give_their_links_their_names() {
    let job =
        csv_with(format!("Hero URL,stop\n{C},{B}\n{C}/2,none\n"), json!({"urlColumn": ["hero url", "2"]}));
    assert_eq!(job.draft(0).label.unwrap().as_str(), "hero_url");
    assert_eq!(job.urls(), [format!("{C} {B}"), "url_invalid".into()]);
    assert!(job.csv_results().starts_with("Hero URL,stop,hero_url_short_url,stop_short_url,status,error\n"));
}

#[test]
fn several_links_need_labels_of_their_own_and_take_no_custom_key() {
    let refusal = |to: [&str; 2]| read(Csv, "ref,custom_key\n1,sale\n", json!({"to": to}));
    assert_problem(refusal([B, C]), Code::InvalidField, &["label"]);
    assert_problem(refusal(["a=example.com", "a=example.org"]), Code::InvalidField, &["label"]);
    assert_problem(refusal(["a=example.com", "b=example.org"]), Code::InvalidField, &["generated keys"]);
}

#[test]
fn results_have_each_link_and_the_message_as_it_is_sent() {
    let job = csv_with("id,name\n1,Zoë\n2,\n", with_two_links());
    let (hero, stop) = ("https://go.example/k1hero", "https://go.example/k1stop");
    let message = format!("Zoë: {hero} {{or}} {stop}");
    assert!(job.csv_results().starts_with(&format!(
        "id,name,hero_short_url,stop_short_url,message,sms_encoding,sms_segments,status,error\n\
         1,Zoë,{hero},{stop},{message},ucs2,1,created,\n2,,,,,,,failed,"
    )));
    let lines = job.results(OutputFormat::Jsonl, false).unwrap();
    let lines: Vec<Value> = serde_json::Deserializer::from_slice(&lines).into_iter().flatten().collect();
    assert_eq!(
        lines[0]["links"]["hero"],
        json!({"shortUrl": hero, "key": "k1hero", "longUrl": format!("{C}/1")})
    );
    assert_eq!(
        json!([lines[0]["message"], lines[0]["smsEncoding"], lines[0]["smsSegments"]]),
        json!([message, "ucs2", 1])
    );
    assert_eq!(json!([lines[1]["row"], lines[1]["fileRow"]]), json!([2, 3]));
}

#[test]
fn results_sent_again_with_their_options_ask_for_the_same_links_and_name_those_that_they_have() {
    let job = csv_with("id,name\n1,Zoë\n2,\n", with_two_links());
    for format in [OutputFormat::Csv, OutputFormat::Xlsx] {
        let again = read(input_format(format), job.results(format, true).unwrap(), with_two_links()).unwrap();
        assert_eq!((again.drafts(), again.csv_results()), (job.drafts(), job.csv_results()));
        let keys =
            again.creation(0).links.into_iter().map(|link| link.earlier.unwrap().named.key.to_string());
        assert_eq!(Vec::from_iter(keys), ["k1hero", "k1stop"]);
    }
    assert_problem(read(Csv, job.csv_results(), json!({})), Code::ColumnMissing, &["like"]);
}

#[test]
fn json_objects_are_rows_for_a_template_too() {
    let lines =
        format!("{}\n{}", json!({"id": 1, "name": "Ann"}), json!({"name": "Bo", "id": "02", "vip": true}));
    let job = read(JsonLines, lines, with_two_links()).unwrap();
    assert_eq!(job.urls(), ["1", "02"].map(|id| format!("{C}/{id} {B}?u={id}")));
}

#[test]
fn a_chunk_and_a_job_are_limited_by_their_links_and_not_their_rows() {
    let (file, options) = (numbered("id,name", 501, |row| format!("{row},Ann")), options(with_two_links()));
    let within = |rows| {
        let mut input = input(Csv, &options);
        input.limits.rows = rows;
        submit(file.as_bytes(), &input)
    };
    assert_eq!(within(1002).unwrap().manifest.chunk_rows, [500, 1]);
    assert_problem(within(1001), Code::TooManyRows, &["500 rows of 2 links"]);
}
