//! A row that changes an existing link.

use linkmill_model::dates::DayEdge;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Defaults, Domain, Edit, Key, LinkId, LongUrl, Order, Problem};

use super::cells::{Cells, split_short_url};

pub fn order(cells: &Cells, defaults: &Defaults) -> Result<Order, Problem> {
    let link = link(cells, defaults)?;
    let long_url = cells.get(Field::LongUrl).map(LongUrl::parse).transpose()?;
    let expires_at = match cells.get(Field::ExpiresAt) {
        Some(_) if cells.never_expires() => Some(None),
        Some(text) => Some(Some(defaults.dates.parse("expiresAt", text, DayEdge::End)?)),
        None => defaults.expires_at.map(Some),
    };
    Ok(Order::Update { link, edit: Box::new(Edit::of_row(long_url, expires_at)) })
}

fn link(cells: &Cells, defaults: &Defaults) -> Result<LinkId, Problem> {
    if let Some(short_url) = cells.get(Field::ShortUrl) {
        let (host, key) = split_short_url(short_url)?;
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
