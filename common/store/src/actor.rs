use std::fmt;
use std::sync::Arc;

use linkmill_model::people::User;
use linkmill_model::team::ApiKey;

/// On whose behalf a transaction writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    /// Whoever has the server's admin key, or runs a command on its store.
    Operator,
    ApiKey(Arc<ApiKey>),
    Person(Arc<User>),
    /// Someone who follows a short link.
    Visitor,
    /// linkmill's own background work.
    System,
}

/// As the audit trail names it.
impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("admin key"),
            Self::ApiKey(key) => write!(f, "key {} ({})", key.id(), key.name),
            Self::Person(user) => user.email.fmt(f),
            Self::Visitor => f.write_str("visitor"),
            Self::System => f.write_str("system"),
        }
    }
}
