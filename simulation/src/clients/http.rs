//! A request to a gateway, over a connection of its own.

use std::fmt;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST as HOST_HEADER, LOCATION, USER_AGENT};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use crate::history::{chance, pause_up_to};
use crate::world::{HOST, Process};

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";

#[derive(Clone)]
pub struct Request(http::Request<Bytes>);

pub struct Answer {
    pub status: u16,
    pub location: Option<String>,
    pub body: Bytes,
}

impl Request {
    /// `line` is a method and a path below `/api/v1`.
    pub fn api(api_key: &str, line: &str) -> Self {
        let (method, path) = line.split_once(' ').unwrap();
        let request = http::Request::builder().method(method).uri(format!("/api/v1{path}"));
        let request = request.header(HOST_HEADER, HOST).header(AUTHORIZATION, format!("Bearer {api_key}"));
        Self(request.body(Bytes::new()).unwrap())
    }

    pub fn visit(short_url: &str) -> Self {
        let url: http::Uri = short_url.parse().unwrap();
        let request = http::Request::get(url.path()).header(HOST_HEADER, url.host().unwrap());
        Self(request.header(USER_AGENT, BROWSER).body(Bytes::new()).unwrap())
    }

    pub fn json(self, body: Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn body(mut self, media_type: &str, body: String) -> Self {
        *self.0.body_mut() = body.into();
        self.header(CONTENT_TYPE.as_str(), media_type)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.0.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    /// `None` if the answer was lost, or says that the gateway does not know what happened.
    pub async fn send(&self, gateway: &Process) -> Option<Answer> {
        let network = &gateway.network;
        let (sent_at, hangs_up) = (network.history.now(), chance(network.faults().hang_ups));
        let answer = tokio::select! {
            biased;
            () = network.dead.cancelled() => None,
            () = pause_up_to(60), if hangs_up => None,
            answer = self.exchange(gateway) => answer,
        };
        let shown = answer.as_ref().map_or("lost".into(), Answer::to_string);
        network.history.note(format!("{self} sent at {sent_at} to {gateway}: {shown}"));
        network.history.require(answer.as_ref().is_none_or(|answer| answer.status != 500), || {
            format!("{self} at {sent_at} was answered {shown}")
        });
        answer.filter(|answer| answer.status < 500)
    }

    async fn exchange(&self, gateway: &Process) -> Option<Answer> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(gateway.connect())).await.ok()?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let (head, body) = sender.send_request(self.0.clone().map(Full::new)).await.ok()?.into_parts();
        let location = head.headers.get(LOCATION).map(|value| value.to_str().unwrap().to_owned());
        Some(Answer { status: head.status.as_u16(), location, body: body.collect().await.ok()?.to_bytes() })
    }
}

impl Answer {
    /// `Null` unless the body is one JSON value.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.body).into_iter().map(Result::unwrap).collect()
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (host, body) =
            (self.0.headers()[HOST_HEADER].to_str().unwrap(), str::from_utf8(self.0.body()).unwrap());
        write!(f, "{} {host}{} {}", self.0.method(), self.0.uri(), body.replace('\n', " "))
    }
}

/// Only what is the same in every run of a seed. An API key, for one, is not.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.status, self.location.as_deref().unwrap_or(""))?;
        // Lists have none of the members below, and parsing them would slow every seed.
        let json = if self.body.starts_with(br#"{"items""#) { Value::Null } else { self.json() };
        let members = ["status", "shortUrl", "links", "deleting", "detail"].map(|name| (name, &json[name]));
        members
            .iter()
            .filter(|(_, value)| !value.is_null())
            .try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}
