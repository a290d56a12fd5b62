//! Reads by key, by range, and of everything.

use aws_sdk_dynamodb::operation::transact_get_items::TransactGetItemsError::TransactionCanceledException;
use aws_sdk_dynamodb::types::{Get, KeysAndAttributes, TransactGetItem};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use linkmill_backend::{Consistency, Error, Item, ItemKey, Order, Range, Result, limits};

use super::DynamoStore;
use super::item::{self, Attributes, PARTITION, SORT};
use super::retry::{Retry, send_twice_if_slow};

const BATCH_KEYS: usize = 100;
/// A transaction reads 4 MB at most.
const TRANSACTION_KEYS: usize = 10;

pub async fn get(
    store: &DynamoStore,
    keys: &[ItemKey],
    consistency: Consistency,
) -> Result<Vec<Option<Bytes>>> {
    // A key that is repeated or too long would fail its whole batch.
    let distinct = Vec::from_iter(HashSet::from_iter(keys.iter().filter(|key| can_exist(key))));
    let batches = if consistency == Consistency::Serializable {
        distinct.chunks(TRANSACTION_KEYS).map(|batch| get_in_transaction(store, batch).boxed()).collect()
    } else {
        distinct.chunks(BATCH_KEYS).map(|batch| get_batch(store, batch, consistency).boxed()).collect()
    };
    let found = HashMap::from_iter(store.bulk_reads.run(distinct.len(), batches).await?);
    for key in distinct {
        store.units.read(found.get(key).map_or(0, |value| item::size(key, value)), consistency);
    }
    Ok(keys.iter().map(|key| found.get(key).cloned()).collect())
}

fn can_exist(key: &ItemKey) -> bool {
    limits::check_item(key, &[]).is_ok()
}

async fn get_batch(store: &DynamoStore, keys: &[&ItemKey], consistency: Consistency) -> Result<Vec<Item>> {
    let mut wanted: Vec<_> = keys.iter().map(|key| item::encode_key(key)).collect();
    let mut found = Vec::new();
    let mut retry = Retry::for_reading();
    loop {
        let request = KeysAndAttributes::builder()
            .set_keys(Some(wanted.clone()))
            .consistent_read(consistency == Consistency::Strong)
            .build()
            .map_err(Error::unavailable)?;
        let request = store.clients.reader(consistency).batch_get_item().request_items(&store.table, request);
        let answer = retry.until_answered(|| send_twice_if_slow(|| request.clone().send())).await?;
        for attributes in answer.responses.unwrap_or_default().into_values().flatten() {
            found.push(item::decode(attributes)?);
        }
        let left: Vec<_> =
            answer.unprocessed_keys.unwrap_or_default().into_values().flat_map(|it| it.keys).collect();
        if left.is_empty() {
            return Ok(found);
        }
        if left.len() < wanted.len() {
            retry.progressed();
        }
        wanted = left;
        retry.after_busy("keys were left unprocessed").await?;
    }
}

/// DynamoDB cancels it while another transaction is writing one of the items.
async fn get_in_transaction(store: &DynamoStore, keys: &[&ItemKey]) -> Result<Vec<Item>> {
    let mut request = store.clients.reader(Consistency::Serializable).transact_get_items();
    for key in keys {
        let get = Get::builder().table_name(&store.table).set_key(Some(item::encode_key(key))).build();
        request =
            request.transact_items(TransactGetItem::builder().get(get.map_err(Error::unavailable)?).build());
    }
    let mut retry = Retry::for_reading();
    loop {
        let error = match send_twice_if_slow(|| request.clone().send()).await {
            Ok(answer) => {
                let found = answer.responses.into_iter().flatten().filter_map(|response| response.item);
                return found.filter(|attributes| !attributes.is_empty()).map(item::decode).collect();
            }
            Err(error) => error,
        };
        match error.as_service_error() {
            Some(TransactionCanceledException(canceled)) => retry.after_busy(&canceled.to_string()).await?,
            _ => retry.after(error).await?,
        }
    }
}

pub async fn range(store: &DynamoStore, range: &Range) -> Result<Vec<Item>> {
    if !can_exist(&range.partition.with_sort(&[])) {
        return Ok(Vec::new());
    }
    // DynamoDB refuses a key that is too long. Cutting it one byte past the longest stored key keeps its
    // order.
    let after = range.after.as_deref().unwrap_or_default();
    let from = range.partition.with_sort(&after[..after.len().min(limits::SORT_BYTES + 1)]);
    let query = (store.clients.reader(Consistency::Strong).query())
        .table_name(&store.table)
        .consistent_read(true)
        .scan_index_forward(range.order == Order::Ascending)
        .expression_attribute_values(":partition", item::binary(from.partition()));
    let query = if range.after.is_some() {
        let beyond = if range.order == Order::Ascending { '>' } else { '<' };
        query
            .key_condition_expression(format!("{PARTITION} = :partition AND {SORT} {beyond} :after"))
            .expression_attribute_values(":after", item::sort_key(&from))
    } else {
        query.key_condition_expression(format!("{PARTITION} = :partition"))
    };

    let mut items = Vec::new();
    let mut start = None;
    while items.len() < range.limit {
        let missing = i32::try_from(range.limit - items.len()).unwrap_or(i32::MAX);
        let request = query.clone().limit(missing).set_exclusive_start_key(start);
        let page =
            Retry::for_reading().until_answered(|| send_twice_if_slow(|| request.clone().send())).await?;
        items.extend(decode_page(store, page.items)?);
        start = next_start(page.last_evaluated_key);
        if start.is_none() {
            break;
        }
    }
    Ok(items)
}

pub fn dump(store: DynamoStore) -> BoxStream<'static, Result<Item>> {
    let pages = stream::try_unfold((store, None, true), |(store, start, is_first)| async move {
        if start.is_none() && !is_first {
            return Ok::<_, Error>(None);
        }
        let scan = store.clients.writer.scan().table_name(&store.table).consistent_read(true);
        let request = scan.set_exclusive_start_key(start);
        let page = Retry::for_dumping().until_answered(|| request.clone().send()).await?;
        let items = stream::iter(decode_page(&store, page.items)?).map(Ok);
        Ok(Some((items, (store, next_start(page.last_evaluated_key), false))))
    });
    pages.try_flatten().boxed()
}

/// A page can be empty in the middle of a listing. The listing ends only when no last key is given.
fn next_start(last_key: Option<Attributes>) -> Option<Attributes> {
    last_key.filter(|key| !key.is_empty())
}

fn decode_page(store: &DynamoStore, page: Option<Vec<Attributes>>) -> Result<Vec<Item>> {
    let items: Vec<_> = page.into_iter().flatten().map(item::decode).collect::<Result<_>>()?;
    store.units.read(items.iter().map(|(key, value)| item::size(key, value)).sum(), Consistency::Strong);
    Ok(items)
}
