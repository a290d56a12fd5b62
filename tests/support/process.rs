//! One running `linkmill serve`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use super::eventually;

/// Environment variables.
pub type Settings = BTreeMap<String, String>;

/// The setting that names another executable than the one under test.
pub const EXECUTABLE: &str = "EXECUTABLE";

/// The setting that gives a process a hard limit on open files.
pub const OPEN_FILES: &str = "OPEN_FILES";

/// The executable, with none of the caller's environment and no way to find real AWS credentials.
pub fn linkmill(settings: &Settings) -> Command {
    let executable = settings.get(EXECUTABLE).map_or(env!("CARGO_BIN_EXE_linkmill"), String::as_str);
    let mut command = Command::new(executable);
    if let Some(limit) = settings.get(OPEN_FILES) {
        command = Command::new("/bin/sh");
        command.args(["-c", &format!("ulimit -n {limit} && exec \"$0\" \"$@\""), executable]);
    }
    command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true").envs(settings).stdin(Stdio::null());
    command
}

pub struct Process {
    pub settings: Settings,
    /// Its data folder, which also holds its log.
    pub dir: PathBuf,
    pub url: String,
    child: Child,
}

impl Process {
    /// Waits until it listens. If it refuses to start, the error is its exit status and its log.
    pub async fn try_start(dir: &Path, settings: Settings) -> Result<Self, (ExitStatus, String)> {
        fs::create_dir_all(dir).unwrap();
        let _ = fs::remove_file(dir.join("url"));
        let log = File::options().create(true).append(true).open(dir.join("log")).unwrap();
        let mut command = linkmill(&settings);
        let child = command.arg("serve").arg("--data-dir").arg(dir).stderr(log).spawn().unwrap();
        let mut process = Self { settings, dir: dir.to_owned(), url: String::new(), child };
        let started =
            eventually("the server listens or exits", async || match process.child.try_wait().unwrap() {
                Some(status) => Some(Err(status)),
                None => fs::read_to_string(dir.join("url")).ok().map(Ok),
            });
        match started.await {
            Ok(url) => process.url = url.trim().to_owned(),
            Err(status) => return Err((status, process.log())),
        }
        Ok(process)
    }

    pub async fn start(dir: &Path, settings: Settings) -> Self {
        Self::try_start(dir, settings).await.unwrap_or_else(|(status, log)| panic!("{status}:\n{log}"))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// SIGTERM, and then its exit.
    pub async fn stop(&mut self) -> ExitStatus {
        signal(self.id(), "TERM");
        self.exited().await
    }

    pub async fn exited(&mut self) -> ExitStatus {
        eventually("the server exits", async || self.child.try_wait().unwrap()).await
    }

    /// Kills it if it still runs, and starts it with its settings as they are now. Its URL changes,
    /// unless those name a port.
    pub async fn restart(&mut self) {
        self.kill();
        *self = Self::start(&self.dir, self.settings.clone()).await;
    }

    /// Of all its runs.
    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.join("log")).unwrap_or_default()
    }
}

pub fn signal(process: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

pub(super) fn show_end_of(log: &Path) {
    let text = fs::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = text.lines().collect();
    eprintln!("--- {}\n{}", log.display(), lines[lines.len().saturating_sub(20)..].join("\n"));
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            show_end_of(&self.dir.join("log"));
        } else {
            let log = self.log();
            assert!(!log.contains("panicked"), "the server panicked:\n{log}");
        }
    }
}
