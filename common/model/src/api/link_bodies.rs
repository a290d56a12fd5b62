//! The JSON that makes a link, and the JSON that changes one. Their members are the link's fields.

use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use crate::fields::{FieldValue, FieldValues, LINK_FIELDS, LinkField};
use crate::quote;
use crate::rows::Field;

#[derive(Clone, Debug, Default)]
pub struct NewLink {
    pub values: FieldValues<'static>,
    pub password: Option<String>,
    pub callback_url: Option<String>,
}

#[derive(Debug, Default)]
pub struct LinkPatch {
    pub values: FieldValues<'static>,
    pub paused: Option<bool>,
    /// `Some(None)` removes it.
    pub password: Option<Option<String>>,
}

/// A job's body in JSON. It is read a link at a time, and a bad link fails alone.
#[derive(ToSchema)]
#[schema(example = json!({"links": [{"longUrl": "https://example.com/a"}, {"longUrl": "https://example.com/b"}]}))]
pub struct NewLinks {
    #[schema(min_items = 1)]
    pub links: Vec<NewLink>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Create,
    Change,
}

impl Purpose {
    pub fn fields(self) -> impl Iterator<Item = &'static LinkField> + Clone {
        LINK_FIELDS.iter().filter(move |field| match self {
            Self::Create => field.is_settable(),
            Self::Change => field.is_editable(),
        })
    }

    /// On a new link, `null` is the same as leaving the field out.
    pub fn allows_null(self, field: &LinkField) -> bool {
        match self {
            Self::Create => field.id != Field::LongUrl,
            Self::Change => field.is_clearable(),
        }
    }

    fn member_names(self) -> impl Iterator<Item = &'static str> + Clone {
        let others = match self {
            Self::Create => ["password", "callbackUrl"],
            Self::Change => ["password", "paused"],
        };
        self.fields().map(|field| field.name).chain(others)
    }
}

/// The members of either body.
#[derive(Default)]
pub(super) struct Members {
    values: FieldValues<'static>,
    password: Option<Option<String>>,
    callback_url: Option<String>,
    paused: Option<bool>,
}

/// Reads a member's name, and refuses one that the body does not have.
struct MemberName(Purpose);

impl<'de> DeserializeSeed<'de> for MemberName {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<&'static str, D::Error> {
        let (given, known) = (String::deserialize(json)?, self.0.member_names());
        known.clone().find(|name| *name == given).ok_or_else(|| {
            let expected = known.collect::<Vec<_>>().join(", ");
            Error::custom(format!("unknown field {}, expected one of {expected}", quote(&given)))
        })
    }
}

struct MemberValue(Purpose, &'static LinkField);

impl<'de> DeserializeSeed<'de> for MemberValue {
    type Value = FieldValue<'static>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        let Self(purpose, field) = self;
        field.kind.read(json, purpose.allows_null(field))
    }
}

impl<'de> Visitor<'de> for Purpose {
    type Value = Members;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object with a link's fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Members, A::Error> {
        let (mut members, mut seen) = (Members::default(), Vec::new());
        while let Some(name) = object.next_key_seed(MemberName(self))? {
            if seen.contains(&name) {
                return Err(Error::duplicate_field(name));
            }
            seen.push(name);
            match self.fields().find(|field| field.name == name) {
                Some(field) => {
                    members.values.push((field, object.next_value_seed(MemberValue(self, field))?))
                }
                None if name == "password" => members.password = Some(object.next_value()?),
                None if name == "paused" => members.paused = Some(object.next_value()?),
                None => members.callback_url = object.next_value()?,
            }
        }
        if self == Self::Create && !seen.contains(&"longUrl") {
            return Err(Error::missing_field("longUrl"));
        }
        Ok(members)
    }
}

impl<'de> Deserialize<'de> for NewLink {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let Members { values, password, callback_url, .. } = json.deserialize_map(Purpose::Create)?;
        Ok(Self { values, password: password.flatten(), callback_url })
    }
}

impl<'de> Deserialize<'de> for LinkPatch {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let Members { values, password, paused, .. } = json.deserialize_map(Purpose::Change)?;
        Ok(Self { values, paused, password })
    }
}
