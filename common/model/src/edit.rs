//! Changing a link.

use crate::dates::DateStyle;
use crate::fields::{FieldValue, FieldValues, LinkField};
use crate::rows::Field;
use crate::{Draft, EditHistory, Link, LinkState, LongUrl, Problem, Time};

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

/// A link's editable values, to compare an edit's with.
pub(crate) struct CurrentValues {
    fields: Draft,
    is_paused: bool,
}

impl CurrentValues {
    pub fn of(link: &Link) -> Self {
        Self { fields: link.clone().into_fields(), is_paused: link.state == LinkState::Paused }
    }

    pub fn get(&self, field: Field) -> FieldValue<'_> {
        match field {
            Field::Paused => self.is_paused.into(),
            _ => LinkField::of(field).map_or(FieldValue::Null, |field| field.in_draft(&self.fields)),
        }
    }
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

    /// All that it sets, but the password.
    pub fn values(&self) -> impl Iterator<Item = (Field, FieldValue<'_>)> {
        let fields = self.values.iter().map(|(field, _)| (field.id, field.in_draft(&self.parsed)));
        fields.chain(self.paused.map(|paused| (Field::Paused, paused.into())))
    }

    /// The same change, but its tags join those of the link. Only a tag that begins with one of `replaced` goes.
    pub(crate) fn adding_tags_to(&self, link: &Link, replaced: &[String]) -> Result<Self, Problem> {
        let (mut edit, added) = (self.clone(), &self.parsed.tags);
        let stays =
            |tag: &&String| added.contains(tag) || !replaced.iter().any(|start| tag.starts_with(start));
        for (field, value) in edit.values.iter_mut().filter(|(field, _)| field.id == Field::Tags) {
            *value = FieldValue::Tags(link.tags.iter().filter(stays).chain(added).cloned().collect());
            field.set(&mut edit.parsed, value.clone(), &DateStyle::default())?;
        }
        Ok(edit)
    }

    /// The URLs that this change brings in.
    pub fn destinations(&self) -> impl Iterator<Item = &LongUrl> {
        let long_url =
            self.values().any(|(field, _)| field == Field::LongUrl).then_some(&self.parsed.long_url);
        long_url.into_iter().chain(self.parsed.settings.destinations())
    }

    /// The link after the change.
    pub fn apply(&self, old: &Link, now: Time) -> Result<Link, Problem> {
        self.apply_only(old, now, |_| true)
    }

    /// It gives a link equal to `old` if the fields that are `wanted` have their values already.
    pub(crate) fn apply_only(
        &self,
        old: &Link,
        now: Time,
        wanted: impl Fn(Field) -> bool,
    ) -> Result<Link, Problem> {
        let before = CurrentValues::of(old);
        let mut fields = before.fields.clone();
        for (field, value) in self.values.iter().filter(|(field, _)| wanted(field.id)) {
            field.set(&mut fields, value.clone(), &DateStyle::default())?;
        }
        fields.settings.check()?;
        if let Some(hash) = &self.password_hash {
            fields.password_hash.clone_from(hash);
        }

        let mut link = old.with_fields(fields);
        if let Some(paused) = self.paused.filter(|_| wanted(Field::Paused)) {
            link.state = if paused { LinkState::Paused } else { LinkState::Active };
        }
        if link == *old {
            return Ok(link);
        }
        if link.has_new_limit_since(old) {
            link.imported_spent = 0;
        }
        // Its key was computed from the old input, so it can no longer stand for either input.
        link.shareable &= link.has_same_input_as(old) && link.password_hash.is_none();

        let changed = self.values().filter(|(field, value)| wanted(*field) && *value != before.get(*field));
        let unedited = || Box::new(EditHistory { updated_at: old.created_at, replaced: Vec::new() });
        let replaced = changed.map(|(field, _)| (field, before.get(field)));
        link.history.get_or_insert_with(unedited).add_edit(now, replaced);
        Ok(link)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Code;
    use crate::samples::{NOW, edit, link};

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
        let edited = edit(patch).apply(&old, NOW).unwrap();
        assert!(edited.updated_at() > old.updated_at());
        assert_eq!(Link { history: None, ..edited }, Link { shareable: false, ..expected });
        assert_eq!(edit(json!({"title": "Old", "paused": false})).apply(&old, NOW).unwrap(), old);
    }

    #[test]
    fn only_a_change_to_the_input_stops_a_link_from_being_shared() {
        let old = link(json!({"ref": "a"}));
        let stays_shareable = |patch| edit(patch).apply(&old, NOW).unwrap().shareable;
        assert!(stays_shareable(json!({"title": "T", "tags": ["a"], "paused": true, "ref": "a"})));
        assert!(!stays_shareable(json!({"ref": "b"})));
        assert!(!stays_shareable(json!({"longUrl": "https://example.com/new"})));
        assert!(!stays_shareable(json!({"forwardQuery": true})));
        let with_password = Edit { password_hash: Some(Some("hash".into())), ..Edit::default() };
        assert!(!with_password.apply(&old, NOW).unwrap().shareable);

        let changed = edit(json!({"ref": "b"})).apply(&old, NOW).unwrap();
        assert!(!edit(json!({"ref": "a"})).apply(&changed, NOW).unwrap().shareable);
    }

    #[test]
    fn an_edit_is_checked_against_the_fields_that_it_leaves() {
        let old = link(json!({"notBefore": "2040-01-01"}));
        let refusal = edit(json!({"expiresAt": "2039-01-01"})).apply(&old, NOW).unwrap_err();
        assert_eq!(refusal.code, Code::InvalidField);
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
        let limit = |link: &Link, clicks: Value| edit(json!({"maxClicks": clicks})).apply(link, NOW).unwrap();
        assert_eq!(limit(&used_up, json!(5)).clicks_left(0), Some(3));
        assert_eq!(limit(&limit(&used_up, json!(null)), json!(2)).clicks_left(0), Some(2));
    }
}
