//! What requests cost, by AWS's published rules.
//!
//! A write is billed by the larger of the old and the new item. Where the old one is unknown, as in an
//! unconditional delete, only the new one is counted.

use std::sync::atomic::AtomicU64;

use linkmill_backend::Consistency;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;

const WRITE_UNIT_BYTES: usize = 1024;
const READ_UNIT_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub struct Units {
    write: Counter,
    read: Counter<f64, AtomicU64>,
    items_written: Counter,
}

impl Units {
    pub fn register(registry: &mut Registry) -> Self {
        let units = Self::default();
        registry.register("dynamodb_write_units", "Write units, from item sizes", units.write.clone());
        registry.register("dynamodb_read_units", "Read units, from item sizes", units.read.clone());
        registry.register("dynamodb_items_written", "Items put or deleted", units.items_written.clone());
        units
    }

    /// One item or one page. Finding nothing costs as much as finding one byte.
    pub fn read(&self, bytes: usize, consistency: Consistency) {
        let price = match consistency {
            Consistency::Serializable => 2.0,
            Consistency::Strong => 1.0,
            Consistency::Eventual => 0.5,
        };
        self.read.inc_by(bytes.div_ceil(READ_UNIT_BYTES).max(1) as f64 * price);
    }

    /// One item, whether or not its condition held.
    pub fn write(&self, bytes: usize) {
        self.write.inc_by(bytes.div_ceil(WRITE_UNIT_BYTES) as u64);
    }

    /// One item of a transaction, which is prepared and then committed.
    pub fn transact(&self, bytes: usize) {
        self.write(bytes);
        self.write(bytes);
    }

    pub fn written(&self, items: usize) {
        self.items_written.inc_by(items as u64);
    }
}
