use linkmill_backend::RecordKind;
use linkmill_model::people::{Email, Invitation, InvitationId, Session, User};

use super::{RecordKey, meta};

pub fn user(email: &Email) -> RecordKey<User> {
    RecordKey::new(RecordKind::Users, &[], &[email.as_str().as_bytes()])
}

pub fn users() -> [RecordKey<User>; 1] {
    [RecordKey::new(RecordKind::Users, &[], &[])]
}

pub fn invitation(id: &InvitationId) -> RecordKey<Invitation> {
    RecordKey::new(RecordKind::Invitations, &[], &[id.as_str().as_bytes()])
}

pub fn invitations() -> [RecordKey<Invitation>; 1] {
    [RecordKey::new(RecordKind::Invitations, &[], &[])]
}

/// Says that a start has printed the link for the first operator.
pub fn first_link_made() -> RecordKey<()> {
    meta("first link")
}

pub fn session(cookie_hash: &[u8; 32]) -> RecordKey<Session> {
    RecordKey::new(RecordKind::Sessions, &[], &[cookie_hash])
}

pub fn sessions() -> [RecordKey<Session>; 1] {
    [RecordKey::new(RecordKind::Sessions, &[], &[])]
}
