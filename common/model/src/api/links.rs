use serde::{Deserialize, Serialize, Serializer};
use utoipa::{IntoParams, ToSchema};

use super::OutputFormat;
use crate::fields::LINK_FIELDS;
use crate::link_view::{ClickFields, LinkView};
use crate::{Domain, Draft, Key, LinkStatus, LongUrl, StatusCause, Time};

impl LinkView {
    pub(super) fn example() -> Self {
        Self {
            fields: Draft {
                long_url: LongUrl::parse("https://example.com/offer?c=17").unwrap_or_default(),
                domain: Domain::parse("go.example.com").unwrap_or_default(),
                key: Key::parse("8aOurJW").ok(),
                ..Draft::default()
            },
            short_url: "https://go.example.com/8aOurJW".into(),
            status: LinkStatus::Active,
            status_cause: None,
            created_at: Time::from_seconds(2_208_988_800),
            updated_at: Time::from_seconds(2_208_988_800),
            aliases: Vec::new(),
            paused: false,
            clicks_left: None,
            clicks: ClickFields::default(),
        }
    }

    fn serialize_fields<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let shown = LINK_FIELDS.iter().filter(|field| field.is_shown());
        serializer.collect_map(shown.map(|field| (field.name, field.in_view(self))))
    }
}

impl Serialize for LinkView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Members<'a> {
            #[serde(flatten, serialize_with = "LinkView::serialize_fields")]
            fields: &'a LinkView,
            #[serde(rename = "statusCause")]
            status_cause: Option<StatusCause>,
            #[serde(flatten)]
            clicks: ClickFields,
        }
        Members { fields: self, status_cause: self.status_cause, clicks: self.clicks }.serialize(serializer)
    }
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DomainQuery {
    /// The link's domain, if it is not the default one.
    pub domain: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ClicksQuery {
    /// Add the link's clicks.
    pub clicks: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LinksQuery {
    /// Only the links of this campaign.
    pub campaign: Option<String>,
    /// Only the links on this domain.
    pub domain: Option<String>,
    /// Only the links with this tag.
    pub tag: Option<String>,
    /// Only the links with this ref.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Text to find, in any case, in the key, destination, title, ref or tags; or a whole short URL.
    pub q: Option<String>,
    /// Add each link's clicks.
    pub clicks: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum QrFormat {
    #[default]
    Svg,
    Png,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QrQuery {
    #[param(inline)]
    pub format: Option<QrFormat>,
    /// The least width in pixels; 512 unless given.
    #[param(minimum = 32, maximum = 4096)]
    pub size: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// Only the links of this campaign.
    pub campaign: Option<String>,
    /// `true` gives only the links that a person has clicked, and `false` only the others.
    pub clicked: Option<bool>,
    /// `jsonl` unless given. `qr-svg` and `qr-png` give a zip file of QR codes, named by ref or else by key.
    #[param(inline)]
    pub format: Option<ExportFormat>,
}

#[derive(
    Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ExportFormat {
    #[default]
    Jsonl,
    Csv,
    Xlsx,
    QrSvg,
    QrPng,
}

/// What an export has for each link.
#[derive(Clone, Copy)]
pub enum ExportContent {
    Row(OutputFormat),
    QrCode(QrFormat),
}

impl ExportFormat {
    pub fn content(self) -> ExportContent {
        match self {
            Self::Jsonl => ExportContent::Row(OutputFormat::Jsonl),
            Self::Csv => ExportContent::Row(OutputFormat::Csv),
            Self::Xlsx => ExportContent::Row(OutputFormat::Xlsx),
            Self::QrSvg => ExportContent::QrCode(QrFormat::Svg),
            Self::QrPng => ExportContent::QrCode(QrFormat::Png),
        }
    }
}
