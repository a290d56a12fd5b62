use serde::{Deserialize, Serialize};

/// A meaning that a column can have. It is stored by position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    LongUrl,
    Key,
    Domain,
    Campaign,
    Ref,
    Unique,
    Title,
    Tags,
    ExpiresAt,
    NotBefore,
    MaxClicks,
    ForwardQuery,
    RedirectStatus,
    CacheSeconds,
    FallbackUrl,
    Rules,
    UtmSource,
    UtmMedium,
    UtmCampaign,
    UtmTerm,
    UtmContent,
    ShortUrl,
    /// An imported link's further short URLs, such as Bitly's chosen back-half.
    CustomUrl,
    CreatedAt,
    Clicks,
    ClicksLeft,
    Status,
    Paused,
    Enabled,
    /// Something that an import cannot carry, such as a password. Several columns can have it.
    Restriction,
    Label,
    KeyPrefix,
    Confirm,
    UpdatedAt,
    /// This and the next two are only reported: the columns that those options read.
    To,
    Message,
    TagColumn,
}

impl Field {
    pub const COUNT: usize = Self::TagColumn as usize + 1;
}
