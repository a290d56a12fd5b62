//! The fields that change how a link behaves. All of them are part of its key.

use percent_encoding::utf8_percent_encode;
use serde::{Deserialize, Serialize};

use crate::query::COMPONENT;
use crate::rules::Rule;
use crate::{Code, LinkLabel, LongUrl, Origin, Problem, Time, Utm, limits};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    pub expires_at: Option<Time>,
    pub not_before: Option<Time>,
    pub max_clicks: Option<u64>,
    pub forward_query: bool,
    /// `None` is 302.
    pub redirect_status: Option<u16>,
    pub cache_seconds: u32,
    pub fallback_url: Option<LongUrl>,
    pub utm: Utm,
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub confirm: bool,
}

impl Settings {
    pub const DEFAULT_STATUS: u16 = 302;

    pub fn status(&self) -> u16 {
        self.redirect_status.unwrap_or(Self::DEFAULT_STATUS)
    }

    /// Whether its redirect has a client repeat its method and body at the destination.
    pub fn keeps_method(&self) -> bool {
        matches!(self.status(), 307 | 308)
    }

    /// Where a visitor can be sent, other than to the link's own URL.
    pub fn destinations(&self) -> impl Iterator<Item = &LongUrl> {
        self.rules.iter().flat_map(Rule::destinations).chain(&self.fallback_url)
    }

    /// Checks what no single field can show.
    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.not_before.zip(self.expires_at).is_some_and(|(start, end)| start >= end) {
            return Err(Code::InvalidField
                .because("notBefore must be earlier than expiresAt")
                .with_field("notBefore"));
        }
        if self.destinations().map(|url| url.as_str().len()).sum::<usize>() > limits::DESTINATIONS_BYTES {
            let message = format!("the URLs of rules hold more than {} bytes", limits::DESTINATIONS_BYTES);
            return Err(Code::InvalidField.because(message).with_field("rules"));
        }
        Ok(())
    }

    /// The `settings` line of a key's message. Changing it changes users' keys.
    pub(crate) fn canonical(&self, label: Option<&LinkLabel>, unique: Option<Origin>) -> String {
        if label.is_none() && unique.is_none() && *self == Self::default() {
            return String::new();
        }
        // Taken apart in full, so that the compiler asks how each new field enters the key.
        let Self {
            expires_at,
            not_before,
            max_clicks,
            forward_query,
            redirect_status,
            cache_seconds,
            fallback_url,
            utm,
            rules,
            confirm,
        } = self;
        let seconds = |time: Time| time.seconds().to_string();
        let rules: Vec<_> = rules.iter().map(Rule::canonical).collect();
        let mut pairs = vec![
            ("cacheSeconds", (*cache_seconds > 0).then(|| cache_seconds.to_string())),
            ("confirm", confirm.then(|| "true".to_owned())),
            ("expiresAt", expires_at.map(seconds)),
            ("fallbackUrl", fallback_url.as_ref().map(LongUrl::to_string)),
            ("forwardQuery", forward_query.then(|| "true".to_owned())),
            ("label", label.map(LinkLabel::to_string)),
            ("maxClicks", max_clicks.map(|max| max.to_string())),
            ("notBefore", not_before.map(seconds)),
            ("redirectStatus", redirect_status.map(|status| status.to_string())),
            ("rules", (!rules.is_empty()).then(|| rules.join("\n"))),
            ("unique", unique.map(|origin| format!("{}:{}", origin.job, origin.row))),
        ];
        pairs.extend(utm.iter().map(|(field, value)| (field.name(), Some(value.clone()))));
        pairs.retain(|(_, value)| value.is_some());
        pairs.sort_unstable();
        let encode = |(name, value): (&str, Option<String>)| {
            Some(format!("{name}={}", utf8_percent_encode(&value?, COMPONENT)))
        };
        pairs.into_iter().filter_map(encode).collect::<Vec<_>>().join("&")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Origin;
    use crate::job::JobId;
    use crate::samples::draft;

    #[test]
    fn the_canonical_form_is_sorted_and_escaped() {
        let fields = json!({
            "longUrl": "https://example.com/", "utmSource": "a&b", "utmCampaign": "c",
            "redirectStatus": 301, "notBefore": "2039-01-01T00:00:00Z", "maxClicks": 3,
            "forwardQuery": true, "fallbackUrl": "https://example.com/f", "cacheSeconds": 60,
            "rules": [{"country": "de", "longUrl": "https://example.de/"}],
        });
        assert_eq!(
            draft(fields).settings.canonical(None, Some(Origin { job: JobId::from_bytes([0; 16]), row: 4 })),
            "cacheSeconds=60&fallbackUrl=https%3A%2F%2Fexample.com%2Ff&forwardQuery=true&maxClicks=3\
             &notBefore=2177452800&redirectStatus=301&rules=%2CDE%2C%201%20https%3A%2F%2Fexample.de%2F\
             &unique=00000000-0000-0000-0000-000000000000%3A4&utmCampaign=c&utmSource=a%26b"
        );
    }
}
