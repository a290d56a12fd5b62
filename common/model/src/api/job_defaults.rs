//! From a job's options to the values that its rows get.

use super::JobOptions;
use crate::dates::{DateStyle, time_zone};
use crate::fields::{FieldValue, LinkField};
use crate::rows::Field;
use crate::{Defaults, Draft, Problem};

impl JobOptions {
    /// The options that are named as a link's fields, and are not blank.
    pub fn link_values(&self) -> Result<Vec<(Field, FieldValue<'_>)>, Problem> {
        fn given(text: &Option<String>) -> Option<&str> {
            text.as_deref().filter(|text| !text.trim().is_empty())
        }
        let split = |tags: &str| FieldValue::Tags(tags.split(',').map(str::to_owned).collect());
        let all = [
            (Field::Campaign, given(&self.campaign).into()),
            (Field::Domain, given(&self.domain).into()),
            (Field::ExpiresAt, given(&self.expires_at).into()),
            (Field::NotBefore, given(&self.not_before).into()),
            (Field::KeyPrefix, given(&self.key_prefix).into()),
            (Field::FallbackUrl, given(&self.fallback_url).into()),
            (Field::MaxClicks, self.max_clicks.into()),
            (Field::Confirm, self.confirm.into()),
            (Field::Tags, given(&self.tags).map(split).into()),
            (Field::Rules, given(&self.rules).map(FieldValue::rules_from_json).transpose()?.into()),
            (Field::UtmSource, given(&self.utm_source).into()),
            (Field::UtmMedium, given(&self.utm_medium).into()),
            (Field::UtmCampaign, given(&self.utm_campaign).into()),
            (Field::UtmTerm, given(&self.utm_term).into()),
            (Field::UtmContent, given(&self.utm_content).into()),
        ];
        Ok(all.into_iter().filter(|(_, value)| *value != FieldValue::Null).collect())
    }
}

impl Defaults {
    pub fn new(options: &JobOptions) -> Result<Self, Problem> {
        let zone = options.time_zone.clone().filter(|name| !name.is_empty());
        time_zone(zone.as_deref())?;
        let (mut draft, dates) = (Draft::default(), DateStyle { time_zone: zone, order: options.date_order });
        for (field, value) in options.link_values()? {
            LinkField::of(field).map_or(Ok(()), |field| field.set(&mut draft, value, &dates))?;
        }
        draft.settings.check()?;
        let Draft { campaign, domain, tags, key_prefix, settings, .. } = draft;
        Ok(Self {
            campaign,
            domain: Some(domain).filter(|domain| !domain.is_default()),
            expires_at: settings.expires_at,
            utm: settings.utm,
            dates,
            tags,
            key_prefix,
            fallback_url: settings.fallback_url,
            max_clicks: settings.max_clicks,
            not_before: settings.not_before,
            confirm: settings.confirm,
            rules: settings.rules,
        })
    }
}
