//! What a row of an update job does to a link.

use crate::edit::CurrentValues;
use crate::fields::{FieldValue, LinkField};
use crate::rows::Field;
use crate::{
    Edit, FileAge, LastUpdate, Link, LinkId, Origin, Problem, Rulebook, SiteConfig, Time, Warning,
    WarningCode,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowEdit {
    /// Its domain is as the row named it.
    pub link: LinkId,
    pub edit: Edit,
    /// Set if we wrote the row's file. Most of its cells are then not requests, but only what the link was.
    pub file_age: Option<FileAge>,
    /// The fields that the job's options set, which are requests in any file.
    pub from_options: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppliedRow {
    pub link: Link,
    /// Whether this row has made a difference, now or in an earlier start of its chunk.
    pub has_changed: bool,
    pub warning: Option<Warning>,
}

impl RowEdit {
    /// Checks all that can be known without looking at the link.
    pub fn admit(&self, rules: Rulebook) -> Result<(), Problem> {
        rules.config.resolve(rules.workspace, &self.link.domain)?;
        self.edit.destinations().try_for_each(|url| rules.config.check_destination(url))
    }

    /// Chunks run in any order, but the file's last row must win. So a link remembers which row set each
    /// field, and an earlier row leaves that field alone. So does a replay of the same row, which would
    /// undo an edit that has come since.
    pub fn apply(
        &self,
        old: &Link,
        origin: Origin,
        config: &SiteConfig,
        now: Time,
    ) -> Result<AppliedRow, Problem> {
        let mut last = LastUpdate::of_job(origin.job, old.last_update.as_ref());
        let current = CurrentValues::of(old);
        let (mut to_set, mut outdated) = (Vec::new(), Vec::new());
        for (field, value) in self.edit.values() {
            if last.row_of(field) >= origin.row || self.is_artefact(field, &value, old, config) {
                continue;
            }
            if last.row_of(field) == 0 && value != current.get(field) && self.is_outdated(field, &value, old)
            {
                outdated.push(field);
            } else {
                last.set_row_of(field, origin.row);
                to_set.push(field);
            }
        }
        let link = self.edit.apply_only(old, now, |field| to_set.contains(&field))?;
        if link != *old {
            last.changed_by = origin.row;
        }
        let has_changed = last.changed_by == origin.row;
        Ok(AppliedRow {
            link: Link { last_update: Some(last), ..link },
            has_changed,
            warning: later_edit_kept(&outdated),
        })
    }

    /// Whether an earlier start of its chunk has applied this row to the link.
    pub fn is_applied(&self, link: &Link, Origin { job, row }: Origin) -> bool {
        let last = LastUpdate::of_job(job, link.last_update.as_ref());
        self.edit.values().any(|(field, _)| last.row_of(field) == row)
    }

    fn age_of_cell(&self, field: Field) -> Option<FileAge> {
        self.file_age.filter(|_| !self.from_options.contains(&field))
    }

    fn is_outdated(&self, field: Field, value: &FieldValue, link: &Link) -> bool {
        let history_and_age = link.history.as_ref().zip(self.age_of_cell(field));
        history_and_age.is_some_and(|(history, age)| history.has_replaced(field, value, age))
    }

    /// Whether a cell of our own file differs from the link for no reason of the user's.
    fn is_artefact(&self, field: Field, value: &FieldValue, link: &Link, config: &SiteConfig) -> bool {
        match (field, self.age_of_cell(field)) {
            // An export gives each link its campaign's expiry.
            (Field::ExpiresAt, Some(FileAge::Export(_))) => *value == link.ends_at(config).into(),
            (Field::Ref, Some(_)) => value
                .text()
                .zip(link.reference.as_deref())
                .is_some_and(|(cell, own)| is_same_number(cell, own)),
            _ => false,
        }
    }
}

/// A spreadsheet that opens and saves a CSV file turns `0017` into `17`, and a long id into `4.47701E+11`.
fn is_same_number(cell: &str, own: &str) -> bool {
    let is_rounded = |(short, whole): (f64, f64)| cell.contains("E+") && (short / whole - 1.0).abs() < 0.01;
    cell == own.trim_start_matches(['+', '0'])
        || cell.parse().ok().zip(own.parse().ok()).is_some_and(is_rounded)
}

fn later_edit_kept(fields: &[Field]) -> Option<Warning> {
    let names: Vec<_> = fields.iter().filter_map(|&field| Some(LinkField::of(field)?.name)).collect();
    (!names.is_empty()).then(|| {
        let names = names.join(" and ");
        WarningCode::LaterEditKept
            .because(format!("the link keeps its {names}, edited since this file was written"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::job::JobId;
    use crate::samples::{JOB, NOW, config_with, edit, link, spring};
    use crate::{CampaignState, ConfigEntry, Domain, Key};

    const NEXT_JOB: JobId = JobId::from_bytes([8; 16]);

    fn row(patch: Value, file_age: Option<FileAge>) -> RowEdit {
        let link = LinkId { domain: Domain::DEFAULT, key: Key::parse("k").unwrap() };
        RowEdit { link, edit: edit(patch), file_age, from_options: Vec::new() }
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
        let asked = RowEdit {
            from_options: vec![Field::Title],
            ..row(json!({"title": "A"}), Some(FileAge::Creation))
        };
        assert_eq!(apply(&asked, &third, JOB, 1).link.title.unwrap(), "A");
    }

    #[test]
    fn a_ref_that_a_spreadsheet_has_taken_for_a_number_is_no_edit() {
        for (own, cell, after) in
            [("0017", "17", "0017"), ("447700900123", "4.47701E+11", "447700900123"), ("0017", "18", "18")]
        {
            let applied = apply(
                &row(json!({"ref": cell}), Some(FileAge::Creation)),
                &link(json!({"ref": own})),
                JOB,
                1,
            );
            assert_eq!(applied.link.reference.unwrap(), after);
        }
    }

    #[test]
    fn a_campaigns_expiry_in_an_export_does_not_become_the_links_own() {
        let state = CampaignState { expires_at: Some(NOW), ..CampaignState::default() };
        let config = config_with([ConfigEntry::Campaign(spring(), state)]);
        let row = row(json!({"expiresAt": NOW}), Some(FileAge::Export(NOW)));
        let applied =
            row.apply(&link(json!({"campaign": "spring"})), Origin { job: JOB, row: 1 }, &config, NOW);
        assert_eq!(applied.unwrap().link.settings.expires_at, None);
    }
}
