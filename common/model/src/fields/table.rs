use super::field::{LinkField, Usage};
use super::{FieldKind, FieldValue, checks};
use crate::dates::DayEdge;
use crate::rows::Field;
use crate::rules::Rule;
use crate::{CampaignName, Domain, Key, LinkLabel, LongUrl, Problem, UtmField};

impl LinkField {
    pub fn of(id: Field) -> Option<&'static Self> {
        LINK_FIELDS.iter().find(|field| field.id == id)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        LINK_FIELDS.iter().find(|field| field.name == name)
    }
}

fn set<T>(member: &mut T, checked: T) -> Result<(), Problem> {
    *member = checked;
    Ok(())
}

macro_rules! utm_field {
    ($id:ident, $parameter:ident, $name:literal, $about:literal) => {
        LinkField {
            id: Field::$id,
            name: $name,
            kind: FieldKind::Text,
            about: $about,
            usage: Usage::Editable(
                |link| link.settings.utm.get(&UtmField::$parameter).map(String::as_str).into(),
                |link, value, _| checks::set_utm(&mut link.settings.utm, UtmField::$parameter, value.text()),
            ),
        }
    };
}

/// In the order of a link's JSON, and of an export's columns. Users rely on the latter.
pub static LINK_FIELDS: &[LinkField] = &[
    LinkField {
        id: Field::ShortUrl,
        name: "shortUrl",
        kind: FieldKind::Url,
        about: "The link itself.",
        usage: Usage::Reported(|view| view.short_url.as_str().into()),
    },
    LinkField {
        id: Field::Key,
        name: "key",
        kind: FieldKind::Text,
        about: "What follows the domain. A key of your own choice may be Unicode, and have several segments.",
        usage: Usage::Fixed(
            |link| link.key.as_ref().map(Key::as_str).into(),
            |link, value, _| set(&mut link.key, value.text().map(Key::parse).transpose()?),
        ),
    },
    LinkField {
        id: Field::Domain,
        name: "domain",
        kind: FieldKind::Text,
        about: "One of the workspace's domains.",
        usage: Usage::Fixed(
            |link| link.domain.as_str().into(),
            |link, value, _| set(&mut link.domain, value.text().map_or(Ok(Domain::DEFAULT), Domain::parse)?),
        ),
    },
    LinkField {
        id: Field::LongUrl,
        name: "longUrl",
        kind: FieldKind::Url,
        about: "The destination.",
        usage: Usage::Editable(
            |link| link.long_url.as_str().into(),
            |link, value, _| set(&mut link.long_url, LongUrl::parse(value.text().unwrap_or(""))?),
        ),
    },
    LinkField {
        id: Field::Status,
        name: "status",
        kind: FieldKind::Text,
        about: "Whether the link redirects now, and if not, why.",
        usage: Usage::Reported(|view| <&str>::from(view.status).into()),
    },
    LinkField {
        id: Field::Campaign,
        name: "campaign",
        kind: FieldKind::Text,
        about: "A campaign is made by naming it.",
        usage: Usage::Fixed(
            |link| link.campaign.as_ref().map(CampaignName::as_str).into(),
            |link, value, _| set(&mut link.campaign, value.text().map(CampaignName::parse).transpose()?),
        ),
    },
    LinkField {
        id: Field::Ref,
        name: "ref",
        kind: FieldKind::Text,
        about: "Your own id, such as a recipient's. One URL with two refs gives two links.",
        usage: Usage::Editable(
            |link| link.reference.as_deref().into(),
            |link, value, _| set(&mut link.reference, checks::reference(value.text())?),
        ),
    },
    LinkField {
        id: Field::Unique,
        name: "unique",
        kind: FieldKind::Flag,
        about: "Make a new link even if the same one exists.",
        usage: Usage::OnlyAtCreation(
            |link| link.unique.into(),
            |link, value, _| set(&mut link.unique, value.is_true()),
        ),
    },
    LinkField {
        id: Field::Title,
        name: "title",
        kind: FieldKind::Text,
        about: "A name to find the link by.",
        usage: Usage::Editable(
            |link| link.title.as_deref().into(),
            |link, value, _| set(&mut link.title, checks::title(value.text())?),
        ),
    },
    LinkField {
        id: Field::Tags,
        name: "tags",
        kind: FieldKind::Tags,
        about: "Words to find the link by.",
        usage: Usage::Editable(
            |link| FieldValue::Tags(link.tags.as_slice().into()),
            |link, value, _| set(&mut link.tags, checks::tags(value.tags())?),
        ),
    },
    LinkField {
        id: Field::CreatedAt,
        name: "createdAt",
        kind: FieldKind::Time,
        about: "When the link was made.",
        usage: Usage::Reported(|view| view.created_at.into()),
    },
    LinkField {
        id: Field::Paused,
        name: "paused",
        kind: FieldKind::Flag,
        about: "Whether the link itself is paused. `status` also knows of its campaign.",
        usage: Usage::Reported(|view| view.paused.into()),
    },
    LinkField {
        id: Field::Restriction,
        name: "protected",
        kind: FieldKind::Flag,
        about: "Whether it has a password.",
        usage: Usage::Reported(|view| view.fields.password_hash.is_some().into()),
    },
    LinkField {
        id: Field::ExpiresAt,
        name: "expiresAt",
        kind: FieldKind::Time,
        about: "A time, or a date, which means the end of that day in UTC.",
        usage: Usage::Editable(
            |link| link.settings.expires_at.into(),
            |link, value, dates| {
                set(&mut link.settings.expires_at, value.time("expiresAt", dates, DayEdge::End)?)
            },
        ),
    },
    LinkField {
        id: Field::NotBefore,
        name: "notBefore",
        kind: FieldKind::Time,
        about: "Until then the link answers 404, and says that it is not open yet.",
        usage: Usage::Editable(
            |link| link.settings.not_before.into(),
            |link, value, dates| {
                set(&mut link.settings.not_before, value.time("notBefore", dates, DayEdge::Start)?)
            },
        ),
    },
    LinkField {
        id: Field::MaxClicks,
        name: "maxClicks",
        kind: FieldKind::Number,
        about: "How many people may follow the link.",
        usage: Usage::Editable(
            |link| link.settings.max_clicks.into(),
            |link, value, _| set(&mut link.settings.max_clicks, checks::max_clicks(value.number())?),
        ),
    },
    LinkField {
        id: Field::ClicksLeft,
        name: "clicksLeft",
        kind: FieldKind::Number,
        about: "What remains of `maxClicks`.",
        usage: Usage::Reported(|view| view.clicks_left.into()),
    },
    LinkField {
        id: Field::ForwardQuery,
        name: "forwardQuery",
        kind: FieldKind::Flag,
        about: "Append the visitor's query parameters to the destination.",
        usage: Usage::Editable(
            |link| link.settings.forward_query.into(),
            |link, value, _| set(&mut link.settings.forward_query, value.is_true()),
        ),
    },
    LinkField {
        id: Field::RedirectStatus,
        name: "redirectStatus",
        kind: FieldKind::Number,
        about: "301, 302 (the default), 307 or 308.",
        usage: Usage::Editable(
            |link| u64::from(link.settings.status()).into(),
            |link, value, _| {
                set(&mut link.settings.redirect_status, checks::redirect_status(value.number())?)
            },
        ),
    },
    LinkField {
        id: Field::CacheSeconds,
        name: "cacheSeconds",
        kind: FieldKind::Number,
        about: "How long browsers and CDNs may keep the redirect. Visits that they answer are not counted.",
        usage: Usage::Editable(
            |link| u64::from(link.settings.cache_seconds).into(),
            |link, value, _| set(&mut link.settings.cache_seconds, checks::cache_seconds(value.number())?),
        ),
    },
    LinkField {
        id: Field::FallbackUrl,
        name: "fallbackUrl",
        kind: FieldKind::Url,
        about: "Where visitors go once the link is expired, paused or used up.",
        usage: Usage::Editable(
            |link| link.settings.fallback_url.as_ref().map(LongUrl::as_str).into(),
            |link, value, _| set(&mut link.settings.fallback_url, checks::fallback_url(value.text())?),
        ),
    },
    LinkField {
        id: Field::Rules,
        name: "rules",
        kind: FieldKind::Rules,
        about: "Tried in order. A visitor whom none matches goes to `longUrl`.",
        usage: Usage::Editable(
            |link| FieldValue::Rules(link.settings.rules.iter().map(Rule::fields).collect()),
            |link, value, _| set(&mut link.settings.rules, Rule::parse_all(value.into_rules())?),
        ),
    },
    utm_field!(UtmSource, Source, "utmSource", "Sets `utm_source` on the destination."),
    utm_field!(UtmMedium, Medium, "utmMedium", "Sets `utm_medium` on the destination."),
    utm_field!(UtmCampaign, Campaign, "utmCampaign", "Sets `utm_campaign` on the destination."),
    utm_field!(UtmTerm, Term, "utmTerm", "Sets `utm_term` on the destination."),
    utm_field!(UtmContent, Content, "utmContent", "Sets `utm_content` on the destination."),
    LinkField {
        id: Field::Label,
        name: "label",
        kind: FieldKind::Text,
        about: "Which of a recipient's links it is, such as `hero`. Two labels give two links.",
        usage: Usage::Fixed(
            |link| link.label.as_ref().map(LinkLabel::as_str).into(),
            |link, value, _| set(&mut link.label, value.text().map(LinkLabel::parse).transpose()?),
        ),
    },
    LinkField {
        id: Field::KeyPrefix,
        name: "keyPrefix",
        kind: FieldKind::Text,
        about: "Put before a generated key, such as `ACMEIN/`. Without one, the domain's is used.",
        usage: Usage::OnlyAtCreation(
            |link| link.key_prefix.as_deref().into(),
            |link, value, _| set(&mut link.key_prefix, checks::key_prefix(value.text())?),
        ),
    },
    LinkField {
        id: Field::Confirm,
        name: "confirm",
        kind: FieldKind::Flag,
        about: "Visitors must press a button to go on, so that a mail scanner's visit does not count.",
        usage: Usage::Editable(
            |link| link.settings.confirm.into(),
            |link, value, _| set(&mut link.settings.confirm, value.is_true()),
        ),
    },
    LinkField {
        id: Field::CustomUrl,
        name: "aliases",
        kind: FieldKind::Tags,
        about: "The other short URLs of a link that was imported with several.",
        usage: Usage::Reported(|view| FieldValue::Tags(view.aliases.as_slice().into())),
    },
    LinkField {
        id: Field::UpdatedAt,
        name: "updatedAt",
        kind: FieldKind::Time,
        about: "When the link was last edited, or else made.",
        usage: Usage::Reported(|view| view.updated_at.into()),
    },
];
