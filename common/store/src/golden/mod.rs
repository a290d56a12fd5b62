//! Pins the bytes of every record, every stored key and every message.
//!
//! What users have stored must open in every later version. If this test fails, do not edit
//! `golden.txt` to match: give the record a new version, and keep reading the old one. A new record
//! adds a line.

mod samples;

use std::fmt::Debug;

use linkmill_model::clicks::ClickBatch;
use linkmill_model::job::{Outcome, Task};
use linkmill_model::{Campaign, DirectoryEntry, Domain, DomainEntry, Hold, hex};

use crate::codec::Record;
use crate::db::Slot;
use crate::repo::clicks::{blocks, fold, tallies};
use crate::repo::*;
use crate::{JobEnded, LogPosition};
use samples::*;

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn pinned(name: &str) -> Option<Vec<u8>> {
        let line = include_str!("golden.txt").lines().find(|line| line.split(' ').next() == Some(name))?;
        let digits = line.rsplit(' ').next()?.as_bytes().chunks(2);
        digits.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
    }

    fn message<T: Record + Debug + PartialEq>(&mut self, name: &str, key: &str, sample: &T) {
        let pinned = Self::pinned(name);
        pinned.iter().for_each(|bytes| assert_eq!(&T::decode(bytes).unwrap(), sample, "{name}"));
        // A compressor may improve, so compressed bytes only have to be readable.
        let bytes = pinned.filter(|_| T::COMPRESSED).unwrap_or_else(|| sample.encode().into());
        self.0.push(format!("{name} {key} {}", hex(&bytes)));
    }

    fn record<T: Record + Debug + PartialEq>(&mut self, name: &str, slot: Slot<T>, sample: T) {
        self.message(name, &hex(slot.key.as_bytes()), &sample);
    }

    fn links(&mut self) {
        self.record("format", meta::format_slot(), 1);
        self.record(
            "identity",
            meta::identity_slot(),
            meta::Identity { secret_check: [1; 32], key_length: 7 },
        );
        self.record("restoring", meta::restoring_slot(), 2);
        self.record("backup-lease", backup::lease_slot(), 3);
        self.record("next-serial", links::next_serial_slot(), 16_384);
        self.record("link", links::slot(&link_id()), link());
        self.record("deleted-link", links::slot(&link_id()), link().deleted());
        self.record("chain-hint", links::hint_slot(&[2; 32]), 20);
        self.record("spent", links::spent_slot(5000), 2);
        self.record("list-page", lists::slot(&scope(), JOB, 3), lists::ListPage(vec![link_id()]));
        self.record("change-count", changes::count_slot(1), 1030);
        self.record(
            "change",
            changes::entry_slot(1, 1029),
            changes::Entry { number: 1029, links: vec![link_id()] },
        );
        let hold = Hold { paused: true, deleting: false, expires_at: Some(LATER) };
        self.record(
            "campaign",
            campaigns::slot(&scope()),
            Campaign { name: scope().campaign.unwrap(), created_at: NOW, links: 9, hold },
        );

        let name = Domain::parse("go.example").unwrap();
        let domain = DomainEntry {
            name: name.clone(),
            workspace: workspace(),
            root_url: Some(link().long_url),
            created_at: NOW,
            removed: true,
        };
        self.record("directory-version", directory::version_slot(), 4);
        self.record("domain", directory::domain_slot(&name), DirectoryEntry::Domain(domain));
        self.record(
            "blocked-host",
            directory::blocked_slot(&name),
            DirectoryEntry::BlockedHost(name.clone()),
        );
        self.record("hold", directory::hold_slot(&scope()), DirectoryEntry::Hold(scope(), hold));
        self.message(
            "cache-stamp",
            "-",
            &shared_links::Stamp { epoch: 1, applied: LogPosition([1, 2, 3, 4, 5, 6, 7, 8]) },
        );
        self.message("cached-link", "-", &shared_links::CachedLink { epoch: 1, link: link() });
    }

    fn jobs(&mut self) {
        let slot = || jobs::slot(&workspace(), JOB);
        self.record(
            "job-of-rows",
            slot(),
            job(Task::Rows { mode: manifest().mode, columns: manifest().layout.used_columns() }),
        );
        self.record("job-of-a-link", slot(), single_job());
        self.record("job-of-a-deletion", slot(), job(Task::DeleteCampaign(scope().campaign.unwrap())));
        self.record("manifest", jobs::manifest_slot(JOB), manifest());
        self.record("chunk", jobs::input_slot(JOB, 3), rows());
        let with_links =
            [Outcome::Created, Outcome::Existing, Outcome::Updated].map(|outcome| outcome(link_id()));
        let outcomes =
            with_links.into_iter().chain([Outcome::Failed(problem()), Outcome::Canceled]).collect();
        self.record("results", jobs::results_slot(JOB, 3), jobs::Outcomes(outcomes));
        self.record("open-job", jobs::open_slot(JOB), jobs::Open(workspace(), JOB));
        self.record(
            "scrap",
            jobs::scrap_slot(JOB),
            jobs::Scrap { job: JOB, chunks: 264, uploading: Some(NOW) },
        );
        self.record(
            "idempotency-key",
            jobs::key_use_slot(&[3; 32]),
            jobs::KeyUse { request: [4; 32], job: JOB },
        );
        self.message("chunk-message", "-", &single_job().message(3));
        self.message("announcement", "-", &JobEnded { workspace: workspace(), job: JOB, has_event: true });
    }

    fn teams(&mut self) {
        self.record("workspace", workspaces::slot(&workspace()), workspace_record());
        self.record("api-key", api_keys::slot(&workspace(), &api_key().id()), api_key());
        self.record(
            "quota",
            Quota { key_hash: [5; 32], links_per_day: 1.try_into().unwrap() }.slot(),
            1 << 60,
        );
        self.record("endpoint", endpoints::slot(&workspace(), endpoint().id), endpoint());
        self.record("event", deliveries::event_slot(JOB), event());
        self.record("delivery", deliveries::slot(&workspace(), delivery().id), delivery());
        let due = Due::of(&delivery()).unwrap();
        self.record("due", deliveries::due_slot(&due), due.clone());
    }

    fn clicks(&mut self) {
        self.message(
            "click-batch",
            "-",
            &ClickBatch { id: "00000000-0000-7000-8000-000000000001".parse().unwrap(), clicks: clicks() },
        );
        self.record("click-mark", fold::mark_slot(JOB.as_bytes(), 2), ());
        self.record(
            "click-block",
            blocks::slot(1),
            blocks::Block { first_run: 1, next_run: 3, log_bytes: 90, clicked: vec![0, 5] },
        );
        self.record("click-run", blocks::run_slot(1, 2), blocks::Run { number: 2, clicks: clicks() });
        let mut tally = tallies::Tally {
            clicked_links: -1,
            generation: 2,
            rolled_through: Some(vec![6]),
            next_run: 3,
            ..Default::default()
        };
        tally.add_clicks(&clicks(), &clicks().entries);
        tally.paged = tally.periods.sum();
        self.record(
            "tally-page",
            tallies::page_slot(&tallies::link_slot(5000), NOW, 2),
            tally.periods.clone(),
        );
        self.record("link-tally", tallies::link_slot(5000), tally.clone());
        self.record("campaign-tally", tallies::scope_slots(&scope()).remove(3), tally);
    }
}

#[test]
fn every_record_keeps_its_key_and_its_bytes() {
    let mut lines = Lines::default();
    [Lines::links, Lines::jobs, Lines::teams, Lines::clicks].iter().for_each(|add| add(&mut lines));
    let changed: Vec<_> = lines
        .0
        .iter()
        .filter(|line| include_str!("golden.txt").lines().all(|pinned| pinned != *line))
        .collect();
    assert!(
        changed.is_empty(),
        "not in golden.txt:\n{}",
        changed.iter().map(|line| format!("{line}\n")).collect::<String>()
    );
    assert_eq!(lines.0.len(), include_str!("golden.txt").lines().count());
}

#[test]
fn a_record_of_another_version_is_refused() {
    let mut bytes = link().encode().to_vec();
    bytes[0] += 1;
    assert!(matches!(linkmill_model::Link::decode(&bytes), Err(crate::Error::Corrupt("link"))));
}
