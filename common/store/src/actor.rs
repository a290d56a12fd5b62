use std::fmt;
use std::sync::Arc;

use linkmill_model::team::ApiKey;

/// On whose behalf a transaction writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    /// Whoever has the server's admin key, or runs a command on its store.
    Operator,
    ApiKey(Arc<ApiKey>),
    /// Someone who follows a short link.
    Visitor,
    /// linkmill's own background work.
    System,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("the operator"),
            Self::ApiKey(key) => write!(f, "the key {} of {}", key.id(), key.workspace),
            Self::Visitor => f.write_str("a visitor"),
            Self::System => f.write_str("the system"),
        }
    }
}
