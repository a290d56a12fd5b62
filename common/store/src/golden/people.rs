//! People, and the audit trail.

use linkmill_model::RefHash;
use linkmill_model::audit::{Action, AuditEntry, Values};
use linkmill_model::people::{Email, Holder, Invitation, Offer, Rights, Session, User};
use linkmill_model::team::Access;

use super::Golden;
use super::samples::*;
use crate::keys;
use crate::records::AuditedLink;

impl Golden {
    pub(super) fn people(&mut self) {
        let email = Email::parse("ann@example.com").unwrap();
        let rights = Rights { is_operator: true, ..Rights::in_one(&workspace(), Access::Write) };
        let password_hash = Some("hash".into());
        let user =
            User { email: email.clone(), rights: rights.clone(), password_hash, stamp: 7, created_at: NOW };
        self.record("user", keys::user(&email), user);
        for (name, offer, holder) in [
            ("role", Offer::Role(workspace(), Access::Read), Holder::Person(email.clone(), 7)),
            ("operator", Offer::Operator, Holder::AdminKey([1; 32])),
            ("password", Offer::NewPassword(rights, 7), Holder::ApiKey(workspace(), [2; 32])),
        ] {
            let (new, _) = Invitation::generate(Some(email.clone()), offer, holder, NOW);
            let key = keys::invitation(&new.id());
            self.record(&format!("invitation-{name}"), key, Invitation { token_hash: [3; 32], ..new });
        }
        self.record("first-link", keys::first_link_made(), ());
        let session = Session { holder: Holder::Person(email, 7), expires_at: NOW };
        self.record("session", keys::session(&[4; 32]), session);
    }

    pub(super) fn audit(&mut self) {
        let entry = |action| AuditEntry {
            time: NOW,
            actor: "admin key".into(),
            action,
            subject: "bad.example".into(),
            values: Values { before: Some("{}".into()), after: None },
        };
        self.record("audit-entry", keys::audit_entry(Some(&workspace()), JOB), entry(Action::LinkEdited));
        self.record("audit-entry-of-the-server", keys::audit_entry(None, JOB), entry(Action::HostUnblocked));
        self.record("link-change", keys::link_change(5000, JOB), JOB);
        let key = keys::audited_link(&workspace(), RefHash::of("c-17"), 5000);
        self.record("audited-link", key, AuditedLink { serial: 5000, job: JOB });
    }
}
