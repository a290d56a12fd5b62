//! Pins the key and the bytes of every version of every record and message.
//!
//! `format-1.txt` is what the first release wrote, and never changes. `format-2.txt` has a line for
//! each version since. If this test fails, give the record a new version (see `versions.rs`) and add
//! the line that the test prints. To change or remove a line instead, raise `Format::CURRENT.draft`.

mod click_log;
mod later_samples;
mod people;
mod samples;

use std::fmt::Debug;

use linkmill_backend::ItemKey;
use linkmill_model::clicks::ClickBatch;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::tally::{Block, Run, Tally};
use linkmill_model::{
    Campaign, CampaignState, ConfigEntry, Domain, DomainEntry, LastUpdate, Link, LinkGroup, LinkId, hex,
};

use self::later_samples::*;
use self::samples::*;
use crate::format::Format;
use crate::records::*;
use crate::{Error, Record, RecordKey, keys, versions};

const PINNED: [&str; 2] = [include_str!("format-1.txt"), include_str!("format-2.txt")];

/// Checks samples against the pinned lines, each of which is a name, a key and a value.
#[derive(Default)]
struct Golden {
    lines_checked: usize,
    lines_missing: Vec<String>,
}

fn bytes_of(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// A field's value in this `version` of a record, if the field was added in version `first`.
fn since<T: Default>(version: u8, first: u8, value: T) -> T {
    if version >= first { value } else { T::default() }
}

fn link_in(version: u8) -> Link {
    Link { generation: since(version, 2, 4), chunk: since(version, 3, Some(3)), ..link() }
}

impl Golden {
    /// `sample` gives the value that the bytes of a version hold.
    fn check<T: Record + Debug + PartialEq>(
        &mut self,
        name: &str,
        key: Option<ItemKey>,
        sample: impl Fn(u8) -> T,
    ) {
        let key_digits = key.as_ref().map_or("-".to_owned(), |key| hex(key.as_bytes()));
        let start = format!("{name} {key_digits} ");
        let lines = PINNED.iter().flat_map(|file| file.lines());
        let pinned: Vec<_> = lines.filter_map(|line| line.strip_prefix(&start)).map(bytes_of).collect();
        self.lines_checked += pinned.len();

        for bytes in &pinned {
            let (version, expected) = (bytes[0], sample(bytes[0]));
            let record =
                T::decode(bytes).unwrap_or_else(|error| panic!("{name}, version {version}: {error}"));
            assert_eq!(record, expected, "{name}, version {version}");
            if let Some(key) = &key {
                let rewritten = (version < T::VERSION).then(|| expected.encode());
                assert_eq!(versions::upgraded(key, bytes).unwrap(), rewritten, "{name}, version {version}");
            }
        }
        // A compressor may improve, so compressed bytes only have to be readable.
        let current = sample(T::VERSION).encode();
        if !pinned.iter().any(|bytes| *bytes == current || (T::COMPRESSED && bytes[0] == T::VERSION)) {
            self.lines_missing.push(format!("{start}{}", hex(&current)));
        }
    }

    fn versions<T: Record + Debug + PartialEq>(
        &mut self,
        name: &str,
        key: RecordKey<T>,
        sample: impl Fn(u8) -> T,
    ) {
        self.check(name, Some(key.item), sample);
    }

    /// For a record whose sample is the same in every version.
    fn record<T: Record + Debug + PartialEq>(&mut self, name: &str, key: RecordKey<T>, sample: T) {
        self.message_under(name, Some(key.item), sample);
    }

    fn message<T: Record + Debug + PartialEq>(&mut self, name: &str, sample: T) {
        self.message_under(name, None, sample);
    }

    fn message_under<T: Record + Debug + PartialEq>(&mut self, name: &str, key: Option<ItemKey>, sample: T) {
        let copy = || T::decode(&sample.encode()).unwrap();
        assert_eq!(copy(), sample, "{name}");
        self.check(name, key, |_| copy());
    }

    fn meta(&mut self) {
        self.record("format", keys::meta("format"), 1_u64);
        self.record("format-2", Format::key(), Format::CURRENT);
        self.record("identity", keys::identity(), Identity { secret_check: [1; 32], key_length: 7 });
        self.record("restoring", keys::restoring(), 2);
        // Nothing reads this one any more, but a store can still hold it.
        self.record("backup-lease", keys::meta("backup lease"), 3_u64);
        self.record("backup-leases", keys::backup_leases(), BackupLeases([(3, 1)].into()));
        self.record("store-id", keys::store_id(), 4);
        self.record("snapshot-mark", keys::snapshot_mark(), ());
    }

    fn links(&mut self) {
        self.record("next-serial", keys::next_serial(), 16_384);
        self.versions("link", keys::link(&link_id()), link_in);
        self.versions("deleted-link", keys::link(&link_id()), |version| link_in(version).deleted());
        self.record("edited-link", keys::link(&link_id()), edited_link());
        self.versions("link-updated-twice", keys::link(&link_id()), |_| {
            let last_update =
                Some(LastUpdate::of_job(JobId::from_bytes([9; 16]), edited_link().last_update.as_ref()));
            Link { last_update, ..link() }
        });
        self.record("chain-hint", keys::chain_hint(&[2; 32]), 20);
        let LinkId { domain, key } = link_id();
        self.record("spellings", keys::spellings(&domain, "Crème"), Spellings(vec![key.clone()]));
        self.record("keys-beginning", keys::keys_beginning(&domain, "r&"), Spellings(vec![key]));
        self.record("spent", keys::spent_clicks(5000), 2);
        self.versions("list-page", keys::list_page(&group(), JOB, 3), |version| ListPage {
            ids: vec![link_id()],
            deleted: since(version, 2, vec![true]),
            ..ListPage::default()
        });
        let membership = linkmill_model::Membership { group: group(), generation: 4 };
        let [_, count, ..] = keys::link_counts(&membership);
        self.record("link-count", count, 1000);
        self.record("change-count", keys::change_count(1), 1030);
        self.record(
            "change",
            keys::change_entry(1, 1029),
            ChangeEntry { number: 1029, links: vec![link_id()] },
        );
        self.check("cache-stamp", None, |version| CacheStamp {
            epoch: 1,
            applied: LogPosition([1, 2, 3, 4, 5, 6, 7, 8]),
            store_id: since(version, 2, 4),
        });
        self.check("cached-link", None, |version| CachedLink { epoch: 1, link: link_in(version) });
    }

    fn site_config(&mut self) {
        let state = |has_fallback: bool| CampaignState {
            paused: true,
            deleting: false,
            expires_at: Some(LATER),
            fallback_url: has_fallback.then(|| link().long_url),
        };
        self.versions("campaign", keys::campaign(&group()), |version| Campaign {
            name: group().campaign.unwrap(),
            created_at: NOW,
            links: 9,
            state: state(version >= 4),
            generation: since(version, 2, 4),
            is_deleted: since(version, 3, true),
        });
        let name = Domain::parse("go.example").unwrap();
        let domain = |version| DomainEntry {
            root_url: Some(link().long_url),
            removed: true,
            is_unused: since(version, 3, true),
            not_found_url: since(version, 3, Some(link().long_url)),
            ended_url: since(version, 3, Some(Default::default())),
            key_prefix: since(version, 3, Some("go/".into())),
            apple_app_site_association: since(version, 3, Some("{}".into())),
            asset_links: since(version, 3, Some("[]".into())),
            is_taken_by_default: since(version, 3, true),
            ..DomainEntry::new(name.clone(), workspace(), NOW)
        };
        self.versions("directory-version", keys::config_version(), |version| ConfigVersion {
            number: 4,
            last_changed: since(version, 2, Some(b"dgo.example".into())),
        });
        self.versions("domain", keys::domain(&name), |version| ConfigEntry::Domain(domain(version)));
        self.record("default-host", keys::domain(&name), ConfigEntry::DefaultHost(name.clone()));
        self.record("blocked-host", keys::blocked_host(&name), ConfigEntry::BlockedHost(name.clone()));
        self.versions("hold", keys::campaign_state(&group()), |version| {
            ConfigEntry::Campaign(group(), state(version >= 2))
        });
    }

    fn jobs(&mut self) {
        let key = || keys::job(&workspace(), JOB);
        let of_rows = Task::Rows { mode: manifest().mode, columns: manifest().layout.used_columns() };
        let in_version = |version, mut job: Job| {
            job.config_version = since(version, 3, 4);
            job.key_prefixes = since(version, 9, vec![(Domain::DEFAULT, "go/".into())]);
            job.submitted_by = since(version, 10, Some("admin key".into()));
            job
        };
        self.versions("job-of-rows", key(), |version| in_version(version, job(of_rows.clone())));
        self.versions("job-of-a-link", key(), |version| in_version(version, single_job()));
        self.versions("job-of-a-failed-link", key(), |version| {
            in_version(version, job_of_failed_link(problem(version)))
        });
        let deletion = || job(Task::DeleteCampaign(group().campaign.unwrap()));
        self.versions("job-of-a-deletion", key(), |version| in_version(version, deletion()));
        self.record("manifest", keys::manifest(JOB), manifest());
        self.versions("chunk", keys::chunk_input(JOB, 3), |version| rows(problem(version)));
        self.versions("results", keys::chunk_results(JOB, 3), |version| Outcomes(outcomes(problem(version))));
        let widely_sharded = JobId::from_bytes(*b"012345\x80789abcdef");
        self.record("job-in-a-wide-shard", keys::job(&workspace(), widely_sharded), single_job());
        let page = keys::list_page(&LinkGroup::of_workspace(&workspace()), widely_sharded, 0);
        self.record("page-in-a-wide-shard", page, ListPage::default());
        self.record("job-with-a-report", key(), job_with_report());
        let labelled = Task::Link { draft: Box::new(labelled_draft()), outcome: None };
        self.record("job-of-a-labelled-link", key(), job(labelled));
        self.record("manifest-with-templates", keys::manifest(JOB), manifest_with_templates());
        self.record("chunk-sent-again", keys::chunk_input(JOB, 3), rows_sent_again());
        self.record("detailed-results", keys::chunk_results(JOB, 3), Outcomes(detailed_outcomes()));
        self.record("replayed-chunks", keys::replayed_chunks(JOB), ReplayedChunks([3].into()));
        self.record("open-job", keys::open_job(JOB), OpenJob { workspace: workspace(), job: JOB });
        self.record("scrap", keys::orphan(JOB), OrphanChunks { job: JOB, chunks: 264, uploading: Some(NOW) });
        self.record(
            "idempotency-key",
            keys::idempotency(&[3; 32]),
            IdempotencyRecord { request: [4; 32], job: JOB },
        );
        let mut unmarked = single_job();
        unmarked.is_unmarked = true;
        self.check("chunk-message", None, |version| QueuedChunk {
            chunk: unmarked.message(3),
            new_job: since(version, 2, Some(unmarked.clone())),
            erases_job: since(version, 5, true),
        });
        self.record("stored-job", keys::stored_job(JOB), ());
        self.message("announcement", JobEnded { workspace: workspace(), job: JOB, has_event: true });
    }

    fn teams(&mut self) {
        self.record("workspace", keys::workspace(&workspace()), workspace_record());
        self.record("api-key", keys::api_key(&workspace(), &api_key().id()), api_key());
        self.versions("quota", keys::quota(&[5; 32]), |version| QuotaUse {
            free_at: 1 << 60,
            written_at: (version >= 2).then_some(NOW),
        });
        self.versions("endpoint", keys::endpoint(&workspace(), endpoint(1).id), endpoint);
        self.record("event", keys::event(JOB), event(single_job()));
        self.versions("event-of-a-failed-link", keys::event(JOB), |version| {
            event(job_of_failed_link(problem(version)))
        });
        self.record("event-with-a-report", keys::event(JOB), event(job_with_report()));
        self.record("delivery", keys::delivery(&workspace(), delivery().id), delivery());
        let due = Due::of(&delivery()).unwrap();
        self.record("due", keys::schedule_entry(&due), due.clone());
    }

    fn clicks(&mut self) {
        let id = "00000000-0000-7000-8000-000000000001".parse().unwrap();
        self.message("click-batch", ClickBatch { id, clicks: clicks() });
        self.record("click-mark", keys::click_mark(JOB.as_bytes(), 2), ());
        let block =
            Block { first_run: 1, next_run: 3, log_bytes: 90, clicked: vec![0, 5], ..Block::default() };
        self.record("click-block", keys::click_block(1), block);
        self.record("click-run", keys::click_run(1, 2), Run { number: 2, clicks: clicks(), through: 0 });
        let mut tally = Tally {
            clicked_links: -1,
            generation: 2,
            rolled_through: Some(vec![6]),
            next_run: 3,
            ..Tally::default()
        };
        tally.add_clicks(&clicks(), &clicks().entries);
        tally.paged = tally.periods.sum();
        self.record("tally-page", keys::tally_page(&keys::link_tally(5000), NOW, 2), tally.periods.clone());
        self.record("link-tally", keys::link_tally(5000), tally.clone());
        self.record("campaign-tally", keys::group_tally(&group(), 3), tally);
    }
}

#[test]
fn every_version_of_every_record_keeps_its_key_and_its_bytes() {
    let mut golden = Golden::default();
    golden.meta();
    golden.links();
    golden.site_config();
    golden.jobs();
    golden.teams();
    golden.people();
    golden.audit();
    golden.clicks();
    golden.click_log();
    assert!(golden.lines_missing.is_empty(), "not in format-2.txt:\n{}", golden.lines_missing.join("\n"));
    assert_eq!(golden.lines_checked, PINNED.iter().map(|file| file.lines().count()).sum::<usize>());
}

#[test]
fn a_record_of_a_later_version_is_refused_as_newer() {
    let mut bytes = link().encode().to_vec();
    bytes[0] += 1;
    assert!(matches!(Link::decode(&bytes), Err(Error::Newer("link"))));
}

#[test]
fn an_error_code_that_this_version_lacks_is_newer_too() {
    let mut bytes = job_of_failed_link(problem(2)).encode().to_vec();
    let code_at = bytes.windows(11).position(|window| window == b"url_invalid").unwrap();
    bytes[code_at] = b'x';
    assert!(matches!(Job::decode(&bytes), Err(Error::Newer("job"))));
}

#[test]
fn keys_give_back_what_they_were_made_of() {
    for group in [group(), LinkGroup::of_workspace(&workspace())] {
        assert_eq!(keys::parse_list_page(&keys::list_page(&group, JOB, 3).item), Some((group, JOB, 3)));
    }
    for id in [link_id(), LinkId { domain: Domain::DEFAULT, ..link_id() }] {
        assert_eq!(keys::parse_link(&keys::link(&id).item), Some(id));
    }
    assert_eq!(keys::parse_workspace(&keys::campaign(&group()).item), Some(workspace()));
}
