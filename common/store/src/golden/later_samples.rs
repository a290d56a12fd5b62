//! The same records with the fields and variants that templates, labels and reports have added.

use linkmill_model::job::{FileReport, Job, Manifest, Mode, Outcome, RowStatus, Task};
use linkmill_model::rows::*;
use linkmill_model::*;

use super::samples::*;

fn hero() -> Option<LinkLabel> {
    LinkLabel::parse("hero").ok()
}

pub fn labelled_draft() -> Draft {
    let mut draft = Draft { label: hero(), key_prefix: Some("ACME/".into()), ..draft() };
    draft.settings.confirm = true;
    draft.imported.iter_mut().for_each(|imported| imported.is_from_linkmill = true);
    draft
}

pub fn edited_link() -> Link {
    let replaced = vec![ReplacedValue { field: Field::Title, digest: [1, 2, 3, 4], until: NOW }];
    let last_update =
        LastUpdate { other_rows: vec![(Field::Title, 6)], changed_by: 6, ..LastUpdate::of_job(JOB, None) };
    Link {
        last_update: Some(last_update),
        history: Some(Box::new(EditHistory { updated_at: LATER, replaced })),
        ids: vec![link_id(), LinkId { domain: Domain::DEFAULT, ..link_id() }],
        ..Link::new(labelled_draft(), workspace(), Origin { job: JOB, row: 7 }, 5000, LATER)
    }
}

pub fn manifest_with_templates() -> Manifest {
    use Field::{Confirm, KeyPrefix, Label, Message, TagColumn, To, UpdatedAt};
    let fields = [Label, KeyPrefix, Confirm, UpdatedAt, To, Message, TagColumn];
    assert_eq!(manifest().layout.fields.len() + fields.len(), Field::COUNT);
    let template =
        Template(vec![TemplatePart::Text("Hi".into()), TemplatePart::Cell(1), TemplatePart::ShortUrl(2)]);
    let layout = Layout {
        columns: vec!["url".into()],
        fields: fields.into_iter().zip(0..).collect(),
        links: vec![RowLink { label: hero(), column: Some(3), template: Some(template.clone()) }],
        message: Some(template),
        tag_columns: vec![("store".into(), 4)],
        kind: FileKind::OurExport,
        dialect: Dialect { delimiter: b';', is_utf16: true },
        sheet: Some("May".into()),
    };
    let Draft { tags, key_prefix, settings, .. } = labelled_draft();
    let Settings { fallback_url, max_clicks, not_before, confirm, rules, .. } = settings;
    let defaults = Defaults {
        tags,
        key_prefix,
        fallback_url,
        max_clicks,
        not_before,
        confirm,
        rules,
        ..Defaults::default()
    };
    Manifest { layout, defaults, max_segments: Some(2), undo_edits: true, ..manifest() }
}

pub fn rows_sent_again() -> Rows {
    let (mut rows, short_urls) = (Rows::default(), vec!["https://go.example/a".into()]);
    let earlier = Some(EarlierResult { short_urls, was_updated: true });
    rows.push(["007"], RowFacts { number: Some(2), problem: None, earlier });
    rows
}

/// Written out on purpose: both enums are stored by position, and this pins their order.
pub fn detailed_outcomes() -> Vec<Outcome> {
    use RowStatus::*;
    use WarningCode::*;
    let codes = [
        MergeTag,
        TextAfterUrl,
        UrlColumnGuessed,
        KeyColumnUnused,
        ColumnOverridesOption,
        ColumnsNotImported,
        MessageWithoutLink,
        SheetSkipped,
        HyperlinkDiffers,
        ExportIncomplete,
        TitleOrTagsDiffer,
        LaterEditKept,
        KeyNotImported,
        CreationDateUnreadable,
        EditUndone,
        StillRedirects,
        ResultColumnRenamed,
    ];
    let statuses = [Created, Existing, Updated, Failed, Canceled, Unchanged].into_iter().cycle();
    let outcome = |(code, status): (WarningCode, _)| Outcome::Detailed {
        status,
        links: vec![link_id()],
        warning: Some(code.because("hm")),
    };
    codes.into_iter().zip(statuses).map(outcome).collect()
}

pub fn job_with_report() -> Job {
    let mut job = job(Task::Rows { mode: Mode::Update, columns: Vec::new() });
    job.report = Some(Box::new(FileReport {
        options: Some("{}".into()),
        sheet: Some("May".into()),
        warnings: vec![WarningCode::MergeTag.because("hm")],
        row_warnings: Vec::new(),
    }));
    job.finish(1, &detailed_outcomes()[5..6], LATER);
    job
}
