//! A row that asks for new links.

use linkmill_model::fields::{FieldValue, LinkField};
use linkmill_model::rows::{Field, FileKind, RowLink};
use linkmill_model::{Creation, Defaults, Draft, EarlierLink, Problem, ShortUrl};

use super::cells::{Cells, of_link};

pub fn links_of(cells: &Cells, defaults: &Defaults) -> Result<Vec<Creation>, Problem> {
    let mut values = cells.link_values(|_| true)?;
    cells.add_tags(&mut values, &defaults.tags);
    let creation = |index: usize, draft: Draft| {
        let is_from_results = cells.layout.kind == FileKind::OurResults;
        let named = cells.earlier_short_url(index).and_then(|url| ShortUrl::link_id(url).ok());
        Creation {
            draft,
            aliases: Vec::new(),
            earlier: named.map(|named| EarlierLink { named, is_from_results }),
        }
    };
    if cells.layout.links.is_empty() {
        return Ok(vec![creation(0, Draft::new(values, defaults)?)]);
    }
    let draft = |link: &RowLink| {
        let (url, mut values) = (FieldValue::Text(cells.destination(link)?), values.clone());
        values.extend(LinkField::of(Field::LongUrl).map(|field| (field, url)));
        let draft = Draft::new(values, defaults)?;
        Ok(Draft { label: link.label.clone().or(draft.label), ..draft })
    };
    let links = cells.layout.links.iter().enumerate();
    links.map(|(index, link)| Ok(creation(index, draft(link).map_err(|why| of_link(link, why))?))).collect()
}
