//! Reading the value of one setting, and collecting what is wrong with them.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use linkmill_backend::Rate;
use reqwest::Url;
use reqwest::header::HeaderValue;

use crate::given;

const YEAR_SECONDS: u64 = 365 * 86_400;

#[derive(Debug, Default, thiserror::Error)]
#[error("the settings cannot be used:\n  {}", .0.join("\n  "))]
pub struct BadSettings(Vec<String>);

impl BadSettings {
    pub(super) fn require(&mut self, holds: bool, problem: &str) {
        self.0.extend((!holds).then(|| problem.to_owned()));
    }

    pub(super) fn take<T>(&mut self, name: &str, parsed: Result<T, impl Display>) -> Option<T> {
        parsed.map_err(|why| self.0.push(format!("LINKMILL_{name}: {why}"))).ok()
    }

    pub(super) fn number<T: FromStr + PartialOrd + Display + Copy>(
        &mut self,
        name: &str,
        text: &str,
        range: RangeInclusive<T>,
    ) -> T {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        let why = || format!("{text:?} is not a whole number from {} to {}", range.start(), range.end());
        self.take(name, number.ok_or_else(why)).unwrap_or(*range.start())
    }

    pub(super) fn seconds(&mut self, name: &str, text: &str, least: u64) -> Duration {
        Duration::from_secs(self.number(name, text, least..=100 * YEAR_SECONDS))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn networks(&mut self, name: &str, list: &Option<String>) -> Vec<IpNet> {
        let network = |text: &str| {
            let parsed = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| format!("{text:?} is not a network such as 10.0.0.0/8"))
        };
        entries(list).filter_map(|text| self.take(name, network(text))).collect()
    }
}

pub fn entries(list: &Option<String>) -> impl Iterator<Item = &str> {
    given(list).unwrap_or("").split([',', ' ']).filter(|text| !text.is_empty())
}

pub fn rate(text: &str) -> Result<Rate, String> {
    let parse = || {
        let (count, unit) = text.split_once('/')?;
        let seconds = match unit.trim() {
            "s" | "sec" | "second" => 1,
            "m" | "min" | "minute" => 60,
            "h" | "hour" => 3600,
            "d" | "day" => 86_400,
            _ => return None,
        };
        Some(Rate::per(count.trim().parse().ok().filter(|count| *count > 0)?, Duration::from_secs(seconds)))
    };
    parse().ok_or_else(|| format!("{text:?} is not a rate such as 5/s, 10/min or 100/hour"))
}

/// As a browser writes it.
pub fn origin(text: &str) -> Result<HeaderValue, String> {
    let is_whole = |url: &Url| url.path() == "/" && !text.contains('*') && url.origin().is_tuple();
    let origin = Url::parse(text)
        .ok()
        .filter(is_whole)
        .and_then(|url| url.origin().ascii_serialization().parse().ok());
    origin.ok_or_else(|| format!("{text:?} is not an origin such as https://crm.example.com"))
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let address = text.to_socket_addrs().ok().and_then(|mut found| found.next());
    address.ok_or_else(|| format!("{text:?} is not an address such as 127.0.0.1:8080"))
}
