//! The people who sign in, their invitations and their sessions.

mod invitation;
mod session;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use compact_str::CompactString;
use icu_normalizer::ComposingNormalizerBorrowed;
use serde::{Deserialize, Serialize};

pub use self::invitation::{Invitation, InvitationId, Offer, Proof};
pub use self::session::{Holder, Session};
use crate::names::name_type;
use crate::team::Access;
use crate::{Code, Problem, Time, WorkspaceName, limits, quote, random_bytes};

const EMAIL_BYTES: usize = 254;
const PASSWORD_CHARACTERS: usize = 10;

name_type! {
    /// In lower case. It is a person's name here, and nothing is ever sent to it.
    Email
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rights {
    /// An operator may do everything, in every workspace.
    pub is_operator: bool,
    pub roles: BTreeMap<WorkspaceName, Access>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub email: Email,
    pub rights: Rights,
    /// `None` for someone who signs in only through the company's provider.
    pub password_hash: Option<String>,
    /// A session counts only while it has the same stamp, so a new one ends them all.
    pub stamp: u64,
    pub created_at: Time,
}

impl Email {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let address = text.trim().to_ascii_lowercase();
        let is_part = |part: &str| {
            let is_odd = |c: char| !(c.is_alphanumeric() || ".!#$%&'*+=^_~-".contains(c));
            !part.is_empty() && !part.contains(is_odd)
        };
        match address.split_once('@') {
            Some((name, host)) if is_part(name) && is_part(host) && address.len() <= EMAIL_BYTES => {
                Ok(Self(address.into()))
            }
            _ => {
                let message = format!("{} is not an e-mail address such as ann@example.com", quote(text));
                Err(Code::InvalidField.because(message).with_field("email"))
            }
        }
    }
}

/// Two keyboards can give one accented letter in two forms.
pub fn normal_password(password: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(password)
}

/// Refuses a password that is too easily guessed to be set.
pub fn check_new_password(password: &str) -> Result<(), Problem> {
    if password.chars().count() < PASSWORD_CHARACTERS {
        let message = format!("a password must have {PASSWORD_CHARACTERS} characters or more");
        return Err(Code::InvalidField.because(message).with_field("password"));
    }
    Ok(())
}

impl Rights {
    pub const OF_OPERATOR: Self = Self { is_operator: true, roles: BTreeMap::new() };

    pub fn in_one(workspace: &WorkspaceName, role: Access) -> Self {
        Self { is_operator: false, roles: [(workspace.clone(), role)].into() }
    }

    pub fn access_in(&self, workspace: &WorkspaceName) -> Option<Access> {
        if self.is_operator { Some(Access::Admin) } else { self.roles.get(workspace).copied() }
    }

    pub fn is_empty(&self) -> bool {
        !self.is_operator && self.roles.is_empty()
    }

    /// Where a request acts that names no workspace.
    pub fn usual_workspace(&self) -> WorkspaceName {
        let first = self.roles.keys().next().filter(|_| self.access_in(&WorkspaceName::DEFAULT).is_none());
        first.cloned().unwrap_or(WorkspaceName::DEFAULT)
    }

    /// The workspaces in which they have a role, and for an operator `None`, which stands for the server.
    pub fn places(&self) -> impl Iterator<Item = Option<&WorkspaceName>> {
        self.roles.keys().map(Some).chain(self.is_operator.then_some(None))
    }

    pub fn may_offer(&self, offer: &Offer) -> bool {
        let is_admin_of = |workspace| self.access_in(workspace) == Some(Access::Admin);
        match offer {
            _ if self.is_operator => true,
            Offer::Operator => false,
            Offer::Role(workspace, _) => is_admin_of(workspace),
            // Whoever can set a person's password can become them, so they must gain nothing by that.
            Offer::NewPassword(person, _) => !person.is_operator && person.roles.keys().all(is_admin_of),
        }
    }

    fn has_lost_any_of(&self, earlier: &Self) -> bool {
        let has_lost = |(workspace, role): (_, &Access)| self.roles.get(workspace) < Some(role);
        (earlier.is_operator && !self.is_operator) || earlier.roles.iter().any(has_lost)
    }
}

fn new_stamp() -> u64 {
    u64::from_be_bytes(random_bytes())
}

impl User {
    pub fn new(email: Email, now: Time) -> Self {
        Self { email, rights: Rights::default(), password_hash: None, stamp: new_stamp(), created_at: now }
    }

    /// It ends the person's sessions.
    pub fn with_password(self, hash: String) -> Self {
        Self { password_hash: Some(hash), stamp: new_stamp(), ..self }
    }

    /// Any loss ends the person's sessions.
    pub fn with_rights(self, change: impl FnOnce(&mut Rights)) -> Result<Self, Problem> {
        let mut rights = self.rights.clone();
        change(&mut rights);
        if rights.roles.len() > limits::WORKSPACES_OF_A_PERSON {
            let message = format!("a person can be in {} workspaces at most", limits::WORKSPACES_OF_A_PERSON);
            return Err(Code::LimitReached.because(message));
        }
        let stamp = if rights.has_lost_any_of(&self.rights) { new_stamp() } else { self.stamp };
        Ok(Self { rights, stamp, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::NOW;

    pub(super) fn workspace(name: &str) -> WorkspaceName {
        WorkspaceName::parse(name).unwrap()
    }

    pub(super) fn writer_in_sales() -> User {
        let user = User::new(Email::parse("ann@example.com").unwrap(), NOW);
        User { rights: Rights::in_one(&workspace("sales"), Access::Write), ..user }
    }

    #[test]
    fn an_address_is_one_name_however_it_is_typed() {
        assert_eq!(Email::parse(" Ann.O'Neil@Example.COM\n").unwrap().as_str(), "ann.o'neil@example.com");
        for text in
            ["", "ann", "@example.com", "ann@", "a@b@c", "Ann <ann@example.com>", "a\u{200b}@b", "a/b@c"]
        {
            assert!(Email::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_loss_of_rights_ends_sessions() {
        let user = writer_in_sales();
        let keeps_sessions =
            |change: fn(&mut Rights)| user.clone().with_rights(change).unwrap().stamp == user.stamp;
        assert!(keeps_sessions(|rights| _ = rights.roles.insert(workspace("sales"), Access::Admin)));
        assert!(keeps_sessions(|rights| _ = rights.roles.insert(workspace("support"), Access::Read)));
        assert!(!keeps_sessions(|rights| _ = rights.roles.insert(workspace("sales"), Access::Read)));
        assert!(!keeps_sessions(|rights| rights.roles.clear()));
    }

    #[test]
    fn a_password_is_reset_only_by_someone_who_has_all_its_owners_rights() {
        let admin = Rights::in_one(&workspace("sales"), Access::Admin);
        let mut person = writer_in_sales().rights;
        let may_reset =
            |maker: &Rights, person: &Rights| maker.may_offer(&Offer::NewPassword(person.clone(), 0));
        assert!(may_reset(&admin, &person) && !may_reset(&person, &person));
        assert!(!may_reset(&admin, &Rights { is_operator: true, ..person.clone() }));
        person.roles.insert(workspace("support"), Access::Read);
        assert!(!may_reset(&admin, &person) && may_reset(&Rights::OF_OPERATOR, &person));
    }
}
