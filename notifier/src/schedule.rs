//! When to try again.

use std::time::Duration;

use linkmill_model::Time;

const HOUR: u64 = 3600;
const PAUSES: [u64; 12] =
    [2, 10, 60, 300, 1800, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, 12 * HOUR, 20 * HOUR, 24 * HOUR];
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(24);

/// The pause after this many failures, or `None` to give up. `chance` is from 0 to 1.
pub fn pause(failures: u32, retry_after: Option<Duration>, chance: f64) -> Option<Duration> {
    let planned = Duration::from_secs(*PAUSES.get(failures.checked_sub(1)? as usize)?);
    Some(planned.mul_f64(0.8 + 0.4 * chance).max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)))
}

/// A `Retry-After` header: seconds, or a date.
pub fn retry_after(header: &str, now: Time) -> Option<Duration> {
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok();
    header.trim().parse().ok().map(Duration::from_secs).or_else(|| Some(Time::from(date()?).since(now)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_span_about_three_days_and_are_jittered() {
        let hours = |chance| {
            (1..).map_while(|failures| pause(failures, None, chance)).sum::<Duration>().as_secs() / HOUR
        };
        assert_eq!([hours(0.0), hours(0.5), hours(1.0)], [57, 71, 85]);
    }

    #[test]
    fn retry_after_can_lengthen_a_pause_up_to_a_day() {
        let seconds = |asked| pause(2, Some(Duration::from_secs(asked)), 0.5).unwrap().as_secs();
        assert_eq!([seconds(1), seconds(500), seconds(u64::MAX)], [10, 500, 24 * HOUR]);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = Time::from_seconds(2_208_988_800);
        assert_eq!(retry_after("120", now), Some(Duration::from_secs(120)));
        assert_eq!(retry_after("Sun, 01 Jan 2040 00:01:00 GMT", now), Some(Duration::from_secs(60)));
        assert_eq!(retry_after("soon", now), None);
    }
}
