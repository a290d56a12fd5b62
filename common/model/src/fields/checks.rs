//! What each field may hold. `None` stands for a field that is cleared.

use crate::{Code, Key, KeyMaker, LongUrl, Problem, Settings, Utm, UtmField, label, limits};

fn invalid<T>(message: impl Into<String>) -> Result<T, Problem> {
    Err(Code::InvalidField.because(message))
}

pub fn reference(text: Option<&str>) -> Result<Option<String>, Problem> {
    Ok(label("ref", text.unwrap_or(""), limits::LABEL_BYTES)?.map(str::to_owned))
}

pub fn title(text: Option<&str>) -> Result<Option<String>, Problem> {
    // Page titles and spreadsheet cells often have line breaks, which should cost nobody a link.
    let line = text.unwrap_or("").replace(['\r', '\n', '\t'], " ");
    Ok(label("title", &line, limits::TITLE_BYTES)?.map(str::to_owned))
}

/// Trimmed, and without blank ones and repeats.
pub fn tags(given: &[String]) -> Result<Vec<String>, Problem> {
    let mut tags = Vec::new();
    for text in given {
        let tag = label("a tag", text, limits::LABEL_BYTES)?.map(str::to_owned);
        tags.extend(tag.filter(|tag| !tags.contains(tag)));
        if tags.len() > limits::TAGS {
            return invalid(format!("a link has {} tags at most", limits::TAGS));
        }
    }
    Ok(tags)
}

/// It must make a valid key with the longest generated one.
pub fn key_prefix(text: Option<&str>) -> Result<Option<String>, Problem> {
    let Some(prefix) = text else { return Ok(None) };
    let example = prefix.to_owned() + &"x".repeat((*KeyMaker::LENGTHS.end()).into());
    Key::parse(&example).map_err(|problem| problem.code.because(format!("keyPrefix: {problem}")))?;
    Ok(Some(prefix.to_owned()))
}

pub fn max_clicks(max: Option<u64>) -> Result<Option<u64>, Problem> {
    if max == Some(0) { invalid("maxClicks must be 1 or more") } else { Ok(max) }
}

/// The default is kept as `None`, so that naming it does not change a link's key.
pub fn redirect_status(status: Option<u64>) -> Result<Option<u16>, Problem> {
    match status.map(u16::try_from) {
        None | Some(Ok(Settings::DEFAULT_STATUS)) => Ok(None),
        Some(Ok(status @ (301 | 307 | 308))) => Ok(Some(status)),
        Some(_) => invalid("redirectStatus must be 301, 302, 307 or 308"),
    }
}

pub fn cache_seconds(seconds: Option<u64>) -> Result<u32, Problem> {
    match u32::try_from(seconds.unwrap_or(0)) {
        Ok(seconds @ ..=limits::CACHE_SECONDS) => Ok(seconds),
        _ => invalid(format!("cacheSeconds must be {} (a year) or less", limits::CACHE_SECONDS)),
    }
}

pub fn fallback_url(text: Option<&str>) -> Result<Option<LongUrl>, Problem> {
    let parsed = text.map(LongUrl::parse).transpose();
    parsed.map_err(|problem| problem.code.because(format!("fallbackUrl: {problem}")))
}

/// A blank value clears the parameter.
pub fn set_utm(utm: &mut Utm, field: UtmField, text: Option<&str>) -> Result<(), Problem> {
    match label(field.name(), text.unwrap_or(""), limits::LABEL_BYTES)? {
        Some(value) => utm.insert(field, value.to_owned()),
        None => utm.remove(&field),
    };
    Ok(())
}
