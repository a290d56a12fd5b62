//! A row's cells, by their meaning.

use linkmill_model::api::{NewLink, RuleFields};
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Code, Defaults, Draft, Key, Problem, quote};
use percent_encoding::percent_decode_str;

use crate::names::json_name;
use crate::values::{count, split_tags, truth};

/// Trimmed, and empty where the layout has no such column.
pub struct Cells<'a>([&'a str; Field::COUNT]);

impl<'a> Cells<'a> {
    pub fn new(layout: &Layout, row: Row<'a>) -> Self {
        let mut cells = [""; Field::COUNT];
        for &(field, column) in &layout.fields {
            cells[field as usize] = row.cell(column as usize).trim();
        }
        Self(cells)
    }

    pub fn get(&self, field: Field) -> Option<&'a str> {
        Some(self.0[field as usize]).filter(|cell| !cell.is_empty())
    }

    pub fn never_expires(&self) -> bool {
        self.0[Field::ExpiresAt as usize].eq_ignore_ascii_case("never")
    }

    pub fn number<T: TryFrom<u64>>(&self, field: Field) -> Result<Option<T>, Problem> {
        self.parsed(field, "a whole number in its range", |cell| count(cell)?.try_into().ok())
    }

    fn truth(&self, field: Field) -> Result<Option<bool>, Problem> {
        self.parsed(field, "true or false", truth)
    }

    fn parsed<T>(
        &self,
        field: Field,
        kind: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let wrong =
            |cell| Code::InvalidField.because(format!("{} {} is not {kind}", json_name(field), quote(cell)));
        self.get(field).map(|cell| parse(cell).ok_or_else(|| wrong(cell))).transpose()
    }

    fn rules(&self) -> Result<Option<Vec<RuleFields>>, Problem> {
        self.get(Field::Rules).map(serde_json::from_str).transpose().map_err(|error| {
            let cause: String = error.to_string().chars().take(200).collect();
            Code::InvalidField.because(format!("rules must be a JSON array of rules: {cause}"))
        })
    }

    pub fn new_link(&self) -> Result<NewLink, Problem> {
        let text = |field| self.get(field).map(str::to_owned);
        Ok(NewLink {
            long_url: text(Field::LongUrl).unwrap_or_default(),
            key: text(Field::Key),
            domain: text(Field::Domain),
            campaign: text(Field::Campaign),
            reference: text(Field::Ref),
            unique: self.truth(Field::Unique)?,
            title: text(Field::Title),
            tags: self.get(Field::Tags).map(split_tags),
            expires_at: text(Field::ExpiresAt).filter(|_| !self.never_expires()),
            not_before: text(Field::NotBefore),
            max_clicks: self.number(Field::MaxClicks)?,
            forward_query: self.truth(Field::ForwardQuery)?,
            redirect_status: self.number(Field::RedirectStatus)?,
            cache_seconds: self.number(Field::CacheSeconds)?,
            fallback_url: text(Field::FallbackUrl),
            rules: self.rules()?,
            utm_source: text(Field::UtmSource),
            utm_medium: text(Field::UtmMedium),
            utm_campaign: text(Field::UtmCampaign),
            utm_term: text(Field::UtmTerm),
            utm_content: text(Field::UtmContent),
            password: None,
            callback_url: None,
        })
    }

    pub fn draft(&self, link: NewLink, defaults: &Defaults) -> Result<Draft, Problem> {
        if self.never_expires() && defaults.expires_at.is_some() {
            return Draft::new(link, &Defaults { expires_at: None, ..defaults.clone() });
        }
        Draft::new(link, defaults)
    }
}

/// The host and the key of a short URL, which may lack its scheme.
pub fn split_short_url(text: &str) -> Result<(&str, Key), Problem> {
    let invalid =
        || Code::InvalidField.because(format!("{} is not a short URL with a host and a key", quote(text)));
    let address = text.split(['?', '#']).next().unwrap_or(text);
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (host, path) = address.trim_end_matches('/').split_once('/').ok_or_else(invalid)?;
    Ok((host, Key::parse(&percent_decode_str(path).decode_utf8().map_err(|_| invalid())?)?))
}
