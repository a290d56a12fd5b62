pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Trying again later may work.
    #[error("{0}")]
    Unavailable(Box<dyn std::error::Error + Send + Sync>),
    #[error("a stored {0} cannot be read")]
    Corrupt(&'static str),
    #[error("the store's limits were exceeded: {0}")]
    OverLimit(&'static str),
    /// Only a change of settings can cure it.
    #[error("{0}")]
    Misconfigured(String),
}

/// A cause of [`Error::Unavailable`] that users are told about.
#[derive(Debug, thiserror::Error)]
#[error("the server's disk has less than {mebibytes} MiB free")]
pub struct DiskFull {
    pub mebibytes: u64,
}

impl Error {
    pub fn unavailable(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Unavailable(cause.into())
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}
