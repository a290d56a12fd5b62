use std::sync::Arc;

use super::Clients;
use super::http::Request;
use crate::history::chance;
use crate::model::{Seen, Span, Team, Visit};
use crate::world::{Process, Role};

impl Seen {
    pub(super) async fn at(gateway: &Process, link: &str) -> Option<Self> {
        let answer = Request::visit(link).send(gateway).await?;
        Some(match (answer.status, answer.location) {
            (302, Some(destination)) => Self::Redirect(destination),
            (404, _) => Self::NotFound,
            (410, _) => Self::Gone,
            (status, _) => panic!("a visit to {link} was answered {status}"),
        })
    }
}

impl Clients {
    pub(super) async fn visit_something(self: Arc<Self>) {
        let hot = self.hot_link.lock().clone().filter(|_| chance(0.6));
        let link = hot.or_else(|| self.ledger.lock().random_link(fastrand::choice(Team::ALL)?));
        if let Some((link, gateway)) = link.zip(fastrand::choice(self.world.running(Role::redirects))) {
            self.visit(gateway, link).await;
        }
    }

    pub async fn visit_every_link_on_every_gateway(&self) {
        let links: Vec<_> = self.ledger.lock().links.keys().cloned().collect();
        for gateway in self.world.running(Role::redirects) {
            for link in &links {
                self.visit(Arc::clone(&gateway), link.clone()).await;
            }
        }
    }

    async fn visit(&self, gateway: Arc<Process>, link: String) {
        let (sent_at, start) = (self.history.now(), gateway.network.must_know_until());
        let seen = Seen::at(&gateway, &self.any_url_of(&link)).await;
        let span = Span { start, end: self.history.now() };
        self.ledger.lock().link(&link).visits.push(Visit { gateway, sent_at, span, seen });
    }
}
