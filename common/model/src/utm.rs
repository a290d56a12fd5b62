use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type Utm = BTreeMap<UtmField, String>;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[strum(prefix = "utm_", serialize_all = "lowercase")]
pub enum UtmField {
    Source,
    Medium,
    Campaign,
    Term,
    Content,
}

impl UtmField {
    /// Its name in the API.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "utmSource",
            Self::Medium => "utmMedium",
            Self::Campaign => "utmCampaign",
            Self::Term => "utmTerm",
            Self::Content => "utmContent",
        }
    }

    /// Its name in a URL.
    pub fn parameter(self) -> &'static str {
        self.into()
    }
}
