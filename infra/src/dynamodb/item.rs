//! An item as DynamoDB holds it: three binary attributes.

use std::collections::HashMap;

use aws_sdk_dynamodb::primitives::Blob;
use aws_sdk_dynamodb::types::AttributeValue;
use linkmill_backend::{Error, Item, ItemKey, Result};

pub const PARTITION: &str = "pk";
pub const SORT: &str = "sk";
pub const VALUE: &str = "v";

/// Begins every sort key, because DynamoDB refuses an empty one.
const SORT_LEAD: &[u8] = &[0];

pub type Attributes = HashMap<String, AttributeValue>;

pub fn binary(bytes: impl Into<Vec<u8>>) -> AttributeValue {
    AttributeValue::B(Blob::new(bytes))
}

pub fn sort_key(key: &ItemKey) -> AttributeValue {
    binary([SORT_LEAD, key.sort()].concat())
}

pub fn encode_key(key: &ItemKey) -> Attributes {
    HashMap::from([(PARTITION.to_owned(), binary(key.partition())), (SORT.to_owned(), sort_key(key))])
}

pub fn encode(key: &ItemKey, value: &[u8]) -> Attributes {
    let mut attributes = encode_key(key);
    attributes.insert(VALUE.to_owned(), binary(value));
    attributes
}

pub fn decode(mut attributes: Attributes) -> Result<Item> {
    let mut take = |name| match attributes.remove(name)? {
        AttributeValue::B(blob) => Some(blob.into_inner()),
        _ => None,
    };
    let mut item = || {
        let mut key = take(PARTITION)?;
        key.extend(take(SORT)?.strip_prefix(SORT_LEAD)?);
        Some((ItemKey::from_bytes(key)?, take(VALUE)?.into()))
    };
    item().ok_or(Error::Corrupt("DynamoDB item"))
}

/// The size that AWS bills: the attributes' names and values.
pub fn size(key: &ItemKey, value: &[u8]) -> usize {
    PARTITION.len() + SORT.len() + VALUE.len() + SORT_LEAD.len() + key.as_bytes().len() + value.len()
}
