//! The short URL that a row has already. Its recipient may have been sent it, so the row gets no other.

use crate::{Code, Domain, Draft, Link, LinkId, LinkState, Problem, SiteConfig, WorkspaceName, quote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierLink {
    /// Its domain is as the row named it.
    pub named: LinkId,
    /// Whether it stands where our results put it.
    pub is_from_results: bool,
}

impl EarlierLink {
    /// Where to look for it. `None` if it is another service's.
    pub fn id(&self, config: &SiteConfig) -> Option<LinkId> {
        let domain = config.site.stored_form(self.named.domain.clone());
        let is_ours = domain.is_default() || config.domain(&domain).is_some();
        // Results that are older than the base URL have the default domain under its former name.
        let domain = if is_ours { Some(domain) } else { self.is_from_results.then_some(Domain::DEFAULT) };
        Some(LinkId { domain: domain?, key: self.named.key.clone() })
    }

    /// Passes if the row asks for the very link that it has. The draft must have been placed.
    pub fn check(id: &LinkId, link: &Link, draft: &Draft, workspace: &WorkspaceName) -> Result<(), Problem> {
        if link.state == LinkState::Deleted {
            let message = "the row's short URL has been deleted: to give it another, send newLinks=true";
            return Err(Code::HasShortUrl.because(message).with_field("newLinks"));
        }
        let wanted = Link::new(draft.clone(), workspace.clone(), link.origin, link.serial, link.created_at);
        let differences = [
            ("destination", link.long_url != wanted.long_url),
            ("campaign", link.group != wanted.group),
            ("ref", link.reference != wanted.reference),
            ("label", link.label != wanted.label),
            ("settings", link.settings != wanted.settings),
            ("domain", id.domain != draft.domain),
            ("key", draft.key.as_ref().is_some_and(|key| *key != id.key)),
        ];
        let names: Vec<_> =
            differences.iter().filter(|(_, differs)| *differs).map(|(name, _)| *name).collect();
        if names.is_empty() { Ok(()) } else { Err(another_link(&names.join(", "), link, &wanted)) }
    }
}

fn another_link(differences: &str, link: &Link, wanted: &Link) -> Problem {
    let urls = if link.long_url == wanted.long_url {
        String::new()
    } else {
        format!(
            "; it leads to {}, and the row to {}",
            quote(link.long_url.as_str()),
            quote(wanted.long_url.as_str())
        )
    };
    let like = format!("like={}", link.origin.job);
    let ways = match link.history {
        Some(_) => format!(
            "That link has been edited: beside {like}, give the options that it has now, or mode=update to keep it and \
             get its message"
        ),
        None => format!("Give {like} and the cells that made it, or mode=update to change it"),
    };
    let message = format!(
        "the row has a short URL already, and asks for a link that differs from it ({differences}){urls}. {ways}, or \
         newLinks=true for another"
    );
    Code::HasShortUrl.because(message).with_field("like")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Key;
    use crate::samples::{config_with, draft, link};

    fn id(domain: Domain) -> LinkId {
        LinkId { domain, key: Key::parse("k").unwrap() }
    }

    #[test]
    fn an_unknown_host_is_ours_only_in_our_results() {
        let find = |host, is_from_results| {
            EarlierLink { named: id(Domain::parse(host).unwrap()), is_from_results }.id(&config_with([]))
        };
        assert_eq!(find("go.example", false), Some(id(Domain::DEFAULT)));
        assert_eq!(find("localhost:8080", true), Some(id(Domain::DEFAULT)));
        assert_eq!(find("bit.ly", false), None);
    }

    #[test]
    fn a_row_keeps_its_link_only_if_it_asks_for_the_same() {
        let made = link(json!({"campaign": "spring", "maxClicks": 1, "title": "Old"}));
        let check = |link, fields| {
            EarlierLink::check(&id(Domain::DEFAULT), link, &draft(fields), &WorkspaceName::DEFAULT)
        };
        let same = json!({"campaign": "spring", "maxClicks": 1, "unique": true});
        assert_eq!(check(&made, same.clone()), Ok(()));
        assert!(check(&made, json!({})).unwrap_err().message.contains("(campaign, settings)"));
        assert!(check(&made.deleted(), same).unwrap_err().message.contains("deleted"));
    }
}
