use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::dates::DateOrder;
use crate::job::Mode;

/// A job's options: the API's query and the command line's flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
#[command(next_help_heading = "Job options", about = None, long_about = None)]
pub struct JobOptions {
    /// `create` unless given. `update` changes existing links; `import` reads another shortener's export.
    #[arg(skip)]
    #[param(inline)]
    pub mode: Option<Mode>,
    /// A name for the job in lists, such as the file's.
    #[arg(long)]
    pub name: Option<String>,
    /// The campaign of rows that name none.
    #[arg(long)]
    pub campaign: Option<String>,
    /// The short domain of rows that name none.
    #[arg(long)]
    pub domain: Option<String>,
    /// The expiry of rows that give none. A date means the end of that day.
    #[arg(long, value_name = "TIME")]
    pub expires_at: Option<String>,
    /// Gets a signed webhook when the job ends.
    #[arg(long, value_name = "URL")]
    pub callback_url: Option<String>,
    /// The column of destinations, by its name or its number from 1.
    #[arg(long, value_name = "COLUMN")]
    pub url_column: Option<String>,
    /// The column of your own ids, such as recipients', by its name or its number from 1.
    #[arg(long, value_name = "COLUMN")]
    pub ref_column: Option<String>,
    /// The column of custom keys, by its name or its number from 1.
    #[arg(long, value_name = "COLUMN")]
    pub key_column: Option<String>,
    /// The column of expiry dates, by its name or its number from 1.
    #[arg(long, value_name = "COLUMN")]
    pub expires_column: Option<String>,
    /// Let rows with the same URL share one link, although who clicked cannot be told then.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub share_links: Option<bool>,
    /// The file's charset, such as windows-1252, if it is not UTF-8 and has no byte-order mark.
    #[arg(long)]
    pub charset: Option<String>,
    /// The sheet to read, if several in the workbook hold URLs.
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The time zone of dates that name none, such as Europe/Berlin; UTC unless given.
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Whether the day or the month comes first in 03/04/2031.
    #[arg(long, value_name = "ORDER")]
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// The `utm_source` of rows that give none.
    #[arg(long, value_name = "TEXT")]
    pub utm_source: Option<String>,
    /// The `utm_medium` of rows that give none.
    #[arg(long, value_name = "TEXT")]
    pub utm_medium: Option<String>,
    /// The `utm_campaign` of rows that give none.
    #[arg(long, value_name = "TEXT")]
    pub utm_campaign: Option<String>,
    /// The `utm_term` of rows that give none.
    #[arg(long, value_name = "TEXT")]
    pub utm_term: Option<String>,
    /// The `utm_content` of rows that give none.
    #[arg(long, value_name = "TEXT")]
    pub utm_content: Option<String>,
}

impl JobOptions {
    pub(crate) fn utm(&self) -> [&Option<String>; 5] {
        [&self.utm_source, &self.utm_medium, &self.utm_campaign, &self.utm_term, &self.utm_content]
    }
}
