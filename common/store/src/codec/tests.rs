use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;

/// Declares the same record as three versions of a program would have it.
macro_rules! version {
    ($module:ident, settings {$($settings:tt)*}, variants {$($variants:tt)*}, upgrades $upgrades:expr) => {
        mod $module {
            use super::*;

            #[derive(Debug, PartialEq, Serialize, Deserialize)]
            pub struct Settings { $($settings)* }

            #[derive(Debug, PartialEq, Serialize, Deserialize)]
            pub enum Task { $($variants)* }

            #[derive(Debug, PartialEq, Serialize, Deserialize)]
            pub struct Job(pub Vec<Task>, pub BTreeMap<u8, Settings>, pub String);

            impl Record for Job {
                const NAME: &str = "job";
                const COMPRESSED: bool = true;
                const UPGRADES: &[Step] = $upgrades;
            }
        }
    };
}

const LABEL: Step = &[("Settings", "label")];
const CONFIRM: Step = &[("Settings", "confirm")];

version!(first, settings { pub limit: u64 }, variants { Link { settings: Option<Settings> } }, upgrades &[]);
version!(
    second,
    settings { pub label: Option<String>, pub limit: u64 },
    variants { Link { settings: Option<Settings> } },
    upgrades &[LABEL]
);
version!(
    third,
    settings { pub label: Option<String>, pub limit: u64, #[serde(default)] pub confirm: bool },
    variants { Link { settings: Option<Settings> } },
    upgrades &[LABEL, CONFIRM]
);
version!(
    with_a_variant,
    settings { pub limit: u64 },
    variants { Link { settings: Option<Settings> }, Erase },
    upgrades &[]
);

macro_rules! job {
    ($module:ident {$($fields:tt)*}) => {{
        let settings = || $module::Settings { $($fields)* };
        let tasks = vec![$module::Task::Link { settings: Some(settings()) }, $module::Task::Link { settings: None }];
        $module::Job(tasks, [(1, settings()), (2, settings())].into(), "the end".into())
    }};
}

#[test]
fn a_field_that_is_added_deep_inside_leaves_every_older_version_readable() {
    let first = job!(first { limit: 300 }).encode();
    let second = job!(second { label: Some("hero".into()), limit: 300 }).encode();
    assert_eq!([first[0], second[0], third::Job::VERSION], [1, 2, 3]);
    assert_eq!(second::Job::decode(&first).unwrap(), job!(second { label: None, limit: 300 }));
    assert_eq!(third::Job::decode(&first).unwrap(), job!(third { label: None, limit: 300, confirm: false }));
    assert_eq!(
        third::Job::decode(&second).unwrap(),
        job!(third { label: Some("hero".into()), limit: 300, confirm: false })
    );
}

#[test]
fn a_later_version_or_variant_is_newer_and_not_damaged() {
    let new_variant = with_a_variant::Job(vec![with_a_variant::Task::Erase], BTreeMap::new(), String::new());
    for bytes in [job!(second { label: None, limit: 1 }).encode(), new_variant.encode()] {
        assert!(matches!(first::Job::decode(&bytes), Err(Error::Newer("job"))));
    }
}

#[test]
fn bytes_that_are_cut_off_or_no_record_are_damaged() {
    let whole = job!(first { limit: 300 }).encode();
    for bytes in (0..whole.len()).map(|end| &whole[..end]).chain([&b"\0abc"[..], b"not a record"]) {
        assert!(matches!(first::Job::decode(bytes), Err(Error::Corrupt("job"))), "{bytes:?}");
        assert!(matches!(third::Job::decode(bytes), Err(Error::Corrupt("job"))), "{bytes:?}");
    }
}
