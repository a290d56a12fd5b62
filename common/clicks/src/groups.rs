//! The figures of a campaign or a workspace.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use linkmill_model::clicks::ClickKind;
use linkmill_model::tally::{Block, History, Tally};
use linkmill_model::visits::Segment;
use linkmill_model::{LinkGroup, Membership, Serial, Time};
use linkmill_store::{Db, Result, keys};

use crate::log::Log;
use crate::tallies;

/// A fold that is under way keeps changing the counts. After so many reads, the last one stands.
const READS: usize = 4;

#[derive(Default)]
pub struct CampaignTotals {
    pub clicked_links: u64,
    pub clicks: u64,
    /// The first and the last click of a person.
    pub span: Option<(Time, Time)>,
}

/// With at least the periods from `since` on.
pub async fn group_history(db: &Db, group: &LinkGroup, since: Time) -> Result<History> {
    let mut history = History::default();
    for (tally, paged) in
        try_join_all(keys::group_tallies(group).iter().map(|key| tallies::read(db, key, since))).await?
    {
        history.periods.add(&paged);
        tally.add_to(&mut history);
    }
    Ok(history)
}

/// One for each campaign, in order. They must be of one workspace.
pub async fn campaign_totals(db: &Db, campaigns: &[Membership]) -> Result<Vec<CampaignTotals>> {
    let read = async || {
        let all =
            db.get_many(campaigns.iter().flat_map(|it| keys::group_tallies(&it.group)).collect()).await?;
        let tallies = |shards: &[Option<Tally>]| shards.iter().flatten().fold(Tally::default(), sum);
        Result::<_>::Ok(all.chunks(keys::TALLY_SHARDS.into()).map(tallies).collect::<Vec<_>>())
    };
    let (mut tallies, mut reads) = (read().await?, 1);
    loop {
        let in_tail = first_clicked_in_tail(db, campaigns, &tallies).await?;
        // A fold moves links from the tail's count to the tallies', and could have been missed by both.
        let again = read().await?;
        let is_steady = tallies.iter().zip(&again).all(|(old, new)| old.clicked_links == new.clicked_links);
        if is_steady || reads == READS {
            let totals = |(tally, in_tail): (&Tally, i64)| CampaignTotals {
                clicked_links: (tally.clicked_links + in_tail).try_into().unwrap_or(0),
                clicks: tally.totals.clicks,
                span: tally.totals.span,
            };
            return Ok(tallies.iter().zip(in_tail).map(totals).collect());
        }
        (tallies, reads) = (again, reads + 1);
    }
}

fn sum(mut sum: Tally, shard: &Tally) -> Tally {
    sum.totals.add(shard.totals);
    Tally {
        clicked_links: sum.clicked_links + shard.clicked_links,
        through: sum.through.max(shard.through),
        ..sum
    }
}

/// For each campaign, the links whose only clicks are still in the log's tail, as far as its tally goes.
async fn first_clicked_in_tail(db: &Db, campaigns: &[Membership], tallies: &[Tally]) -> Result<Vec<i64>> {
    let mut counts = vec![0; campaigns.len()];
    let Some(campaign) = campaigns.first() else { return Ok(counts) };
    let log = Log::open(db, &campaign.group.workspace).await?;
    let end = tallies.iter().map(|tally| tally.through).max().unwrap_or(0).min(log.head.end);
    let mut clicked = BTreeMap::<u64, BTreeSet<(Serial, usize)>>::new();
    let note_clicks = |segment: &Segment| {
        let position_of = |membership| campaigns.iter().position(|campaign| campaign == membership);
        let indexes: Vec<_> = segment.visits.memberships.iter().map(position_of).collect();
        for (position, visit) in (segment.first..).zip(&segment.visits.entries) {
            let index = indexes[visit.membership as usize].filter(|index| position < tallies[*index].through);
            if let Some(index) = index.filter(|_| visit.is_click() && visit.kind == ClickKind::Person) {
                clicked.entry(Block::number_of(visit.serial)).or_default().insert((visit.serial, index));
            }
        }
    };
    log.for_each(log.head.folded..end, note_clicks).await?;
    let blocks = db.get_many(clicked.keys().copied().map(keys::click_block).collect()).await?;
    for (block, links) in blocks.into_iter().map(Option::unwrap_or_default).zip(clicked.into_values()) {
        links
            .into_iter()
            .filter(|(serial, _)| !block.is_clicked(*serial))
            .for_each(|(_, index)| counts[index] += 1);
    }
    Ok(counts)
}
