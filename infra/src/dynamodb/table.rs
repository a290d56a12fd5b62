//! Finds or creates the table.

use std::time::Duration;

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::error::ProvideErrorMetadata;
use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, KeySchemaElement, KeyType, ScalarAttributeType, TableDescription,
    TableStatus,
};
use linkmill_backend::{Error, Result};
use tokio::time::{sleep, timeout};

use super::item::{PARTITION, SORT};
use super::retry::Retry;
use crate::reconnect::misconfigured;

const KEYS: [(&str, KeyType); 2] = [(PARTITION, KeyType::Hash), (SORT, KeyType::Range)];
const CREATION_TIMEOUT: Duration = Duration::from_secs(120);
const CREATION_POLL: Duration = Duration::from_millis(200);

pub async fn ensure(client: &Client, name: &str, may_create: bool) -> Result<()> {
    let ready = async {
        loop {
            match describe(client, name).await? {
                Some(table) if table.table_status() == Some(&TableStatus::Creating) => {}
                Some(table) if has_our_keys(&table) => return Ok(()),
                Some(_) => {
                    let keys = format!("its keys are not the binary attributes {PARTITION} and {SORT}");
                    return Err(misconfigured(format!(
                        "the DynamoDB table {name} is not linkmill's: {keys}"
                    )));
                }
                None if may_create => create(client, name).await?,
                None => return Err(misconfigured(format!("the DynamoDB table {name} does not exist"))),
            }
            sleep(CREATION_POLL).await;
        }
    };
    let late = |_| Error::unavailable(format!("the DynamoDB table {name} is still being created"));
    timeout(CREATION_TIMEOUT, ready).await.map_err(late)?
}

async fn describe(client: &Client, name: &str) -> Result<Option<TableDescription>> {
    let mut retry = Retry::for_reading();
    loop {
        match client.describe_table().table_name(name).send().await {
            Ok(answer) => return Ok(answer.table),
            Err(error) if error.code() == Some("ResourceNotFoundException") => return Ok(None),
            Err(error) => retry.after(error).await?,
        }
    }
}

async fn create(client: &Client, name: &str) -> Result<()> {
    let mut request = client.create_table().table_name(name).billing_mode(BillingMode::PayPerRequest);
    for (attribute, role) in KEYS {
        let key = KeySchemaElement::builder().attribute_name(attribute).key_type(role);
        let binary =
            AttributeDefinition::builder().attribute_name(attribute).attribute_type(ScalarAttributeType::B);
        request = request
            .key_schema(key.build().map_err(Error::unavailable)?)
            .attribute_definitions(binary.build().map_err(Error::unavailable)?);
    }
    let mut retry = Retry::for_writing();
    loop {
        match request.clone().send().await {
            // "In use" means that another process was quicker.
            Err(error) if error.code() != Some("ResourceInUseException") => retry.after(error).await?,
            _ => return Ok(()),
        }
    }
}

fn has_our_keys(table: &TableDescription) -> bool {
    KEYS.iter().all(|(name, role)| {
        let mut attributes = table.attribute_definitions().iter();
        table.key_schema().iter().any(|key| key.attribute_name == *name && key.key_type == *role)
            && attributes.any(|it| it.attribute_name == *name && it.attribute_type == ScalarAttributeType::B)
    })
}
