//! The contracts of the store, the queue and the shared cache, on every adapter.

/// Runs each named function on the embedded adapter and on the service.
macro_rules! on_both {
    ($embedded:ident, $service:ident, $needs:literal: $($test:ident),+ $(,)?) => {
        $(mod $test {
            #[tokio::test(flavor = "multi_thread")]
            async fn embedded() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(&crate::backends::open::$embedded(folder.path()).await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = $needs]
            async fn $service() {
                super::$test(&crate::backends::open::$service().await).await;
            }
        })+
    };
}

pub mod cable;
mod cache;
mod dynamodb;
pub mod open;
mod queue;
mod rabbitmq;
pub mod scripted_dynamodb;
mod store;
mod tls;

use bytes::Bytes;
use linkmill_backend::{Action, Change, Condition, Consistency, Item, ItemKey, RecordKind, Store};

use crate::support::{DEADLINE, eventually};

async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(DEADLINE, work).await.expect("it did not happen in time")
}

async fn until(mut holds: impl AsyncFnMut() -> bool) {
    eventually("the condition holds", async || holds().await.then_some(())).await;
}

fn bytes(text: impl ToString) -> Bytes {
    text.to_string().into()
}

fn key(name: impl ToString) -> ItemKey {
    ItemKey::new(RecordKind::Links, &[&bytes(name)], &[])
}

fn numbered(count: usize) -> Vec<Item> {
    (0..count).map(|number| (key(number), bytes(number))).collect()
}

fn change(name: &str, condition: Condition, action: Action) -> Change {
    Change { key: key(name), condition, action }
}

fn put(name: &str, condition: Condition, value: &str) -> Change {
    change(name, condition, Action::Put(bytes(value)))
}

async fn read(store: &dyn Store, name: &str) -> Option<Bytes> {
    store.get(&[key(name)], Consistency::Strong).await.unwrap().remove(0)
}

async fn assert_holds(store: &dyn Store, items: &[Item]) {
    let (keys, values): (Vec<_>, Vec<_>) =
        items.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).unzip();
    assert!(store.get(&keys, Consistency::Strong).await.unwrap() == values);
}
