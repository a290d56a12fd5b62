//! Submitting a job, and following it to its results.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::http::{Answer, Request, text};
use super::{Clients, ask, ask_once};
use crate::history::{NEVER, chance, pause, pause_up_to};
use crate::model::{IMPORTED_CLICKS, Input, Job, LABELS, LONGEST_DOUBT, RowResult, Span, Team, Write};

const CALLBACK: &str = "https://crm.example/hook";

impl Clients {
    pub(super) async fn create_links(&self, team: Team) {
        // A few jobs are long enough for other lanes, and to be stored in several writes.
        let rows = if chance(0.15) { fastrand::usize(21..40) } else { fastrand::usize(1..10) };
        let inputs = std::iter::repeat_with(|| Input::random(team)).take(rows).collect();
        self.send_inputs(team, "shareLinks=true", inputs).await;
    }

    /// More chunks than the workers take at once, so that jobs have to take turns.
    pub(super) async fn flood_the_queue(&self) {
        let send = |team| {
            self.send_inputs(team, "shareLinks=true", Vec::from_iter((0..40).map(|_| Input::random(team))))
        };
        join_all([Team::Default, Team::Default, Team::Default, Team::Sales].map(send)).await;
    }

    pub(super) async fn create_rows_of_links(&self, team: Team) {
        let rows = Vec::from_iter((0..fastrand::u8(1..8)).map(|_| Input::random_row_of_links(team)));
        let options = LABELS.map(|label| format!("to={label}=https://shop.example/%7Bpage%7D")).join("&");
        let request = self.upload(team, &options, rows.iter().map(|links| links[0].cells()));
        self.run_job(self.new_job(team, rows.concat()), request, rows.len()).await;
    }

    /// The totals come in any order, as exports of different days may.
    pub(super) async fn import_links(&self, team: Team) {
        let inputs = Vec::from_iter((0..fastrand::u8(1..8)).map(|_| Input::random_import(team)));
        let (clicks, rows) = (fastrand::u64(..4) * IMPORTED_CLICKS, inputs.len());
        let request = self.upload(team, "mode=import", inputs.iter().map(|input| input.exported(clicks)));
        let number = self.new_job(team, inputs);
        self.ledger.lock().jobs[number].imported_clicks = clicks;
        self.run_job(number, request, rows).await;

        let results = self.ledger.lock().jobs[number].results.clone();
        for link in results.into_iter().filter_map(|result| result.link) {
            let shown = ask(&self.world, &self.request_about(team, "GET", &link)).await.json();
            if let Some(alias) = shown["aliases"][0].as_str() {
                self.ledger.lock().link(&link).alias = Some(alias.to_owned());
            }
        }
    }

    async fn send_inputs(&self, team: Team, options: &str, inputs: Vec<Input>) {
        let request = self.upload(team, options, inputs.iter().copied().map(Input::json));
        let rows = inputs.len();
        self.run_job(self.new_job(team, inputs), request, rows).await;
    }

    pub(super) async fn create_one_link(&self, team: Team) {
        let input = Input::random(team);
        let mut body = input.json();
        body["callbackUrl"] = CALLBACK.into();
        let request = self.request(team, "POST /links").json(body).header("prefer", "respond-async");
        self.run_job(self.new_job(team, vec![input]), request, 1).await;
    }

    /// Without an `Idempotency-Key`, so that its job travels in its message. That job is found in the list,
    /// by a callback URL that no other has.
    pub(super) async fn wait_for_one_link(&self, team: Team) {
        let input = Input::random(team);
        let number = self.new_job(team, vec![input]);
        let (mut body, callback) = (input.json(), format!("{CALLBACK}/{number}"));
        body["callbackUrl"] = callback.clone().into();
        let answer = ask_once(&self.world, &self.request(team, "POST /links").json(body)).await;
        self.ledger.lock().jobs[number].submitted.end =
            self.history.now() + if answer.is_some() { 0 } else { LONGEST_DOUBT };
        // A message can outlive its gateway, and wait for a worker until the storm is over.
        if answer.is_none() {
            pause(4 * LONGEST_DOUBT).await;
        }
        let jobs = self.list(&self.world, team, "/jobs?only=single").await;
        let Some(job) = jobs.iter().find(|job| job["callback"]["url"] == callback) else {
            let was_taken = answer.is_some_and(|answer| answer.status < 300);
            self.history.require(!was_taken, || format!("the job of {callback} is missing"));
            return self.ledger.lock().jobs[number].inputs.clear();
        };
        self.ledger.lock().jobs[number].id = text(&job["id"]);
        let is_answered = answer.is_some();
        self.follow_job(number, 1).await;
        let job = &mut self.ledger.lock().jobs[number];
        if !is_answered {
            job.submitted.end = job.ended_at;
        }
        let shown =
            answer.filter(|answer| answer.status < 202).map(|answer| text(&answer.json()["shortUrl"]));
        self.history.require(shown.is_none() || shown == job.results[0].link, || {
            format!("job {} was answered with {shown:?}", job.id)
        });
    }

    pub(super) async fn update_links(&self, team: Team) {
        let mut links: Vec<_> =
            (0..fastrand::u8(1..8)).filter_map(|_| self.ledger.lock().random_link(team)).collect();
        links.sort();
        links.dedup();
        let rows: Vec<_> =
            links.into_iter().map(|link| (link, self.ledger.lock().new_destination())).collect();
        let Some((first, _)) = rows.first() else { return };
        *self.hot_link.lock() = Some(first.clone());

        let lines = rows.iter().map(|(link, destination)| json!({"shortUrl": link, "longUrl": destination}));
        let (request, number) = (self.upload(team, "mode=update", lines), self.new_job(team, Vec::new()));
        self.run_job(number, request, rows.len()).await;
        let mut ledger = self.ledger.lock();
        let Job { submitted, ended_at, results, .. } = ledger.jobs[number].clone();
        for ((link, value), result) in rows.into_iter().zip(results) {
            // No destination is given twice.
            self.history
                .require(result.status != "unchanged", || format!("{link} was said to have {value} already"));
            // A row that was canceled can still be applied after a restore.
            let (span, is_certain) = (Span { end: ended_at, ..submitted }, result.status == "updated");
            ledger.link(&link).destination.push(Write { span, value, is_certain });
        }
    }

    fn upload(&self, team: Team, options: &str, rows: impl Iterator<Item = Value>) -> Request {
        let file = rows.map(|row| format!("{row}\n")).collect();
        self.request(team, &format!("POST /jobs?{options}&callbackUrl={CALLBACK}"))
            .body("application/x-ndjson", file)
    }

    /// Gives its number in the ledger.
    fn new_job(&self, team: Team, inputs: Vec<Input>) -> usize {
        let (mut ledger, submitted) = (self.ledger.lock(), Span { start: self.history.now(), end: NEVER });
        let (id, results) = (String::new(), Vec::new());
        ledger.jobs.push(Job {
            team,
            inputs,
            imported_clicks: 0,
            id,
            submitted,
            ended_at: NEVER,
            erased_from: NEVER,
            results,
        });
        ledger.jobs.len() - 1
    }

    async fn run_job(&self, number: usize, request: Request, rows: usize) {
        let (team, request) =
            (self.ledger.lock().jobs[number].team, request.header("idempotency-key", &number.to_string()));
        let id = self.submit(&request).await;
        {
            let job = &mut self.ledger.lock().jobs[number];
            (job.id, job.submitted.end) = (id.clone(), self.history.now());
        }
        if chance(0.2) {
            let repeated = self.submit(&request).await;
            self.history.require(repeated == id, || format!("one request made the jobs {id} and {repeated}"));
        }
        self.follow_job(number, rows).await;
        if chance(0.2) {
            // A submission that was given up on must not arrive after its idempotency key is erased.
            pause(LONGEST_DOUBT).await;
            self.ledger.lock().jobs[number].erased_from = self.history.now();
            ask_once(&self.world, &self.request(team, &format!("DELETE /jobs/{id}"))).await;
        }
    }

    async fn follow_job(&self, number: usize, rows: usize) {
        let Job { team, id, .. } = self.ledger.lock().jobs[number].clone();
        if chance(0.1) {
            pause_up_to(100).await;
            ask_once(&self.world, &self.request(team, &format!("POST /jobs/{id}/cancel"))).await;
        }

        let job = self.until_ended(team, &id).await;
        let ended_at = self.history.now();
        let answer =
            self.expect(200, &self.request(team, &format!("GET /jobs/{id}/results?format=jsonl"))).await;
        let lines = answer.json_lines();
        let results: Vec<_> = lines.iter().flat_map(RowResult::of).collect();
        self.history.note(format!("job {id} has the results {results:?}"));
        self.history.require(lines.len() == rows, || {
            format!("job {id} has {rows} rows, and {} results", lines.len())
        });
        for status in ["created", "existing", "updated", "unchanged", "failed", "canceled"] {
            let count = lines.iter().filter(|line| line["status"] == status).count();
            self.history.require(job[status] == count, || {
                format!("job {id} has {count} rows {status}, and says {job}")
            });
        }
        self.ledger.lock().add_results(number, results, ended_at, self.history.now());
    }

    async fn submit(&self, request: &Request) -> String {
        loop {
            let answer = ask(&self.world, request).await;
            // A worker whose clock is hours ahead takes an upload for dead. It is refused, and sent again.
            if answer.status != 408 {
                assert_eq!(answer.status, 202, "{request} was answered {answer}");
                return text(&answer.json()["id"]);
            }
        }
    }

    pub(super) async fn until_ended(&self, team: Team, id: &str) -> Value {
        loop {
            let job = self.expect(200, &self.request(team, &format!("GET /jobs/{id}?wait=30"))).await.json();
            if !job["finishedAt"].is_null() {
                return job;
            }
        }
    }

    async fn expect(&self, status: u16, request: &Request) -> Answer {
        let answer = ask(&self.world, request).await;
        assert_eq!(answer.status, status, "{request} was answered {answer}");
        answer
    }
}
