//! Tests that take minutes, or need root. `scripts/soak` runs them.

mod full_disk;
mod huge_ref;
mod lagging_replica;
mod mid_job;
mod released;
mod seeds;
