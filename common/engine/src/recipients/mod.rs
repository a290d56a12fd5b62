//! One customer, by their ref: all that is known of them, and erasing it.

mod erasure;
mod rows;

use std::collections::BTreeSet;
use std::sync::Arc;

use linkmill_clicks::log::Log;
use linkmill_model::api::{ConversionView, Recipient};
use linkmill_model::conversion::Conversion;
use linkmill_model::visits::{Position, VisitOutcome};
use linkmill_model::{Code, Link, Problem, RefDigest, label, limits};
use linkmill_store::{Record, Result};

use crate::caller::Caller;
use crate::clicks::Clicks;
use crate::context::Context;
use crate::conversions::Conversions;
use crate::links::Links;

/// Of a recipient's links, only the newest are shown. A list has them all.
const MOST_LINKS: usize = 1000;
const LINKS_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Recipients<'a>(pub(crate) &'a Arc<Context>);

fn checked(reference: &str) -> Result<&str, Problem> {
    label("ref", reference, limits::LABEL_BYTES)?
        .ok_or_else(|| Code::InvalidField.because("ref is empty").with_field("ref"))
}

impl Recipients<'_> {
    pub async fn get(self, caller: &Caller, reference: &str) -> Result<Recipient> {
        let (db, workspace, reference) = (&self.0.db, &caller.workspace, checked(reference)?);
        let _memory = self.0.permits.body(workspace, 2 * LINKS_BYTES).await?;
        let (mut links, mut serials, mut bytes) = (Vec::new(), BTreeSet::new(), 0);
        let take = |id, link: Link| {
            serials.insert(link.serial);
            if links.len() < MOST_LINKS && bytes < LINKS_BYTES {
                bytes += link.plain_size();
                links.push((id, link));
            }
        };
        Links(self.0).for_each_with_ref(workspace, RefDigest::of(reference), take).await?;
        let log = Log::open(db, workspace).await?;
        let mut clicks =
            Clicks(self.0).newest(&log, &serials, Position::MAX, limits::CLICKS_ON_A_PAGE).await?.items;
        clicks.reverse();
        let with_click = |conversion: Conversion| {
            let people =
                clicks.iter().filter(|click| click.outcome == VisitOutcome::Redirected && !click.bot);
            let last =
                people.filter(|click| conversion.may_follow(click.time)).max_by_key(|click| click.time);
            let click = last.map(|click| click.id.clone());
            ConversionView::new(conversion, click)
        };
        let conversions = Conversions(self.0).of_recipient(workspace, RefDigest::of(reference)).await?;
        Ok(Recipient {
            reference: reference.to_owned(),
            links: Links(self.0).views(links, true).await?,
            conversions: conversions.into_iter().map(with_click).collect(),
            clicks,
        })
    }
}
