//! Taking rows as far as a worker would, short of writing anything.

use std::collections::BTreeMap;

use linkmill_model::api::{Preview, PreviewLink, PreviewRow};
use linkmill_model::fields::LinkField;
use linkmill_model::job::{FileReport, JobId, Manifest};
use linkmill_model::rows::{Row, Rows};
use linkmill_model::{
    AppliedRow, Creation, EarlierLink, Link, LinkId, Origin, Problem, RowAction, RowEdit, Rulebook, Warning,
};
use serde_json::json;

use crate::{interpret, templates};

const SHOWN_ROWS: usize = 10;
/// No link remembers a job with this id.
const NO_JOB: JobId = JobId::from_bytes([0; 16]);

/// Reads links from the store.
pub type LookUp<'a> = &'a mut dyn FnMut(&[LinkId]) -> Result<Vec<Option<Link>>, Problem>;

pub struct Rehearsal<'a> {
    rules: Rulebook<'a>,
    look_up: LookUp<'a>,
    preview: Preview,
    row_warnings: FileReport,
    /// The workspace's links that the present chunk names.
    links: BTreeMap<LinkId, Link>,
}

type Shown = (PreviewLink, Option<Warning>);

impl<'a> Rehearsal<'a> {
    pub fn new(rules: Rulebook<'a>, look_up: LookUp<'a>) -> Self {
        let (preview, row_warnings, links) = Default::default();
        Self { rules, look_up, preview, row_warnings, links }
    }

    pub fn finish(self) -> Preview {
        Preview { warnings: self.row_warnings.all_warnings(), ..self.preview }
    }

    pub fn add_chunk(&mut self, manifest: &Manifest, rows: &Rows) -> Result<(), Problem> {
        let actions: Vec<_> = rows.iter().map(|row| self.admitted(manifest, row)).collect();
        let ids: Vec<_> = actions.iter().flatten().flat_map(|action| self.links_named_in(action)).collect();
        let found = ids.iter().cloned().zip((self.look_up)(&ids)?).filter_map(|(id, link)| Some((id, link?)));
        self.links = found.filter(|(_, link)| link.group.workspace == *self.rules.workspace).collect();
        rows.iter().zip(actions).for_each(|(row, action)| self.add_row(manifest, row, action));
        Ok(())
    }

    fn admitted(&self, manifest: &Manifest, row: Row) -> Result<RowAction, Problem> {
        let mut action = interpret(manifest, row, self.rules.now)?;
        match &mut action {
            RowAction::Create(creation) => creation.admit(self.rules)?,
            RowAction::Update(edits) => edits.iter().try_for_each(|edit| edit.admit(self.rules))?,
        }
        Ok(action)
    }

    fn links_named_in(&self, action: &RowAction) -> Vec<LinkId> {
        let config = self.rules.config;
        match action {
            RowAction::Create(row) => {
                row.links.iter().filter_map(|link| link.earlier.as_ref()?.id(config)).collect()
            }
            RowAction::Update(edits) => edits.iter().map(|edit| edit.stored_id(config)).collect(),
        }
    }

    fn add_row(&mut self, manifest: &Manifest, row: Row, action: Result<RowAction, Problem>) {
        self.preview.checked += 1;
        let is_shown = self.preview.rows.len() < SHOWN_ROWS;
        let file_row = row.number.unwrap_or(self.preview.checked);
        let result = match action.and_then(|action| self.outcome_of(action, is_shown)) {
            Ok((links, warning)) => {
                warning.iter().for_each(|warning| self.row_warnings.count_row_warning(warning.code));
                PreviewRow { file_row, links, warning, ..PreviewRow::default() }
            }
            Err(problem) => PreviewRow { file_row, error: Some(problem), ..PreviewRow::default() },
        };
        if result.error.is_some() {
            self.preview.failing += 1;
            self.preview
                .failures
                .extend((self.preview.failing as usize <= SHOWN_ROWS).then(|| result.clone()));
        }
        if is_shown {
            let (layout, urls) = (&manifest.layout, result.links.iter().map(|link| link.short_url.clone()));
            let template = layout.message.as_ref().filter(|_| result.error.is_none());
            let draft = template.and_then(|template| templates::message(template, layout, row).ok());
            let message =
                draft.map(|draft| draft.with_urls(&Vec::from_iter(urls)).into()).unwrap_or_default();
            self.preview.rows.push(row.cells().map(str::to_owned).collect());
            self.preview.results.push(PreviewRow { message, ..result });
        }
    }

    fn outcome_of(
        &self,
        action: RowAction,
        is_shown: bool,
    ) -> Result<(Vec<PreviewLink>, Option<Warning>), Problem> {
        let (links, of_row): (Result<Vec<_>, _>, _) = match action {
            RowAction::Create(row) => {
                let to_check = row.links.iter().filter(|link| is_shown || link.earlier.is_some());
                (to_check.map(|link| self.new_link(link)).collect(), row.warning)
            }
            RowAction::Update(edits) => (edits.iter().map(|edit| self.edited_link(edit)).collect(), None),
        };
        let (links, warnings): (_, Vec<_>) = links?.into_iter().unzip();
        Ok((links, warnings.into_iter().flatten().next().or(of_row)))
    }

    fn new_link(&self, Creation { draft, earlier, .. }: &Creation) -> Result<Shown, Problem> {
        let Rulebook { config, workspace, key_length, .. } = self.rules;
        let kept = earlier.as_ref().and_then(|earlier| self.links.get_key_value(&earlier.id(config)?));
        kept.map_or(Ok(()), |(id, link)| EarlierLink::check(id, link, draft, workspace))?;
        let id = kept.map_or_else(|| draft.stand_in(key_length), |(id, _)| id.clone());
        let fields =
            draft.given_values().into_iter().map(|(field, value)| (field.name.to_owned(), json!(value)));
        let warning =
            kept.and_then(|(_, link)| link.warning_if_it_lacks(draft.title.as_deref(), &draft.tags));
        Ok((PreviewLink { short_url: config.site.short_url(&id), fields: fields.collect() }, warning))
    }

    /// With only the fields that would change.
    fn edited_link(&self, edit: &RowEdit) -> Result<Shown, Problem> {
        let (Rulebook { config, workspace, now, .. }, id) = (self.rules, edit.stored_id(self.rules.config));
        let old =
            self.links.get(&id).filter(|link| link.belongs_to(workspace)).ok_or_else(|| edit.not_found())?;
        let AppliedRow { link, warning, .. } =
            edit.apply(old, Origin { job: NO_JOB, row: 1 }, config, now)?;
        let changes = edit.changes(old, &link).into_iter();
        let fields =
            changes.filter_map(|(field, value)| Some((LinkField::of(field)?.name.to_owned(), json!(value))));
        Ok((PreviewLink { short_url: config.site.short_url(&id), fields: fields.collect() }, warning))
    }
}
