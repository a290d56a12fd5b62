//! From the log's visits to what the API shows, with each link's present ref.

use linkmill_clicks::log::Log;
use linkmill_model::api::{ClickView, LinkNames};
use linkmill_model::visits::{Position, Segment, Visit, Visits};
use linkmill_model::{Interner, Link, LinkId};
use linkmill_store::repo::links::PieceReader;
use linkmill_store::{Result, compute};

use crate::context::Context;

/// A visit that is to be shown.
pub struct Chosen<'a> {
    pub position: Position,
    visits: &'a Visits,
    visit: &'a Visit,
    link: LinkId,
}

impl<'a> Chosen<'a> {
    pub fn among(
        segments: &'a [Segment],
        is_wanted: impl Fn(Position, &Visits, &Visit) -> bool,
    ) -> Vec<Self> {
        let mut chosen = Vec::new();
        for segment @ Segment { visits, .. } in segments {
            for (position, visit, line) in
                segment.iter().filter(|(at, visit, _)| is_wanted(*at, visits, visit))
            {
                chosen.extend(line.link().map(|link| Self { position, visits, visit, link }));
            }
        }
        chosen
    }
}

pub async fn views_of(context: &Context, log: &Log, chosen: &[Chosen<'_>]) -> Result<Vec<ClickView>> {
    // Links that were made together are stored together.
    let mut by_serial: Vec<_> = (0..chosen.len()).collect();
    by_serial.sort_unstable_by_key(|&index| chosen[index].visit.serial);
    let (mut ids, mut link_of) = (Interner::default(), vec![0; chosen.len()]);
    by_serial.into_iter().for_each(|index| link_of[index] = ids.index(&chosen[index].link) as usize);
    let ids: Vec<_> = ids.values.into_iter().cloned().collect();
    let (mut reader, mut links) = (PieceReader::default(), Vec::with_capacity(ids.len()));
    while links.len() < ids.len() {
        let piece = &ids[links.len()..ids.len().min(links.len() + reader.count)];
        let names = |Link { serial, reference, label, .. }| (serial, LinkNames { reference, label });
        links.extend(reader.read(&context.db, piece).await?.into_iter().map(|link| link.map(names)));
    }

    let config = context.config.peek().clone();
    let view = |(Chosen { position, visits, visit, link: visited }, link): (&Chosen, usize)| {
        // A table's backup can have the visit without its link, whose key another link may have got since.
        let link = links[link].as_ref().filter(|(serial, _)| *serial == visit.serial).map(|(_, names)| names);
        ClickView::new(log.head.cursor_before(position + 1), (visits, visit), visited, link, &config.site)
    };
    Ok(compute(chosen.len(), || chosen.iter().zip(link_of).map(view).collect()))
}
