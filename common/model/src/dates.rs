//! Dates as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Code, Problem, Time, quote};

/// How to read `03/04/2031`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// Which end of its day a date without a time means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DayEdge {
    Start,
    End,
}

/// What a date's own text may leave open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DateStyle {
    /// An IANA name; UTC if there is none.
    pub time_zone: Option<String>,
    pub order: Option<DateOrder>,
}

pub fn time_zone(name: Option<&str>) -> Result<TimeZone, Problem> {
    let Some(name) = name else { return Ok(TimeZone::UTC) };
    TimeZone::get(name).map_err(|_| {
        Code::InvalidField.because(format!("timeZone {} is not a name such as Europe/Berlin", quote(name)))
    })
}

impl DateStyle {
    /// Reads a moment, to the second.
    pub fn parse(&self, field: &str, text: &str, edge: DayEdge) -> Result<Time, Problem> {
        let text = text.trim();
        let zone = time_zone(self.time_zone.as_deref())?;
        let local = || {
            let moment = match text.parse::<Date>() {
                Ok(date) if !text.contains(':') && edge == DayEdge::End => date.tomorrow().ok()?.into(),
                _ => text.parse::<DateTime>().ok()?,
            };
            zone.to_timestamp(moment).ok()
        };
        let timestamp = text.parse::<Timestamp>().ok().or_else(local);
        timestamp
            .filter(|time| time.as_second() >= 0)
            .map(|time| Time::from_seconds(time.as_second()))
            .ok_or_else(|| {
                Code::DateInvalid.because(format!(
                    "{field} {} is not a date such as 2031-04-03 or 2031-04-03T12:00:00Z",
                    quote(text)
                ))
            })
    }
}
