//! A single link's input as a table of one row.

use linkmill_model::rows::{Field, Layout, Rows};
use linkmill_model::rules::Rule;
use linkmill_model::{Draft, UtmField};

use crate::names::column_name;
use crate::values::{join_rules, join_tags, text};

/// The input of a single link's job, so that its results can be written like any other's.
pub fn single_row(draft: &Draft) -> (Layout, Rows) {
    let settings = &draft.settings;
    let flag = |is_set: bool| text(is_set.then_some(true));
    let utm = |field: UtmField| text(settings.utm.get(&field));
    let mut cells = vec![
        (Field::LongUrl, draft.long_url.to_string()),
        (Field::Key, text(draft.key.as_ref())),
        (Field::Domain, draft.domain.to_string()),
        (Field::Campaign, text(draft.campaign.as_ref())),
        (Field::Ref, text(draft.reference.as_ref())),
        (Field::Unique, flag(draft.unique)),
        (Field::Title, text(draft.title.as_ref())),
        (Field::Tags, join_tags(&draft.tags)),
        (Field::ExpiresAt, text(settings.expires_at)),
        (Field::NotBefore, text(settings.not_before)),
        (Field::MaxClicks, text(settings.max_clicks)),
        (Field::ForwardQuery, flag(settings.forward_query)),
        (Field::RedirectStatus, text(settings.redirect_status)),
        (Field::CacheSeconds, text(Some(settings.cache_seconds).filter(|&seconds| seconds > 0))),
        (Field::FallbackUrl, text(settings.fallback_url.as_ref())),
        (Field::Rules, join_rules(&settings.rules.iter().map(Rule::fields).collect::<Vec<_>>())),
        (Field::UtmSource, utm(UtmField::Source)),
        (Field::UtmMedium, utm(UtmField::Medium)),
        (Field::UtmCampaign, utm(UtmField::Campaign)),
        (Field::UtmTerm, utm(UtmField::Term)),
        (Field::UtmContent, utm(UtmField::Content)),
    ];
    cells.retain(|(_, cell)| !cell.is_empty());
    let layout = Layout {
        columns: cells.iter().map(|&(field, _)| column_name(field).to_owned()).collect(),
        fields: cells.iter().map(|&(field, _)| field).zip(0..).collect(),
    };
    let mut rows = Rows::default();
    rows.push(cells.iter().map(|(_, cell)| cell.as_str()), None);
    (layout, rows)
}
