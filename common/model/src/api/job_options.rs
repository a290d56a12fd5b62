use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::dates::{DateOrder, DateStyle, DayEdge, time_zone};
use crate::fields::checks;
use crate::job::Mode;
use crate::{CampaignName, Defaults, Domain, Problem, Utm, UtmField};

/// A job's options: the API's query and the command line's flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct JobOptions {
    /// `create` unless given. `update` changes existing links; `import` reads another shortener's export.
    #[param(inline)]
    pub mode: Option<Mode>,
    /// A name for the job in lists, such as the file's.
    pub name: Option<String>,
    /// The campaign of rows that name none.
    pub campaign: Option<String>,
    /// The short domain of rows that name none.
    pub domain: Option<String>,
    /// The expiry of rows that give none. A date means the end of that day.
    pub expires_at: Option<String>,
    /// Gets a signed webhook when the job ends.
    pub callback_url: Option<String>,
    /// The column of destinations, by its name or its number from 1.
    pub url_column: Option<String>,
    /// The column of your own ids, such as recipients', by its name or its number from 1.
    pub ref_column: Option<String>,
    /// The column of custom keys, by its name or its number from 1.
    pub key_column: Option<String>,
    /// The column of expiry dates, by its name or its number from 1.
    pub expires_column: Option<String>,
    /// Let rows with the same URL share one link, although who clicked cannot be told then.
    pub share_links: Option<bool>,
    /// The file's charset, such as windows-1252, if it is not UTF-8 and has no byte-order mark.
    pub charset: Option<String>,
    /// The sheet to read, if several in the workbook hold URLs.
    pub sheet: Option<String>,
    /// The time zone of dates that name none, such as Europe/Berlin; UTC unless given.
    pub time_zone: Option<String>,
    /// Whether the day or the month comes first in 03/04/2031.
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// The `utm_source` of rows that give none.
    pub utm_source: Option<String>,
    /// The `utm_medium` of rows that give none.
    pub utm_medium: Option<String>,
    /// The `utm_campaign` of rows that give none.
    pub utm_campaign: Option<String>,
    /// The `utm_term` of rows that give none.
    pub utm_term: Option<String>,
    /// The `utm_content` of rows that give none.
    pub utm_content: Option<String>,
}

impl JobOptions {
    fn utm(&self) -> [(UtmField, &Option<String>); 5] {
        [
            (UtmField::Source, &self.utm_source),
            (UtmField::Medium, &self.utm_medium),
            (UtmField::Campaign, &self.utm_campaign),
            (UtmField::Term, &self.utm_term),
            (UtmField::Content, &self.utm_content),
        ]
    }
}

impl Defaults {
    pub fn new(options: &JobOptions) -> Result<Self, Problem> {
        fn given(text: &Option<String>) -> Option<&str> {
            text.as_deref().filter(|text| !text.trim().is_empty())
        }
        time_zone(options.time_zone.as_deref())?;
        let dates = DateStyle { time_zone: options.time_zone.clone(), order: options.date_order };
        let mut utm = Utm::new();
        for (field, text) in options.utm() {
            checks::set_utm(&mut utm, field, given(text))?;
        }
        let expiry = |text| dates.parse("expiresAt", text, DayEdge::End);
        Ok(Self {
            campaign: given(&options.campaign).map(CampaignName::parse).transpose()?,
            domain: given(&options.domain).map(Domain::parse).transpose()?,
            expires_at: given(&options.expires_at).map(expiry).transpose()?,
            utm,
            dates,
        })
    }
}
