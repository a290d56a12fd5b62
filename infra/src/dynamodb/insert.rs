//! Claims keys with PartiQL's INSERT, the only batched write that has a condition at the plain price.

use aws_sdk_dynamodb::types::BatchStatementErrorCodeEnum as Refusal;
use aws_sdk_dynamodb::types::{BatchStatementError, BatchStatementRequest};
use bytes::Bytes;
use foldhash::{HashMap, HashMapExt};
use linkmill_backend::{Consistency, Error, Item, ItemKey, Result, limits};

use super::item::{self, PARTITION, SORT, VALUE};
use super::retry::Retry;
use super::{DynamoStore, read};

const BATCH_ITEMS: usize = 25;
/// Keeps a request of large items well within its timeout.
const BATCH_BYTES: usize = 1 << 20;

pub async fn insert(store: &DynamoStore, items: &[Item]) -> Result<Vec<Option<Bytes>>> {
    let mut first_with_key = HashMap::with_capacity(items.len());
    let mut distinct = Vec::with_capacity(items.len());
    for (index, item @ (key, value)) in items.iter().enumerate() {
        limits::check_item(key, value)?;
        if *first_with_key.entry(key).or_insert(index) == index {
            distinct.push(item);
        }
    }
    let count = distinct.len();
    let batches = split(distinct).into_iter().map(|batch| Box::pin(insert_batch(store, batch))).collect();
    let in_the_way = HashMap::from_iter(store.bulk_writes.run(count, batches).await?);
    let answers = items.iter().enumerate().map(|(index, (key, _))| {
        // Where a key is repeated, its first item is in the way of the later ones.
        let first = first_with_key[key];
        let (_, first_value) = &items[first];
        in_the_way.get(key).or((first != index).then_some(first_value)).cloned()
    });
    Ok(answers.collect())
}

fn split(items: Vec<&Item>) -> Vec<Vec<&Item>> {
    let mut batches: Vec<Vec<&Item>> = Vec::new();
    let mut bytes = 0;
    for item @ (_, value) in items {
        bytes += value.len();
        match batches.last_mut() {
            Some(batch) if batch.len() < BATCH_ITEMS && bytes <= BATCH_BYTES => batch.push(item),
            _ => {
                batches.push(vec![item]);
                bytes = value.len();
            }
        }
    }
    batches
}

/// Gives the stored items that were in the way.
async fn insert_batch(store: &DynamoStore, mut pending: Vec<&Item>) -> Result<Vec<Item>> {
    let mut in_the_way = Vec::new();
    let mut retry = Retry::for_writing();
    loop {
        let sent = pending.len();
        let refusals = send(store, &pending, &mut retry).await?;
        let mut blocked = Vec::new();
        for (item @ (key, value), refusal) in std::mem::take(&mut pending).into_iter().zip(refusals) {
            match refusal {
                Some(refusal) if is_temporary(&refusal) => {
                    pending.push(item);
                    continue;
                }
                Some(refusal) => blocked.push((item, refusal)),
                None => store.units.written(1),
            }
            store.units.write(item::size(key, value));
        }

        // A refusal does not hold the item in the way, and servers differ in their code for a duplicate.
        let keys: Vec<ItemKey> = blocked.iter().map(|((key, _), _)| key.clone()).collect();
        for ((item, refusal), found) in
            blocked.into_iter().zip(read::get(store, &keys, Consistency::Strong).await?)
        {
            match (found, refusal.code()) {
                (Some(value), _) => in_the_way.push((item.0.clone(), value)),
                // The item in the way has been deleted since the refusal, so the insert is tried again.
                (None, Some(Refusal::DuplicateItem | Refusal::ConditionalCheckFailed)) => pending.push(item),
                (None, _) => {
                    return Err(Error::unavailable(format!("DynamoDB refused an insert: {refusal:?}")));
                }
            }
        }

        if pending.is_empty() {
            return Ok(in_the_way);
        }
        if pending.len() < sent {
            retry.progressed();
        }
        retry.after_busy("inserts were throttled").await?;
    }
}

/// One answer for each item, in order.
async fn send(
    store: &DynamoStore,
    items: &[&Item],
    retry: &mut Retry,
) -> Result<Vec<Option<BatchStatementError>>> {
    let text =
        format!(r#"INSERT INTO "{}" VALUE {{'{PARTITION}': ?, '{SORT}': ?, '{VALUE}': ?}}"#, store.table);
    let mut request = store.clients.writer.batch_execute_statement();
    for (key, value) in items {
        let parameters = vec![item::binary(key.partition()), item::sort_key(key), item::binary(&value[..])];
        let statement = BatchStatementRequest::builder().statement(&text).set_parameters(Some(parameters));
        request = request.statements(statement.build().map_err(Error::unavailable)?);
    }
    let answers = retry.until_answered(|| request.clone().send()).await?.responses.unwrap_or_default();
    if answers.len() != items.len() {
        return Err(Error::unavailable("DynamoDB did not answer every statement of a batch"));
    }
    Ok(answers.into_iter().map(|answer| answer.error).collect())
}

fn is_temporary(refusal: &BatchStatementError) -> bool {
    matches!(
        refusal.code(),
        Some(
            Refusal::InternalServerError
                | Refusal::ProvisionedThroughputExceeded
                | Refusal::RequestLimitExceeded
                | Refusal::ThrottlingError
                | Refusal::TransactionConflict
        )
    )
}
