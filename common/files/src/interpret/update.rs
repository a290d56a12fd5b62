//! A row that changes an existing link.

use linkmill_model::fields::LinkField;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Defaults, Domain, Edit, Key, LinkId, Problem, RowAction};

use super::cells::{Cells, host_and_key};

pub fn action(cells: &Cells, defaults: &Defaults) -> Result<RowAction, Problem> {
    let link = link(cells, defaults)?;
    let mut values = cells.link_values(|field| matches!(field, Field::LongUrl | Field::ExpiresAt))?;
    if let (None, Some(expiry)) = (cells.get(Field::ExpiresAt), defaults.expires_at) {
        values.extend(LinkField::of(Field::ExpiresAt).map(|field| (field, expiry.into())));
    }
    Ok(RowAction::Update { link, edit: Box::new(Edit::new(values, &defaults.dates)?) })
}

fn link(cells: &Cells, defaults: &Defaults) -> Result<LinkId, Problem> {
    if let Some(short_url) = cells.get(Field::ShortUrl) {
        let (host, key) = host_and_key(short_url)?;
        return Ok(LinkId { domain: Domain::parse(host)?, key });
    }
    let key =
        cells.get(Field::Key).ok_or_else(|| Code::LinkNotFound.because("the row has no short URL or key"))?;
    let named = cells.get(Field::Domain).map(Domain::parse).transpose()?;
    Ok(LinkId {
        domain: named.or_else(|| defaults.domain.clone()).unwrap_or(Domain::DEFAULT),
        key: Key::parse(key)?,
    })
}
