//! Webhook endpoints, and the deliveries to them.

mod attempts;
mod deliveries;
mod endpoints;

pub use attempts::{Lease, Receiver};
pub use deliveries::Deliveries;
pub use endpoints::Endpoints;
