//! Finding each link its key: try one, look at what is in the way, and move on if that is something else.

use futures_util::future::try_join_all;
use linkmill_model::job::Job;
use linkmill_model::{Code, Draft, Key, KeyInput, KeyMaker, Link, LinkId, Origin, Problem, Serial, quote};
use linkmill_store::{Made, Result, patiently};

use crate::Worker;

const MAX_COLLISIONS: u32 = 1000;
/// A chain this long is rarely chance: the same link has been made and then edited or deleted, again
/// and again. From here on its hint is read and kept.
const LONG_CHAIN: u32 = 8;

pub struct Claim {
    index: usize,
    id: LinkId,
    wanted: Link,
    /// `None` for a custom key.
    chain: Option<Chain>,
    is_import: bool,
    /// The row may no longer make a link. It still looks for one that an earlier start made.
    refusal: Option<Problem>,
}

struct Chain {
    input: KeyInput,
    attempt: u32,
    collisions: u32,
}

pub enum Settled {
    Created(Made),
    Existing(LinkId, Box<Link>),
    /// An earlier import has made it.
    Imported(LinkId),
    Failed(Problem),
}

impl Chain {
    /// The key of the first attempt from `attempt` on that is not reserved.
    fn go_to(&mut self, attempt: u32) -> Key {
        self.attempt = attempt;
        loop {
            let key = self.input.key(self.attempt);
            if !Key::is_reserved(key.as_str()) {
                return key;
            }
            self.attempt += 1;
        }
    }
}

impl Claim {
    pub fn new(
        keys: &KeyMaker,
        job: &Job,
        index: usize,
        origin: Origin,
        mut draft: Draft,
        serial: Serial,
        refusal: Option<Problem>,
    ) -> Self {
        let (key, chain) = match draft.key.take() {
            Some(key) => (key, None),
            None => {
                let mut chain =
                    Chain { input: keys.input(&job.workspace, &draft, origin), attempt: 0, collisions: 0 };
                (chain.go_to(0), Some(chain))
            }
        };
        let (id, is_import) = (LinkId { domain: draft.domain.clone(), key }, draft.imported.is_some());
        let wanted = Link::new(draft, job.workspace.clone(), origin, serial, job.created_at);
        Self { index, id, wanted, chain, is_import, refusal }
    }

    /// What it means that the key was free, or held `found`. `None` after moving on to the next key.
    fn judge(&mut self, found: Option<Box<Link>>) -> Option<Settled> {
        let created = |link: &Link| {
            Settled::Created(Made {
                id: self.id.clone(),
                campaign: link.scope.campaign.clone(),
                imported_clicks: link.imported_clicks,
            })
        };
        let Some(found) = found else {
            return Some(self.refusal.take().map_or_else(|| created(&self.wanted), Settled::Failed));
        };
        if found.origin == self.wanted.origin {
            return Some(created(&found));
        }
        let is_same_import =
            || found.belongs_to(&self.wanted.scope.workspace) && found.long_url == self.wanted.long_url;
        let shared = match &mut self.chain {
            None if self.is_import && is_same_import() => Settled::Imported(self.id.clone()),
            _ if found.is_same_as(&self.wanted) && self.is_import => Settled::Imported(self.id.clone()),
            _ if found.is_same_as(&self.wanted) => Settled::Existing(self.id.clone(), found),
            None => Settled::Failed(
                Code::KeyTaken.because(format!("the key {} is taken", quote(self.id.key.as_str()))),
            ),
            Some(chain) if chain.collisions + 1 >= MAX_COLLISIONS => Settled::Failed(
                Code::KeyspaceFull.because(format!("{MAX_COLLISIONS} keys in a row were taken")),
            ),
            Some(chain) => {
                chain.collisions += 1;
                self.id.key = chain.go_to(chain.attempt + 1);
                return None;
            }
        };
        Some(self.refusal.take().map_or(shared, Settled::Failed))
    }
}

impl Worker {
    /// Settles every claim, and gives them in the order of their indexes.
    pub(crate) async fn settle(&self, mut open: Vec<Claim>) -> Result<Vec<(usize, Settled)>> {
        let links = self.db.links();
        let mut settled = Vec::with_capacity(open.len());
        let mut hints = Vec::new();
        while !open.is_empty() {
            let claims: Vec<_> = open
                .iter()
                .filter(|claim| claim.refusal.is_none())
                .map(|claim| (&claim.id, &claim.wanted))
                .collect();
            let looks: Vec<_> =
                open.iter().filter(|claim| claim.refusal.is_some()).map(|claim| claim.id.clone()).collect();
            let mut claimed = patiently(|| links.claim(&claims)).await?.into_iter();
            let mut seen =
                patiently(|| links.get_many(&looks)).await?.into_iter().map(|link| link.map(Box::new));
            open.retain_mut(|claim| {
                let found = if claim.refusal.is_none() { claimed.next() } else { seen.next() };
                let Some(verdict) = claim.judge(found.flatten()) else { return true };
                let long_chain = claim.chain.as_ref().filter(|chain| chain.attempt >= 2 * LONG_CHAIN);
                hints.extend(long_chain.map(|chain| (chain.input.chain(), chain.attempt)));
                settled.push((claim.index, verdict));
                false
            });
            self.follow_hints(&mut open).await?;
        }
        try_join_all(
            hints.iter().map(|(chain, attempt)| patiently(|| links.raise_chain_hint(chain, *attempt))),
        )
        .await?;
        settled.sort_by_key(|(index, _)| *index);
        Ok(settled)
    }

    async fn follow_hints(&self, open: &mut [Claim]) -> Result<()> {
        let keys_and_chains =
            open.iter_mut().filter_map(|claim| Some((&mut claim.id.key, claim.chain.as_mut()?)));
        let long: Vec<_> = keys_and_chains.filter(|(_, chain)| chain.collisions == LONG_CHAIN).collect();
        let names: Vec<_> = long.iter().map(|(_, chain)| chain.input.chain()).collect();
        let hints = patiently(|| self.db.links().chain_hints(&names)).await?;
        for ((key, chain), hint) in long.into_iter().zip(hints) {
            *key = chain.go_to(hint.max(chain.attempt));
        }
        Ok(())
    }
}
