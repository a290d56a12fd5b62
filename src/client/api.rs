//! Requests to the server, and errors that say what to do next.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use linkmill_model::api::{JobOptions, PageQuery, ProblemDetails};
use linkmill_model::query::COMPONENT;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ClientArgs, print};
use crate::data_dir::{self, DataDir};

pub struct Api {
    client: Client,
    url: String,
    key: Option<String>,
    pub as_json: bool,
    /// The flags that lead another command to the same server.
    pub flags: Vec<String>,
    /// What to add if the command fails or is interrupted from here on.
    pub advice: Cell<Option<String>>,
}

/// A failure that may pass by itself.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(String);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Api {
    pub fn new(args: &ClientArgs) -> Result<Self> {
        let dir = DataDir(&args.data_dir);
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let listen = || variable("LINKMILL_LISTEN").unwrap_or("127.0.0.1:8080".into());
        let url = given(&args.url).map_or_else(|| dir.read(data_dir::URL), |url| Ok(Some(url)))?;
        let url = url.unwrap_or_else(|| format!("http://{}", listen()));
        let site =
            linkmill_model::Site::parse(&url).map_err(|why| anyhow!("the server's URL {url:?} {why}"))?;
        let key = given(&args.api_key).or_else(|| variable("LINKMILL_ADMIN_KEY"));
        let key = key.map_or_else(|| dir.read(data_dir::ADMIN_KEY), |key| Ok(Some(key)))?;

        let mut client =
            Client::builder().connect_timeout(Duration::from_secs(10)).redirect(redirect::Policy::none());
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        if !site.is_https() {
            // Loading the system's certificates takes longer than most commands.
            client = client.tls_certs_only([]);
        }
        let dir = Some(args.data_dir.display().to_string()).filter(|dir| dir != super::DEFAULT_DATA_DIR);
        let flags = [("--url", given(&args.url)), ("--data-dir", dir)];
        Ok(Self {
            flags: flags
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.into(), value?]))
                .flatten()
                .collect(),
            client: client.build()?,
            url: site.base_url(),
            key,
            as_json: args.json,
            advice: Cell::default(),
        })
    }

    /// `path` is what follows `/api/v1`, segment by segment.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let path: String = path
            .iter()
            .map(|segment| format!("/{}", percent_encoding::utf8_percent_encode(segment, COMPONENT)))
            .collect();
        let request = self.client.request(method, format!("{}/api/v1{path}", self.url));
        self.key.iter().fold(request, |request, key| request.bearer_auth(key.trim()))
    }

    pub fn get(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    pub fn patch(&self, path: &[&str], changes: &impl Serialize) -> RequestBuilder {
        self.request(Method::PATCH, path).json(changes)
    }

    pub fn delete(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::DELETE, path)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let (url, is_refused) = (&self.url, error.is_connect());
            let cause = anyhow!(error).root_cause().to_string();
            Unreachable(match is_refused {
                true => format!("no server answers at {url} ({cause}): start one with `linkmill serve`, or set LINKMILL_URL"),
                false => format!("the request to {url} failed: {cause}"),
            })
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let message = match response.json::<ProblemDetails>().await {
            Ok(problem) => self.explain(status, &problem),
            Err(_) => {
                format!("{} answered {status}, and not as linkmill would: check LINKMILL_URL", self.url)
            }
        };
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(if may_pass { Unreachable(message).into() } else { anyhow!(message) })
    }

    fn explain(&self, status: StatusCode, problem: &ProblemDetails) -> String {
        let hint = match (status, &self.key) {
            (StatusCode::UNAUTHORIZED, None) => {
                return "no API key was found: set LINKMILL_API_KEY, or point --data-dir at the server's data folder".into();
            }
            (StatusCode::UNAUTHORIZED, Some(_)) => {
                format!("\nSet LINKMILL_API_KEY to a key of the server at {}.", self.url)
            }
            // Its message lists every field, and none of them is the remedy.
            _ if problem.code == linkmill_model::Code::UnknownField.name() => String::new(),
            _ => flags_named_in(&problem.detail),
        };
        format!("{} ({}){hint}", print::plain(&problem.detail), problem.code)
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.send(request).await?.json().await.context("the server's answer cannot be read")
    }

    /// Sends the request, and prints the resource that it answers with, if any.
    pub async fn show(&self, request: RequestBuilder) -> Result<()> {
        let response = self.send(request).await?;
        if response.status() == StatusCode::NO_CONTENT {
            return Ok(());
        }
        self.print(&response.json().await?)
    }

    pub fn print(&self, resource: &Value) -> Result<()> {
        print::line(if self.as_json {
            serde_json::to_string_pretty(resource)?
        } else {
            print::fields(resource)
        })
    }

    /// Prints a page of a list as a table. Short pages, which searches give, are joined into a full one.
    pub async fn list(&self, request: RequestBuilder, mut page: PageQuery, columns: &[&str]) -> Result<()> {
        let (wanted, mut items) = (page.limit.unwrap_or(50), Vec::new());
        loop {
            let request = request.try_clone().context("a list's request has no body")?.query(&page);
            let list: linkmill_model::api::List<Value> = self.json(request).await?;
            items.extend(list.items);
            page = PageQuery { cursor: list.next_cursor, limit: Some(wanted.saturating_sub(items.len())) };
            if page.cursor.is_none() || items.len() >= wanted {
                break;
            }
        }
        if self.as_json {
            return self.print(&serde_json::json!({"items": items, "nextCursor": page.cursor}));
        }
        print::line(print::table(&items, columns))?;
        page.cursor.iter().for_each(|cursor| eprintln!("There is more: add --cursor {cursor}"));
        Ok(())
    }
}

pub fn is_loopback(url: &str) -> bool {
    let host = linkmill_model::host_of(url).0;
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// The server names options as its query does.
fn flags_named_in(message: &str) -> String {
    let options = JobOptions::augment_args(clap::Command::new(""));
    let words: Vec<_> = message
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| word.contains(char::is_uppercase) || *word == "charset")
        .collect();
    let is_named = |flag: &&str| words.iter().any(|word| word.eq_ignore_ascii_case(&flag.replace('-', "")));
    let flags: Vec<_> = options
        .get_arguments()
        .filter_map(clap::Arg::get_long)
        .filter(is_named)
        .map(|flag| format!("--{flag}"))
        .collect();
    if flags.is_empty() { String::new() } else { format!("\nOn the command line: {}", flags.join(", ")) }
}
