//! A recipient's whole life, in a workspace of its own, while everything around it fails.

use serde_json::{Value, json};

use super::http::{Request, text};
use super::{Clients, ask};
use crate::history::{Millis, chance, pause};
use crate::model::LONGEST_DOUBT;

impl Clients {
    async fn ask_erasing(&self, line: &str, body: Option<Value>) -> super::Answer {
        let request = Request::api(&self.erasing_key, line);
        let request = body.into_iter().fold(request, Request::json);
        // Only a job needs it, and the others pass over it.
        ask(&self.world, &request.header("idempotency-key", &fastrand::u64(..).to_string())).await
    }

    async fn until_erasing_job_ends(&self, job: &Value) {
        let line = format!("GET /jobs/{}?wait=5", text(&job["id"]));
        while self.ask_erasing(&line, None).await.json()["finishedAt"].is_null() {}
    }

    /// The erasure comes at least `delay` after the job was accepted.
    pub async fn make_and_erase_a_recipient(&self, delay: Millis) {
        let [erased, kept] = [(); 2].map(|()| format!("customer-{}", fastrand::u64(..)));
        let row = |(reference, page): (&String, &str)| json!({"ref": reference, "longUrl": format!("{page}{reference}")});
        let pages = ["https://shop.example/a/", "nonsense ", "https://shop.example/b/"];
        let rows: Vec<_> =
            pages.into_iter().flat_map(|page| [(&erased, page), (&kept, page)]).map(row).collect();
        let job = self.ask_erasing("POST /jobs", Some(json!({"links": rows}))).await.json();
        if delay > 0 {
            pause(delay).await;
        }
        // Otherwise the erasure has to wait for the job.
        if chance(0.5) {
            self.until_erasing_job_ends(&job).await;
            let order = |reference: &String| json!({"id": fastrand::u64(..).to_string(), "ref": reference});
            let orders = json!({"items": [order(&erased), order(&kept)]});
            self.ask_erasing("POST /conversions", Some(orders)).await;
            pause(LONGEST_DOUBT).await;
        }
        let erasure = self.ask_erasing(&format!("DELETE /recipients/{erased}"), None).await.json();
        self.until_erasing_job_ends(&erasure).await;

        let results = self.ask_erasing(&format!("GET /jobs/{}/results", text(&job["id"])), None).await;
        let results = json!(results.json_lines()).to_string();
        let is_blanked = !results.contains(&erased) && results.matches(&kept).count() >= 2 * pages.len();
        self.history
            .require(is_blanked, || format!("after the erasure of {erased}, the results are {results}"));
        for (reference, links) in [(&erased, 0), (&kept, 2)] {
            let known = self.ask_erasing(&format!("GET /recipients/{reference}"), None).await.json();
            let is_right = known["links"].as_array().unwrap().len() == links
                && (links > 0 || known["conversions"] == json!([]));
            self.history.require(is_right, || format!("after the erasure of {erased}, there is {known}"));
        }
    }
}
