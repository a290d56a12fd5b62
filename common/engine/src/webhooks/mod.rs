//! Webhook endpoints, and the deliveries to them.

mod attempts;
mod blanking;
mod deliveries;
mod endpoints;
mod subscriptions;

pub use attempts::{Lease, Receiver};
pub use deliveries::Deliveries;
pub use endpoints::Endpoints;
pub use subscriptions::Subscriptions;
