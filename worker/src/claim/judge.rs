//! What it means for a row that its key was free, or taken. Nothing here touches the store.

use linkmill_engine::CreatedLink;
use linkmill_model::job::Job;
use linkmill_model::{
    Code, Draft, Generation, Key, KeyInput, KeyMaker, Link, LinkId, LinkState, Origin, Problem, Serial,
    Warning, quote,
};
use linkmill_store::repo::spellings::KeyMatch;

pub(super) const MAX_COLLISIONS: u32 = 1000;
/// So many collisions are rarely chance: the same link has been made and then edited or deleted, again
/// and again. Such a chain has a hint in the store, which says how many of its keys can be skipped.
pub(super) const LONG_CHAIN: u32 = 8;

/// A row's search for its key.
pub struct Claim {
    /// The key that is tried next.
    pub id: LinkId,
    /// Its place among the links of its chunk.
    pub position: usize,
    pub(super) wanted: Link,
    /// `None` for a custom key.
    chain: Option<Chain>,
    is_import: bool,
    /// Why the row may no longer make a link. It still looks for one that an earlier start has made.
    refusal: Option<Problem>,
}

/// The keys that one input can have, in the order in which they are tried.
struct Chain {
    input: KeyInput,
    attempt: u32,
    collisions: u32,
    is_at_rude_key: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Created(CreatedLink),
    Existing(Found),
    Failed(Problem),
}

/// A link that a row is given, and has not made.
#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    pub id: LinkId,
    pub link: Box<Link>,
    pub warning: Option<Warning>,
    /// Whether the row is an import's, and takes the link for an earlier import of its own.
    pub is_imported: bool,
}

impl Chain {
    /// The key of the first attempt from `attempt` on that is not reserved.
    fn go_to(&mut self, attempt: u32) -> Key {
        self.attempt = attempt;
        loop {
            let key = self.input.key(self.attempt);
            if !Key::is_reserved(key.as_str()) {
                self.is_at_rude_key = self.input.is_rude(&key);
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
        origin: Origin,
        mut draft: Draft,
        serial: Serial,
        refusal: Option<Problem>,
    ) -> Self {
        let (key, chain) = match draft.key.take() {
            Some(key) => (key, None),
            None => {
                let input = keys.input(&job.workspace, &draft, origin);
                let mut chain = Chain { input, attempt: 0, collisions: 0, is_at_rude_key: false };
                (chain.go_to(0), Some(chain))
            }
        };
        let id = LinkId { domain: draft.domain.clone(), key };
        let is_import = draft.imported.is_some();
        let wanted = Link::new(draft, job.workspace.clone(), origin, serial, job.created_at);
        Self { id, position: 0, wanted, chain, is_import, refusal }
    }

    /// The chunk that makes the link, its place there, and its campaign's generation.
    pub fn made_in(mut self, chunk: u32, position: usize, generation: Generation) -> Self {
        (self.wanted.chunk, self.position, self.wanted.generation) = (Some(chunk), position, generation);
        self
    }

    pub fn refuse(&mut self, problem: &Problem) {
        self.refusal.get_or_insert_with(|| problem.clone());
    }

    /// Whether it would be given this link, if that had its key.
    pub fn would_be_given(&self, other: &Link) -> bool {
        let is_earlier_import = self.is_import && self.chain.is_none() && other.is_import_of(&self.wanted);
        !other.has_same_origin_as(&self.wanted) && (is_earlier_import || other.can_stand_for(&self.wanted))
    }

    pub(super) fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// Such a key is never claimed. It is looked at, since a link may have got it before there was this rule.
    pub(super) fn has_rude_key(&self) -> bool {
        self.chain.as_ref().is_some_and(|chain| chain.is_at_rude_key)
    }

    pub fn key_match(&self) -> KeyMatch {
        if self.chain.is_none() && !self.is_import { KeyMatch::AnySpelling } else { KeyMatch::Exact }
    }

    /// Decides by the link that had the key, if any. `None` means that the claim has moved on to its
    /// next key, which has to be tried.
    pub(super) fn judge(&mut self, found: Option<Box<Link>>) -> Option<Verdict> {
        let verdict = match found {
            // An earlier start of this chunk has made it, so it stands even if the row is refused now.
            Some(mut own) if own.has_same_origin_as(&self.wanted) => {
                // What a later import has added to this total, it has also added to the tallies.
                own.imported_clicks = self.wanted.imported_clicks;
                return Some(self.created(&own));
            }
            None if let Some(chain) = self.chain.as_mut().filter(|chain| chain.is_at_rude_key) => {
                self.id.key = chain.go_to(chain.attempt + 1);
                return None;
            }
            None => self.created(&self.wanted),
            Some(link) if self.would_be_given(&link) => {
                let warning = link.warning_if_it_lacks(self.wanted.title.as_deref(), &self.wanted.tags);
                Verdict::Existing(Found { id: self.id.clone(), link, warning, is_imported: self.is_import })
            }
            Some(other) => match self.move_on(&other) {
                Ok(()) => return None,
                Err(problem) => Verdict::Failed(problem),
            },
        };
        Some(self.refusal.take().map_or(verdict, Verdict::Failed))
    }

    fn created(&self, link: &Link) -> Verdict {
        Verdict::Created(CreatedLink::new(self.id.clone(), link))
    }

    fn move_on(&mut self, other: &Link) -> Result<(), Problem> {
        let Some(chain) = &mut self.chain else {
            let is_own = other.group.workspace == self.wanted.group.workspace;
            let advice = if is_own && other.state == LinkState::Deleted {
                " by a link that was deleted, and a key is never used again"
            } else if self.is_import {
                ": if that is this link with its old destination, update it first"
            } else {
                ""
            };
            let message = format!("the key {} is taken{advice}", quote(self.id.key.as_str()));
            return Err(Code::KeyTaken.because(message).with_field("key"));
        };
        chain.collisions += 1;
        if chain.collisions >= MAX_COLLISIONS {
            return Err(Code::KeyspaceFull.because(format!("{MAX_COLLISIONS} keys in a row were taken")));
        }
        self.id.key = chain.go_to(chain.attempt + 1);
        Ok(())
    }

    /// The chain's name, at the moment when it has turned out to be long.
    pub(super) fn chain_that_needs_hint(&self) -> Option<[u8; 32]> {
        self.chain.as_ref().filter(|chain| chain.collisions == LONG_CHAIN).map(|chain| chain.input.chain())
    }

    pub(super) fn skip_to(&mut self, hint: u32) {
        if let Some(chain) = &mut self.chain {
            self.id.key = chain.go_to(hint.max(chain.attempt));
        }
    }

    /// The chain's name and the attempt at which it ended, if that was far enough to be worth a write.
    pub(super) fn hint_to_keep(&self) -> Option<([u8; 32], u32)> {
        let chain = self.chain.as_ref().filter(|chain| chain.attempt >= 2 * LONG_CHAIN)?;
        Some((chain.input.chain(), chain.attempt))
    }
}
