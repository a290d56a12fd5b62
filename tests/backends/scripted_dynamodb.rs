//! A proxy in front of the DynamoDB server that spoils the next requests, in ways that only AWS does.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use bytes::Bytes;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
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
    /// Not applied, and the connection is cut.
    Cut,
    /// Applied, and the connection is cut.
    CutAnswer,
    /// Applied, and answered on [`ScriptedDynamo::release`].
    HoldAnswer,
    /// A read that allows it gets its last answer again, or finds nothing. Anything else is unharmed.
    Stale,
}

/// Picks a fault from the operation's name and its request.
type Improviser = Box<dyn FnMut(&str, &Value) -> Option<Fault> + Send>;

pub struct ScriptedDynamo {
    pub url: String,
    script: Arc<Script>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

struct Script {
    upstream: String,
    client: reqwest::Client,
    faults: Mutex<VecDeque<Fault>>,
    improviser: Mutex<Option<Improviser>>,
    operations: Mutex<Vec<String>>,
    last_answers: Mutex<HashMap<Bytes, Value>>,
    is_holding: watch::Sender<bool>,
}

impl ScriptedDynamo {
    pub async fn start() -> Self {
        let upstream = open::url("DYNAMODB");
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let script = Arc::new(Script {
            upstream,
            client,
            faults: Mutex::default(),
            improviser: Mutex::default(),
            operations: Mutex::default(),
            last_answers: Mutex::default(),
            is_holding: watch::Sender::new(false),
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = axum::Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(script.clone());
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, script, _server: AbortOnDropHandle::new(server) }
    }

    pub fn plan(&self, faults: impl IntoIterator<Item = Fault>) {
        self.script.faults.lock().unwrap().extend(faults);
    }

    /// Decides on the requests for which nothing is planned.
    pub fn improvise(&self, pick: impl FnMut(&str, &Value) -> Option<Fault> + Send + 'static) {
        *self.script.improviser.lock().unwrap() = Some(Box::new(pick));
    }

    pub fn is_holding(&self) -> bool {
        *self.script.is_holding.borrow()
    }

    pub fn release(&self) {
        self.script.is_holding.send_replace(false);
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
) -> (StatusCode, Body) {
    let (_, operation) = headers["x-amz-target"].to_str().unwrap().split_once('.').unwrap();
    script.operations.lock().unwrap().push(operation.to_owned());
    let mut request: Value = serde_json::from_slice(&body).unwrap();
    let planned = script.faults.lock().unwrap().pop_front();
    let fault = planned.or_else(|| script.improviser.lock().unwrap().as_mut()?(operation, &request));
    let may_be_stale = allows_stale_answer(operation, &request);
    headers.remove(header::CONTENT_LENGTH);
    let forward = async |request: &Value| {
        let sent = script.client.post(&script.upstream).headers(headers.clone()).json(request).send();
        let response = sent.await.unwrap();
        (response.status(), response.json::<Value>().await.unwrap())
    };

    let (status, answer) = match fault {
        Some(Fault::Stale) if may_be_stale => {
            (StatusCode::OK, script.last_answers.lock().unwrap().get(&body).cloned().unwrap_or(json!({})))
        }
        None | Some(Fault::Stale) => forward(&request).await,
        Some(Fault::Cut) => return cut(),
        Some(Fault::CutAnswer) => {
            forward(&request).await;
            return cut();
        }
        Some(Fault::HoldAnswer) => {
            let answer = forward(&request).await;
            script.is_holding.send_replace(true);
            script.is_holding.subscribe().wait_for(|is_holding| !is_holding).await.unwrap();
            answer
        }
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
    if may_be_stale && fault.is_none() {
        script.last_answers.lock().unwrap().insert(body, answer.clone());
    }
    (status, answer.to_string().into())
}

fn allows_stale_answer(operation: &str, request: &Value) -> bool {
    let read =
        request["RequestItems"].as_object().and_then(|tables| tables.values().next()).unwrap_or(request);
    ["BatchGetItem", "GetItem", "Query", "Scan"].contains(&operation) && read["ConsistentRead"] != true
}

/// A body that fails makes the server drop the connection.
fn cut() -> (StatusCode, Body) {
    (StatusCode::OK, Body::from_stream(stream::iter([Err::<Bytes, _>(io::Error::other("planned"))])))
}
