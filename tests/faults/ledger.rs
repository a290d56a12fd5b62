//! What the clients asked for, and what they were told.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

#[derive(Default)]
pub struct Ledger {
    pub jobs: Vec<Accepted>,
    pub single_links: usize,
    /// Each short URL that a client has seen, with the destination that it was given for.
    pub destinations: BTreeMap<String, String>,
    /// By key.
    pub clicks: BTreeMap<String, Clicks>,
    /// By key: the destination of the last edit.
    pub edited: BTreeMap<String, String>,
    pub limited_redirects: u64,
    pub retries: usize,
    /// By process.
    pub kills: BTreeMap<usize, u32>,
}

pub struct Accepted {
    pub job: Value,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    pub url: String,
    /// Empty for a generated key.
    pub custom_key: String,
}

/// The visits to one link, which all go to the same gateway.
#[derive(Debug, Default)]
pub struct Clicks {
    pub gateway: usize,
    /// Redirected by a process that is still running.
    pub certain: u64,
    /// Not answered, or redirected by a process that was killed later.
    pub doubtful: u64,
}

impl Ledger {
    pub fn note_short_url(&mut self, short_url: &Value, destination: &str) {
        let first =
            self.destinations.entry(short_url.as_str().unwrap().to_owned()).or_insert(destination.to_owned());
        assert_eq!(first, destination, "{short_url} was given to two destinations");
    }

    pub fn note_kill(&mut self, process: usize) {
        for clicks in self.clicks.values_mut().filter(|clicks| clicks.gateway == process) {
            clicks.doubtful += std::mem::take(&mut clicks.certain);
        }
        *self.kills.entry(process).or_default() += 1;
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} jobs of {} rows, {} single links, {} short URLs, {} certain and {} doubtful clicks, {} retries",
            self.jobs.len(),
            self.jobs.iter().map(|job| job.rows.len()).sum::<usize>(),
            self.single_links,
            self.destinations.len(),
            self.clicks.values().map(|clicks| clicks.certain).sum::<u64>(),
            self.clicks.values().map(|clicks| clicks.doubtful).sum::<u64>(),
            self.retries,
        )
    }
}
