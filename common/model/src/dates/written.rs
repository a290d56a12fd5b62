//! What a date's own text says.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How to read `03/04/2031`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub enum Written {
    Day(Date),
    Local(DateTime),
    Exact(Timestamp),
}

pub enum Doubt {
    Order,
    NoDate,
}

impl Written {
    pub fn iso(text: &str) -> Option<Self> {
        if text.len() <= "2031-04-03".len() {
            return text.parse().ok().map(Self::Day);
        }
        // A local time would be read without the zone that may follow it in brackets.
        let local = || text.parse().ok().filter(|_| !text.contains('[')).map(Self::Local);
        text.parse().ok().map(Self::Exact).or_else(local)
    }

    pub fn read(text: &str, order: Option<DateOrder>) -> Result<Self, Doubt> {
        // JavaScript repeats the offset as a name in brackets.
        let text =
            text.split_once(" (").filter(|(rest, _)| rest.contains("GMT")).map_or(text, |(rest, _)| rest);
        let text = text.to_ascii_lowercase();
        let Some(hour_end) = text.find(':').or_else(|| half_of_day_at_end(&text)) else {
            return day(&text, order).map(Self::Day);
        };
        let day_text = text[..hour_end].trim_end().trim_end_matches(|c: char| c.is_ascii_digit());
        let (time, zone) = clock(&text[day_text.len()..]).ok_or(Doubt::NoDate)?;
        let moment = day(day_text.strip_suffix('t').unwrap_or(day_text), order)?.to_datetime(time);
        if zone.is_empty() {
            return Ok(Self::Local(moment));
        }
        offset(zone).and_then(|offset| offset.to_timestamp(moment).ok()).map(Self::Exact).ok_or(Doubt::NoDate)
    }
}

fn half_of_day_at_end(text: &str) -> Option<usize> {
    text.strip_suffix("am").or_else(|| text.strip_suffix("pm")).map(str::len)
}

fn position_in(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| word.len() >= 3 && name.starts_with(word))
}

fn day(text: &str, order: Option<DateOrder>) -> Result<Date, Doubt> {
    let is_filler = |word: &str| matches!(word, "" | "of" | "at") || position_in(&WEEKDAYS, word).is_some();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_filler(word)).collect();
    let &[first, second, third] = words.as_slice() else { return Err(Doubt::NoDate) };
    let is_month = |word| position_in(&MONTHS, word).is_some();
    let (day_first, month_first) = (date(third, second, first), date(third, first, second));
    let found = match order {
        _ if is_month(first) => month_first,
        _ if first.len() == 4 && first.parse::<u16>().is_ok() => date(first, second, third),
        _ if is_month(second) => day_first,
        Some(DateOrder::Dmy) => day_first,
        Some(DateOrder::Mdy) => month_first,
        None => match (day_first, month_first) {
            (None, None) => None,
            // With two digits, the year could be the first number too.
            _ if third.len() == 2 => return Err(Doubt::Order),
            (Some(one), Some(other)) if one != other => return Err(Doubt::Order),
            (one, other) => one.or(other),
        },
    };
    found.ok_or(Doubt::NoDate)
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (4, year) => year,
        (2, year) => 2000 + year,
        _ => return None,
    };
    let month = position_in(&MONTHS, month).map(|index| index as i8 + 1).or_else(|| month.parse().ok())?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|suffix| day.strip_suffix(suffix)).unwrap_or(day);
    Date::new(year, month, day.parse().ok()?).ok()
}

/// The time of day, and the text that follows it.
fn clock(text: &str) -> Option<(Time, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(text.len());
    let (digits, rest) = (text[..end].split('.').next()?, text[end..].trim_start());
    let mut parts = digits.split(':').map(|part| part.parse::<i8>().ok());
    let (hour, minute) = (parts.next()??, parts.next().unwrap_or(Some(0))?);
    let second = parts.next().unwrap_or(Some(0))?;
    let halves = [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)];
    let (hour, rest) = match halves.iter().find_map(|(name, start)| Some((start, rest.strip_prefix(name)?))) {
        Some((start, rest)) if (1..=12).contains(&hour) => (start + hour % 12, rest.trim_start()),
        Some(_) => return None,
        None => (hour, rest),
    };
    Some((Time::new(hour, minute, second, 0).ok().filter(|_| parts.next().is_none())?, rest))
}

/// Names such as CST stand for several zones, so only UTC's are known.
fn offset(text: &str) -> Option<Offset> {
    let text = ["utc", "gmt", "z"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text).trim();
    let (sign, digits) = match text.split_at_checked(1) {
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ => return text.is_empty().then_some(Offset::UTC),
    };
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let (hours, minutes) =
        (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|&count| count < 60)?);
    Offset::from_seconds(sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60)).ok()
}
