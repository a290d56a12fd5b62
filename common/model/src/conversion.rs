//! A purchase or a sign-up, which is credited to its recipient's last click.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::api::NewConversion;
use crate::dates::{DateStyle, DayEdge};
use crate::{Code, Problem, Serial, Time, label, limits, quote};

/// How long before a conversion its click can be.
pub const WINDOW: Duration = Duration::from_hours(30 * 24);
/// A date without a time is taken as the end of that day, in UTC.
const FURTHEST_AHEAD: Duration = Duration::from_hours(48);
const LARGEST_AMOUNT: u64 = 1_000_000_000_000;

/// Its click is not stored. It is looked for when it is asked for, so a click that is counted late is found too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversion {
    pub id: String,
    /// `None` for a link without one, and once the recipient has been erased.
    pub reference: Option<String>,
    /// The links that the recipient had when it was posted.
    pub serials: Vec<Serial>,
    pub name: Option<String>,
    pub time: Time,
    /// An amount in the currency's smallest unit, and the currency.
    pub revenue: Option<(i64, String)>,
}

impl Conversion {
    /// Without its links.
    pub fn new(new: &NewConversion, now: Time) -> Result<Self, Problem> {
        let invalid = |field: &str, message: &str| Code::InvalidField.because(message).with_field(field);
        let text = |field, text: Option<&str>| {
            Ok::<_, Problem>(label(field, text.unwrap_or(""), limits::LABEL_BYTES)?.map(str::to_owned))
        };
        let id = text("id", Some(&new.id))?.ok_or_else(|| invalid("id", "id is empty"))?;
        let reference = text("ref", new.reference.as_deref())?;
        if reference.is_some() == new.short_url().is_some() {
            return Err(invalid("ref", "give either ref or shortUrl"));
        }
        // The usual message advises an option that only files have.
        let read = |time: String| {
            let message = format!("time {} is not clear: write it as 2031-04-03T09:00:00Z", quote(&time));
            moment(&time, &DateStyle::default()).map_err(|problem| Problem { message, ..problem })
        };
        let time = text("time", new.time.as_deref())?.map_or(Ok(now), read)?;
        if time > now + FURTHEST_AHEAD {
            return Err(invalid("time", &format!("time {time} is in the future")));
        }
        let revenue = match (new.amount, text("currency", new.currency.as_deref())?) {
            (None, _) => None,
            (Some(amount), _) if amount.unsigned_abs() > LARGEST_AMOUNT => {
                return Err(invalid("amount", &format!("amount must be within {LARGEST_AMOUNT}")));
            }
            (Some(_), None) => return Err(invalid("currency", "an amount needs its currency")),
            (Some(amount), Some(code))
                if code.len() == 3 && code.bytes().all(|b| b.is_ascii_alphabetic()) =>
            {
                Some((amount, code.to_ascii_uppercase()))
            }
            (_, Some(code)) => {
                return Err(invalid(
                    "currency",
                    &format!("currency {} is not a code such as EUR", quote(&code)),
                ));
            }
        };
        Ok(Self {
            id,
            reference,
            serials: Vec::new(),
            name: text("name", new.name.as_deref())?,
            time,
            revenue,
        })
    }

    /// Whether a click at this time can be credited. A time is given only to the second.
    pub fn may_follow(&self, click: Time) -> bool {
        ((self.time - WINDOW).seconds()..=self.time.seconds()).contains(&click.seconds())
    }
}

/// A date is its last second, so that every click of that day comes before it.
pub fn moment(text: &str, style: &DateStyle) -> Result<Time, Problem> {
    let [start, end] = [DayEdge::Start, DayEdge::End].map(|edge| style.parse("time", text, edge));
    Ok(start?.max(end? - Duration::from_secs(1)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn conversion(fields: Value) -> Result<Conversion, Problem> {
        Conversion::new(&serde_json::from_value(fields).unwrap(), time("2031-04-05T00:00:00Z"))
    }

    fn time(text: &str) -> Time {
        Time::parse(text).unwrap()
    }

    #[test]
    fn a_click_counts_from_thirty_days_before_to_the_end_of_the_given_day() {
        let on_a_day = conversion(json!({"id": "1", "ref": "a", "time": "2031-04-03"})).unwrap();
        let clicks = ["03-04T23:59:58", "03-04T23:59:59", "04-03T23:59:59.9", "04-04T00:00:00"];
        let may_follow = clicks.map(|click| on_a_day.may_follow(time(&format!("2031-{click}Z"))));
        assert_eq!(may_follow, [false, true, true, false]);
    }

    #[test]
    fn a_refusal_names_the_field() {
        for (fields, field) in [
            (json!({"id": " ", "ref": "a"}), "id"),
            (json!({"id": "1"}), "ref"),
            (json!({"id": "1", "ref": "a", "shortUrl": "b"}), "ref"),
            (json!({"id": "1", "ref": "a", "amount": 5}), "currency"),
            (json!({"id": "1", "ref": "a", "amount": 5, "currency": "€"}), "currency"),
            (json!({"id": "1", "ref": "a", "amount": i64::MIN, "currency": "eur"}), "amount"),
            (json!({"id": "1", "ref": "a", "time": "2032-01-01"}), "time"),
        ] {
            assert_eq!(conversion(fields).unwrap_err().field.as_deref(), Some(field));
        }
    }
}
