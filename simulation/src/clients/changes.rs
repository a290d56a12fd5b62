//! Changing links, campaigns and domains. Each is asked once, so its answer can stay lost.

use serde_json::json;

use super::http::{Answer, Request, text};
use super::{Clients, ask, ask_once};
use crate::history::{NEVER, chance, pause, pause_up_to};
use crate::model::{Deletion, LONGEST_DOUBT, Span, Team, Write, random_campaign};
use crate::world::ADMIN_KEY;

impl Clients {
    /// `None` if it was refused, which changes nothing.
    async fn write<T>(&self, request: Request, value: T) -> Option<Write<T>> {
        let start = self.history.now();
        let answer = ask_once(&self.world, &request).await;
        self.write_of(start, answer.as_ref(), value)
    }

    fn write_of<T>(&self, start: u64, answer: Option<&Answer>, value: T) -> Option<Write<T>> {
        let end = self.history.now();
        match answer.map(|answer| answer.status) {
            Some(..300) => Some(Write { span: Span { start, end }, value, is_certain: true }),
            Some(404 | 409) => None,
            Some(status) => panic!("a change was answered {status}"),
            None => Some(Write { span: Span { start, end: end + LONGEST_DOUBT }, value, is_certain: false }),
        }
    }

    /// One of the team's links, and a request for it.
    fn about_a_link(&self, team: Team, method: &str) -> Option<(String, Request)> {
        let link = self.ledger.lock().random_link(team)?;
        *self.hot_link.lock() = Some(link.clone());
        let request = self.request_about(team, method, &self.any_url_of(&link));
        Some((link, request))
    }

    pub(super) async fn edit_link(&self, team: Team) {
        let Some((link, request)) = self.about_a_link(team, "PATCH") else { return };
        let destination = self.ledger.lock().new_destination();
        let edit = json!({"longUrl": destination, "tags": [format!("store:{}", fastrand::u8(..3))]});
        let write = self.write(request.json(edit), destination).await;
        self.ledger.lock().link(&link).destination.extend(write);
    }

    pub(super) async fn pause_or_resume_link(&self, team: Team) {
        let Some((link, request)) = self.about_a_link(team, "PATCH") else { return };
        let paused = fastrand::bool();
        let write = self.write(request.json(json!({"paused": paused})), paused).await;
        self.ledger.lock().link(&link).paused.extend(write);
    }

    pub(super) async fn delete_link(&self, team: Team) {
        let Some((link, request)) = self.about_a_link(team, "DELETE") else { return };
        let write = self.write(request, true).await;
        self.ledger.lock().link(&link).deleted.extend(write);
    }

    pub(super) async fn pause_or_resume_campaign(&self, team: Team) {
        let (name, paused) = (random_campaign(), chance(0.4));
        let request = self.request(team, &format!("PATCH /campaigns/{name}")).json(json!({"paused": paused}));
        let write = self.write(request, paused).await;
        self.ledger.lock().campaign(team, name).paused.extend(write);
    }

    pub(super) async fn delete_campaign(&self, team: Team) {
        let (name, start) = (random_campaign(), self.history.now());
        let answer = ask_once(&self.world, &self.request(team, &format!("DELETE /campaigns/{name}"))).await;
        let Some(Write { span: asked, is_certain, .. }) = self.write_of(start, answer.as_ref(), ()) else {
            return;
        };
        let mut ended_at = NEVER;
        if let Some(answer) = answer {
            let job = self.until_ended(team, &text(&answer.json()["id"])).await;
            self.history.require(job["status"] == "completed", || format!("a deletion ended as {job}"));
            ended_at = self.history.now();
        }
        while ended_at == NEVER {
            pause(LONGEST_DOUBT).await;
            if ask(&self.world, &self.request(team, &format!("GET /campaigns/{name}"))).await.json()["deleting"]
                != true
            {
                ended_at = self.history.now();
            }
        }
        let mut ledger = self.ledger.lock();
        let campaign = ledger.campaign(team, name);
        campaign.deletions.push(Deletion { asked, is_certain, ended_at });
        // A later campaign of the same name is not paused.
        campaign.paused.push(Write { span: Span { start, end: ended_at }, value: false, is_certain });
    }

    pub(super) async fn remove_and_add_domain(&self, team: Team) {
        let (name, workspace) = (team.domain(), team.workspace());
        let write = self.write(Request::api(ADMIN_KEY, &format!("DELETE /domains/{name}")), true).await;
        self.ledger.lock().domain_removed[team as usize].extend(write);
        pause_up_to(4000).await;
        let add =
            Request::api(ADMIN_KEY, "POST /domains").json(json!({"name": name, "workspace": workspace}));
        let write = self.write(add, false).await;
        self.ledger.lock().domain_removed[team as usize].extend(write);
    }
}
