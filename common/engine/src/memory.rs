//! How a process's memory is divided among its caches and buffers.

/// In bytes. The parts below, but for the last three, add up to all of it.
#[derive(Clone, Copy)]
pub struct MemoryBudget(pub u64);

/// What an upload or a download has in memory at a time, with usual rows.
const TRANSFER_BYTES: u64 = 4 << 20;
/// Each takes threads too, so more memory does not allow more of them.
const MOST_TRANSFERS: u64 = 64;
/// What a worker needs for a chunk of usual rows.
const CHUNK_BYTES: u64 = 2 << 20;
/// What a connection takes between two requests, at most.
const CONNECTION_BYTES: u64 = 32 << 10;
/// What the embedded store's write buffers usually hold, whatever the budget. The cache of links gives way to them.
const STORE_WRITE_BUFFER_BYTES: u64 = 40 << 20;

impl MemoryBudget {
    /// The most that a process takes unless it is told to.
    pub const USUAL: Self = Self(2048 << 20);

    fn thirty_seconds(self, count: u64) -> u64 {
        self.0 / 32 * count
    }

    pub fn link_cache(self) -> u64 {
        self.thirty_seconds(8).saturating_sub(STORE_WRITE_BUFFER_BYTES).max(self.thirty_seconds(1))
    }

    /// With less, its shards are too small to hold a block of an index.
    pub fn store_cache(self) -> u64 {
        self.thirty_seconds(1).max(8 << 20)
    }

    /// For visits that have not been made into batches yet.
    pub fn click_buffer(self) -> u64 {
        self.thirty_seconds(1)
    }

    /// For batches that the queue has not taken yet.
    pub fn waiting_clicks(self) -> u64 {
        self.thirty_seconds(1)
    }

    /// For the strings of the workbooks that are being read.
    pub fn workbooks(self) -> u64 {
        self.thirty_seconds(8)
    }

    /// For large requests and answers that are not streamed.
    pub(crate) fn bodies(self) -> u64 {
        self.thirty_seconds(2)
    }

    /// How many uploads fit, and how many downloads besides.
    pub(crate) fn transfers(self) -> u64 {
        MOST_TRANSFERS.min(self.thirty_seconds(4) / TRANSFER_BYTES)
    }

    /// How many chunks a worker has in hand, in each of the three lanes of files.
    pub fn chunks_in_a_lane(self) -> u16 {
        (self.thirty_seconds(1) / CHUNK_BYTES).try_into().unwrap_or(u16::MAX)
    }

    /// For the visits that are being sorted by link. Most of the parts above are seldom in use, so this has
    /// no part of its own.
    pub fn click_log_tail(self) -> u64 {
        self.thirty_seconds(1)
    }

    /// Nor have a report's refs. Those that do not fit go to a temporary file.
    pub(crate) fn refs_of_a_report(self) -> u64 {
        self.thirty_seconds(1)
    }

    /// Nor have connections.
    pub fn connections(self) -> usize {
        (self.0 / CONNECTION_BYTES) as usize
    }
}
