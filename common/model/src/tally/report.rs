//! From stored periods to the statistics that a user asked for.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::{Breakdown, Figures, History, QUARTER_SECONDS};
use crate::api::{Interval, Point, Share, Stats, StatsQuery};
use crate::dates::{DateStyle, DayEdge, time_zone};
use crate::{Code, Problem, Time};

const MAX_POINTS: usize = 5000;

/// The range of time that statistics are about, cut into the series' steps.
pub struct StatsRange {
    from: Time,
    to: Time,
    /// Where totals begin, if the user chose a range. Otherwise they cover all time.
    counted_from: Option<Time>,
    steps: Vec<Time>,
    interval: Interval,
    zone: TimeZone,
}

impl Interval {
    fn start(self, time: Time, zone: &TimeZone) -> Option<Time> {
        let local = time.timestamp().to_zoned_datetime(zone.clone());
        match self {
            Self::Day => Some(local.start_of_day().ok()?.timestamp().into()),
            Self::Hour => {
                let past = i64::from(local.minute()) * 60 + i64::from(local.second());
                Some(Time::from_seconds(time.seconds() - past))
            }
        }
    }

    fn next(self, start: Time, zone: &TimeZone) -> Option<Time> {
        // Going on by a step and a half lands inside the next step, even across a change to summer time.
        let minutes = if self == Self::Day { 36 * 60 } else { 90 };
        self.start(start + Duration::from_mins(minutes), zone).filter(|next| *next > start)
    }
}

impl StatsRange {
    pub fn new(query: &StatsQuery, now: Time) -> Result<Self, Problem> {
        let zone = time_zone(query.time_zone.as_deref())?;
        let interval = query.interval.unwrap_or(Interval::Day);
        let style = DateStyle { time_zone: query.time_zone.clone(), order: None };
        let date = |name, text: &Option<String>, edge| {
            text.as_deref().map(|text| style.parse(name, text, edge)).transpose()
        };
        let (chosen_from, chosen_to) =
            (date("from", &query.from, DayEdge::Start)?, date("to", &query.to, DayEdge::End)?);
        let chosen_from =
            chosen_from.map(|from| Time::from_seconds(from.seconds() - from.seconds() % QUARTER_SECONDS));

        let to = chosen_to.unwrap_or(now + Duration::from_millis(1));
        let usual_length = Duration::from_hours(if interval == Interval::Day { 29 * 24 } else { 47 });
        let first = interval.start(chosen_from.unwrap_or(to - usual_length), &zone);
        let from = chosen_from.or(first).filter(|from| *from < to);
        let from = from
            .ok_or_else(|| Code::InvalidField.because("from must be earlier than to").with_field("from"))?;
        let steps = std::iter::successors(first, |start| interval.next(*start, &zone));
        let steps: Vec<_> = steps.take_while(|start| *start < to).take(MAX_POINTS + 1).collect();
        if steps.len() > MAX_POINTS {
            let message = format!(
                "the series would have more than {MAX_POINTS} points: shorten the range, or use interval=day"
            );
            return Err(Code::InvalidField.because(message));
        }
        let counted_from = chosen_from.or(chosen_to.map(|_| Time::default()));
        Ok(Self { from, to, counted_from, steps, interval, zone })
    }

    /// The earliest period that the report needs.
    pub fn since(&self) -> Time {
        self.counted_from.unwrap_or(self.from)
    }

    pub fn report(&self, history: History) -> Stats {
        let mut series: Vec<_> =
            self.steps.iter().map(|&time| Point { time, clicks: 0, bot_clicks: 0 }).collect();
        let mut in_range = Figures::default();
        for period in history.periods.0.iter().filter(|period| period.at < self.to) {
            if self.counted_from.is_some_and(|from| from <= period.at) {
                in_range.add(&period.figures);
            }
            let step = self.steps.partition_point(|start| *start <= period.at).checked_sub(1);
            if let Some(step) = step.filter(|_| self.from <= period.at) {
                series[step].clicks += period.figures.clicks;
                series[step].bot_clicks += period.figures.bot_clicks;
            }
        }
        // The totals also hold imported clicks, which have no time and no breakdown.
        let all_time = Figures { clicks: history.totals.clicks, ..history.all_time };
        let mut figures = if self.counted_from.is_some() { in_range } else { all_time };
        figures.trim();
        Stats {
            clicks: figures.clicks,
            bot_clicks: figures.bot_clicks,
            links: None,
            clicked_links: None,
            click_rate: None,
            first_click_at: history.totals.span.map(|(first, _)| first),
            last_click_at: history.totals.span.map(|(_, last)| last),
            from: self.from,
            to: self.to,
            interval: self.interval,
            time_zone: self.zone.iana_name().unwrap_or("UTC").to_owned(),
            series,
            countries: shares(figures.countries, "(unknown)"),
            referrers: shares(figures.referrers, "(direct)"),
            devices: shares(figures.devices, "(unknown)"),
            browsers: shares(figures.browsers, "(unknown)"),
            operating_systems: shares(figures.systems, "(unknown)"),
        }
    }
}

fn shares(breakdown: Breakdown, unnamed: &str) -> Vec<Share> {
    let name = |name: &str| if name.is_empty() { unnamed } else { name }.to_owned();
    breakdown.ranked().iter().map(|(known, clicks)| Share { name: name(known), clicks: *clicks }).collect()
}

#[cfg(test)]
mod tests {
    use super::super::{Period, Periods};
    use super::*;

    fn time(text: &str) -> Time {
        text.parse::<jiff::Timestamp>().unwrap().into()
    }

    fn one_click_at(times: &[&str]) -> Periods {
        let figures = Figures { clicks: 1, ..Figures::default() };
        Periods(times.iter().map(|at| Period { at: time(at), figures: figures.clone() }).collect())
    }

    fn report(zone: &str, from: &str, to: &str, interval: Interval, periods: Periods) -> Stats {
        let text = |text: &str| Some(text.to_owned());
        let query =
            StatsQuery { from: text(from), to: text(to), interval: Some(interval), time_zone: text(zone) };
        StatsRange::new(&query, time("2031-12-01T00:00:00Z"))
            .unwrap()
            .report(History { periods, ..History::default() })
    }

    #[test]
    fn days_begin_at_local_midnight_even_off_the_hour() {
        let periods = one_click_at(&["2031-04-02T18:00:00Z", "2031-04-03T18:00:00Z", "2031-04-03T18:15:00Z"]);
        let stats = report("Asia/Kathmandu", "2031-04-03", "2031-04-04", Interval::Day, periods);
        let series: Vec<_> = stats.series.iter().map(|point| (point.time, point.clicks)).collect();
        assert_eq!(series, [(time("2031-04-02T18:15:00Z"), 1), (time("2031-04-03T18:15:00Z"), 1)]);
        assert_eq!(stats.clicks, 2);
    }

    #[test]
    fn a_day_has_as_many_hours_as_its_clocks_show() {
        let hours = |day| report("Europe/Berlin", day, day, Interval::Hour, Periods::default()).series.len();
        assert_eq!([hours("2031-03-30"), hours("2031-06-01"), hours("2031-10-26")], [23, 24, 25]);
    }
}
