//! Clients that go on working through the faults, and repeat a request until it is answered.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::ledger::{Accepted, Ledger, Row};
use crate::support::*;

pub const BAD_URL: &str = "ftp://example.com/";
pub const MAX_CLICKS: u64 = 20;
const CLICKED_LINKS: usize = 200;
/// So few that a batch which is counted twice cannot hide behind clicks that a kill has lost.
const CLICKS_IN_A_ROW: usize = 8;

pub struct Clients {
    pub gateways: Vec<Client>,
    pub ledger: RefCell<Ledger>,
    pub receiver: Receiver,
    /// The job that made the links to click.
    pub clicked: Value,
    clicked_links: Vec<Value>,
    edited_key: String,
    limited_key: String,
    /// Moves on with each job, so that jobs which run together want the same links and keys.
    round: Cell<usize>,
    is_over: Cell<bool>,
}

impl Clients {
    /// The jobs that [`Self::prepare`] makes.
    pub const OWN_JOBS: usize = 3;

    pub async fn prepare(gateways: Vec<Client>) -> Self {
        let api = &gateways[0];
        let (clicked, clicked_links) = api.run("campaign=clicked", campaign_file(CLICKED_LINKS)).await;
        Self {
            edited_key: api.link(json!({"longUrl": "https://example.com/edited"})).await,
            limited_key: api.link(json!({"longUrl": url_of(0), "maxClicks": MAX_CLICKS})).await,
            receiver: Receiver::start().await,
            ledger: RefCell::default(),
            round: Cell::new(0),
            is_over: Cell::new(false),
            gateways,
            clicked,
            clicked_links,
        }
    }

    pub async fn work_during(&self, faults: impl Future<Output = ()>, mut rng: Rng) {
        tokio::join!(
            async {
                faults.await;
                self.is_over.set(true);
            },
            join_all((0..3).map(|_| self.submit_jobs(rng.fork()))),
            join_all((0..self.gateways.len()).map(|gateway| self.click(gateway))),
            self.make_single_links(rng.fork()),
            self.edit(rng.fork()),
            self.use_up_the_limited_link(rng.fork()),
        );
    }

    /// Pauses, and tells whether there is more to do.
    async fn goes_on(&self, pause_millis: u64) -> bool {
        sleep(Duration::from_millis(pause_millis)).await;
        !self.is_over.get()
    }

    fn any_gateway(&self, rng: &mut Rng) -> &Client {
        rng.choice(&self.gateways).unwrap()
    }

    /// The first answer, from any gateway, that is not "try again".
    async fn insist(&self, rng: &mut Rng, request: impl Fn(&Client) -> RequestBuilder) -> Reply {
        eventually_within(3 * DEADLINE, "a request is answered", async || {
            let reply = Reply::try_from(request(self.any_gateway(rng))).await;
            let reply = reply.ok().filter(|reply| reply.status != 503);
            if reply.is_none() {
                self.ledger.borrow_mut().retries += 1;
                sleep(Duration::from_millis(200)).await;
            }
            reply
        })
        .await
    }

    async fn follow_at_once(&self, rng: &mut Rng, short_url: &Value, destination: &str) {
        self.ledger.borrow_mut().note_short_url(short_url, destination);
        let reply = self.insist(rng, |api| api.visitor(short_url.as_str().unwrap())).await;
        assert_eq!((reply.status, reply.header("location")), (302, destination), "{short_url}");
    }

    /// Many rows and few links, since each link has to be visited afterwards.
    fn make_up_rows(&self, rng: &mut Rng) -> Vec<Row> {
        let round = self.round.replace(self.round.get() + 1);
        let count = if rng.u8(..3) == 0 { rng.usize(1001..2500) } else { rng.usize(1..60) };
        let row = |_| match rng.u8(..10) {
            0 => Row { url: BAD_URL.to_owned(), custom_key: String::new() },
            1 => Row {
                url: format!("https://example.com/contender/{round}"),
                custom_key: format!("wanted-{}", round + rng.usize(..4)),
            },
            _ => Row { url: url_of(10 * round + rng.usize(..30)), custom_key: String::new() },
        };
        (0..count).map(row).collect()
    }

    async fn submit_jobs(&self, mut rng: Rng) {
        while self.goes_on(rng.u64(..200)).await {
            let (rows, key) = (self.make_up_rows(&mut rng), rng.u64(..));
            let lines: String = rows.iter().map(|row| format!("{},{}\n", row.url, row.custom_key)).collect();
            let file = format!("url,custom_key\n{lines}");
            let options = format!("campaign=load&callbackUrl={}", self.receiver.url);
            let upload =
                |api: &Client| api.upload(&options, "text/csv", file.clone()).header("idempotency-key", key);
            let job = self.insist(&mut rng, upload).await.is(202);
            let path = format!("/jobs/{}", job["id"].as_str().unwrap());
            self.ledger.borrow_mut().jobs.push(Accepted { job, rows: rows.clone() });

            let wait = |api: &Client| api.request(Method::GET, &format!("{path}?wait=3"));
            if self.insist(&mut rng, wait).await.is(200)["finishedAt"].is_string() {
                let results =
                    self.insist(&mut rng, |api| api.request(Method::GET, &format!("{path}/results"))).await;
                let results = results.lines();
                assert_eq!(results.len(), rows.len(), "the results of {path} passed for complete");
                if let Some((result, row)) =
                    results.iter().zip(&rows).rfind(|(result, _)| result["status"] != "failed")
                {
                    self.follow_at_once(&mut rng, &result["shortUrl"], &row.url).await;
                }
            }
        }
    }

    async fn make_single_links(&self, mut rng: Rng) {
        while self.goes_on(rng.u64(..400)).await {
            let key = rng.u64(..);
            let fields = json!({"longUrl": format!("https://example.com/single/{key}")});
            let post = |api: &Client| {
                api.request(Method::POST, "/links").header("idempotency-key", key).json(&fields)
            };
            let reply = self.insist(&mut rng, post).await;
            self.ledger.borrow_mut().single_links += 1;
            if reply.status != 202 {
                let url = fields["longUrl"].as_str().unwrap();
                self.follow_at_once(&mut rng, &reply.is(201)["shortUrl"], url).await;
            }
        }
    }

    async fn edit(&self, mut rng: Rng) {
        let key = &self.edited_key;
        while self.goes_on(rng.u64(..600)).await {
            let url = format!("https://example.com/edited/{}", rng.u64(..));
            let patch = |api: &Client| {
                api.request(Method::PATCH, &format!("/links/{key}")).json(&json!({"longUrl": url}))
            };
            self.insist(&mut rng, patch).await.is(200);
            self.ledger.borrow_mut().edited.insert(key.clone(), url);
            // This fills the caches that the next edit has to empty.
            self.insist(&mut rng, |api| api.visitor(key)).await.is(302);
        }
    }

    async fn use_up_the_limited_link(&self, mut rng: Rng) {
        while self.goes_on(rng.u64(..400)).await {
            let status = self.insist(&mut rng, |api| api.visitor(&self.limited_key)).await.status;
            assert!([302, 410].contains(&status), "the limited link answered {status}");
            self.ledger.borrow_mut().limited_redirects += u64::from(status == 302);
        }
    }

    async fn click(&self, gateway: usize) {
        let own_links = self.clicked_links.iter().skip(gateway).step_by(self.gateways.len());
        for link in own_links.cycle().flat_map(|link| [link; CLICKS_IN_A_ROW]) {
            if !self.goes_on(30).await {
                return;
            }
            let kills = || self.ledger.borrow().kills.get(&gateway).copied();
            let (key, kills_before) = (link["key"].as_str().unwrap(), kills());
            let reply = Reply::try_from(self.gateways[gateway].visitor(key)).await;
            let was_killed = kills() != kills_before;
            let mut ledger = self.ledger.borrow_mut();
            let clicks = ledger.clicks.entry(key.to_owned()).or_default();
            clicks.gateway = gateway;
            match reply {
                Err(error) => clicks.doubtful += u64::from(!error.is_connect()),
                Ok(reply) if reply.status == 503 => {}
                Ok(reply) => {
                    assert_eq!(
                        (reply.status, reply.header("location")),
                        (302, link["longUrl"].as_str().unwrap())
                    );
                    *(if was_killed { &mut clicks.doubtful } else { &mut clicks.certain }) += 1;
                }
            }
        }
    }
}
