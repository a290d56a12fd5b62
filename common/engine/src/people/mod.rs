//! The people who sign in: their roles, their invitations and their sessions.

mod acceptance;
mod invitations;
mod sessions;
mod sign_in;
mod users;

pub use invitations::Invitations;
pub use sessions::{Sessions, SignedIn, UnstoredSessions};
pub use users::Users;
