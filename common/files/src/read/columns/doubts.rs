//! Warnings about how a table's columns and the job's templates were understood.

use linkmill_model::fields::LinkField;
use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, Layout, Template, TemplatePart};
use linkmill_model::{Key, Warning, WarningCode};

use super::exports::{IMPORT_COLUMNS, is_harmless};
use super::list::{Column, Columns};
use crate::Input;
use crate::names::{URL_COLUMNS, normal};
use crate::read::checks::has_merge_tag;

pub fn doubts(layout: &Layout, columns: &Columns, input: &Input) -> Vec<Warning> {
    let unused = |test: &dyn Fn(&Column) -> bool| {
        let mut found = columns.free(test);
        found.retain(|&index| layout.uses().all(|(_, used)| used as usize != index));
        (!found.is_empty()).then(|| columns.list(&found))
    };
    let of_mode = match input.mode() {
        Mode::Create if columns.has(Field::Key) || layout.links.len() > 1 => None,
        Mode::Create => unused(&looks_like_keys).map(|names| {
            let message = format!("the links get generated keys, although {names} may hold custom ones: to use those, give keyColumn");
            WarningCode::KeyColumnUnused.because(message)
        }),
        Mode::Import => unused(&|column| !is_harmless(&column.normal) && column.filled().next().is_some()).map(|names| {
            let message = format!("nothing is imported from {names}: if one holds the links' click totals, rename it to clicks, and import again");
            WarningCode::ColumnsNotImported.because(message)
        }),
        Mode::Update => None,
    };
    let all = [guessed_destination(layout, columns, input), overridden_options(columns, input), of_mode];
    all.into_iter().chain(about_templates(layout)).flatten().collect()
}

fn looks_like_keys(column: &Column) -> bool {
    const PARTS: [&str; 8] =
        ["slug", "alias", "backhalf", "slashtag", "vanity", "shortcode", "shortkey", "shortname"];
    let name = column.normal.as_str();
    let is_custom =
        name.starts_with("custom") && ["url", "link", "path", "code"].iter().any(|end| name.ends_with(end));
    let is_named = matches!(name, "key" | "keyword")
        || (is_custom && !name.starts_with("customer"))
        || PARTS.iter().any(|part| name.contains(part));
    is_named && column.filled().any(|cell| Key::parse(cell).is_ok())
}

fn is_chosen(input: &Input, wanted: Field) -> bool {
    input.chosen_columns().any(|(field, _)| field == wanted)
}

fn guessed_destination(layout: &Layout, columns: &Columns, input: &Input) -> Option<Warning> {
    let index = layout.column_of(Field::LongUrl)? as usize;
    let of_imports =
        IMPORT_COLUMNS.iter().filter(|(field, _)| *field == Field::LongUrl).flat_map(|(_, names)| *names);
    let is_named = URL_COLUMNS.iter().chain(of_imports).any(|name| *name == columns.0[index].normal);
    let is_only = columns.0.len() == 1 && input.mode() == Mode::Create;
    (!is_named && !is_only && !is_chosen(input, Field::LongUrl)).then(|| {
        WarningCode::UrlColumnGuessed.because(format!(
            "{} was taken for the destination only because it holds URLs: give urlColumn to confirm that, or to for another page",
            columns.list(&[index])
        ))
    })
}

/// A CRM's `expires_at` may be that of a membership, and not meant for the link.
fn overridden_options(columns: &Columns, input: &Input) -> Option<Warning> {
    let options = input.options.link_values().ok()?;
    let overrides = |&field: &Field| {
        !matches!(field, Field::Campaign | Field::Tags)
            && !is_chosen(input, field)
            && options.iter().any(|(given, _)| *given == field)
    };
    let found =
        columns.matching(|column| column.fields.iter().any(overrides) && column.filled().next().is_some());
    let option = LinkField::of(*columns.0[*found.first()?].fields.first()?)?.name;
    Some(WarningCode::ColumnOverridesOption.because(format!(
        "rows with a cell in {} take that, and not the job's option, such as {option}: if it is only your data, give ignoreColumn",
        columns.list(&found)
    )))
}

fn about_templates(layout: &Layout) -> [Option<Warning>; 4] {
    let has_tag = |template: &Template| {
        template.0.iter().any(|part| matches!(part, TemplatePart::Text(text) if has_merge_tag(text)))
    };
    let mut templates = layout.links.iter().flat_map(|link| &link.template).chain(&layout.message);
    let lacks_link =
        |message: &Template| !message.0.iter().any(|part| matches!(part, TemplatePart::ShortUrl(_)));
    [
        templates.any(has_tag).then(|| {
            let message = "to or message holds another tool's merge tag, and it stays as it is; a cell is written {first_name}";
            WarningCode::MergeTag.because(message)
        }),
        layout.message.as_ref().is_some_and(lacks_link).then(|| {
            WarningCode::MessageWithoutLink.because("the message has no short URL in it: add {short_url}")
        }),
        layout.message.as_ref().is_some_and(has_text_glued_to_link).then(|| {
            WarningCode::TextAfterUrl.because("the message goes on straight after a short URL, which breaks the link: add a space")
        }),
        renamed_message_column(layout),
    ]
}

fn has_text_glued_to_link(Template(parts): &Template) -> bool {
    let parts: Vec<_> =
        parts.iter().filter(|part| !matches!(part, TemplatePart::Text(text) if text.is_empty())).collect();
    parts.windows(2).any(|pair| match pair {
        [TemplatePart::ShortUrl(_), TemplatePart::Text(text)] => {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
        }
        [first, _] => matches!(first, TemplatePart::ShortUrl(_)),
        _ => false,
    })
}

/// An SMS provider that is told to send the column `message` would send the CRM's notes.
fn renamed_message_column(layout: &Layout) -> Option<Warning> {
    let is_taken = layout.message.is_some() && layout.columns.iter().any(|name| normal(name) == "message");
    let message =
        "the file has a column message of its own, so the results have the text to send in linkmill_message";
    is_taken.then(|| WarningCode::ResultColumnRenamed.because(message))
}
