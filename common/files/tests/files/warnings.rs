use linkmill_files::InputFormat::Csv;

use crate::harness::*;

#[track_caller]
fn assert_warns(job: &Job, code: &str, words: &str) {
    assert_eq!(job.warning_codes(), [code]);
    assert!(job.warnings[0].message.contains(words), "{:?}", job.warnings);
}

#[test]
fn a_clean_file_has_no_warning() {
    assert_eq!(read(Csv, fixture("clean.csv"), json!({})).unwrap().warnings, []);
}

#[test]
fn a_merge_tag_or_a_sentence_is_reported_in_whatever_row_it_is() {
    let ending_in = |end: &str| {
        csv(numbered("url", 1500, |row| format!("{C}/{row}{}", if row < 1498 { "" } else { end })))
    };
    assert_warns(&ending_in("?c={{id}}"), "merge_tag", "row 1500 and 1 more");
    assert_warns(&ending_in(" valid until Friday"), "text_after_url", "row 1500");
    assert_warns(
        &csv_with("id\n1\n", json!({"to": format!("{C}?e=*|EMAIL|*&c={{id}}")})),
        "merge_tag",
        "to or message",
    );
}

#[test]
fn an_unused_column_that_looks_like_keys_is_pointed_out() {
    let job = csv(fixture("key-like-column.csv"));
    assert_warns(&job, "key_column_unused", "keyColumn");
    assert_eq!(job.draft(0).key, None);
}

#[test]
fn a_guessed_destination_is_pointed_out_until_it_is_confirmed() {
    let file = format!("name,avatar\nAnn,{C}\n");
    assert_warns(&csv(&file), "url_column_guessed", "avatar");
    assert_eq!(csv_with(&file, json!({"urlColumn": "avatar"})).warnings, []);
}

#[test]
fn a_message_without_its_link_is_pointed_out() {
    assert_warns(&csv_with(C, json!({"message": "20% off"})), "message_without_link", "{short_url}");
}

#[test]
fn invisible_marks_around_a_url_are_trimmed() {
    assert_eq!(csv(fixture("direction-mark.csv")).urls(), ["https://example.com/offer"]);
    for mark in ['\u{200b}', '\u{202a}', '\u{2060}', '\u{feff}', '\u{ad}'] {
        assert_eq!(csv(format!("url\n{mark} {C}{mark}\n")).urls(), [C], "{mark:?}");
    }
}

#[test]
fn a_message_that_would_not_arrive_as_meant_is_pointed_out() {
    let with =
        |header: &str, message: &str| csv_with(format!("url,{header}\n{C},x\n"), json!({"message": message}));
    assert_warns(&with("store", "{short_url}{store}"), "text_after_url", "space");
    assert_warns(&with("Message", "See {short_url}."), "result_column_renamed", "linkmill_message");
}
