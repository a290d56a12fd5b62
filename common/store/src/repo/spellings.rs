//! Finding the link that a mangled short URL means, and the records that this needs.

use futures_util::future::try_join;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_model::{Domain, Key, LinkId, VisitedText};

use crate::db::decode;
use crate::records::Spellings;
use crate::{Actor, Db, Record, RecordKey, Result, keys};

const WRITES_AT_ONCE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyMatch {
    /// For generated and imported keys, whose neighbours in another case may be other people's.
    Exact,
    /// For a key that someone chose.
    AnySpelling,
}

pub struct Meant {
    pub id: LinkId,
    /// Whether it is meant whatever parameters stand after the text's first `&`.
    pub with_any_parameters: bool,
}

/// For keys that have been claimed. It is safe to repeat.
pub async fn note(db: &Db, new: &[(&LinkId, KeyMatch)]) -> Result<()> {
    let mut entries = Vec::new();
    for (LinkId { domain, key }, key_match) in new {
        if *key_match == KeyMatch::AnySpelling {
            entries.push((keys::spellings(domain, key.as_str()), key));
        }
        if let Some(ampersand) = key.as_str().find('&') {
            entries.push((keys::keys_beginning(domain, &key.as_str()[..=ampersand]), key));
        }
    }
    if entries.is_empty() {
        return Ok(());
    }
    let alone = |(record, key): &(RecordKey<_>, &Key)| {
        (record.item.clone(), Spellings(vec![(*key).clone()]).encode())
    };
    let in_the_way = db.store().insert(entries.iter().map(alone).collect()).await?;
    let mut additions = Vec::new();
    for ((record, key), stored) in entries.iter().zip(in_the_way) {
        if decode(stored.as_ref())?.is_some_and(|stored| has_room_for(&stored, key)) {
            additions.push(add(db, record, key));
        }
    }
    stream::iter(additions).buffer_unordered(WRITES_AT_ONCE).try_collect().await
}

fn has_room_for(Spellings(known): &Spellings, key: &Key) -> bool {
    known.len() < 2 && !known.contains(key)
}

async fn add(db: &Db, record: &RecordKey<Spellings>, key: &Key) -> Result<()> {
    db.transact(&Actor::System, async |tx| {
        let mut spellings = tx.get(record).await?.unwrap_or_default();
        if has_room_for(&spellings, key) {
            spellings.0.push(key.clone());
            tx.put(record, &spellings);
        }
        Ok(())
    })
    .await
}

/// The link may have been deleted. It still counts, so that its visitors never reach a neighbour.
pub async fn meant_by(db: &Db, domain: &Domain, text: VisitedText<'_>) -> Result<Option<Meant>> {
    let id_of = |key| LinkId { domain: domain.clone(), key };
    let guesses = Vec::from_iter(text.guesses().into_iter().map(id_of));
    let links = Vec::from_iter(guesses.iter().map(|id| keys::link(id).item));
    let longer_keys = text.before_parameters().map(|start| keys::keys_beginning(domain, start));
    let records = guesses.iter().map(|id| keys::spellings(domain, id.key.as_str())).chain(longer_keys);
    let (links, mut spellings) = try_join(db.get_bytes(&links), db.get_many(records.collect())).await?;
    let with_any_parameters = matches!(spellings.split_off(guesses.len())[..], [None]);

    for ((guess, link), spellings) in guesses.into_iter().zip(links).zip(spellings) {
        let id = match (link, spellings.as_ref().map(|Spellings(keys)| &keys[..])) {
            (Some(_), _) => guess,
            (None, Some([only])) => id_of(only.clone()),
            (None, Some(_)) => return Ok(None),
            (None, None) => continue,
        };
        return Ok(Some(Meant { id, with_any_parameters }));
    }
    Ok(None)
}
