//! Tests that take minutes, or need root. `scripts/soak` runs them.

mod full_disk;
mod lagging_replica;
mod mid_job;
mod released;
mod seeds;
