//! Conditional changes: one as a plain write, several as a transaction at twice the price.

use std::collections::HashMap;

use aws_sdk_dynamodb::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError::TransactionCanceledException;
use aws_sdk_dynamodb::types::{ConditionCheck, Delete, Put, TransactWriteItem};
use linkmill_backend::{Action, Change, Condition, Consistency, Error, Result, limits};
use uuid::Uuid;

use super::item::{self, Attributes, PARTITION, VALUE};
use super::retry::Retry;
use super::{DynamoStore, read};

pub async fn commit(store: &DynamoStore, changes: Vec<Change>) -> Result<bool> {
    limits::check_commit(&changes)?;
    match &changes[..] {
        [] => Ok(true),
        [change] => commit_one(store, change).await,
        changes => transact(store, changes).await,
    }
}

async fn commit_one(store: &DynamoStore, change: &Change) -> Result<bool> {
    let Change { key, condition, action } = change;
    let (expression, values) = expression(condition);
    let applied = match action {
        Action::Put(value) => {
            let request = (store.clients.writer.put_item().table_name(&store.table))
                .set_item(Some(item::encode(key, value)))
                .set_condition_expression(expression)
                .set_expression_attribute_values(values);
            write(|| request.clone().send()).await?
        }
        Action::Delete => {
            let request = (store.clients.writer.delete_item().table_name(&store.table))
                .set_key(Some(item::encode_key(key)))
                .set_condition_expression(expression)
                .set_expression_attribute_values(values);
            write(|| request.clone().send()).await?
        }
        Action::Check => {
            let found =
                read::get(store, std::slice::from_ref(key), Consistency::Strong).await?.pop().flatten();
            return Ok(match condition {
                Condition::Any => true,
                Condition::Absent => found.is_none(),
                Condition::Equals(expected) => found.as_ref() == Some(expected),
            });
        }
    };
    store.units.write(billed_size(change));
    store.units.written(usize::from(applied));
    Ok(applied)
}

async fn write<T, E, F>(send: impl Fn() -> F) -> Result<bool>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
    F: Future<Output = Result<T, SdkError<E>>>,
{
    let mut retry = Retry::for_writing();
    loop {
        match send().await {
            Ok(_) => return Ok(true),
            Err(error) if error.code() != Some("ConditionalCheckFailedException") => {
                retry.after(error).await?
            }
            // Our own earlier try may be what broke the condition. Reading the item cannot tell, because
            // another writer may have stored the same bytes.
            Err(_) if retry.in_doubt() => {
                return Err(Error::unavailable("DynamoDB's answer to a write was lost"));
            }
            Err(_) => return Ok(false),
        }
    }
}

async fn transact(store: &DynamoStore, changes: &[Change]) -> Result<bool> {
    let items: Result<_, _> = changes.iter().map(|change| transaction_item(&store.table, change)).collect();
    let request = store
        .clients
        .writer
        .transact_write_items()
        .set_transact_items(Some(items.map_err(Error::unavailable)?));
    // Under the same token, a repeat of a try that was applied succeeds and changes nothing.
    let mut token = Uuid::now_v7();
    let bill = || changes.iter().for_each(|change| store.units.transact(billed_size(change)));
    let mut retry = Retry::for_writing();
    loop {
        let Err(error) = request.clone().client_request_token(token).send().await else { break };
        let Some(TransactionCanceledException(canceled)) = error.as_service_error() else {
            retry.after(error).await?;
            continue;
        };
        bill();
        let has_reason =
            |code| canceled.cancellation_reasons().iter().any(|reason| reason.code() == Some(code));
        if has_reason("ConditionalCheckFailed") {
            return Ok(false);
        }
        if has_reason("ValidationError") {
            return Err(Error::unavailable(format!("DynamoDB: {canceled}")));
        }
        // A canceled try has surely not been applied, and its token could be answered with the same cancellation.
        token = Uuid::now_v7();
        retry.after_busy(&canceled.to_string()).await?;
    }
    bill();
    store.units.written(changes.iter().filter(|change| !matches!(change.action, Action::Check)).count());
    Ok(true)
}

fn transaction_item(
    table: &str,
    Change { key, condition, action }: &Change,
) -> Result<TransactWriteItem, BuildError> {
    let (expression, values) = expression(condition);
    let entry = TransactWriteItem::builder();
    let entry = match action {
        Action::Put(value) => {
            let put = Put::builder().table_name(table).set_item(Some(item::encode(key, value)));
            entry.put(
                put.set_condition_expression(expression).set_expression_attribute_values(values).build()?,
            )
        }
        Action::Delete => {
            let delete = Delete::builder().table_name(table).set_key(Some(item::encode_key(key)));
            entry.delete(
                delete
                    .set_condition_expression(expression)
                    .set_expression_attribute_values(values)
                    .build()?,
            )
        }
        Action::Check => {
            let check = ConditionCheck::builder().table_name(table).set_key(Some(item::encode_key(key)));
            let check = check.set_condition_expression(expression).set_expression_attribute_values(values);
            entry.condition_check(check.build()?)
        }
    };
    Ok(entry.build())
}

fn expression(condition: &Condition) -> (Option<String>, Option<Attributes>) {
    match condition {
        Condition::Any => (None, None),
        Condition::Absent => (Some(format!("attribute_not_exists({PARTITION})")), None),
        Condition::Equals(value) => {
            let values = HashMap::from([(":expected".to_owned(), item::binary(&value[..]))]);
            (Some(format!("{VALUE} = :expected")), Some(values))
        }
    }
}

fn billed_size(Change { key, condition, action }: &Change) -> usize {
    let old: &[u8] = if let Condition::Equals(value) = condition { value } else { &[] };
    let new: &[u8] = if let Action::Put(value) = action { value } else { &[] };
    item::size(key, old).max(item::size(key, new))
}
