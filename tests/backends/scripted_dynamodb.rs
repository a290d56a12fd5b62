//! A proxy in front of the DynamoDB server that spoils the next requests, in ways that only AWS does.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::open;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Not applied, and answered with this exception.
    Refuse(&'static str),
    /// A transaction is cancelled for this reason.
    Cancel(&'static str),
    /// Applied, and answered with a server error.
    LoseAnswer,
    /// Only the first entry of a batch is done, and the others are throttled.
    DoOnlyFirst,
    /// Never answered.
    Hang,
}

pub struct ScriptedDynamo {
    pub url: String,
    script: Arc<Script>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

struct Script {
    upstream: String,
    client: reqwest::Client,
    faults: Mutex<VecDeque<Fault>>,
    operations: Mutex<Vec<String>>,
}

impl ScriptedDynamo {
    pub async fn start() -> Self {
        let upstream = open::url("DYNAMODB");
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let script =
            Arc::new(Script { upstream, client, faults: Mutex::default(), operations: Mutex::default() });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = axum::Router::new().fallback(answer).with_state(script.clone());
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, script, _server: AbortOnDropHandle::new(server) }
    }

    pub fn plan(&self, faults: impl IntoIterator<Item = Fault>) {
        self.script.faults.lock().unwrap().extend(faults);
    }

    pub fn is_played_out(&self) -> bool {
        self.script.faults.lock().unwrap().is_empty()
    }

    /// The operations that were asked for since the last call.
    pub fn operations(&self) -> Vec<String> {
        std::mem::take(&mut self.script.operations.lock().unwrap())
    }
}

async fn answer(
    State(script): State<Arc<Script>>,
    mut headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let (_, operation) = headers["x-amz-target"].to_str().unwrap().split_once('.').unwrap();
    script.operations.lock().unwrap().push(operation.to_owned());
    let fault = script.faults.lock().unwrap().pop_front();
    let mut request: Value = serde_json::from_slice(&body).unwrap();
    headers.remove(header::CONTENT_LENGTH);
    let forward = async |request: &Value| {
        let sent = script.client.post(&script.upstream).headers(headers.clone()).json(request).send();
        let response = sent.await.unwrap();
        (response.status(), response.json::<Value>().await.unwrap())
    };

    let (status, body) = match fault {
        None => forward(&request).await,
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Refuse(code)) => (StatusCode::BAD_REQUEST, json!({"__type": code, "message": "planned"})),
        Some(Fault::Cancel(reason)) => {
            let reasons = json!([{"Code": "None"}, {"Code": reason}]);
            (
                StatusCode::BAD_REQUEST,
                json!({"__type": "TransactionCanceledException", "CancellationReasons": reasons}),
            )
        }
        Some(Fault::LoseAnswer) => {
            forward(&request).await;
            (StatusCode::INTERNAL_SERVER_ERROR, json!({"__type": "InternalServerError"}))
        }
        Some(Fault::DoOnlyFirst) if request.get("Statements").is_some() => {
            let skipped = request["Statements"].as_array_mut().unwrap().split_off(1);
            let (status, mut body) = forward(&request).await;
            let throttled = skipped.iter().map(|_| json!({"Error": {"Code": "ThrottlingError"}}));
            body["Responses"].as_array_mut().unwrap().extend(throttled);
            (status, body)
        }
        Some(Fault::DoOnlyFirst) => {
            let (table, wanted) = request["RequestItems"].as_object_mut().unwrap().iter_mut().next().unwrap();
            let unprocessed = json!({table: {"Keys": wanted["Keys"].as_array_mut().unwrap().split_off(1)}});
            let (status, mut body) = forward(&request).await;
            body["UnprocessedKeys"] = unprocessed;
            (status, body)
        }
    };
    (status, body.to_string())
}
