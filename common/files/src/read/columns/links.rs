//! The options that read columns without giving them a field's meaning: a row's links, its message and its tags.

use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, Layout, RowLink, Template, TemplatePart};
use linkmill_model::{Code, LinkLabel, Problem, limits, quote};

use super::list::Columns;
use crate::Input;
use crate::input::filled;
use crate::names::normal;
use crate::read::earlier::Earlier;
use crate::result_columns::short_url_name;
use crate::templates::{Piece, ToOption, pieces};

fn invalid<T>(option: &str, message: impl Into<String>) -> Result<T, Problem> {
    Err(Code::InvalidField.because(message).with_field(option))
}

/// The layout must have its columns' names and meanings already.
pub fn bind_templates(
    layout: &mut Layout,
    columns: &Columns,
    input: &Input,
    earlier: &Earlier,
) -> Result<(), Problem> {
    let is_update_by_labels = input.mode() == Mode::Update && earlier.has_labels();
    if input.lists_links() || is_update_by_labels {
        layout.fields.retain(|(field, _)| *field != Field::LongUrl);
        layout.links = listed_links(layout, columns, input)?;
        match input.mode() {
            Mode::Create => check_new_links(layout)?,
            Mode::Update => layout.links = links_to_update(layout, earlier)?,
            Mode::Import => {
                return invalid("to", "an import takes each link's one destination from its file");
            }
        }
    }
    for name in filled(&input.options.tag_column) {
        let column = columns.find("tagColumn", name)? as u32;
        // The option's spelling is used, so that the tags are the same however a file spells its header.
        let prefix = if name.parse::<usize>().is_ok() { layout.name_of(column) } else { name };
        layout.tag_columns.push((prefix.to_owned(), column));
    }
    bind_message(layout, columns, input)
}

fn listed_links(layout: &Layout, columns: &Columns, input: &Input) -> Result<Vec<RowLink>, Problem> {
    let mut links = Vec::new();
    for text in filled(&input.options.to) {
        let to = ToOption::parse(text)?;
        let template = bind(to.pieces()?, |name| Ok(TemplatePart::Cell(columns.find("to", name)? as u32)))?;
        links.push(RowLink { label: to.label, column: None, template: Some(template) });
    }
    for name in filled(&input.options.url_column) {
        let column = columns.find("urlColumn", name)? as u32;
        let label = label_of_column(layout.name_of(column)).map_err(|problem| {
            let message = format!("a link's label is its column's name, so rename that column: {problem}");
            problem.code.because(message).with_field("urlColumn")
        })?;
        links.push(RowLink { label: Some(label), column: Some(column), template: None });
    }
    if links.len() > limits::ROW_LINKS {
        return invalid("to", format!("a row has {} links at most", limits::ROW_LINKS));
    }
    let names: Vec<_> =
        links.iter().map(|link| link.label.as_ref().map(|label| normal(label.as_str()))).collect();
    let is_ambiguous =
        |(index, name): (usize, &Option<String>)| name.is_none() || names[..index].contains(name);
    if links.len() > 1 && names.iter().enumerate().any(is_ambiguous) {
        return invalid(
            "to",
            "each of a row's links needs a label of its own, as in to=hero=https://example.com/",
        );
    }
    Ok(links)
}

/// `Hero URL` gives `hero_url`.
fn label_of_column(name: &str) -> Result<LinkLabel, Problem> {
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    LinkLabel::parse(&words.join("_").to_lowercase())
}

fn check_new_links(layout: &Layout) -> Result<(), Problem> {
    let in_the_way = [
        (Field::Key, layout.links.len() > 1, "a row's several links take generated keys"),
        (Field::Label, layout.labels().next().is_some(), "the options give the links their labels"),
    ];
    for (field, applies, why) in in_the_way {
        if let Some(column) = layout.column_of(field).filter(|_| applies) {
            let name = quote(layout.name_of(column));
            return invalid(
                "ignoreColumn",
                format!("{why}, so the column {name} cannot be used: give ignoreColumn for it"),
            );
        }
    }
    Ok(())
}

/// An update changes all the links that its results have. Those that no option names take their destination
/// from the column that has their label's name, if there is one.
fn links_to_update(layout: &Layout, earlier: &Earlier) -> Result<Vec<RowLink>, Problem> {
    let labels = earlier.labels();
    if let Some(unknown) = layout.links.iter().find(|link| !labels.contains(&link.label)) {
        let known: Vec<_> = labels.iter().map(|label| short_url_name(label.as_ref())).collect();
        let wanted = short_url_name(unknown.label.as_ref());
        return invalid("to", format!("the file has no {wanted} to update, only {}", known.join(", ")));
    }
    let link = |label: Option<LinkLabel>| {
        let has_label =
            |&column: &u32| label.is_some() && label_of_column(layout.name_of(column)).ok() == label;
        let listed = layout.links.iter().find(|link| link.label == label).cloned();
        let column = (0..layout.columns.len() as u32).find(has_label);
        listed.unwrap_or(RowLink { label, column, template: None })
    };
    Ok(labels.into_iter().map(link).collect())
}

/// The layout must have its links already.
pub fn bind_message(layout: &mut Layout, columns: &Columns, input: &Input) -> Result<(), Problem> {
    match (input.options.max_segments, input.message()) {
        (Some(0), _) => return invalid("maxSegments", "maxSegments must be 1 or more"),
        (Some(_), None) => return invalid("maxSegments", "maxSegments needs a message"),
        (Some(_), _) if input.mode() == Mode::Update => {
            return invalid("maxSegments", "maxSegments is for new links");
        }
        _ => {}
    }
    let Some(text) = input.message() else { return Ok(()) };
    let mut short_urls: Vec<_> = layout.labels().map(Some).map(short_url_name).collect();
    short_urls.extend(short_urls.is_empty().then(|| short_url_name(None)));
    let part =
        |name: &str| match short_urls.iter().position(|known| normal(known) == normal(name)) {
            Some(link) => Ok(TemplatePart::ShortUrl(link as u32)),
            None => columns.find("message", name).map(|column| TemplatePart::Cell(column as u32)).map_err(
                |problem| Problem {
                    message: format!("{problem}; its links are {{{}}}", short_urls.join("}, {")),
                    ..problem
                },
            ),
        };
    layout.message = Some(bind(pieces("message", text)?, part)?);
    Ok(())
}

fn bind(
    pieces: Vec<Piece>,
    part_named: impl Fn(&str) -> Result<TemplatePart, Problem>,
) -> Result<Template, Problem> {
    let part = |piece| match piece {
        Piece::Text(text) => Ok(TemplatePart::Text(text)),
        Piece::Name(name) => part_named(name),
    };
    pieces.into_iter().map(part).collect::<Result<_, _>>().map(Template)
}
