use serde_json::{Value, json};

use super::*;
use crate::job::JobId;
use crate::samples::{JOB, NOW, config_with, edit, link, spring};
use crate::{CampaignState, ConfigEntry, Domain, Key};

const NEXT_JOB: JobId = JobId::from_bytes([8; 16]);

fn row(patch: Value, file_age: Option<FileAge>) -> RowEdit {
    let link = LinkId { domain: Domain::DEFAULT, key: Key::parse("k").unwrap() };
    RowEdit { link, edit: edit(patch), file_age, from_options: Vec::new(), tags_replaced: None }
}

fn apply(edit: &RowEdit, link: &Link, job: JobId, row: u32) -> AppliedRow {
    edit.apply(link, Origin { job, row }, &config_with([]), NOW).unwrap()
}

#[test]
fn the_last_row_wins_each_field_in_whatever_order_rows_come() {
    let rows = [
        (1, row(json!({"longUrl": "https://example.com/1", "title": "One", "maxClicks": 1}), None)),
        (2, row(json!({"longUrl": "https://example.com/2", "title": "Two"}), None)),
    ];
    let step = |link: Link, (number, row): &(u32, RowEdit)| apply(row, &link, JOB, *number).link;
    let forwards = rows.iter().fold(link(json!({})), step);
    let wanted = link(json!({"longUrl": "https://example.com/2", "title": "Two", "maxClicks": 1}));
    for link in [forwards.clone(), rows.iter().rev().fold(link(json!({})), step)] {
        assert_eq!(link.into_fields(), wanted.clone().into_fields());
    }
    assert_eq!(apply(&rows[0].1, &forwards, NEXT_JOB, 1).link.title.unwrap(), "One");
}

#[test]
fn a_replay_changes_nothing_and_reports_what_the_first_start_did() {
    let row = row(json!({"title": "New"}), None);
    let first = apply(&row, &link(json!({})), JOB, 1);
    let edited_since = edit(json!({"title": "Newer"})).apply(&first.link, NOW).unwrap();
    assert_eq!(apply(&row, &edited_since, JOB, 1), AppliedRow { link: edited_since, ..first.clone() });
    assert_eq!([first.has_changed, apply(&row, &first.link, NEXT_JOB, 1).has_changed], [true, false]);
}

#[test]
fn a_file_of_ours_puts_back_no_value_that_was_replaced_after_it_was_written() {
    let retitle = |link: &Link, title: &str| edit(json!({"title": title})).apply(link, NOW).unwrap();
    let second = retitle(&link(json!({"title": "A"})), "B");
    let third = retitle(&second, "C");
    for (age, outdated) in [
        (None, ""),
        (Some(FileAge::Creation), "AB"),
        (Some(FileAge::Update), "B"),
        (Some(FileAge::Export(second.updated_at())), "B"),
        (Some(FileAge::Export(third.updated_at())), ""),
    ] {
        for title in ["A", "B", "C", "D"] {
            let applied = apply(&row(json!({"title": title, "maxClicks": 5}), age), &third, JOB, 1);
            let is_kept = outdated.contains(title);
            assert_eq!(applied.link.title.unwrap(), if is_kept { "C" } else { title }, "{age:?}");
            assert_eq!((applied.warning.is_some(), applied.link.settings.max_clicks), (is_kept, Some(5)));
        }
    }
    let asked =
        RowEdit { from_options: vec![Field::Title], ..row(json!({"title": "A"}), Some(FileAge::Creation)) };
    assert_eq!(apply(&asked, &third, JOB, 1).link.title.unwrap(), "A");
}

#[test]
fn a_ref_that_a_spreadsheet_has_taken_for_a_number_is_no_edit() {
    for (own, cell, after) in
        [("0017", "17", "0017"), ("447700900123", "4.47701E+11", "447700900123"), ("0017", "18", "18")]
    {
        let applied =
            apply(&row(json!({"ref": cell}), Some(FileAge::Creation)), &link(json!({"ref": own})), JOB, 1);
        assert_eq!(applied.link.reference.unwrap(), after);
    }
}

#[test]
fn a_campaigns_expiry_in_an_export_does_not_become_the_links_own() {
    let state = CampaignState { expires_at: Some(NOW), ..CampaignState::default() };
    let config = config_with([ConfigEntry::Campaign(spring(), state)]);
    let row = row(json!({"expiresAt": NOW}), Some(FileAge::Export(NOW)));
    let applied = row.apply(&link(json!({"campaign": "spring"})), Origin { job: JOB, row: 1 }, &config, NOW);
    assert_eq!(applied.unwrap().link.settings.expires_at, None);
}

#[test]
fn a_file_of_the_users_own_puts_a_value_back_and_says_so() {
    let edited = edit(json!({"title": "B"})).apply(&link(json!({"title": "A"})), NOW).unwrap();
    let applied = |title| apply(&row(json!({"title": title}), Some(FileAge::Unknown)), &edited, JOB, 1);
    assert_eq!(applied("A").link.title.unwrap(), "A");
    assert_eq!(
        [applied("A"), applied("C")].map(|row| row.warning.map(|it| it.code)),
        [Some(WarningCode::EditUndone), None]
    );
}

#[test]
fn tags_from_options_join_the_links_own_and_replace_only_their_columns() {
    let row =
        RowEdit { tags_replaced: Some(vec!["store:".into()]), ..row(json!({"tags": ["store:B"]}), None) };
    let tags_after = |tags| apply(&row, &link(json!({"tags": tags})), JOB, 1).link.tags;
    assert_eq!(tags_after(["store:A", "vip"]), ["vip", "store:B"]);
    assert_eq!(tags_after(["store:B", "vip"]), ["store:B", "vip"]);
}

#[test]
fn a_template_makes_no_url_of_a_ref_that_has_lost_its_zeros() {
    let patch = json!({"ref": "17", "longUrl": "https://example.com/?c=17"});
    let row = RowEdit { from_options: vec![Field::LongUrl], ..row(patch, Some(FileAge::Creation)) };
    let apply =
        |own| row.apply(&link(json!({"ref": own})), Origin { job: JOB, row: 1 }, &config_with([]), NOW);
    assert!(apply("0017").unwrap_err().message.contains("spreadsheet") && apply("17").is_ok());
}
