//! A backup every day, into `LINKMILL_BACKUP_DIR`.
//!
//! The files' names say when the last was made, so a restart neither skips a day nor makes one more.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use linkmill_engine::{Engine, Restore};
use linkmill_model::Time;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

const EVERY: Duration = Duration::from_hours(24);
const LOOK_EVERY: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_mins(10);
const NAME: &str = "linkmill-%Y%m%dT%H%M%SZ.backup";
const LOCK: &str = ".lock";
const UNFINISHED: &str = "unfinished.tmp";
/// The store may be on the same disk, and refuses new work below 256 MiB.
const LEFT_FREE_BYTES: u64 = 384 << 20;

pub struct BackupFolder {
    pub path: PathBuf,
    pub keep: usize,
}

pub struct DailyBackups {
    engine: Engine,
    folder: BackupFolder,
    age_seconds: Gauge,
}

/// Stops before the disk is full.
struct SparingFile<'a>(&'a File, &'a BackupFolder);

impl Write for SparingFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.require_room(bytes.len() as u64)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl BackupFolder {
    fn file_of(&self, time: Time) -> PathBuf {
        self.path.join(time.timestamp().strftime(NAME).to_string())
    }

    fn require_room(&self, bytes: u64) -> io::Result<()> {
        if fs4::available_space(&self.path)? < bytes + LEFT_FREE_BYTES {
            let message = format!("it would leave less than {} MiB free on its disk", LEFT_FREE_BYTES >> 20);
            return Err(io::Error::other(message));
        }
        Ok(())
    }

    fn delete_old(&self, now: Time) -> io::Result<()> {
        let old = self.backups_until(now)?.into_iter().rev().skip(self.keep);
        old.map(|time| self.file_of(time)).try_for_each(fs::remove_file)
    }

    /// Oldest first. Other files are left alone, and so are those of a time when the clock was ahead.
    fn backups_until(&self, now: Time) -> io::Result<Vec<Time>> {
        let time_of = |entry: fs::DirEntry| {
            let time = jiff::civil::DateTime::strptime(NAME, entry.file_name().to_str()?).ok()?;
            Some(Time::from(jiff::tz::Offset::UTC.to_timestamp(time).ok()?))
        };
        let mut times = Vec::from_iter(fs::read_dir(&self.path)?.flatten().filter_map(time_of));
        times.retain(|time| *time <= now);
        times.sort();
        Ok(times)
    }
}

impl DailyBackups {
    pub fn new(engine: Engine, folder: BackupFolder, registry: &mut Registry) -> Result<Self> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder.path);
        created.with_context(|| format!("cannot make LINKMILL_BACKUP_DIR, {}", folder.path.display()))?;
        let backups = Self { engine, folder, age_seconds: Gauge::default() };
        backups.note_age();
        registry.register(
            "backup_age_seconds",
            "The age of the newest daily backup",
            backups.age_seconds.clone(),
        );
        Ok(backups)
    }

    /// With no backup it is decades, so that an alert goes off.
    fn note_age(&self) -> Duration {
        let now = self.engine.clock().now();
        let age = now.since(self.folder.backups_until(now).unwrap_or_default().pop().unwrap_or_default());
        self.age_seconds.set(age.as_secs() as i64);
        age
    }

    /// It never returns.
    pub async fn run(self) {
        let backups = Arc::new(self);
        // It is apart, so that the age goes on growing while a backup hangs.
        let note_age = async {
            loop {
                tokio::time::sleep(LOOK_EVERY).await;
                backups.note_age();
            }
        };
        let back_up = async {
            backups.engine.until_upgraded().await;
            loop {
                let on_thread = Arc::clone(&backups);
                let done = backups.engine.threads().run(move || on_thread.back_up_if_due()).await;
                if let Err(error) = done.context("it has panicked").flatten() {
                    tracing::error!(
                        "the daily backup has failed, and is tried again in ten minutes: {error:#}"
                    );
                    tokio::time::sleep(RETRY_AFTER).await;
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        tokio::join!(note_age, back_up);
    }

    /// One of those to keep is deleted only once a new one has been read back whole.
    fn back_up_if_due(&self) -> Result<()> {
        // Processes of a cluster may share the folder.
        let lock = File::create(self.folder.path.join(LOCK))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(()),
            locked => locked?,
        }
        if self.note_age() < EVERY {
            return Ok(());
        }
        let (now, unfinished) = (self.engine.clock().now(), self.folder.path.join(UNFINISHED));
        self.folder.delete_old(now)?;
        let records = self.write(&unfinished).inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
        fs::rename(&unfinished, self.folder.file_of(now))?;
        File::open(&self.folder.path)?.sync_all()?;
        tracing::info!(file = %self.folder.file_of(now).display(), records, "the daily backup is written");
        self.note_age();
        Ok(self.folder.delete_old(now)?)
    }

    /// Tells how many records it has.
    fn write(&self, path: &Path) -> Result<u64> {
        let file = OpenOptions::new().create(true).truncate(true).write(true).mode(0o600).open(path)?;
        // It will be about as large as the last, and should not fill the disk again at each try.
        let last = self.folder.backups_until(self.engine.clock().now())?.pop();
        self.folder.require_room(
            last.map_or(Ok(0), |last| fs::metadata(self.folder.file_of(last)).map(|it| it.len()))?,
        )?;
        self.engine
            .threads()
            .block_on(self.engine.backups().prepare()?.write_to(SparingFile(&file, &self.folder)))?;
        file.sync_all()?;
        Ok(Restore::verify(path)?.records)
    }
}
