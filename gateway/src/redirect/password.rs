//! Links with a password.

use std::time::Duration;

use linkmill_backend::Rate;
use linkmill_model::{LinkId, Serial};

use super::form::Form;
use super::notice::Notice;
use super::visit::Visit;
use crate::limiter::Bucket;
use crate::visitor::{claimed_address, limited_network_of, network_of};

const WRONG_FROM_A_VISITOR: Rate = Rate { interval: Duration::from_secs(30), burst: 5 };
/// For a public address that says it is a proxy. It may be, or it may make up its visitors.
const WRONG_THROUGH_A_PROXY: Rate = Rate { interval: Duration::from_secs(4), burst: 50 };
/// Against guessing from many addresses.
const WRONG_FOR_A_LINK: Rate = Rate { interval: Duration::from_secs(2), burst: 100 };

/// Passes only a form with the right password.
pub async fn require_password(
    visit: &Visit<'_>,
    id: &LinkId,
    serial: Serial,
    hash: &str,
    form: Option<&Form>,
) -> Result<(), Notice> {
    let page = |was_wrong| Notice::Password { action: visit.form_action(id), was_wrong };
    let Form { password } = form.ok_or_else(|| page(false))?;
    let (limiter, buckets) = (&visit.state.limiter, buckets_of(visit, serial));
    // The limits are checked with the permit in hand, so that guesses sent all at once cannot all pass.
    let visits = visit.state.engine.visits();
    let permit = visits.password_permit().await?;
    buckets.iter().try_for_each(|bucket| limiter.check_failures(bucket)).map_err(Notice::TooMany)?;
    if visits.is_right_password(&permit, password, hash) {
        return Ok(());
    }
    for bucket in &buckets {
        limiter.count_failure(bucket).await.map_err(Notice::TooMany)?;
    }
    Err(page(true))
}

/// Behind a proxy that is not trusted, all visitors have one address, and one of them must not lock out the others.
fn buckets_of(visit: &Visit<'_>, serial: Serial) -> Vec<Bucket> {
    let bucket = |purpose, whose: &[u8], rate| {
        visit.state.limiter.bucket(purpose, &[&serial.to_be_bytes(), whose].concat(), rate)
    };
    let of_visitor = |whose: &[u8]| bucket("password visitor", whose, WRONG_FROM_A_VISITOR);
    let (client, public) = (network_of(visit.client), limited_network_of(visit.client));
    let mut buckets = Vec::new();
    match claimed_address(&visit.state.settings.trusted_proxies, visit.peer, &visit.headers) {
        Some(claimed) => {
            buckets.push(of_visitor(&[client, network_of(claimed)].concat()));
            buckets.extend(public.map(|proxy| bucket("password proxy", &proxy, WRONG_THROUGH_A_PROXY)));
        }
        None if public.is_some() || visit.client != visit.peer.address => buckets.push(of_visitor(&client)),
        // A private address is usually a proxy, even if it names nobody.
        None => {}
    }
    buckets.push(bucket("password link", &[], WRONG_FOR_A_LINK));
    buckets
}
