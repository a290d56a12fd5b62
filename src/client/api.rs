//! Requests to the server, and errors that say what to do next.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use linkmill_model::Code;
use linkmill_model::api::{PageQuery, ProblemDetails};
use linkmill_model::query::COMPONENT;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::args::{ClientArgs, DEFAULT_DATA_DIR};
use super::flags::QueryFlags;
use super::loopback::{is_loopback, is_same_server};
use super::print;
use crate::data_dir::{self, DataDir};

/// The flags `--limit` and `--cursor`.
pub type PageFlags = QueryFlags<PageQuery>;

pub struct ApiClient {
    client: Client,
    url: String,
    key: Option<String>,
    workspace: Option<String>,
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

/// A request that the server will not take as it is.
#[derive(Debug, thiserror::Error)]
#[error("{explanation}")]
pub struct Refused {
    pub explanation: String,
    pub problem: ProblemDetails,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl ApiClient {
    pub fn new(args: &ClientArgs) -> Result<Self> {
        let dir = DataDir(&args.data_dir);
        let given = |value| crate::given(value).map(str::to_owned);
        let listen = || variable("LINKMILL_LISTEN").unwrap_or("127.0.0.1:8080".into());
        let own_url =
            || dir.read(data_dir::URL).map(|url| url.unwrap_or_else(|| format!("http://{}", listen())));
        let url = given(&args.url).map_or_else(own_url, Ok)?;
        let site =
            linkmill_model::Site::parse(&url).map_err(|why| anyhow!("the server's URL {url:?} {why}"))?;
        let key = match given(&args.api_key).or_else(|| variable("LINKMILL_ADMIN_KEY")) {
            Some(key) => Some(key),
            None if own_url().is_ok_and(|own_url| is_same_server(&url, &own_url)) => {
                dir.admin_key_in_use()?
            }
            // Even without a key, a request would give that host the user's file.
            None => bail!(
                "{url} is not the server of the data folder, so nothing was sent to it. If it is a linkmill server, \
                 give its key with --api-key or LINKMILL_API_KEY. If it has another folder, give --data-dir. For a landing page, use --to"
            ),
        };

        let mut client =
            Client::builder().connect_timeout(Duration::from_secs(10)).redirect(redirect::Policy::none());
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        if !site.is_https() {
            // Loading the system's certificates takes longer than most commands.
            client = client.tls_certs_only([]);
        }
        let dir = Some(args.data_dir.display().to_string()).filter(|dir| dir != DEFAULT_DATA_DIR);
        let flags =
            [("--url", given(&args.url)), ("--data-dir", dir), ("--in-workspace", given(&args.in_workspace))];
        Ok(Self {
            flags: flags
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.into(), value?]))
                .flatten()
                .collect(),
            client: client.build()?,
            url: site.base_url(),
            key,
            workspace: given(&args.in_workspace),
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
        let request =
            self.workspace.iter().fold(request, |request, name| request.header("linkmill-workspace", name));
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
        // Such a page is a proxy's, and must not be saved in place of a download.
        let is_page =
            response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        if status.is_success() && !is_page {
            return Ok(response);
        }
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(match response.json::<ProblemDetails>().await {
            Ok(problem) if may_pass => Unreachable(self.explain(&problem)).into(),
            Ok(problem) => Refused { explanation: self.explain(&problem), problem }.into(),
            Err(_) if status == StatusCode::SERVICE_UNAVAILABLE => Unreachable(format!(
                "{} answered {status}: it has too many connections, or is down",
                self.url
            ))
            .into(),
            Err(_) => {
                let message =
                    format!("{} answered {status}, and not as linkmill would: check LINKMILL_URL", self.url);
                if may_pass { Unreachable(message).into() } else { anyhow!(message) }
            }
        })
    }

    fn explain(&self, problem: &ProblemDetails) -> String {
        let cause = format!("{} ({})", print::plain(&problem.detail), problem.code);
        match (Code::named(&problem.code), &self.key) {
            (Some(Code::Unauthorized), None) => {
                "no API key was found: set LINKMILL_API_KEY, or point --data-dir at the server's data folder"
                    .into()
            }
            (Some(Code::Unauthorized), Some(_)) => {
                format!("{cause}\nSet LINKMILL_API_KEY to a key of the server at {}.", self.url)
            }
            _ => cause,
        }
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
    pub async fn list(
        &self,
        request: RequestBuilder,
        QueryFlags(mut page): PageFlags,
        columns: &[&str],
    ) -> Result<()> {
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
