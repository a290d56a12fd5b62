//! A one-use link that gives a person a role, or lets them set a new password.
//!
//! No mail is sent, so whoever makes a link can also open it. Nothing here may give them more than they had.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{Email, Holder, Rights, User};
use crate::team::Access;
use crate::{Code, Problem, Time, WorkspaceName, hash_of_token, hex, random_token};

const LIFETIME: Duration = Duration::from_hours(7 * 24);
const ID_HALF_BYTES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    /// `None` lets whoever opens an operator's link choose the address.
    pub email: Option<Email>,
    pub offer: Offer,
    pub maker: Holder,
    pub token_hash: [u8; 32],
    pub created_at: Time,
    pub expires_at: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Offer {
    Role(WorkspaceName, Access),
    Operator,
    /// With the person's rights and stamp when it was made. It is void once either has changed, since its maker
    /// may then have less than they have.
    NewPassword(Rights, u64),
}

/// What the person must give to accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Proof {
    /// They choose one.
    NewPassword,
    /// The one that they have.
    Password,
    /// They have no password, and accept by signing in through the company's provider.
    Provider,
}

/// It follows from the address and the place offered, so a second invitation replaces the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvitationId(String);

fn half_of_id(text: &str) -> String {
    hex(&Sha256::digest(text)[..ID_HALF_BYTES])
}

impl InvitationId {
    fn new(email: Option<&Email>, place: &str) -> Self {
        Self(half_of_id(email.map_or("", Email::as_str)) + &half_of_id(place))
    }

    /// All of this person's ids begin with it.
    pub fn prefix_for(email: &Email) -> String {
        half_of_id(email.as_str())
    }

    /// Takes an id, or a token, which begins with its id.
    pub fn parse(text: &str) -> Option<Self> {
        text.get(..4 * ID_HALF_BYTES).map(|id| Self(id.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Offer {
    pub fn workspace(&self) -> Option<&WorkspaceName> {
        if let Self::Role(workspace, _) = self { Some(workspace) } else { None }
    }

    /// What accepting it adds. It takes nothing away.
    pub fn grant(&self, rights: &mut Rights) {
        match self {
            Self::Role(workspace, offered) => {
                let role = rights.roles.entry(workspace.clone()).or_insert(*offered);
                *role = (*role).max(*offered);
            }
            Self::Operator => rights.is_operator = true,
            Self::NewPassword(..) => {}
        }
    }
}

impl Invitation {
    /// A new one and its token.
    pub fn generate(email: Option<Email>, offer: Offer, maker: Holder, now: Time) -> (Self, String) {
        let new =
            Self { email, offer, maker, token_hash: [0; 32], created_at: now, expires_at: now + LIFETIME };
        let token = format!("{}{}", new.id().as_str(), random_token());
        (Self { token_hash: hash_of_token(&token), ..new }, token)
    }

    pub fn id(&self) -> InvitationId {
        // No workspace's name has a space.
        let place = match &self.offer {
            Offer::Role(workspace, _) => workspace.as_str(),
            Offer::Operator => "as operator",
            Offer::NewPassword(..) => "new password",
        };
        InvitationId::new(self.email.as_ref(), place)
    }

    pub fn is_for_token(&self, token: &str) -> bool {
        self.token_hash == hash_of_token(token)
    }

    pub fn unusable() -> Problem {
        Code::NotFound.because(
            "this link has been used, replaced or withdrawn, or has expired: sign in, or ask for a new one",
        )
    }

    /// `user` is the person that it is for, if they are known here.
    pub fn proof_needed(&self, user: Option<&User>) -> Result<Proof, Problem> {
        match (&self.offer, user) {
            (Offer::NewPassword(rights, stamp), Some(user))
                if user.rights == *rights && user.stamp == *stamp =>
            {
                Ok(Proof::NewPassword)
            }
            (Offer::NewPassword(..), _) => Err(Self::unusable()),
            (_, None) => Ok(Proof::NewPassword),
            (_, Some(User { password_hash: Some(_), .. })) => Ok(Proof::Password),
            (_, Some(_)) => Ok(Proof::Provider),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::people::tests::{workspace, writer_in_sales};
    use crate::samples::NOW;

    fn for_ann(offer: Offer) -> (Invitation, String) {
        Invitation::generate(Some(writer_in_sales().email), offer, Holder::AdminKey([0; 32]), NOW)
    }

    #[test]
    fn a_token_leads_to_its_invitation_and_opens_no_later_one() {
        let (invitation, token) = for_ann(Offer::Operator);
        assert_eq!(InvitationId::parse(&token), Some(invitation.id()));
        assert!(token.starts_with(&InvitationId::prefix_for(&writer_in_sales().email)));
        assert!(invitation.is_for_token(&token) && !for_ann(Offer::Operator).0.is_for_token(&token));
    }

    #[test]
    fn an_invitation_sets_no_password_of_someone_who_is_known() {
        let (invitation, _) = for_ann(Offer::Role(workspace("support"), Access::Read));
        let users = [None, Some(writer_in_sales()), Some(writer_in_sales().with_password("hash".into()))];
        let proofs = users.map(|user| invitation.proof_needed(user.as_ref()).unwrap());
        assert_eq!(proofs, [Proof::NewPassword, Proof::Provider, Proof::Password]);
    }

    #[test]
    fn a_link_for_a_new_password_is_void_once_its_person_has_changed() {
        let user = writer_in_sales();
        let (link, _) = for_ann(Offer::NewPassword(user.rights.clone(), user.stamp));
        assert_eq!(link.proof_needed(Some(&user)), Ok(Proof::NewPassword));
        let promoted = user.clone().with_rights(|rights| rights.is_operator = true).unwrap();
        for changed in [None, Some(promoted), Some(user.with_password("hash".into()))] {
            assert!(link.proof_needed(changed.as_ref()).is_err());
        }
    }
}
