//! Links with a password.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use axum::body::{Body, to_bytes};
use http::Method;
use linkmill_backend::Rate;
use linkmill_model::{Code, LinkId, Problem, Serial, limits};
use tokio::task::block_in_place;

use super::pages::Page;
use super::visit::Visit;
use crate::app::App;
use crate::visitor::network_of;

const WRONG_FROM_A_VISITOR: Rate = Rate { interval: Duration::from_secs(30), burst: 5 };
/// Against guessing from many addresses.
const WRONG_FOR_A_LINK: Rate = Rate { interval: Duration::from_secs(2), burst: 100 };

pub async fn hash(app: &App, password: &str) -> Result<String, Problem> {
    if !(1..=limits::LABEL_BYTES).contains(&password.len()) {
        return Err(
            Code::InvalidField.because(format!("password must have 1 to {} bytes", limits::LABEL_BYTES))
        );
    }
    let _slot = app.slots.password().await?;
    let hash = block_in_place(|| Argon2::default().hash_password(password.as_bytes()));
    hash.map(|hash| hash.to_string())
        .map_err(|error| Code::Internal.because(format!("the password could not be hashed: {error}")))
}

fn is_right(password: &str, hash: &str) -> bool {
    PasswordHash::new(hash)
        .is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
}

impl Visit<'_> {
    /// Passes only a POST of the form with the right password.
    pub(super) async fn require_password(
        &self,
        id: &LinkId,
        serial: Serial,
        hash: &str,
        body: Body,
    ) -> Result<(), Page> {
        let form = |was_wrong| {
            let query = Some(&self.address.query)
                .filter(|query| !query.is_empty())
                .map_or(String::new(), |query| format!("?{query}"));
            Page::Password { action: self.app.directory.peek().site.short_url(id) + &query, was_wrong }
        };
        if self.method != Method::POST {
            return Err(form(false));
        }
        let fields = tokio::time::timeout(self.app.settings.idle_timeout, to_bytes(body, 4096)).await;
        let fields = fields.ok().and_then(Result::ok).unwrap_or_default();
        let password =
            url::form_urlencoded::parse(&fields).find(|(name, _)| name == "password").unwrap_or_default().1;

        let (limiter, link) = (&self.app.limiter, serial.to_be_bytes());
        let buckets = [
            limiter.bucket(
                "password visitor",
                &[&link[..], &network_of(self.client)].concat(),
                WRONG_FROM_A_VISITOR,
            ),
            limiter.bucket("password link", &link, WRONG_FOR_A_LINK),
        ];
        // Checked with a slot in hand, so that guesses sent all at once cannot all pass.
        let _slot = self.app.slots.password().await.map_err(|_| Page::Unavailable)?;
        buckets.iter().try_for_each(|bucket| limiter.check_failures(bucket)).map_err(Page::TooMany)?;
        if block_in_place(|| is_right(&password, hash)) {
            return Ok(());
        }
        for bucket in &buckets {
            limiter.count_failure(bucket).await.map_err(Page::TooMany)?;
        }
        Err(form(true))
    }
}
