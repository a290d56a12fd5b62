//! What an import adds to a link that exists.

use crate::{
    Code, Imported, LastUpdate, Link, LinkId, LinkState, LinkStatus, Origin, Problem, Rulebook, Warning,
    WarningCode, limits,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportNews {
    pub link: LinkId,
    pub origin: Origin,
    /// Keys that it should answer under as well.
    pub aliases: Vec<LinkId>,
    pub clicks: u64,
    pub spent: u64,
}

impl Imported {
    /// Why a row cannot be given this link: another row of its file has made it, of what was another link.
    pub fn clash_with(&self, link: &Link, origin: Origin) -> Option<Problem> {
        let differs = self.clicks != link.imported_clicks || self.paused != (link.state == LinkState::Paused);
        (link.origin.job == origin.job && differs).then(|| {
            let message = "another row has the same key, with other clicks or another status: if they were on two \
                hosts, add those as domains and import again";
            Code::KeyTaken.because(message).with_field("key")
        })
    }

    /// An import does not pause a link that exists, which may have been resumed here on purpose.
    pub fn warning_if_open(&self, link: &Link, rules: Rulebook) -> Option<Warning> {
        let is_open = || link.status(rules.config, 0, rules.now) == LinkStatus::Active;
        (self.paused && is_open()).then(|| {
            WarningCode::StillRedirects.because("the link is closed in the export: pause it here too")
        })
    }
}

impl ImportNews {
    /// Totals only grow, so an older export takes nothing back, and a replay adds nothing.
    pub fn apply(&self, old: &Link) -> Link {
        let mut link = Link { imported_clicks: old.imported_clicks.max(self.clicks), ..old.clone() };
        if link.imported_clicks > old.imported_clicks && link.settings.max_clicks.is_some() {
            link.imported_spent = old.imported_spent.max(self.spent);
        }
        for alias in &self.aliases {
            let ids = link.all_ids(&self.link);
            if !ids.contains(alias) && ids.len() <= limits::ALIASES {
                link.ids = [ids, std::slice::from_ref(alias)].concat();
            }
        }
        // A job that makes a link does not update it, whichever of two equal rows gives it its aliases.
        if link != *old && link.origin.job != self.origin.job {
            let last = LastUpdate::of_job(self.origin.job, old.last_update.as_ref());
            link.last_update = Some(LastUpdate { changed_by: self.origin.row, ..last });
        }
        link
    }

    /// Whether this row has changed the link, now or in an earlier start of its chunk.
    pub fn has_changed(&self, link: &Link) -> bool {
        link.last_update
            .as_ref()
            .is_some_and(|last| Origin { job: last.job, row: last.changed_by } == self.origin)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::job::JobId;
    use crate::samples::link;
    use crate::{Domain, Key};

    #[test]
    fn a_second_import_raises_the_total_and_adds_keys_once() {
        let id = |key| LinkId { domain: Domain::DEFAULT, key: Key::parse(key).unwrap() };
        let origin = Origin { job: JobId::from_bytes([8; 16]), row: 2 };
        let news =
            ImportNews { link: id("a"), origin, aliases: vec![id("b"), id("a")], clicks: 50, spent: 0 };
        let old = Link { imported_clicks: 41, ..link(json!({})) };
        let new = news.apply(&old);
        assert_eq!((new.imported_clicks, &new.ids), (50, &vec![id("a"), id("b")]));
        assert_eq!([news.has_changed(&old), news.has_changed(&new)], [false, true]);
        assert_eq!(ImportNews { clicks: 41, ..news }.apply(&new), new);
    }
}
