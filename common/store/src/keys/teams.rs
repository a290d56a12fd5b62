use linkmill_backend::RecordKind;
use linkmill_model::WorkspaceName;
use linkmill_model::job::JobId;
use linkmill_model::team::{ApiKey, Workspace};
use linkmill_model::webhook::{Delivery, DeliveryId, Endpoint, EndpointId, Event, Subscription};

use super::{RecordKey, time_prefix};
use crate::records::{Due, QuotaUse};

const WEBHOOK_SHARDS: u8 = 4;

pub fn workspace(name: &WorkspaceName) -> RecordKey<Workspace> {
    RecordKey::new(RecordKind::Workspaces, &[], &[name.as_str().as_bytes()])
}

pub fn workspaces() -> [RecordKey<Workspace>; 1] {
    [RecordKey::new(RecordKind::Workspaces, &[], &[])]
}

pub fn api_key(workspace: &WorkspaceName, id: &str) -> RecordKey<ApiKey> {
    RecordKey::new(RecordKind::ApiKeys, &[workspace.as_str().as_bytes()], &[id.as_bytes()])
}

pub fn api_keys(workspace: &WorkspaceName) -> [RecordKey<ApiKey>; 1] {
    [api_key(workspace, "")]
}

pub fn quota(key_hash: &[u8; 32]) -> RecordKey<QuotaUse> {
    RecordKey::new(RecordKind::Quotas, &[key_hash], &[])
}

pub fn endpoint(workspace: &WorkspaceName, id: EndpointId) -> RecordKey<Endpoint> {
    RecordKey::new(RecordKind::Endpoints, &[workspace.as_str().as_bytes()], &[&id.0.to_be_bytes()])
}

pub fn endpoints(workspace: &WorkspaceName) -> [RecordKey<Endpoint>; 1] {
    [RecordKey::new(RecordKind::Endpoints, &[workspace.as_str().as_bytes()], &[])]
}

pub fn subscription(workspace: &WorkspaceName, id: EndpointId) -> RecordKey<Subscription> {
    RecordKey::new(RecordKind::Subscriptions, &[], &[&id.0.to_be_bytes(), workspace.as_str().as_bytes()])
}

pub fn subscriptions() -> [RecordKey<Subscription>; 1] {
    [RecordKey::new(RecordKind::Subscriptions, &[], &[])]
}

fn webhook_partition<T>(kind: RecordKind, shard: u8, name: &str) -> RecordKey<T> {
    RecordKey::new(kind, &[&[shard % WEBHOOK_SHARDS], name.as_bytes()], &[])
}

fn webhook_partitions<T>(kind: RecordKind, name: &str) -> Vec<RecordKey<T>> {
    (0..WEBHOOK_SHARDS).map(|shard| webhook_partition(kind, shard, name)).collect()
}

fn delivery_bytes(id: DeliveryId) -> Vec<u8> {
    [&id.job.as_bytes()[..], &id.endpoint.0.to_be_bytes()].concat()
}

pub fn event(job: JobId) -> RecordKey<Event> {
    webhook_partition(RecordKind::Events, job.shard(), "").with_sort(job.as_bytes())
}

pub fn events() -> Vec<RecordKey<Event>> {
    webhook_partitions(RecordKind::Events, "")
}

pub fn delivery(workspace: &WorkspaceName, id: DeliveryId) -> RecordKey<Delivery> {
    webhook_partition(RecordKind::Deliveries, id.job.shard(), workspace.as_str())
        .with_sort(&delivery_bytes(id))
}

pub fn deliveries(workspace: &WorkspaceName) -> Vec<RecordKey<Delivery>> {
    webhook_partitions(RecordKind::Deliveries, workspace.as_str())
}

pub fn schedule_entry(due: &Due) -> RecordKey<Due> {
    let sort = [&time_prefix(due.at)[..], &delivery_bytes(due.id)].concat();
    webhook_partition(RecordKind::Schedule, due.id.job.shard(), "").with_sort(&sort)
}

pub fn schedule_entries() -> Vec<RecordKey<Due>> {
    webhook_partitions(RecordKind::Schedule, "")
}
