//! Changing a link, and the checks of the fields that can be changed.

use crate::api::LinkPatch;
use crate::dates::{DateStyle, DayEdge};
use crate::draft::reference;
use crate::names::label;
use crate::rules::Rule;
use crate::{
    Code, LastUpdate, Link, LinkState, LongUrl, Origin, Problem, Settings, Time, Utm, UtmField, limits,
};

/// A checked change. `None` leaves a field as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    pub long_url: Option<LongUrl>,
    pub expires_at: Option<Option<Time>>,
    pub password_hash: Option<Option<String>>,
    paused: Option<bool>,
    reference: Option<Option<String>>,
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    not_before: Option<Option<Time>>,
    max_clicks: Option<Option<u64>>,
    forward_query: Option<bool>,
    redirect_status: Option<Option<u16>>,
    cache_seconds: Option<u32>,
    fallback_url: Option<Option<LongUrl>>,
    rules: Option<Vec<Rule>>,
    utm: [Option<String>; 5],
}

/// Checks a field that a patch may leave out, clear or set.
fn clearable<T, U>(
    field: Option<Option<T>>,
    check: impl FnOnce(T) -> Result<U, Problem>,
) -> Result<Option<Option<U>>, Problem> {
    field.map(|value| value.map(check).transpose()).transpose()
}

impl Edit {
    /// Checks every field but `password`, which the caller hashes.
    pub fn new(patch: LinkPatch) -> Result<Self, Problem> {
        let date = |name, field, edge| {
            clearable(field, |text: String| DateStyle::default().parse(name, &text, edge))
        };
        let utm = [patch.utm_source, patch.utm_medium, patch.utm_campaign, patch.utm_term, patch.utm_content];
        Ok(Self {
            long_url: patch.long_url.as_deref().map(LongUrl::parse).transpose()?,
            expires_at: date("expiresAt", patch.expires_at, DayEdge::End)?,
            password_hash: None,
            paused: patch.paused,
            reference: clearable(patch.reference, |text| reference(&text))?.map(Option::flatten),
            title: clearable(patch.title, |text| title(&text))?.map(Option::flatten),
            tags: clearable(patch.tags, tags)?.map(Option::unwrap_or_default),
            not_before: date("notBefore", patch.not_before, DayEdge::Start)?,
            max_clicks: clearable(patch.max_clicks, max_clicks)?,
            forward_query: patch.forward_query,
            redirect_status: clearable(patch.redirect_status, redirect_status)?.map(Option::flatten),
            cache_seconds: clearable(patch.cache_seconds, cache_seconds)?.map(Option::unwrap_or_default),
            fallback_url: clearable(patch.fallback_url, |text| fallback_url(&text))?,
            rules: clearable(patch.rules, Rule::parse_all)?.map(Option::unwrap_or_default),
            utm: utm.map(|field| field.map(Option::unwrap_or_default)),
        })
    }

    /// The change that a row of an update job makes.
    pub fn of_row(long_url: Option<LongUrl>, expires_at: Option<Option<Time>>) -> Self {
        Self { long_url, expires_at, ..Self::default() }
    }

    /// The URLs that this change brings in.
    pub fn destinations(&self) -> impl Iterator<Item = &LongUrl> {
        let of_rules = self.rules.iter().flatten().flat_map(Rule::destinations);
        self.long_url.iter().chain(self.fallback_url.iter().flatten()).chain(of_rules)
    }

    /// The link after the change of a row. Chunks run in any order, and a file's last row must win.
    pub fn apply_row(&self, old: &Link, Origin { job, row }: Origin) -> Result<Link, Problem> {
        let last = old.last_update.filter(|last| last.job == job);
        let mut last = last.unwrap_or(LastUpdate { job, url_row: 0, expiry_row: 0 });
        let wins = |last_row: &mut u32| {
            *last_row = row.max(*last_row);
            *last_row == row
        };
        let long_url = self.long_url.clone().filter(|_| wins(&mut last.url_row));
        let expires_at = self.expires_at.filter(|_| wins(&mut last.expiry_row));
        Ok(Link { last_update: Some(last), ..Self::of_row(long_url, expires_at).apply(old)? })
    }

    /// The link after the change.
    pub fn apply(&self, old: &Link) -> Result<Link, Problem> {
        fn set<T: Clone>(field: &mut T, value: &Option<T>) {
            if let Some(value) = value {
                field.clone_from(value);
            }
        }
        let mut link = old.clone();
        let state = self.paused.map(|paused| if paused { LinkState::Paused } else { LinkState::Active });
        set(&mut link.state, &state);
        set(&mut link.long_url, &self.long_url);
        set(&mut link.password_hash, &self.password_hash);
        set(&mut link.reference, &self.reference);
        set(&mut link.title, &self.title);
        set(&mut link.tags, &self.tags);
        let settings = &mut link.settings;
        set(&mut settings.expires_at, &self.expires_at);
        set(&mut settings.not_before, &self.not_before);
        set(&mut settings.max_clicks, &self.max_clicks);
        set(&mut settings.forward_query, &self.forward_query);
        set(&mut settings.redirect_status, &self.redirect_status);
        set(&mut settings.cache_seconds, &self.cache_seconds);
        set(&mut settings.fallback_url, &self.fallback_url);
        set(&mut settings.rules, &self.rules);
        set_utm(&mut settings.utm, self.utm.each_ref().map(Option::as_deref))?;
        settings.check()?;
        link.shareable &= link.long_url == old.long_url
            && link.reference == old.reference
            && link.settings == old.settings
            && link.password_hash.is_none();
        Ok(link)
    }
}

/// Sets the values that are given, in the order of [`UtmField::ALL`]. A blank one clears its field.
pub(crate) fn set_utm(utm: &mut Utm, values: [Option<&str>; 5]) -> Result<(), Problem> {
    for (field, value) in UtmField::ALL.into_iter().zip(values) {
        let Some(value) = value else { continue };
        match label(field.field(), value, limits::LABEL_BYTES)? {
            Some(value) => utm.insert(field, value.to_owned()),
            None => utm.remove(&field),
        };
    }
    Ok(())
}

pub(crate) fn title(text: &str) -> Result<Option<String>, Problem> {
    // Page titles and spreadsheet cells often have line breaks, which should cost nobody a link.
    let line = text.replace(['\r', '\n', '\t'], " ");
    Ok(label("title", &line, limits::TITLE_BYTES)?.map(str::to_owned))
}

pub(crate) fn tags(given: Vec<String>) -> Result<Vec<String>, Problem> {
    if given.len() > limits::TAGS {
        return Err(Code::InvalidField.because(format!("a link has {} tags at most", limits::TAGS)));
    }
    let mut tags = Vec::new();
    for text in &given {
        let tag = label("a tag", text, limits::LABEL_BYTES)?.map(str::to_owned);
        tags.extend(tag.filter(|tag| !tags.contains(tag)));
    }
    Ok(tags)
}

pub(crate) fn max_clicks(max: u64) -> Result<u64, Problem> {
    if max == 0 {
        return Err(Code::InvalidField.because("maxClicks must be 1 or more"));
    }
    Ok(max)
}

pub(crate) fn redirect_status(status: u16) -> Result<Option<u16>, Problem> {
    match status {
        Settings::DEFAULT_STATUS => Ok(None),
        301 | 307 | 308 => Ok(Some(status)),
        _ => Err(Code::InvalidField.because("redirectStatus must be 301, 302, 307 or 308")),
    }
}

pub(crate) fn cache_seconds(seconds: u32) -> Result<u32, Problem> {
    if seconds > limits::CACHE_SECONDS {
        let message = format!("cacheSeconds must be {} (a year) or less", limits::CACHE_SECONDS);
        return Err(Code::InvalidField.because(message));
    }
    Ok(seconds)
}

pub(crate) fn fallback_url(text: &str) -> Result<LongUrl, Problem> {
    LongUrl::parse(text).map_err(|problem| problem.code.because(format!("fallbackUrl: {problem}")))
}
