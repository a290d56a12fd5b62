//! What one row of a job asks for.

use crate::sms::{MessageDraft, check_segments};
use crate::{Draft, EarlierLink, Key, LinkId, Problem, RowEdit, Rulebook, Warning};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowAction {
    Create(RowCreation),
    /// One for each of the row's links.
    Update(Vec<RowEdit>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowCreation {
    pub links: Vec<Creation>,
    /// The row's message with the most segments that it may take, if the job has such a limit.
    pub limited_message: Option<(MessageDraft, u32)>,
    pub warning: Option<Warning>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Creation {
    pub draft: Draft,
    /// The same imported link under its further keys.
    pub aliases: Vec<Draft>,
    pub earlier: Option<EarlierLink>,
}

impl RowCreation {
    pub fn of_one(draft: Draft) -> Self {
        Self { links: vec![Creation { draft, ..Creation::default() }], ..Self::default() }
    }

    /// Puts the links on their domains, and checks all that can be known without looking at other links.
    pub fn admit(&mut self, rules: Rulebook) -> Result<(), Problem> {
        let mut placed = Ok(());
        // All are placed even after a refusal, since a replay looks for each where it would have gone.
        for link in &mut self.links {
            placed = placed.and(rules.config.place(rules.workspace, &mut link.draft));
            let of_domain = rules.key_prefixes.iter().find(|(domain, _)| *domain == link.draft.domain);
            if let Some((_, prefix)) = of_domain.filter(|_| link.draft.key.is_none()) {
                link.draft.key_prefix.get_or_insert_with(|| prefix.clone());
            }
        }
        placed?;
        self.links.iter().try_for_each(|link| rules.config.admit(rules.workspace, &link.draft, rules.now))?;
        let Some((message, most_segments)) = &self.limited_message else { return Ok(()) };
        let short_url = |link: &Creation| rules.config.site.short_url(&link.draft.stand_in(rules.key_length));
        check_segments(
            &message.with_urls(&Vec::from_iter(self.links.iter().map(short_url))),
            *most_segments as usize,
        )
    }
}

impl Draft {
    /// Its id, with an `x` for each character of a key that is still to be generated.
    pub fn stand_in(&self, key_length: u8) -> LinkId {
        let prefix = self.key_prefix.as_deref().unwrap_or("");
        let generated =
            || Key::generated(prefix.chars().chain(std::iter::repeat_n('x', key_length.into())).collect());
        LinkId { domain: self.domain.clone(), key: self.key.clone().unwrap_or_else(generated) }
    }
}
