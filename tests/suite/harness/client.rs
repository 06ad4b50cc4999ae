//! An HTTP client that follows no redirect, and checks on its answers.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use reqwest::header::HeaderMap;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{PASSWORD, Value, json};

pub const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";

#[derive(Clone)]
pub struct Client {
    pub url: String,
    http: reqwest::Client,
    headers: HeaderMap,
    /// Sent with every form.
    csrf: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    pub text: String,
}

/// Runs `task` for each number below `count`, `parallel` at a time, and keeps their order.
pub async fn at_once<T>(count: usize, parallel: usize, task: impl AsyncFn(usize) -> T) -> Vec<T> {
    stream::iter(0..count).map(|number| task(number)).buffered(parallel).collect().await
}

impl Client {
    /// An anonymous person with Firefox.
    pub fn new(url: &str) -> Self {
        // reqwest wants a provider for TLS even where it speaks none.
        #[expect(deprecated, reason = "it is the one that the server is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .timeout(Duration::from_secs(60));
        let http = http.redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let client = Self { url: url.into(), http, headers: HeaderMap::new(), csrf: String::new() };
        client.with("user-agent", BROWSER)
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub fn token(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// With the session of a user that `Deployment::user` added.
    pub async fn login(&self, name: &str) -> Self {
        let reply = self.form("/-/login", &[("name", name), ("password", PASSWORD)]).await.is(303);
        self.with_session(reply.header("set-cookie").split(';').next().unwrap()).await
    }

    pub async fn with_session(&self, cookie: &str) -> Self {
        let mut client = self.with("cookie", cookie);
        client.csrf = client.get("/-/account").await.is(200).field("csrf").into();
        client
    }

    /// The same caller at another node.
    pub fn at(&self, node: &Self) -> Self {
        Self { url: node.url.clone(), ..self.clone() }
    }

    pub fn csrf(&self) -> &str {
        &self.csrf
    }

    pub fn cookie(&self) -> &str {
        self.headers["cookie"].to_str().unwrap()
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        self.http.request(method, format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn send(&self, method: &str, path: &str) -> Reply {
        Reply::to(self.request(method, path)).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send("GET", path).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request("POST", path).json(&body)).await
    }

    pub async fn form(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        Reply::to(self.request("POST", path).form(&[fields, &[("csrf", &self.csrf)]].concat()))
            .await
    }

    /// Sends a form that has to succeed, and returns what the page after it announces.
    pub async fn outcome(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let reply = self.form(path, fields).await.is(303);
        let cookies = format!("{}; {}", self.cookie(), reply.header("set-cookie"));
        let page = self.with("cookie", &cookies).get(reply.header("location")).await.is(200);
        page.between("id=\"notice\" role=\"status\">", "<").replace("&#39;", "'")
    }

    pub async fn upload_logo(&self, file: Vec<u8>) -> Reply {
        let form = Form::new().text("csrf", self.csrf.clone());
        let form = form.part("logo", Part::bytes(file).file_name("logo.png"));
        Reply::to(self.request("POST", "/-/site").multipart(form)).await
    }

    /// Sends `file` to the import page. `action` is `preview` or `import`.
    pub async fn upload(&self, file: impl Into<Vec<u8>>, action: &'static str) -> Reply {
        self.upload_to("", file, action).await
    }

    /// The same with a `query` for the page.
    pub async fn upload_to(
        &self,
        query: &str,
        file: impl Into<Vec<u8>>,
        action: &'static str,
    ) -> Reply {
        let file = Part::bytes(file.into()).file_name("<b>links.csv");
        let form = Form::new().text("csrf", self.csrf.clone()).text("action", action);
        let request = self.request("POST", &format!("/-/import{query}"));
        Reply::to(request.multipart(form.part("file", file))).await
    }

    pub async fn shorten(&self, url: &str) -> Reply {
        self.post("/shorten", json!({"url": url})).await
    }

    /// Makes a link that has to be new, and returns its key.
    pub async fn create(&self, fields: Value) -> String {
        self.post("/shorten", fields).await.is(201).key()
    }

    /// A batch is answered with 200 even if some of its links failed, so each is checked.
    pub async fn create_all(&self, links: impl IntoIterator<Item = Value>) {
        let links: Vec<_> = links.into_iter().collect();
        for batch in links.chunks(900) {
            let reply = self.post("/api/v1/links/batch", json!({"links": batch})).await.is(200);
            for result in reply.json()["results"].as_array().unwrap() {
                assert!(result["key"].is_string(), "{result}");
            }
        }
    }

    pub async fn patch(&self, key: &str, fields: Value) -> Reply {
        Reply::to(self.request("PATCH", &format!("/api/v1/links/{key}")).json(&fields)).await
    }

    pub async fn bulk(&self, edit: Value) -> Reply {
        self.post("/api/v1/links/bulk", edit).await
    }

    /// The link's JSON.
    pub async fn link(&self, key: &str) -> Value {
        self.get(&format!("/api/v1/links/{key}")).await.is(200).json()
    }

    pub async fn visit(&self, key: &str) -> Reply {
        self.get(&format!("/{key}")).await
    }

    /// The keys on one page of the list.
    pub async fn keys(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/api/v1/links?{query}")).await.is(200).json();
        page["links"]
            .as_array()
            .unwrap()
            .iter()
            .map(|link| link["key"].as_str().unwrap().into())
            .collect()
    }

    /// The feed's events after `cursor`, which moves on to the end. `query` may name a team.
    pub async fn events(&self, query: &str, cursor: &mut String) -> Vec<Value> {
        let mut events = Vec::new();
        loop {
            let page =
                self.get(&format!("/api/v1/events?after={cursor}&{query}")).await.is(200).json();
            *cursor = page["next"].as_str().unwrap().into();
            match page["events"].as_array().unwrap().as_slice() {
                [] => return events,
                more => events.extend_from_slice(more),
            }
        }
    }

    /// The value of the metric whose line starts with `name`. It needs an admin's token.
    pub async fn metric(&self, name: &str) -> f64 {
        let metrics = self.get("/-/metrics").await.is(200);
        metrics.between(&format!("\nsnowlink_{name} "), "\n").parse().unwrap()
    }

    /// Every route that the server has, like `GET /api/v1/links`. It needs an admin's token.
    pub async fn routes(&self) -> BTreeSet<String> {
        let metrics = self.get("/-/metrics").await.is(200).text;
        let route = |line: &str| {
            let labels = line.strip_prefix("snowlink_request_seconds_count{method=\"")?;
            let (method, rest) = labels.split_once("\",route=\"")?;
            let (path, _) = rest.split_once('"')?;
            // The series OTHER counts the requests that match no route.
            (method != "OTHER").then(|| format!("{method} {path}"))
        };
        metrics.lines().filter_map(route).collect()
    }

    pub async fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("http://")).await.unwrap()
    }

    /// A connection that has had an answer. One that has sent nothing yet is closed after 5 s.
    pub async fn idle_connection(&self) -> TcpStream {
        let mut stream = BufReader::new(self.connect().await);
        stream.write_all(b"HEAD /robots.txt HTTP/1.1\r\nhost: test\r\n\r\n").await.unwrap();
        read_head(&mut stream).await;
        stream.into_inner()
    }

    /// Sends bytes as they are, and reads until the server closes the connection.
    pub async fn raw(&self, request: &[u8]) -> String {
        let mut stream = self.connect().await;
        stream.write_all(request).await.unwrap();
        let mut answer = Vec::new();
        let closing =
            tokio::time::timeout(Duration::from_secs(20), stream.read_to_end(&mut answer));
        let _ = closing.await.expect("the server kept the connection open");
        String::from_utf8_lossy(&answer).into_owned()
    }

    /// Sends `count` pipelined visits, each a path and header lines, and checks that every one
    /// is redirected. It is many times quicker than `visit`.
    pub async fn flood(&self, count: usize, visit: impl Fn(usize) -> (String, String)) {
        self.flood_locations(count, visit).await;
    }

    /// The same, and returns where each was sent.
    pub async fn flood_locations(
        &self,
        count: usize,
        visit: impl Fn(usize) -> (String, String),
    ) -> Vec<String> {
        const DEPTH: usize = 100;
        let mut locations = Vec::new();
        let mut stream = BufReader::new(self.connect().await);
        for first in (0..count).step_by(DEPTH) {
            let visits = first..count.min(first + DEPTH);
            let text =
                |(path, headers)| format!("GET {path} HTTP/1.1\r\nhost: test\r\n{headers}\r\n\r\n");
            stream
                .write_all(visits.clone().map(&visit).map(text).collect::<String>().as_bytes())
                .await
                .unwrap();
            for _ in visits {
                let answer = read_head(&mut stream).await;
                assert!(answer.starts_with("HTTP/1.1 301"), "{answer}");
                let location = answer.lines().find_map(|line| line.strip_prefix("location: "));
                locations.push(location.unwrap().into());
            }
        }
        locations
    }
}

async fn read_head(stream: &mut BufReader<TcpStream>) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).await.unwrap(), 0, "cut off: {head}");
    }
    head
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    /// For a server that may be gone.
    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await?.to_vec();
        Ok(Self { status, headers, text: String::from_utf8_lossy(&bytes).into_owned(), bytes })
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no {text:?} in {}", self.text);
        self
    }

    #[track_caller]
    pub fn leads_to(self, url: &str) -> Self {
        assert_eq!((self.status, self.header("location")), (301, url), "{}", self.text);
        self
    }

    /// Checks that it is a problem document with this status and code.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str) -> Self {
        assert_eq!(self.header("content-type"), "application/problem+json", "{}", self.text);
        assert_eq!(
            (self.status, self.json()["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.text
        );
        self
    }

    /// Empty if absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("no JSON: {}", self.text))
    }

    #[track_caller]
    pub fn key(&self) -> String {
        self.json()["key"].as_str().unwrap_or_else(|| panic!("no key: {}", self.text)).into()
    }

    /// The value of the page's first field of this name.
    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        self.between(&format!("name=\"{name}\" value=\""), "\"")
    }

    #[track_caller]
    pub fn between(&self, before: &str, after: &str) -> &str {
        let found = self.text.split_once(before).and_then(|(_, rest)| rest.split_once(after));
        found.unwrap_or_else(|| panic!("no {before:?} in {}", self.text)).0
    }
}
