//! The short URLs that an imported link has had. Each must go on working.

use linkmill_model::rows::Field;
use linkmill_model::{Code, Domain, Key, LongUrl, Problem, ShortUrl, Warning, WarningCode, limits};
use percent_encoding::percent_decode_str;

use super::cells::Cells;
use crate::values::split_tags;

#[derive(PartialEq)]
pub struct Address {
    pub host: Option<Domain>,
    pub key: Key,
}

pub struct Addresses {
    /// The one that the row's result names.
    pub first: Address,
    pub others: Vec<Address>,
    /// Says why one of them is left out.
    pub warning: Option<Warning>,
}

/// A short URL in a file always has its host, although it may lack its scheme.
fn short_url(cell: &str) -> ShortUrl<'_> {
    ShortUrl::parse(cell, |_| true)
}

impl Address {
    fn of_url(text: &str) -> Result<Self, Problem> {
        let url = short_url(text);
        Ok(Self { host: url.host.and_then(|host| Domain::parse(host).ok()), key: url.key()? })
    }

    /// Exports write a key as it stands in a URL, and some put the whole URL in its place.
    fn of_key_cell(cell: &str, cells: &Cells) -> Result<Self, Problem> {
        let url = cells.get(Field::ShortUrl);
        let is_bare_url =
            || url.is_none() && cell.trim_matches('/').contains('/') && LongUrl::is_web_address(cell);
        if cell.contains("://") || is_bare_url() {
            return Self::of_url(cell);
        }
        let host = url.and_then(|url| short_url(url).host).or(cells.get(Field::Domain));
        let key = percent_decode_str(cell.trim_matches('/')).decode_utf8().unwrap_or(cell.into());
        Ok(Self { host: host.and_then(|host| Domain::parse(host).ok()), key: Key::parse(&key)? })
    }
}

impl Addresses {
    pub fn of(cells: &Cells) -> Result<Self, Problem> {
        let by_key = cells.get(Field::Key).map(|cell| Address::of_key_cell(cell, cells));
        // With a key column too, this differs only if the old shortener ran in a folder of its host.
        let by_url = cells
            .get(Field::ShortUrl)
            .filter(|url| by_key.is_none() || url.contains('/'))
            .map(Address::of_url);
        let lists = cells.get(Field::CustomUrl).map(split_tags).unwrap_or_default();
        let further = lists
            .iter()
            .flat_map(|list| list.split([';', ' ']))
            .filter(|url| !url.is_empty())
            .map(Address::of_url);
        // Bitly gives a link a generated key beside the chosen ones, which are the ones that people know.
        let all: Vec<_> = match &by_key {
            Some(_) => by_key.into_iter().chain(by_url).chain(further).collect(),
            None => further.chain(by_url).collect(),
        };

        let (mut usable, mut refusal) = (Vec::new(), None);
        for address in all {
            match address {
                Ok(address) if usable.contains(&address) => {}
                Ok(_) if usable.len() > limits::ALIASES => {
                    let message = format!(
                        "a link has {} keys at most: give the others a row of their own",
                        usable.len()
                    );
                    return Err(Code::KeyInvalid.because(message));
                }
                Ok(address) => usable.push(address),
                Err(problem) => refusal = refusal.or(Some(problem)),
            }
        }
        let mut usable = usable.into_iter();
        let Some(first) = usable.next() else {
            return Err(
                refusal.unwrap_or_else(|| Code::KeyInvalid.because("the row has no key or short URL"))
            );
        };
        let warning = refusal.map(|problem| WarningCode::KeyNotImported.because(problem.message));
        Ok(Self { first, others: usable.collect(), warning })
    }
}
