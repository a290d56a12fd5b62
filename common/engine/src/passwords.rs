//! Links' and people's passwords, as argon2 hashes.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use linkmill_model::people::{User, check_new_password, normal_password};
use linkmill_model::{Code, Problem, limits};
use linkmill_store::compute_long;

use crate::parts::permits::Permits;

pub async fn hash(permits: &Permits, password: &str) -> Result<String, Problem> {
    if !(1..=limits::LABEL_BYTES).contains(&password.len()) {
        let message = format!("password must have 1 to {} bytes", limits::LABEL_BYTES);
        return Err(Code::InvalidField.because(message).with_field("password"));
    }
    let _permit = permits.password().await?;
    match compute_long(|| Argon2::default().hash_password(password.as_bytes())) {
        Ok(hash) => Ok(hash.to_string()),
        Err(error) => Err(Code::Internal.because(format!("the password could not be hashed: {error}"))),
    }
}

pub fn verify(password: &str, hash: &str) -> bool {
    let Ok(hash) = PasswordHash::new(hash) else { return false };
    compute_long(|| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
}

pub async fn hash_for_person(permits: &Permits, password: &str) -> Result<String, Problem> {
    check_new_password(password)?;
    hash(permits, &normal_password(password)).await
}

/// It takes as long for someone who is unknown or has no password, so the time does not tell who works here.
pub async fn is_of(permits: &Permits, password: &str, user: Option<&User>) -> Result<bool, Problem> {
    let Some(stored) = user.and_then(|user| user.password_hash.as_deref()) else {
        return hash(permits, "nobody's password").await.map(|_| false);
    };
    let _permit = permits.password().await?;
    Ok(verify(&normal_password(password), stored))
}
