//! The folder with the embedded store, the generated secrets and the running server's URL.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub const SECRET: &str = "secret";
pub const ADMIN_KEY: &str = "admin-key";
pub const URL: &str = "url";

pub struct DataDir<'a>(pub &'a Path);

impl DataDir<'_> {
    pub fn create(&self) -> Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(self.0);
        created.with_context(|| format!("cannot make the data folder {}", self.0.display()))
    }

    pub fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.0.join(name);
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Some(text.strip_suffix('\n').unwrap_or(&text).to_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// Whole or not at all, durably, and with mode 0600.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let write = || {
            let mut file = NamedTempFile::new_in(self.0)?;
            writeln!(file, "{text}")?;
            file.persist(self.0.join(name))?.sync_all()?;
            File::open(self.0)?.sync_all()
        };
        write().with_context(|| format!("cannot write {}", self.0.join(name).display()))
    }

    /// A server keeps this for as long as it runs, so that clients can tell that it does.
    pub fn mark_admin_key_in_use(&self) -> Option<File> {
        File::open(self.0.join(ADMIN_KEY)).ok().filter(|file| file.lock_shared().is_ok())
    }

    /// Once the server has stopped, any program can have its port. So the key is not given out then.
    pub fn admin_key_in_use(&self) -> Result<Option<String>> {
        let is_unused = File::open(self.0.join(ADMIN_KEY)).is_ok_and(|file| file.try_lock().is_ok());
        ensure!(!is_unused, "no server is running on {}: start one with `linkmill serve`", self.0.display());
        self.read(ADMIN_KEY)
    }

    pub fn read_or_generate(&self, name: &str) -> Result<String> {
        if let Some(text) = self.read(name)? {
            return Ok(text);
        }
        let token = linkmill_model::random_token();
        self.write(name, &token)?;
        Ok(token)
    }
}
