use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};

use crate::dates::{DateStyle, DayEdge};
use crate::rules::RuleFields;
use crate::{Code, Problem, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Text,
    Url,
    /// It is given as text, which may be a date as people write it.
    Time,
    Number,
    Flag,
    Tags,
    Rules,
}

/// A field's value on its way into a link, or out of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum FieldValue<'a> {
    Null,
    Text(Cow<'a, str>),
    Time(Time),
    Number(u64),
    Flag(bool),
    Tags(Cow<'a, [String]>),
    Rules(Vec<RuleFields>),
}

impl FieldKind {
    /// Reads a JSON value of this kind. It is [`FieldValue::Null`] only if `may_be_null`.
    pub(crate) fn read<'de, D: Deserializer<'de>>(
        self,
        json: D,
        may_be_null: bool,
    ) -> Result<FieldValue<'static>, D::Error> {
        fn read_as<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
            json: D,
            may_be_null: bool,
            wrap: fn(T) -> FieldValue<'static>,
        ) -> Result<FieldValue<'static>, D::Error> {
            let value = if may_be_null { Option::deserialize(json)? } else { Some(T::deserialize(json)?) };
            Ok(value.map_or(FieldValue::Null, wrap))
        }
        match self {
            Self::Text | Self::Url | Self::Time => read_as(json, may_be_null, FieldValue::Text),
            Self::Number => read_as(json, may_be_null, FieldValue::Number),
            Self::Flag => read_as(json, may_be_null, FieldValue::Flag),
            Self::Tags => read_as(json, may_be_null, FieldValue::Tags),
            Self::Rules => read_as(json, may_be_null, FieldValue::Rules),
        }
    }
}

impl FieldValue<'_> {
    pub fn into_owned(self) -> FieldValue<'static> {
        match self {
            Self::Null => FieldValue::Null,
            Self::Text(text) => FieldValue::Text(text.into_owned().into()),
            Self::Time(time) => FieldValue::Time(time),
            Self::Number(number) => FieldValue::Number(number),
            Self::Flag(flag) => FieldValue::Flag(flag),
            Self::Tags(tags) => FieldValue::Tags(tags.into_owned().into()),
            Self::Rules(rules) => FieldValue::Rules(rules),
        }
    }

    pub fn rules_from_json(text: &str) -> Result<Self, Problem> {
        serde_json::from_str(text).map(Self::Rules).map_err(|error| {
            let cause: String = error.to_string().chars().take(200).collect();
            Code::InvalidField
                .because(format!("rules must be a JSON array of rules: {cause}"))
                .with_field("rules")
        })
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn number(&self) -> Option<u64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(super) fn is_true(&self) -> bool {
        *self == Self::Flag(true)
    }

    pub fn tags(&self) -> &[String] {
        if let Self::Tags(tags) = self { tags } else { &[] }
    }

    pub(super) fn into_rules(self) -> Vec<RuleFields> {
        if let Self::Rules(rules) = self { rules } else { Vec::new() }
    }

    pub(super) fn time(&self, name: &str, dates: &DateStyle, edge: DayEdge) -> Result<Option<Time>, Problem> {
        match self {
            Self::Time(time) => Ok(Some(*time)),
            other => other.text().map(|text| dates.parse(name, text, edge)).transpose(),
        }
    }
}

impl<'a> From<&'a str> for FieldValue<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Time> for FieldValue<'_> {
    fn from(time: Time) -> Self {
        Self::Time(time)
    }
}

impl From<u64> for FieldValue<'_> {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for FieldValue<'_> {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Self>> From<Option<T>> for FieldValue<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
