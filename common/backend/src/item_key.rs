/// What sort of record an item holds. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum RecordKind {
    Meta = 1,
    Links = 2,
    ChainHints = 3,
    Spent = 4,
    Lists = 5,
    Campaigns = 6,
    SiteConfig = 7,
    ChangeLog = 8,
    Jobs = 9,
    OpenJobs = 10,
    Inputs = 11,
    Results = 12,
    Orphans = 13,
    Idempotency = 14,
    Workspaces = 15,
    ApiKeys = 16,
    Quotas = 17,
    Endpoints = 18,
    Events = 19,
    Deliveries = 20,
    Schedule = 21,
    ClickMarks = 22,
    ClickBlocks = 23,
    ClickRuns = 24,
    Tallies = 25,
    TallyPages = 26,
    /// The embedded queue's messages. They are no part of a backup.
    Queue = 27,
    Replays = 28,
    StoredJobs = 29,
    ListFilters = 30,
    LogHeads = 31,
    LogSegments = 32,
    LogDays = 33,
    LogIndex = 34,
    Subscriptions = 35,
    Conversions = 36,
    ConversionRefs = 37,
    LinkCounts = 38,
    LastFolds = 39,
    Spellings = 40,
    Users = 41,
    Invitations = 42,
    /// They are no part of a backup, which would bring back those that have ended since.
    Sessions = 43,
    Audit = 44,
    LinkChanges = 45,
    AuditedLinks = 46,
}

/// A kind, a partition and a sort key, as one string of bytes: the kind's number, the
/// partition's length in two bytes, the partition, and the sort key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemKey(Vec<u8>);

const HEADER: usize = 3;

impl ItemKey {
    pub fn new(kind: RecordKind, partition: &[&[u8]], sort: &[&[u8]]) -> Self {
        let length = |parts: &[&[u8]]| parts.iter().map(|part| part.len()).sum::<usize>();
        let mut bytes = Vec::with_capacity(HEADER + length(partition) + length(sort));
        bytes.push(kind as u8);
        bytes.extend((length(partition) as u16).to_be_bytes());
        partition.iter().chain(sort).for_each(|part| bytes.extend_from_slice(part));
        Self(bytes)
    }

    /// `None` unless the bytes came from [`Self::as_bytes`].
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        let key = Self(bytes);
        (key.0.len() >= HEADER && key.0.len() >= key.partition_end()).then_some(key)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` for a kind that a newer linkmill has added.
    pub fn kind(&self) -> Option<RecordKind> {
        RecordKind::from_repr(self.0[0])
    }

    pub fn is_in(&self, kind: RecordKind) -> bool {
        self.0[0] == kind as u8
    }

    /// The kind and the partition: the bytes that all keys of a range begin with. Never empty.
    pub fn partition(&self) -> &[u8] {
        &self.0[..self.partition_end()]
    }

    /// The partition as [`Self::new`] was given it.
    pub fn own_partition(&self) -> &[u8] {
        &self.0[HEADER..self.partition_end()]
    }

    /// May be empty.
    pub fn sort(&self) -> &[u8] {
        &self.0[self.partition_end()..]
    }

    /// Another key of the same partition.
    pub fn with_sort(&self, sort: &[u8]) -> Self {
        Self([self.partition(), sort].concat())
    }

    fn partition_end(&self) -> usize {
        HEADER + usize::from(u16::from_be_bytes([self.0[1], self.0[2]]))
    }
}
