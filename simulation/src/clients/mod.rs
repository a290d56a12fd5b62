//! People and programs that use linkmill through its API, all at once. To add an operation, add it
//! to [`Clients::do_something`], and write what it was told into the ledger.

mod changes;
mod feed;
mod http;
mod jobs;
mod recipients;
mod survey;
mod visits;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::task::TaskTracker;

use self::feed::Followed;
pub use self::http::{Answer, Request, text};
use crate::history::{History, Millis, pause_up_to};
use crate::model::{Ledger, Span, Team};
use crate::world::{ADMIN_KEY, Role, World};

const WRITERS: usize = 5;
const VISITORS: usize = 3;
const BACKUPS_KEPT: usize = 2;

pub struct Clients {
    world: Arc<World>,
    history: History,
    ledger: Mutex<Ledger>,
    api_keys: [String; Team::ALL.len()],
    /// That of a third workspace, whose recipients are erased.
    erasing_key: String,
    /// What a reader who follows each team's feed has got.
    followed: [Mutex<Followed>; Team::ALL.len()],
    /// The link that was changed last. Races show only if it is visited during its change.
    hot_link: Mutex<Option<String>>,
    backups: Mutex<Vec<Download>>,
    operations: TaskTracker,
}

pub struct Download {
    pub span: Span,
    pub bytes: Bytes,
}

/// Sends it to one gateway after another until it is answered. It must be safe to repeat.
pub async fn ask(world: &World, request: &Request) -> Answer {
    loop {
        if let Some(answer) = ask_once(world, request).await {
            return answer;
        }
        pause_up_to(1000).await;
    }
}

async fn ask_once(world: &World, request: &Request) -> Option<Answer> {
    request.send(&*fastrand::choice(world.running(Role::takes_changes))?).await
}

impl Clients {
    pub async fn set_up(world: &Arc<World>) -> Arc<Self> {
        let post = async |path, body| {
            let answer = ask(world, &Request::api(ADMIN_KEY, &format!("POST {path}")).json(body)).await;
            assert_eq!(answer.status, 201);
            answer.json()
        };
        post("/workspaces", json!({"name": Team::Sales.workspace()})).await;
        let mut api_keys = Team::ALL.map(|_| String::new());
        for team in Team::ALL {
            let workspace = team.workspace();
            post("/domains", json!({"name": team.domain(), "workspace": workspace})).await;
            let key = json!({"name": "all", "workspace": workspace, "scopes": ["read", "write", "admin"], "requestsPerSecond": 1_000_000});
            api_keys[team as usize] = text(&post("/keys", key).await["key"]);
            let endpoint = json!({"url": "https://crm.example/clicks", "events": ["link.clicked"]});
            let added =
                ask(world, &Request::api(&api_keys[team as usize], "POST /webhooks").json(endpoint)).await;
            assert_eq!(added.status, 201);
        }
        post("/workspaces", json!({"name": "erasing"})).await;
        let key = json!({"name": "all", "workspace": "erasing", "requestsPerSecond": 1_000_000});
        Arc::new(Self {
            world: Arc::clone(world),
            history: world.history.clone(),
            ledger: Mutex::default(),
            api_keys,
            erasing_key: text(&post("/keys", key).await["key"]),
            followed: Default::default(),
            hot_link: Mutex::default(),
            backups: Mutex::default(),
            operations: TaskTracker::new(),
        })
    }

    fn request(&self, team: Team, line: &str) -> Request {
        Request::api(&self.api_keys[team as usize], line)
    }

    fn request_about(&self, team: Team, method: &str, short_url: &str) -> Request {
        let (domain, key) = short_url.trim_start_matches("https://").split_once('/').unwrap();
        self.request(team, &format!("{method} /links/{key}?domain={domain}"))
    }

    /// The link's short URL or its alias, which must make no difference.
    fn any_url_of(&self, link: &str) -> String {
        self.ledger.lock().link(link).alias.clone().filter(|_| fastrand::bool()).unwrap_or(link.to_owned())
    }

    pub async fn work_until(self: &Arc<Self>, end: Millis) {
        let write = async |_| {
            while self.history.now() < end {
                self.operations.spawn(Arc::clone(self).do_something());
                pause_up_to(1600).await;
            }
        };
        let visit = async |_| {
            while self.history.now() < end {
                self.operations.spawn(Arc::clone(self).visit_something());
                pause_up_to(200).await;
            }
        };
        let follow = join_all(Team::ALL.map(|team| self.follow_feed_until(team, end)));
        tokio::join!(biased; join_all((0..WRITERS).map(write)), join_all((0..VISITORS).map(visit)), follow);
    }

    async fn do_something(self: Arc<Self>) {
        let team = if fastrand::u8(..4) == 0 { Team::Sales } else { Team::Default };
        match fastrand::u8(..103) {
            0..13 => self.create_links(team).await,
            13..18 => self.create_rows_of_links(team).await,
            18..20 => self.flood_the_queue().await,
            20..24 => self.create_one_link(team).await,
            24..29 => self.wait_for_one_link(team).await,
            29..37 => self.import_links(team).await,
            37..44 => self.update_links(team).await,
            44..64 => self.edit_link(team).await,
            64..72 => self.pause_or_resume_link(team).await,
            72..82 => self.delete_link(team).await,
            82..91 => self.pause_or_resume_campaign(team).await,
            91..96 => self.delete_campaign(team).await,
            96..98 => self.remove_and_add_domain(team).await,
            98..101 => self.make_and_erase_a_recipient(0).await,
            _ => self.back_up().await,
        }
    }

    async fn back_up(&self) {
        let start = self.history.now();
        if let Some(answer) = ask_once(&self.world, &Request::api(ADMIN_KEY, "GET /backup")).await {
            assert_eq!(answer.status, 200);
            self.backups
                .lock()
                .push(Download { span: Span { start, end: self.history.now() }, bytes: answer.body });
        }
    }

    /// Every job has then ended, and its results are in the ledger.
    pub async fn until_all_is_answered(&self) {
        self.operations.close();
        self.operations.wait().await;
    }

    pub fn take_ledger(&self) -> Ledger {
        std::mem::take(&mut self.ledger.lock())
    }

    pub fn take_backups(&self) -> Vec<Download> {
        let mut backups = std::mem::take(&mut *self.backups.lock());
        fastrand::shuffle(&mut backups);
        backups.truncate(BACKUPS_KEPT);
        backups
    }
}
