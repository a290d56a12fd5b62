//! Which column is which of a link's fields, in each mode.

use linkmill_model::fields::LinkField;
use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, FileKind};
use linkmill_model::{Code, Problem, quote};

use super::exports::{IMPORT_COLUMNS, KUTT, OUR_EXPORT, exporter, is_harmless, restriction};
use super::list::{Column, Columns};
use crate::Input;
use crate::input::filled;
use crate::names::{URL_COLUMNS, column_option, link_field};
use crate::read::earlier::Earlier;

/// What was assigned stays after an error.
pub fn assign(columns: &mut Columns, input: &Input, earlier: &Earlier) -> Result<(), Problem> {
    for name in filled(&input.options.ignore_column) {
        let index = columns.find("ignoreColumn", name)?;
        columns.0[index].is_ignored = true;
    }
    for (field, name) in input.chosen_columns() {
        let index = columns.find(column_option(field).unwrap_or_default(), name)?;
        columns.0[index].fields.push(field);
    }
    match input.mode() {
        Mode::Create => for_create(columns, input, earlier.kind),
        Mode::Update => for_update(columns, input, earlier),
        Mode::Import => for_import(columns),
    }
}

fn for_create(columns: &mut Columns, input: &Input, kind: FileKind) -> Result<(), Problem> {
    if kind != FileKind::OurResults {
        refuse_export(input, exporter(|name| columns.has_name(name)))?;
    }
    refuse_single_link_fields(columns)?;
    by_name(columns, |field| field != Field::LongUrl)?;
    if input.lists_links() {
        return Ok(());
    }
    // A lone column is a list of URLs, however bad its first ones are.
    if columns.0.len() == 1 {
        columns.assign_to_only(Field::LongUrl, &columns.free(|_| true))?;
    }
    find_urls(columns)?;
    require(
        columns,
        &[Field::LongUrl],
        "holds URLs: give to with the page that every row leads to, or urlColumn",
    )
}

/// As new links, an export's rows would lose their keys, their clicks and their restrictions.
pub fn refuse_export(input: &Input, exporter: Option<&str>) -> Result<(), Problem> {
    let Some(product) = exporter.filter(|_| input.options.new_links != Some(true)) else { return Ok(()) };
    let message = format!(
        "the file is an export of {product}: send it with mode=import to keep its keys and clicks, mode=update to \
         change links that are here already, or newLinks=true for new keys"
    );
    Err(Code::IsAnExport.because(message).with_field("mode"))
}

fn for_update(columns: &mut Columns, input: &Input, earlier: &Earlier) -> Result<(), Problem> {
    refuse_single_link_fields(columns)?;
    let is_editable =
        |field| field != Field::LongUrl && LinkField::of(field).is_some_and(LinkField::is_editable);
    by_name(columns, is_editable)?;
    columns.assign_first(Field::Paused, &["paused"]);
    if earlier.kind == FileKind::OurExport {
        columns.assign_first(Field::UpdatedAt, &["updatedat"]);
    }
    // In results, a row that failed has no short URL, and its key may be another link's.
    if !earlier.names_links {
        find_links_to_update(columns)?;
    }
    if !input.lists_links() && !earlier.has_labels() {
        find_urls(columns)?;
    }
    Ok(())
}

fn find_links_to_update(columns: &mut Columns) -> Result<(), Problem> {
    if !columns.has(Field::Key) {
        columns.assign_first(Field::ShortUrl, &["shorturl", "shortlink"]);
    }
    by_name(columns, |field| matches!(field, Field::Key | Field::Domain))?;
    // A column named `key` may be the caller's own. It counts as the link's only if nothing else names links.
    if columns.with(Field::ShortUrl).is_none_or(|column| column.filled().next().is_none()) {
        columns.assign_first(Field::Key, &["key"]);
    }
    if columns.with(Field::Key).is_some_and(|column| column.normal == "key") {
        columns.assign_first(Field::Domain, &["domain"]);
    }
    require(
        columns,
        &[Field::Key, Field::ShortUrl],
        "says which link to update: add short_url, or give keyColumn",
    )
}

fn for_import(columns: &mut Columns) -> Result<(), Problem> {
    if columns.has_names(KUTT) {
        columns.assign_first(Field::Key, &["address"]);
        columns.assign_first(Field::Title, &["description"]);
    }
    if columns.has_names(OUR_EXPORT) {
        columns.assign_first(Field::Label, &["label"]);
    }
    for (field, names) in IMPORT_COLUMNS {
        columns.assign_first(field, names);
    }
    if !columns.has(Field::ShortUrl) {
        // YOURLS's export plugin calls the key `source`. In other files that column says where visitors
        // came from.
        columns.assign_first(Field::Key, &["source"]);
    }
    by_name(columns, |field| field != Field::Unique)?;
    columns.assign_first(Field::Title, &["comment"]);
    for index in columns.free(|column| !is_harmless(&column.normal)) {
        let column = &mut columns.0[index];
        column.fields.extend(restriction(&column.normal));
    }
    require(
        columns,
        &[Field::Key, Field::ShortUrl, Field::CustomUrl],
        "holds the links' keys or short URLs: give keyColumn",
    )?;
    find_urls(columns)?;
    require(columns, &[Field::LongUrl], "holds URLs: give urlColumn")
}

fn refuse_single_link_fields(columns: &Columns) -> Result<(), Problem> {
    let refusal = |column: &Column| match column.normal.as_str() {
        _ if column.is_ignored => None,
        "password" => Some("a bulk job cannot set passwords, and its links would be open to all"),
        "callbackurl" => Some("rows have no callbacks of their own; the job has the option callbackUrl"),
        _ => None,
    };
    let Some((name, why)) = columns.0.iter().find_map(|column| Some((column.name, refusal(column)?))) else {
        return Ok(());
    };
    let message =
        format!("remove the column {}, or give ignoreColumn if it is only your data: {why}", quote(name));
    Err(Code::InvalidField.because(message).with_field("ignoreColumn"))
}

fn by_name(columns: &mut Columns, applies: impl Fn(Field) -> bool) -> Result<(), Problem> {
    let named: Vec<_> = columns.0.iter().filter_map(|column| link_field(&column.normal)).collect();
    for field in named {
        if applies(field) && !columns.has(field) {
            columns
                .assign_to_only(field, &columns.free(|column| link_field(&column.normal) == Some(field)))?;
        }
    }
    Ok(())
}

fn find_urls(columns: &mut Columns) -> Result<(), Problem> {
    if columns.has(Field::LongUrl) {
        return Ok(());
    }
    let is_named = |column: &Column| URL_COLUMNS.contains(&column.normal.as_str());
    let is_other =
        |column: &Column| matches!(column.normal.as_str(), "domain" | "shorturl" | "fallbackurl" | "aliases");
    let exact = columns.free(|column| column.normal == "longurl");
    let named = columns.free(is_named);
    let both = columns.free(|column| is_named(column) && (column.holds_urls() || column.holds_hyperlinks()));
    let mut holding = columns.free(|column| !is_other(column) && column.holds_urls());
    // A CRM links each name to its record, so hyperlinks count only where no cell shows a URL.
    if holding.is_empty() {
        holding = columns.free(|column| !is_other(column) && column.holds_hyperlinks());
    }
    let found = match named[..] {
        _ if !exact.is_empty() => exact,
        _ if !both.is_empty() => both,
        [only] if columns.0[only].normal == "url" => named,
        // A `destination` may be a town, and a `target` an audience.
        _ => [named, holding].concat(),
    };
    columns.assign_to_only(Field::LongUrl, &found)
}

/// The problem names the option that picks the first of these fields.
fn require(columns: &Columns, any_of: &[Field], what: &str) -> Result<(), Problem> {
    if any_of.iter().any(|&field| columns.has(field)) {
        return Ok(());
    }
    let problem =
        Code::ColumnMissing.because(format!("no column {what}; the file has {}", columns.list_all()));
    let option = any_of.iter().find_map(|&field| column_option(field));
    Err(Problem { field: option.map(str::to_owned), ..problem })
}
