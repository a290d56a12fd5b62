//! Dates as people write them.

mod written;

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

pub use self::written::DateOrder;
use self::written::{Doubt, Written};
use crate::{Code, Problem, Time, quote};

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
        Code::InvalidField
            .because(format!("timeZone {} is not a name such as Europe/Berlin", quote(name)))
            .with_field("timeZone")
    })
}

/// The options `from` and `to`, each of which can be left out. A date is all of its day.
pub fn time_range(from: Option<&str>, to: Option<&str>, zone: Option<&str>) -> Result<Range<Time>, Problem> {
    time_zone(zone)?;
    let style = DateStyle { time_zone: zone.map(str::to_owned), order: None };
    let from = from.map_or(Ok(Time::default()), |text| style.parse("from", text, DayEdge::Start))?;
    let to = to.map_or(Ok(Time::from_millis(i64::MAX)), |text| style.parse("to", text, DayEdge::End))?;
    if from >= to {
        return Err(Code::InvalidField.because("from must be earlier than to").with_field("from"));
    }
    Ok(from..to)
}

impl DateStyle {
    /// Reads a moment, to the second.
    pub fn parse(&self, field: &str, text: &str, edge: DayEdge) -> Result<Time, Problem> {
        let text = text.trim();
        let explain = |doubt| match doubt {
            Doubt::Order => Code::DateAmbiguous.because(format!(
                "{field} {}: day and month cannot be told apart; give dateOrder=dmy or dateOrder=mdy, \
                 or write the year first, as in 2031-04-03",
                quote(text)
            )),
            Doubt::NoDate => Code::DateInvalid.because(format!(
                "{field} {} is not a date such as 2031-04-03 or 2031-04-03T12:00:00Z",
                quote(text)
            )),
        };
        let refuse = |doubt| explain(doubt).with_field(field);
        let written =
            Written::iso(text).map_or_else(|| Written::read(text, self.order), Ok).map_err(refuse)?;
        let local = |moment: DateTime| {
            time_zone(self.time_zone.as_deref()).map(|zone| zone.to_timestamp(moment).ok())
        };
        let timestamp: Option<Timestamp> = match written {
            Written::Exact(timestamp) => Some(timestamp),
            Written::Local(moment) => local(moment)?,
            Written::Day(day) if edge == DayEdge::Start => local(day.into())?,
            Written::Day(day) => day.tomorrow().map_or(Ok(None), |next: Date| local(next.into()))?,
        };
        let seconds = timestamp.map(Timestamp::as_second).filter(|&seconds| seconds >= 0);
        seconds.map(Time::from_seconds).ok_or_else(|| refuse(Doubt::NoDate))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, order: Option<DateOrder>) -> Result<String, Code> {
        let time = DateStyle { time_zone: None, order }.parse("expiresAt", text, DayEdge::Start);
        time.map(|time| time.to_string()).map_err(|problem| problem.code)
    }

    #[test]
    fn a_day_is_read_however_it_is_spelled() {
        for text in [
            "2031-04-23",
            "2031/4/23",
            "2031.04.23",
            "23/04/2031",
            "4/23/2031",
            "23. 4. 2031",
            "23-Apr-31",
            "April 23rd, 2031",
            "Wednesday, 23 April 2031",
        ] {
            assert_eq!(read(text, None).as_deref(), Ok("2031-04-23T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn a_time_may_have_a_half_of_the_day_and_an_offset() {
        for text in [
            "2031-04-23T17:20:00+0000",
            "2031-04-23 17:20",
            "2031-04-23 17:20:00.250 UTC",
            "2031-04-23 19:20:00 +0200",
            "4/23/2031 5:20 PM",
            "Apr 23, 2031 at 12:20pm -05:00",
            "Wed, 23 Apr 2031 17:20:00 GMT",
            "Wed Apr 23 2031 22:50:00 GMT+0530 (India Standard Time)",
        ] {
            assert_eq!(read(text, None).as_deref(), Ok("2031-04-23T17:20:00Z"), "{text}");
        }
        assert_eq!(read("4/23/2031 12 AM", None).as_deref(), Ok("2031-04-23T00:00:00Z"));
    }

    #[test]
    fn day_and_month_are_never_guessed() {
        for text in ["03/04/2031", "03.04.2031 10:00", "28-05-31"] {
            assert_eq!(read(text, None), Err(Code::DateAmbiguous), "{text}");
        }
        assert_eq!(read("04/04/2031", None).as_deref(), Ok("2031-04-04T00:00:00Z"));
        assert_eq!(read("03/04/2031", Some(DateOrder::Dmy)).as_deref(), Ok("2031-04-03T00:00:00Z"));
        assert_eq!(read("03/04/31", Some(DateOrder::Mdy)).as_deref(), Ok("2031-03-04T00:00:00Z"));
        assert_eq!(read("23/04/2031", Some(DateOrder::Mdy)), Err(Code::DateInvalid));
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in [
            "",
            "soon",
            "47941",
            "2031-02-30",
            "April 2031",
            "2031-04-23 13:00 PM",
            "2031-04-23 10:00 CST",
            "2031-04-23T10:00[Asia/Tokyo]",
        ] {
            assert_eq!(read(text, None), Err(Code::DateInvalid), "{text}");
        }
    }

    #[test]
    fn a_day_ends_at_midnight_in_the_given_zone() {
        let berlin = DateStyle { time_zone: Some("Europe/Berlin".into()), order: None };
        let end = |text| berlin.parse("expiresAt", text, DayEdge::End).unwrap().to_string();
        assert_eq!(end("2031-04-23"), "2031-04-23T22:00:00Z");
        assert_eq!(end("23 April 2031"), "2031-04-23T22:00:00Z");
        assert_eq!(end("23 April 2031 12:00"), "2031-04-23T10:00:00Z");
    }
}
