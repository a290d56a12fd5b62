use linkmill_files::InputFormat::{Csv, JsonLines};
use linkmill_model::Code;

use crate::harness::*;

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, rows: &str) {
    assert_problem(read(Csv, file, json!({})), Code::RefMissing, &[rows, "shareLinks=true"]);
}

#[test]
fn a_few_recipients_who_would_share_a_link_are_refused_until_that_is_settled() {
    let file = fixture("few-recipients.csv");
    assert_refused(&file, "rows 2 and 4");
    assert_eq!(csv_with(&file, json!({"shareLinks": true})).rows().count(), 3);
    assert_eq!(csv_with(&file, json!({"refColumn": "1"})).draft(0).reference.unwrap(), "Ann");
}

#[test]
fn neither_the_size_nor_the_order_of_a_file_hides_a_shared_link() {
    assert_refused(numbered("id,url", 80, |row| format!("{row},{C}/{}", row % 8)), "rows 2 and 10");
    assert_refused(numbered("id,url", 5000, |row| format!("{row},{C}/{}", row.min(600))), "rows 602 and 603");
}

#[test]
fn one_pair_is_found_among_more_rows_than_are_kept_in_memory() {
    let rows = 270_000;
    assert_refused(
        numbered("id,url", rows + 1, |row| format!("{row},{C}/{}", row % rows)),
        "rows 2 and 270002",
    );
}

#[test]
fn rows_with_a_blank_ref_or_another_spelling_of_the_url_would_share_too() {
    assert_refused(format!("name,ref,url\nAnn,1,{C}\nBo, ,{C}\nCy,,{C}\n"), "rows 3 and 4");
    assert_refused(format!("name,url\nAnn,{C}\nBo,EXAMPLE.com:443/c\n"), "rows 2 and 3");
    let lines = ["Ann", "Bo"].map(|title| json!({"longUrl": C, "title": title}).to_string()).join("\n");
    assert_problem(read(JsonLines, lines, json!({})), Code::RefMissing, &["rows 1 and 2"]);
}

#[test]
fn each_of_a_rows_links_is_compared() {
    let options = json!({"to": [format!("own={C}/{{id}}"), format!("common={B}")]});
    assert_problem(read(Csv, "id\n1\n2\n", options), Code::RefMissing, &["rows 2 and 3"]);
}

#[test]
fn rows_that_are_equal_or_get_links_of_their_own_are_taken() {
    for file in [
        numbered("id,url", 200, |_| format!("1,{C}")),
        numbered("id,url", 200, |row| format!("{row},{C}/{row}")),
        numbered("id,url", 200, |row| format!("{row},{}", if row == 0 { C } else { "none" })),
        numbered("id,url,unique", 200, |row| format!("{row},{C},true")),
        numbered("id,url,utm_content", 200, |row| format!("{row},{C},{row}")),
        numbered("id,url,custom_key", 200, |row| format!("{row},{C},k{row}")),
    ] {
        assert_eq!(csv(file).rows().count(), 200);
    }
}

#[test]
fn imports_and_updates_are_exempt() {
    for mode in ["import", "update"] {
        let job = csv_with(format!("key,url,note\na,{C},1\na,{C},2\n"), json!({"mode": mode}));
        assert_eq!(job.urls(), [C, C]);
    }
}
