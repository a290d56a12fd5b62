//! Sending visitors to different destinations by who they are, or at random for an A/B test.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::clicks::{Agent, Country, Device};
use crate::{Code, LongUrl, Problem, label, limits, quote};

/// Each visitor to a split is put in one of this many buckets, which the sides share by weight.
pub const SPLIT_BUCKETS: u32 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rule {
    pub device: Option<DeviceRule>,
    pub country: Option<Country>,
    /// A language tag in lower case. `pt` also matches `pt-br`.
    pub language: Option<String>,
    /// One or more destinations with their weights.
    pub variants: Vec<(LongUrl, u16)>,
    pub name: Option<String>,
    /// One for each side of a split, or none if no side has a name.
    #[serde(default)]
    pub side_names: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeviceRule {
    Mobile,
    Tablet,
    Desktop,
    Ios,
    Android,
}

/// Conditions, which must all hold, and either `longUrl` or `split`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RuleFields {
    /// The `variant` of the clicks that it serves, unless it is a split.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceRule>,
    /// A two-letter code, such as `DE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub country: Option<String>,
    /// The visitor's first language. `pt` also matches `pt-BR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_url: Option<String>,
    /// An A/B test. A visitor stays on one side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Vec<VariantFields>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VariantFields {
    /// The `variant` of its clicks; `a`, `b` and so on unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub long_url: String,
    #[schema(minimum = 1, maximum = 65535)]
    pub weight: u16,
}

/// What rules can ask about a visitor.
pub struct Visitor<'a> {
    pub agent: &'a Agent,
    pub country: Option<Country>,
    /// The most preferred language, in lower case.
    pub language: Option<&'a str>,
}

impl DeviceRule {
    fn name(self) -> &'static str {
        self.into()
    }

    fn matches(self, agent: &Agent) -> bool {
        match self {
            Self::Mobile => agent.device == Device::Mobile,
            Self::Tablet => agent.device == Device::Tablet,
            Self::Desktop => agent.device == Device::Desktop,
            Self::Ios => agent.os == "iOS",
            Self::Android => agent.os == "Android",
        }
    }
}

impl Rule {
    pub(crate) fn parse_all(rules: Vec<RuleFields>) -> Result<Vec<Self>, Problem> {
        if rules.len() > limits::RULES {
            return Err(Code::InvalidField.because(format!("a link has {} rules at most", limits::RULES)));
        }
        let numbered = |(index, fields)| {
            Self::parse(fields).map_err(|problem| problem.code.because(format!("rules[{index}]: {problem}")))
        };
        rules.into_iter().enumerate().map(numbered).collect()
    }

    fn parse(fields: RuleFields) -> Result<Self, Problem> {
        let invalid = |message: String| Code::InvalidField.because(message);
        let name = |text: &Option<String>| {
            Ok(label("name", text.as_deref().unwrap_or(""), limits::VARIANT_BYTES)?.map(str::to_owned))
        };
        let side_names = fields.split.iter().flatten().map(|side| name(&side.name));
        let mut side_names: Vec<_> = side_names.collect::<Result<_, Problem>>()?;
        if side_names.iter().all(Option::is_none) {
            side_names.clear();
        }
        let variants = match (fields.long_url, fields.split) {
            (Some(url), None) => vec![(LongUrl::parse(&url)?, 1)],
            (None, Some(split)) if (2..=20).contains(&split.len()) => split
                .iter()
                .map(|variant| match variant.weight {
                    0 => Err(invalid("a weight must be 1 or more".into())),
                    weight => Ok((LongUrl::parse(&variant.long_url)?, weight)),
                })
                .collect::<Result<_, _>>()?,
            _ => return Err(invalid("give either longUrl, or a split of 2 to 20 variants".into())),
        };
        let country = fields.country.map(|text| {
            Country::parse(text.as_bytes())
                .ok_or_else(|| invalid(format!("the country {} is not a two-letter code", quote(&text))))
        });
        let language = fields.language.map(|text| {
            let is_part =
                |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_alphanumeric());
            if text.len() <= 35 && text.split('-').all(is_part) {
                return Ok(text.to_ascii_lowercase());
            }
            Err(invalid(format!("the language {} is not a tag such as de or pt-BR", quote(&text))))
        });
        let rule = Self {
            name: name(&fields.name)?,
            side_names,
            device: fields.device,
            country: country.transpose()?,
            language: language.transpose()?,
            variants,
        };
        let names: BTreeSet<_> = (0..rule.variants.len()).map(|side| rule.variant_name(side)).collect();
        if names.len() < rule.variants.len() {
            return Err(invalid("two sides have one name, so a report could not tell them apart".into()));
        }
        Ok(rule)
    }

    pub fn fields(&self) -> RuleFields {
        let variant = |(side, (url, weight)): (usize, &(LongUrl, u16))| VariantFields {
            name: self.side_names.get(side).cloned().flatten(),
            long_url: url.to_string(),
            weight: *weight,
        };
        let (long_url, split) = match self.variants.as_slice() {
            [(only, _)] => (Some(only.to_string()), None),
            several => (None, Some(several.iter().enumerate().map(variant).collect())),
        };
        let country = self.country.map(|country| country.as_str().to_owned());
        RuleFields {
            name: self.name.clone(),
            device: self.device,
            country,
            language: self.language.clone(),
            long_url,
            split,
        }
    }

    pub fn destinations(&self) -> impl Iterator<Item = &LongUrl> {
        self.variants.iter().map(|(url, _)| url)
    }

    pub fn is_split(&self) -> bool {
        self.variants.len() > 1
    }

    pub fn matches(&self, visitor: &Visitor) -> bool {
        let speaks = |wanted: &str| {
            let rest = visitor.language.and_then(|language| language.strip_prefix(wanted));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        self.device.is_none_or(|device| device.matches(visitor.agent))
            && self.country.is_none_or(|country| visitor.country == Some(country))
            && self.language.as_deref().is_none_or(speaks)
    }

    /// Where a visitor in this bucket goes, and the name of that variant.
    pub fn destination(&self, bucket: u32) -> Option<(&LongUrl, Option<&str>)> {
        let total: u64 = self.variants.iter().map(|(_, weight)| u64::from(*weight)).sum();
        let point = u64::from(bucket) * total / u64::from(SPLIT_BUCKETS);
        let mut reached = 0;
        self.variants.iter().enumerate().find_map(|(side, (url, weight))| {
            reached += u64::from(*weight);
            (point < reached).then(|| (url, self.variant_name(side)))
        })
    }

    fn variant_name(&self, side: usize) -> Option<&str> {
        if !self.is_split() {
            return self.name.as_deref();
        }
        let given = self.side_names.get(side).and_then(Option::as_deref);
        given.or("abcdefghijklmnopqrstuvwxyz".get(side..=side))
    }

    pub(crate) fn canonical(&self) -> String {
        let conditions = format!(
            "{},{},{}",
            self.device.map_or("", DeviceRule::name),
            self.country.as_ref().map_or("", Country::as_str),
            self.language.as_deref().unwrap_or("")
        );
        let text =
            self.variants.iter().fold(conditions, |text, (url, weight)| format!("{text} {weight} {url}"));
        // A rule without names keeps the keys that it has always had.
        if self.name.is_none() && self.side_names.is_empty() {
            return text;
        }
        let names = [&self.name].into_iter().chain(&self.side_names);
        names.fold(text, |text, name| format!("{text}\t{}", name.as_deref().unwrap_or("")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_split_shares_the_buckets_by_weight() {
        let fields = json!({"split": [
            {"longUrl": "https://example.com/a", "weight": 1},
            {"longUrl": "https://example.com/b", "weight": 3},
        ]});
        let rule = Rule::parse(serde_json::from_value(fields).unwrap()).unwrap();
        let side = |bucket| rule.destination(bucket).unwrap().0.as_str().chars().last().unwrap();
        assert_eq!([side(0), side(249_999), side(250_000), side(SPLIT_BUCKETS - 1)], ['a', 'a', 'b', 'b']);
    }

    #[test]
    fn a_language_matches_its_regions_and_not_its_lookalikes() {
        let fields = json!({"language": "FI", "longUrl": "https://example.com/"});
        let rule = Rule::parse(serde_json::from_value(fields).unwrap()).unwrap();
        let agent = Agent::default();
        let matches = |language| rule.matches(&Visitor { agent: &agent, country: None, language });
        assert!(matches(Some("fi")) && matches(Some("fi-fi")));
        assert!(!matches(Some("fil")) && !matches(None));
    }
}
