//! From the values that a user gave to a checked draft.

use super::{FieldValue, FieldValues, LINK_FIELDS};
use crate::rows::Field;
use crate::{Defaults, Draft, LongUrl, Problem};

/// A form or a sheet leaves a field blank to mean "none". A key is never trimmed, so spaces there are an error.
fn is_left_blank(field: Field, value: &FieldValue) -> bool {
    value.text().is_some_and(|text| if field == Field::Key { text } else { text.trim() }.is_empty())
}

impl Draft {
    pub fn new(mut values: FieldValues, defaults: &Defaults) -> Result<Self, Problem> {
        values.retain(|(field, value)| !is_left_blank(field.id, value));
        // In a fixed order, so that a row with two faults fails alike however its columns are arranged.
        values.sort_by_key(|(field, _)| field.id);
        if values.first().is_none_or(|(field, _)| field.id != Field::LongUrl) {
            return Err(LongUrl::missing().with_field("longUrl"));
        }
        let mut draft = defaults.draft();
        for (field, value) in values {
            field.set(&mut draft, value, &defaults.dates)?;
        }
        draft.settings.check()?;
        Ok(draft)
    }

    /// The fields in which it differs from a draft that was given nothing.
    pub fn given_values(&self) -> FieldValues<'_> {
        let plain = Self::default();
        let values = LINK_FIELDS.iter().map(|field| (field, field.in_draft(self)));
        values.filter(|(field, value)| *value != field.in_draft(&plain)).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Code;
    use crate::api::NewLink;
    use crate::samples::{draft, try_draft};

    #[test]
    fn a_refusal_names_the_field_at_fault() {
        for (fields, code, field) in [
            (json!({"longUrl": " "}), Code::UrlMissing, "longUrl"),
            (json!({"title": "\u{7}", "longUrl": "nonsense"}), Code::UrlInvalid, "longUrl"),
            (json!({"key": " "}), Code::KeyInvalid, "key"),
            (json!({"fallbackUrl": "ftp://example.com/"}), Code::UrlScheme, "fallbackUrl"),
            (json!({"expiresAt": "03/04/2031"}), Code::DateAmbiguous, "expiresAt"),
            (json!({"notBefore": "2031-04-05", "expiresAt": "2031-04-03"}), Code::InvalidField, "notBefore"),
            (json!({"maxClicks": 0}), Code::InvalidField, "maxClicks"),
            (json!({"redirectStatus": 65_536 + 301}), Code::InvalidField, "redirectStatus"),
            (json!({"cacheSeconds": 1_u64 << 32}), Code::InvalidField, "cacheSeconds"),
            (json!({"tags": ["a".repeat(256)]}), Code::InvalidField, "tags"),
        ] {
            let problem = try_draft(fields).unwrap_err();
            assert_eq!((problem.code, problem.field.as_deref()), (code, Some(field)));
        }
    }

    #[test]
    fn a_blank_field_takes_the_default_and_a_given_one_overrides_it() {
        let options = json!({"campaign": "spring", "utmSource": "sms", "utmMedium": "text"});
        let defaults = Defaults::new(&serde_json::from_value(options).unwrap()).unwrap();
        let fields =
            json!({"longUrl": "https://example.com/", "campaign": " ", "key": "", "utmSource": "mail"});
        let values = serde_json::from_value::<NewLink>(fields).unwrap().values;
        assert_eq!(
            Draft::new(values, &defaults).unwrap(),
            draft(json!({"campaign": "spring", "utmSource": "mail", "utmMedium": "text"}))
        );
    }
}
