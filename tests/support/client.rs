//! An HTTP client that never follows a redirect.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName};
use reqwest::{Method, RequestBuilder, redirect};
use serde_json::{Value, json};

use super::{ADMIN_KEY, BASE_URL, DEADLINE, eventually};

pub const PHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

#[derive(Clone)]
pub struct Client {
    pub url: String,
    /// Those that say who is calling.
    headers: HeaderMap,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub async fn try_from(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.bytes().await?,
        })
    }

    pub async fn from(request: RequestBuilder) -> Self {
        Self::try_from(request).await.unwrap()
    }

    /// Checks the status, and gives the body's JSON, if it has any.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Checks that it is this problem, and gives its message.
    #[track_caller]
    pub fn is_problem(&self, status: u16, code: &str) -> String {
        let problem = self.is(status);
        assert_eq!(
            (self.header("content-type"), &problem["code"]),
            ("application/problem+json", &json!(code)),
            "{problem}"
        );
        problem["detail"].as_str().unwrap().to_owned()
    }

    /// Empty if it is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        self.is(200);
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Client {
    /// With the admin key.
    pub fn new(url: &str) -> Self {
        linkmill::install_tls_provider();
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        Self {
            url: url.to_owned(),
            headers: HeaderMap::new(),
            http: http.timeout(2 * DEADLINE).build().unwrap(),
        }
        .with_key(ADMIN_KEY)
    }

    pub fn with_key(&self, key: &str) -> Self {
        self.with_only(AUTHORIZATION, &format!("Bearer {key}"))
    }

    /// With the cookie that a sign-in has been answered with.
    #[track_caller]
    pub fn with_session(&self, sign_in: &Reply) -> Self {
        sign_in.is(201);
        self.with_only(COOKIE, sign_in.header("set-cookie").split(';').next().unwrap())
    }

    fn with_only(&self, name: HeaderName, value: &str) -> Self {
        Self { headers: HeaderMap::from_iter([(name, value.parse().unwrap())]), ..self.clone() }
    }

    pub fn in_workspace(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert("linkmill-workspace", name.parse().unwrap());
        client
    }

    /// `path` begins at the root.
    pub fn authorized(&self, method: Method, path: &str) -> RequestBuilder {
        self.plain(method, path).headers(self.headers.clone())
    }

    /// Without a key. `path` begins at the root.
    pub fn plain(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// `path` begins after `/api/v1`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.authorized(method, &format!("/api/v1{path}"))
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::from(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::from(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::from(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::from(self.request(Method::DELETE, path)).await
    }

    /// Makes a link, or finds it, and gives its key. It waits for the link's job if it has to.
    pub async fn link(&self, fields: Value) -> String {
        let reply = self.post("/links", fields).await;
        let link = match reply.status {
            202 => self.ended(&reply.is(202)).await["result"].take(),
            200 => reply.is(200),
            _ => reply.is(201),
        };
        link["key"].as_str().unwrap_or_else(|| panic!("{link}")).to_owned()
    }

    /// `options` is a query string.
    pub fn upload(&self, options: &str, media_type: &str, file: impl Into<reqwest::Body>) -> RequestBuilder {
        self.request(Method::POST, &format!("/jobs?{options}")).header("content-type", media_type).body(file)
    }

    /// Submits a CSV file, and gives its job.
    pub async fn submit(&self, options: &str, file: impl Into<reqwest::Body>) -> Value {
        Reply::from(self.upload(options, "text/csv", file)).await.is(202)
    }

    /// The job, once it has ended.
    pub async fn ended(&self, job: &Value) -> Value {
        let path = format!("/jobs/{}?wait=50", job["id"].as_str().unwrap());
        eventually("the job ends", async || {
            Some(self.get(&path).await.is(200)).filter(|job| job["finishedAt"].is_string())
        })
        .await
    }

    /// `options` is a query string.
    pub async fn results(&self, job: &Value, options: &str) -> Reply {
        self.get(&format!("/jobs/{}/results?{options}", job["id"].as_str().unwrap())).await
    }

    /// Submits a CSV file, and gives its ended job and its results.
    pub async fn run(&self, options: &str, file: impl Into<reqwest::Body>) -> (Value, Vec<Value>) {
        let job = self.ended(&self.submit(options, file).await).await;
        let results = self.results(&job, "").await.lines();
        (job, results)
    }

    /// Every item of a list, page by page. `path` has a query string, which may be empty.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let mut page = self.get(&format!("{path}&cursor={after}")).await.is(200);
            items.append(page["items"].as_array_mut().unwrap());
            cursor = page["nextCursor"].as_str().map(str::to_owned);
        }
        items
    }

    /// A person's visit, to which headers can be added. `key` may have a query, or be a short URL.
    pub fn visitor(&self, key: &str) -> RequestBuilder {
        let key = key.strip_prefix(BASE_URL).and_then(|path| path.strip_prefix('/')).unwrap_or(key);
        self.plain(Method::GET, &format!("/{key}")).header("user-agent", PHONE)
    }

    pub async fn visit(&self, key: &str) -> Reply {
        Reply::from(self.visitor(key)).await
    }

    /// Where a person's visit is sent with a 302.
    pub async fn location(&self, key: &str) -> String {
        let reply = self.visit(key).await;
        reply.is(302);
        reply.header("location").to_owned()
    }

    /// Checks that each result's short URL leads to the URL that goes with it.
    pub async fn check_redirects(&self, expected: impl IntoIterator<Item = (&Value, String)>) {
        let check = async |(result, url): (&Value, String)| {
            assert_eq!(
                self.location(result["shortUrl"].as_str().unwrap_or_else(|| panic!("{result}"))).await,
                url
            );
        };
        stream::iter(expected).for_each_concurrent(16, check).await;
    }

    /// The value of the metric whose line begins with `name` and a space; 0 if there is none.
    pub async fn metric(&self, name: &str) -> f64 {
        let reply = Reply::from(self.authorized(Method::GET, "/metrics")).await;
        reply.is(200);
        reply
            .text()
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
            .unwrap_or(0.0)
    }
}
