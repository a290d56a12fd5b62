//! Changing a link.

use crate::dates::DateStyle;
use crate::fields::{FieldValue, FieldValues};
use crate::rows::Field;
use crate::{Draft, LastUpdate, Link, LinkId, LinkState, LongUrl, Origin, Problem};

/// What one row of a job asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every row is a creation, and a box would cost each one"
)]
pub enum RowAction {
    /// `alias` is a second key of an imported link. The row's result names `draft`.
    Create { draft: Draft, alias: Option<Box<Draft>> },
    /// The link's domain is as the row named it.
    Update { link: LinkId, edit: Box<Edit> },
}

/// A change whose values have been checked. Fields that it does not name stay as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    values: FieldValues<'static>,
    /// The same values on an otherwise empty link.
    parsed: Draft,
    pub paused: Option<bool>,
    /// `Some(None)` removes the password.
    pub password_hash: Option<Option<String>>,
}

impl Edit {
    pub fn new(mut given: FieldValues, dates: &DateStyle) -> Result<Self, Problem> {
        given.sort_by_key(|(field, _)| field.id);
        let mut edit = Self::default();
        for (field, value) in given {
            field.set(&mut edit.parsed, value, dates)?;
            // Reading it back turns a date into a time, which no longer depends on `dates`.
            edit.values.push((field, field.in_draft(&edit.parsed).into_owned()));
        }
        Ok(edit)
    }

    pub fn value_of(&self, wanted: Field) -> Option<&FieldValue<'static>> {
        self.values.iter().find(|(field, _)| field.id == wanted).map(|(_, value)| value)
    }

    /// The URLs that this change brings in.
    pub fn destinations(&self) -> impl Iterator<Item = &LongUrl> {
        let long_url = self.value_of(Field::LongUrl).map(|_| &self.parsed.long_url);
        long_url.into_iter().chain(self.parsed.settings.destinations())
    }

    /// The link after the change.
    pub fn apply(&self, old: &Link) -> Result<Link, Problem> {
        self.apply_only(old, |_| true)
    }

    /// The link after a row of an update job. Chunks run in any order, but the file's last row must
    /// win. So a link remembers which row set each field, and an earlier row leaves that field alone.
    /// So does a replay of the same row, which would undo an edit that has come since.
    pub fn apply_row(&self, old: &Link, Origin { job, row }: Origin) -> Result<Link, Problem> {
        let same_job = old.last_update.filter(|last| last.job == job);
        let mut last = same_job.unwrap_or(LastUpdate { job, url_row: 0, expiry_row: 0 });
        let link = self.apply_only(old, |field| {
            let last_row = match field {
                Field::LongUrl => &mut last.url_row,
                Field::ExpiresAt => &mut last.expiry_row,
                _ => return false,
            };
            let is_later = row > *last_row;
            *last_row = row.max(*last_row);
            is_later
        })?;
        Ok(Link { last_update: Some(last), ..link })
    }

    /// Whether this row of an update job has been applied to the link.
    pub fn is_applied(link: &Link, Origin { job, row }: Origin) -> bool {
        link.last_update.is_some_and(|last| last.job == job && [last.url_row, last.expiry_row].contains(&row))
    }

    fn apply_only(&self, old: &Link, mut applies: impl FnMut(Field) -> bool) -> Result<Link, Problem> {
        let mut fields = old.clone().into_fields();
        for (field, value) in self.values.iter().filter(|(field, _)| applies(field.id)) {
            field.set(&mut fields, value.clone(), &DateStyle::default())?;
        }
        fields.settings.check()?;
        if let Some(hash) = &self.password_hash {
            fields.password_hash.clone_from(hash);
        }

        let mut link = old.with_fields(fields);
        if let Some(paused) = self.paused {
            link.state = if paused { LinkState::Paused } else { LinkState::Active };
        }
        if link.has_new_limit_since(old) {
            link.imported_spent = 0;
        }
        // Its key was computed from the old input, so it can no longer stand for either input.
        link.shareable &= link.has_same_input_as(old) && link.password_hash.is_none();
        Ok(link)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Code;
    use crate::api::LinkPatch;
    use crate::job::JobId;
    use crate::samples::{JOB, link};

    fn edit(patch: Value) -> Edit {
        let patch: LinkPatch = serde_json::from_value(patch).unwrap();
        Edit { paused: patch.paused, ..Edit::new(patch.values, &DateStyle::default()).unwrap() }
    }

    #[test]
    fn an_edit_sets_what_it_names_clears_what_is_null_and_leaves_the_rest() {
        let old = link(
            json!({"campaign": "spring", "title": "Old", "tags": ["a"], "maxClicks": 3, "utmTerm": "t"}),
        );
        let patch =
            json!({"title": "New", "tags": null, "expiresAt": "2040-01-01", "utmTerm": "", "utmSource": "s"});
        let expected = link(json!({
            "campaign": "spring", "title": "New", "maxClicks": 3, "expiresAt": "2040-01-02T00:00:00Z", "utmSource": "s",
        }));
        assert_eq!(edit(patch).apply(&old).unwrap(), expected);
    }

    #[test]
    fn only_a_change_to_the_input_stops_a_link_from_being_shared() {
        let old = link(json!({"ref": "a"}));
        let stays_shareable = |patch| edit(patch).apply(&old).unwrap().shareable;
        assert!(stays_shareable(json!({"title": "T", "tags": ["a"], "paused": true, "ref": "a"})));
        assert!(!stays_shareable(json!({"ref": "b"})));
        assert!(!stays_shareable(json!({"longUrl": "https://example.com/new"})));
        assert!(!stays_shareable(json!({"forwardQuery": true})));
        let with_password = Edit { password_hash: Some(Some("hash".into())), ..Edit::default() };
        assert!(!with_password.apply(&old).unwrap().shareable);

        let changed = edit(json!({"ref": "b"})).apply(&old).unwrap();
        assert!(!edit(json!({"ref": "a"})).apply(&changed).unwrap().shareable);
    }

    #[test]
    fn an_edit_is_checked_against_the_fields_that_it_leaves() {
        let old = link(json!({"notBefore": "2040-01-01"}));
        let refusal = edit(json!({"expiresAt": "2039-01-01"})).apply(&old).unwrap_err();
        assert_eq!(refusal.code, Code::InvalidField);
    }

    #[test]
    fn the_last_row_of_an_update_wins_each_field_in_whatever_order_rows_come() {
        let rows = [
            (1, edit(json!({"longUrl": "https://example.com/1", "expiresAt": "2040-01-01T00:00:00Z"}))),
            (2, edit(json!({"longUrl": "https://example.com/2"}))),
        ];
        let apply = |link: Link, (row, edit): &(u32, Edit)| {
            edit.apply_row(&link, Origin { job: JOB, row: *row }).unwrap()
        };
        let (forwards, backwards) =
            (rows.iter().fold(link(json!({})), apply), rows.iter().rev().fold(link(json!({})), apply));
        assert_eq!(forwards, backwards);
        assert_eq!(forwards.long_url.as_str(), "https://example.com/2");
        assert_eq!(forwards.settings.expires_at.unwrap().to_string(), "2040-01-01T00:00:00Z");

        let edited_since = edit(json!({"longUrl": "https://example.com/3"})).apply(&forwards).unwrap();
        assert_eq!(apply(edited_since.clone(), &rows[1]), edited_since, "a replay changes nothing");

        let next_job = Origin { job: JobId::from_bytes([8; 16]), row: 1 };
        assert_eq!(
            rows[0].1.apply_row(&forwards, next_job).unwrap().long_url.as_str(),
            "https://example.com/1"
        );
    }

    #[test]
    fn an_edit_lists_only_the_destinations_that_it_brings() {
        let patch = json!({"title": "T", "fallbackUrl": "https://example.com/f"});
        assert_eq!(
            Vec::from_iter(edit(patch).destinations().map(LongUrl::as_str)),
            ["https://example.com/f"]
        );
    }

    #[test]
    fn clicks_from_before_an_import_count_against_a_changed_limit_but_not_against_a_new_one() {
        let used_up = Link { imported_spent: 2, ..link(json!({"maxClicks": 2})) };
        let limit = |link: &Link, clicks: Value| edit(json!({"maxClicks": clicks})).apply(link).unwrap();
        assert_eq!(limit(&used_up, json!(5)).clicks_left(0), Some(3));
        assert_eq!(limit(&limit(&used_up, json!(null)), json!(2)).clicks_left(0), Some(2));
    }
}
