//! What a row of an update job does to a link.

use crate::edit::CurrentValues;
use crate::fields::{FieldValue, LinkField};
use crate::rows::Field;
use crate::{
    Code, Edit, FileAge, LastUpdate, Link, LinkId, Origin, Problem, Rulebook, SiteConfig, Time, Warning,
    WarningCode, quote,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowEdit {
    /// Its domain is as the row named it.
    pub link: LinkId,
    pub edit: Edit,
    /// If we wrote the row's file, most of its cells are not requests, but only what the link was. `None` if
    /// the job may undo edits.
    pub file_age: Option<FileAge>,
    /// The fields that the job's options set, which are requests in any file.
    pub from_options: Vec<Field>,
    /// Set if only options give the tags, which then join the link's. Each of these, such as `store:`, begins
    /// the tags that a tag column replaces.
    pub tags_replaced: Option<Vec<String>>,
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

    pub fn stored_id(&self, config: &SiteConfig) -> LinkId {
        LinkId { domain: config.site.stored_form(self.link.domain.clone()), key: self.link.key.clone() }
    }

    pub fn not_found(&self) -> Problem {
        Code::LinkNotFound.because(format!("the workspace has no link {}", quote(self.link.key.as_str())))
    }

    /// The values that applying it has given the link.
    pub fn changes(&self, old: &Link, new: &Link) -> Vec<(Field, FieldValue<'static>)> {
        let (before, after) = (CurrentValues::of(old), CurrentValues::of(new));
        let changed =
            self.edit.values().map(|(field, _)| field).filter(|&field| before.get(field) != after.get(field));
        changed.map(|field| (field, after.get(field).into_owned())).collect()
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
        self.refuse_url_from_damaged_ref(old)?;
        let with_old_tags =
            self.tags_replaced.as_ref().map(|starts| self.edit.adding_tags_to(old, starts)).transpose()?;
        let (edit, current) = (with_old_tags.as_ref().unwrap_or(&self.edit), CurrentValues::of(old));
        let (mut to_set, mut outdated, mut put_back) = (Vec::new(), Vec::new(), Vec::new());
        for (field, value) in edit.values() {
            if last.row_of(field) >= origin.row || self.is_artefact(field, &value, old, config) {
                continue;
            }
            let is_first_change = last.row_of(field) == 0 && value != current.get(field);
            let had_it_after = |age| {
                is_first_change
                    && old.history.as_ref().is_some_and(|edits| edits.has_replaced(field, &value, age))
            };
            if self.age_of_cell(field).is_some_and(had_it_after) {
                outdated.push(field);
                continue;
            }
            // Results can be cut down until they look like a file of the user's own.
            put_back.extend(
                (self.file_age == Some(FileAge::Unknown) && had_it_after(FileAge::Creation)).then_some(field),
            );
            last.set_row_of(field, origin.row);
            to_set.push(field);
        }
        let link = edit.apply_only(old, now, |field| to_set.contains(&field))?;
        if link != *old {
            last.changed_by = origin.row;
        }
        let has_changed = last.changed_by == origin.row;
        Ok(AppliedRow {
            link: Link { last_update: Some(last), ..link },
            has_changed,
            warning: later_edit_kept(&outdated).or_else(|| edit_undone(&put_back)),
        })
    }

    /// Whether an earlier start of its chunk has applied this row to the link.
    pub fn is_applied(&self, link: &Link, Origin { job, row }: Origin) -> bool {
        let last = LastUpdate::of_job(job, link.last_update.as_ref());
        self.edit.values().any(|(field, _)| last.row_of(field) == row)
    }

    fn age_of_cell(&self, field: Field) -> Option<FileAge> {
        self.file_age.filter(|age| *age != FileAge::Unknown && !self.from_options.contains(&field))
    }

    /// A template would put what is left of the ref into the URL, and the link would lead to another customer.
    fn refuse_url_from_damaged_ref(&self, link: &Link) -> Result<(), Problem> {
        let text_of = |wanted| {
            self.edit
                .values()
                .find(|(field, _)| *field == wanted)
                .and_then(|(_, value)| Some(value.text()?.to_owned()))
        };
        if self.from_options.contains(&Field::LongUrl)
            && let (Some(cell), Some(own)) = (text_of(Field::Ref), link.reference.as_deref())
            && cell != own
            && is_same_number(&cell, own)
            && text_of(Field::LongUrl).is_some_and(|url| url.replace("%2B", "+").contains(&cell))
        {
            let message = format!(
                "the ref is {} here and {} on the link, so a spreadsheet has probably changed the file's numbers: \
                 download the results again, as xlsx if you edit them",
                quote(&cell),
                quote(own)
            );
            return Err(Code::InvalidField.because(message).with_field("ref"));
        }
        Ok(())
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

/// `None` if there are none.
fn names_of(fields: &[Field]) -> Option<String> {
    let names: Vec<_> = fields.iter().filter_map(|&field| Some(LinkField::of(field)?.name)).collect();
    (!names.is_empty()).then(|| names.join(" and "))
}

fn later_edit_kept(fields: &[Field]) -> Option<Warning> {
    let message = format!("the link keeps its {}, edited since this file was written", names_of(fields)?);
    Some(WarningCode::LaterEditKept.because(message))
}

fn edit_undone(fields: &[Field]) -> Option<Warning> {
    let message = format!("the link has the {} again that it had before an edit", names_of(fields)?);
    Some(WarningCode::EditUndone.because(message))
}

#[cfg(test)]
mod tests;
