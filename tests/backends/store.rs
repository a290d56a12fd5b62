use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::future::join_all;
use linkmill_backend::Condition::{Absent, Any, Equals};
use linkmill_backend::{Action, Consistency, Error, Item, ItemKey, Order, Range, RecordKind, Store, limits};

use super::{assert_holds, bytes, change, key, numbered, put, read};

on_both!(embedded_store, dynamodb, "needs a DynamoDB server":
    get_answers_each_key_in_order,
    insert_tells_what_is_in_the_way,
    one_of_many_racing_inserts_wins_each_key,
    empty_calls_and_empty_values_work,
    a_single_change_needs_its_condition,
    a_commit_is_all_or_nothing,
    racing_commits_lose_no_update,
    a_range_is_ordered_bytewise_within_its_partition,
    large_items_come_back_whole_across_pages,
    limits_are_met_exactly,
    keys_too_long_to_store_are_not_found,
);

fn sorted_key(partition: &[u8], sort: &[u8]) -> ItemKey {
    ItemKey::new(RecordKind::Lists, &[partition], &[sort])
}

async fn range(
    store: &dyn Store,
    partition: &[u8],
    after: Option<&[u8]>,
    order: Order,
    limit: usize,
) -> Vec<Item> {
    let range = Range { partition: sorted_key(partition, b"any"), after: after.map(Vec::from), order, limit };
    store.range(&range).await.unwrap()
}

async fn get_answers_each_key_in_order(store: &dyn Store) {
    store.insert(numbered(200)).await.unwrap();
    let asked: Vec<usize> = (0..700).map(|step| step * 7 % 300).collect();
    let keys: Vec<_> = asked.iter().map(key).collect();
    let expected: Vec<_> = asked.iter().map(|&number| (number < 200).then(|| bytes(number))).collect();
    for consistency in [Consistency::Serializable, Consistency::Strong, Consistency::Eventual] {
        assert_eq!(store.get(&keys, consistency).await.unwrap(), expected);
    }
}

async fn insert_tells_what_is_in_the_way(store: &dyn Store) {
    store.insert(vec![(key("old"), bytes("kept"))]).await.unwrap();
    let items = [("old", "a"), ("new", "b"), ("new", "c"), ("old", "d")];
    let answers = store.insert(items.map(|(name, value)| (key(name), bytes(value))).into()).await.unwrap();
    assert_eq!(answers, [Some(bytes("kept")), None, Some(bytes("b")), Some(bytes("kept"))]);
    assert_holds(store, &[(key("old"), bytes("kept")), (key("new"), bytes("b"))]).await;
}

async fn one_of_many_racing_inserts_wins_each_key(store: &dyn Store) {
    let claim = |writer| store.insert((0..150).map(|number| (key(number), bytes(writer))).collect());
    let answers: Vec<_> = join_all((0..6).map(claim)).await.into_iter().map(Result::unwrap).collect();
    let stored = store.get(&Vec::from_iter((0..150).map(key)), Consistency::Strong).await.unwrap();
    for (number, winner) in stored.into_iter().map(Option::unwrap).enumerate() {
        for (writer, answers) in answers.iter().enumerate() {
            assert_eq!(answers[number], (bytes(writer) != winner).then(|| winner.clone()));
        }
    }
}

async fn empty_calls_and_empty_values_work(store: &dyn Store) {
    assert!(store.get(&[], Consistency::Strong).await.unwrap().is_empty());
    assert!(store.insert(vec![]).await.unwrap().is_empty());
    assert!(store.commit(vec![]).await.unwrap());
    assert_eq!(store.dump().try_collect::<Vec<_>>().await.unwrap(), []);

    assert_eq!(store.insert(vec![(key(""), Bytes::new())]).await.unwrap(), [None]);
    assert_eq!(read(store, "").await, Some(Bytes::new()));
    assert!(!store.commit(vec![put("", Absent, "x")]).await.unwrap());
    assert!(store.commit(vec![put("", Equals(Bytes::new()), "x")]).await.unwrap());
}

async fn a_single_change_needs_its_condition(store: &dyn Store) {
    let is = |value| Equals(bytes(value));
    let steps = [
        (put("k", is("1"), "0"), false, None),
        (change("k", Absent, Action::Check), true, None),
        (change("k", Any, Action::Delete), true, None),
        (put("k", Absent, "1"), true, Some("1")),
        (put("k", Absent, "2"), false, Some("1")),
        (put("k", is("2"), "3"), false, Some("1")),
        (put("k", is("1"), "4"), true, Some("4")),
        (put("k", Any, "5"), true, Some("5")),
        (change("k", Absent, Action::Check), false, Some("5")),
        (change("k", is("4"), Action::Check), false, Some("5")),
        (change("k", is("5"), Action::Check), true, Some("5")),
        (change("k", is("4"), Action::Delete), false, Some("5")),
        (change("k", is("5"), Action::Delete), true, None),
    ];
    for (change, applies, then) in steps {
        assert_eq!(store.commit(vec![change.clone()]).await.unwrap(), applies, "{change:?}");
        assert_eq!(read(store, "k").await, then.map(bytes), "{change:?}");
    }
}

async fn a_commit_is_all_or_nothing(store: &dyn Store) {
    assert!(store.commit(vec![put("guard", Any, "open"), put("old", Any, "1")]).await.unwrap());
    let guarded = |state| {
        let guard = change("guard", Equals(bytes(state)), Action::Check);
        store.commit(vec![put("new", Absent, "2"), change("old", Any, Action::Delete), guard])
    };
    assert!(!guarded("shut").await.unwrap());
    assert_eq!((read(store, "old").await, read(store, "new").await), (Some(bytes("1")), None));
    assert!(guarded("open").await.unwrap());
    assert_eq!((read(store, "old").await, read(store, "new").await), (None, Some(bytes("2"))));
    assert_eq!(read(store, "guard").await, Some(bytes("open")));
}

async fn racing_commits_lose_no_update(store: &dyn Store) {
    store.insert(vec![(key("log"), Bytes::new())]).await.unwrap();
    let append = async |writer: u8| loop {
        let seen = read(store, "log").await.unwrap();
        let longer = [&seen[..], &[writer]].concat();
        let mut changes = vec![change("log", Equals(seen), Action::Put(longer.into()))];
        changes.extend(writer.is_multiple_of(2).then(|| put(&writer.to_string(), Absent, "done")));
        if store.commit(changes).await.unwrap() {
            break;
        }
    };
    join_all((0..12).map(append)).await;
    let mut log = read(store, "log").await.unwrap().to_vec();
    log.sort_unstable();
    assert_eq!(log, Vec::from_iter(0..12));
}

async fn a_range_is_ordered_bytewise_within_its_partition(store: &dyn Store) {
    let sorts: [&[u8]; 8] = [b"", b"\0", b"\0\0", b"a", b"ab", b"\x80", b"\xf8", b"\xff\xff"];
    let items: Vec<Item> = sorts.iter().map(|sort| (sorted_key(b"p", sort), Bytes::from(*sort))).collect();
    let neighbours = [sorted_key(b"", b"pa"), sorted_key(b"pa", b""), sorted_key(b"q", b""), key("p")];
    store
        .insert(items.iter().cloned().chain(neighbours.map(|key| (key, bytes("no")))).collect())
        .await
        .unwrap();
    let reversed = |items: &[Item]| Vec::from_iter(items.iter().rev().cloned());

    assert_eq!(range(store, b"p", None, Order::Ascending, usize::MAX).await, items);
    assert_eq!(range(store, b"p", None, Order::Descending, 3).await, reversed(&items[5..]));
    assert_eq!(range(store, b"p", Some(b"aa"), Order::Ascending, 2).await, items[4..6]);
    assert_eq!(range(store, b"p", None, Order::Ascending, 0).await, []);
    assert_eq!(range(store, b"none", None, Order::Ascending, 9).await, []);
    for (index, sort) in sorts.into_iter().enumerate() {
        assert_eq!(range(store, b"p", Some(sort), Order::Ascending, 9).await, items[index + 1..]);
        assert_eq!(range(store, b"p", Some(sort), Order::Descending, 9).await, reversed(&items[..index]));
    }
}

async fn large_items_come_back_whole_across_pages(store: &dyn Store) {
    let item = |number: u8| (sorted_key(b"p", &[number]), vec![number; limits::VALUE_BYTES].into());
    let items: Vec<Item> = (0..9).map(item).collect();
    assert_eq!(store.insert(items.clone()).await.unwrap(), vec![None; 9]);
    assert_holds(store, &items).await;
    assert!(range(store, b"p", None, Order::Ascending, 8).await == items[..8]);

    store.insert(numbered(60)).await.unwrap();
    let mut dumped: Vec<Item> = store.dump().try_collect().await.unwrap();
    let mut expected = [numbered(60), items].concat();
    dumped.sort();
    expected.sort();
    assert!(dumped == expected);
}

async fn limits_are_met_exactly(store: &dyn Store) {
    let sized = |partition: usize, sort: usize, value: usize| -> Item {
        let header = sorted_key(b"", b"").partition().len();
        (sorted_key(&vec![1; partition - header], &vec![2; sort]), vec![3; value].into())
    };
    let (partition, sort, value) = (limits::PARTITION_BYTES, limits::SORT_BYTES, limits::VALUE_BYTES);
    for over in [sized(partition + 1, 0, 0), sized(9, sort + 1, 0), sized(9, 0, value + 1)] {
        let refused = store.insert(vec![(key("beside"), bytes(1)), over]).await;
        assert!(matches!(refused, Err(Error::OverLimit(_))));
    }
    assert_eq!(read(store, "beside").await, None);
    assert_eq!(store.insert(vec![sized(partition, sort, value)]).await.unwrap(), [None]);
    assert_holds(store, &[sized(partition, sort, value)]).await;

    let puts = |count: usize, each: usize| -> Vec<_> {
        let value = "v".repeat(each - key("000").as_bytes().len());
        (0..count).map(|number| put(&format!("{number:03}"), Any, &value)).collect()
    };
    let each = limits::COMMIT_BYTES / limits::CHANGES;
    let repeated = vec![put("k", Any, "1"), put("k", Any, "2")];
    for over in [puts(limits::CHANGES + 1, 9), puts(limits::CHANGES, each + 1), repeated] {
        assert!(matches!(store.commit(over).await, Err(Error::OverLimit(_))));
    }
    assert!(store.commit(puts(limits::CHANGES, each)).await.unwrap());
}

async fn keys_too_long_to_store_are_not_found(store: &dyn Store) {
    let (long, item) = ([b'a'; 3000], (sorted_key(b"p", b"b"), bytes(1)));
    store.insert(vec![item.clone()]).await.unwrap();
    let keys = [sorted_key(&long, b""), item.0.clone(), sorted_key(b"p", &long)];
    assert_eq!(store.get(&keys, Consistency::Strong).await.unwrap(), [None, Some(bytes(1)), None]);
    assert_eq!(range(store, &long, None, Order::Ascending, 9).await, []);
    assert_eq!(range(store, b"p", Some(&long), Order::Ascending, 9).await, [item]);
}
