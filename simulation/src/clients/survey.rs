//! Reading all of a quiet installation through its API.

use serde_json::Value;

use super::http::text;
use super::{Clients, ask};
use crate::history::pause;
use crate::model::{Ledger, Seen, Survey, Team, TeamSurvey};
use crate::world::{Role, World};

impl Clients {
    pub async fn survey(&self, world: &World) -> Survey {
        let mut survey = Survey { began_at: self.history.now(), ..Survey::default() };
        for team in Team::ALL {
            let mut campaigns = Vec::new();
            for campaign in self.list(world, team, "/campaigns?").await {
                let links =
                    self.list(world, team, &format!("/links?campaign={}", text(&campaign["name"]))).await;
                campaigns.push((campaign, links));
            }
            let links = self.list(world, team, "/links?clicks=true").await;
            let jobs = self.list(world, team, "/jobs?").await;
            let clicks =
                ask(world, &self.request(team, "GET /stats")).await.json()["clicks"].as_u64().unwrap();
            let feed = self.read_feed(world, team, "", Default::default()).await.clicks;
            let mut one_links_feed = None;
            if let Some(click) = fastrand::choice(&feed) {
                let filter = format!("&key={}&domain={}", text(&click["key"]), text(&click["domain"]));
                // A backup can have a click without its link.
                if ask(world, &self.request(team, &format!("GET /clicks?{filter}"))).await.status == 200 {
                    one_links_feed = Some((
                        click.clone(),
                        self.read_feed(world, team, &filter, Default::default()).await.clicks,
                    ));
                }
            }
            let by_tag = ask(world, &self.request(team, "GET /report?by=tag")).await.json();
            let tagged = self.list(world, team, "/links?tag=store:0").await;
            survey.teams.push(TeamSurvey {
                team,
                links,
                campaigns,
                jobs,
                clicks,
                feed,
                one_links_feed,
                by_tag,
                tagged,
            });
        }
        survey
    }

    /// Lets the restored jobs end first, and also visits every link that there ever was.
    pub async fn survey_after_restore(&self, world: &World, ledger: &Ledger) -> Survey {
        for team in Team::ALL {
            let mut jobs = self.list(world, team, "/jobs?").await;
            while jobs.iter().any(|job| job["finishedAt"].is_null()) {
                pause(2000).await;
                jobs = self.list(world, team, "/jobs?").await;
            }
            for job in jobs.iter().filter(|job| job["kind"] != "deleteCampaign") {
                let request =
                    self.request(team, &format!("GET /jobs/{}/results?format=jsonl", text(&job["id"])));
                let results = request.send(&world.running(Role::takes_changes)[0]).await;
                let rows = results.map(|results| results.json_lines().len());
                self.history.require(
                    rows.is_some_and(|rows| job["total"] == rows) && job["status"] != "failed",
                    || format!("after a restore, {job} has {rows:?} results"),
                );
            }
        }
        pause(1000).await;
        let (mut survey, gateway) = (self.survey(world).await, &world.running(Role::redirects)[0]);
        for link in ledger.links.keys() {
            survey.visits.insert(link.clone(), Seen::at(gateway, link).await.unwrap());
        }
        survey
    }

    pub(super) async fn list(&self, world: &World, team: Team, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = ask(world, &self.request(team, &format!("GET {path}&limit=40{cursor}"))).await.json();
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            let Some(next) = page["nextCursor"].as_str() else { return items };
            cursor = format!("&cursor={next}");
        }
    }
}
