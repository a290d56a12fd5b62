use linkmill_backend::DiskFull;
use linkmill_model::{Code, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Trying again later may work.
    #[error("{0}")]
    Unavailable(Box<dyn std::error::Error + Send + Sync>),
    #[error("a stored {0} cannot be read")]
    Corrupt(&'static str),
    /// It is not damaged, and must be left as it is for a process that understands it.
    #[error("a stored {0} was written by a newer linkmill")]
    Newer(&'static str),
    #[error("the store's limits were exceeded: {0}")]
    OverLimit(&'static str),
    /// The request was wrong, not the store.
    #[error(transparent)]
    Refused(#[from] Problem),
}

impl Error {
    pub fn unavailable(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Unavailable(cause.into())
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}

impl From<linkmill_backend::Error> for Error {
    fn from(error: linkmill_backend::Error) -> Self {
        use linkmill_backend::Error as Backend;
        match error {
            Backend::Unavailable(cause) => Self::Unavailable(cause),
            Backend::Corrupt(name) => Self::Corrupt(name),
            Backend::OverLimit(rule) => Self::OverLimit(rule),
            Backend::Misconfigured(why) => Code::Internal.because(why).into(),
        }
    }
}

/// What the caller is told. The cause is for the operator, and goes to the log.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(problem) => problem,
            Error::Unavailable(cause) if cause.is::<DiskFull>() => {
                tracing::warn!(%cause, "a request was refused");
                Code::Overloaded.because(format!("{cause}: delete old jobs, or make room on it"))
            }
            Error::Unavailable(cause) => {
                tracing::warn!(%cause, "the store or the queue is unavailable");
                Code::Unavailable.because("the store or the queue cannot be reached: try again shortly")
            }
            Error::Newer(_) => {
                tracing::warn!(%error, "this process needs an upgrade");
                Code::Upgrading.because(format!("{error}: try again shortly"))
            }
            Error::Corrupt(_) | Error::OverLimit(_) => {
                tracing::error!(%error, "a request failed");
                Code::Internal.because(error.to_string())
            }
        }
    }
}
