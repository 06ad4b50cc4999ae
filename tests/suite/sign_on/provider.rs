//! The provider of `provider.mjs`, and a browser's way through it without a browser.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::harness::process::{Process, free_port, wait_until};
use crate::harness::{Client, Deployment, Node, Reply, Value, json};

/// Another site than Snowlink's, so that a browser holds cookies back as it would in earnest.
const HOST: &str = "127.0.0.2";

pub struct Provider {
    process: Option<Process>,
    folder: TempDir,
    settings: Value,
    pub issuer: String,
    /// The address that Snowlink has to listen on, and its base.
    listen: String,
    pub base: String,
}

impl Provider {
    /// For a Snowlink under `sub_path`.
    pub fn stopped(sub_path: &str) -> Self {
        let issuer = format!("http://{HOST}:{}", free_port());
        let listen = format!("127.0.0.1:{}", free_port());
        let base = format!("http://{listen}{sub_path}");
        let callback = format!("{base}/-/login/oidc/callback");
        let settings = json!({"issuer": issuer, "callback": callback, "key": 0, "people": {}});
        Self { process: None, folder: tempfile::tempdir().unwrap(), settings, issuer, listen, base }
    }

    pub fn started(sub_path: &str) -> Self {
        let mut provider = Self::stopped(sub_path);
        provider.start();
        provider
    }

    pub fn start(&mut self) {
        self.save();
        let mut command = Command::new("node");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/sign_on/provider.mjs"));
        command.arg(self.folder.path().join("settings.json"));
        self.process = Some(Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null())));
        let address = self.issuer.trim_start_matches("http://");
        wait_until("the provider", || TcpStream::connect(address).is_ok());
    }

    pub fn signal(&self, signal: Signal) {
        self.process.as_ref().unwrap().signal(signal);
    }

    pub fn set_person(&mut self, subject: &str, claims: Value) {
        self.settings["people"][subject] = claims;
        self.save();
    }

    pub fn change_key(&mut self) {
        self.settings["key"] = 1.into();
        self.save();
    }

    fn save(&self) {
        std::fs::write(self.folder.path().join("settings.json"), self.settings.to_string())
            .unwrap();
    }

    /// Sets every process of `deployment` up for this provider, and starts the node at the base.
    /// The group `staff` may log in, and `it` are the admins, unless `args` say otherwise.
    pub fn serve(&self, deployment: &mut Deployment, args: &[&str]) -> Node {
        let variables = [
            ("SNOWLINK_BASE_URL", &*self.base),
            ("SNOWLINK_OIDC_ISSUER", &self.issuer),
            ("SNOWLINK_OIDC_CLIENT_ID", "snowlink"),
            ("SNOWLINK_OIDC_CLIENT_SECRET", "secret"),
            ("SNOWLINK_OIDC_USER_GROUP", "staff"),
            ("SNOWLINK_OIDC_ADMIN_GROUP", "it"),
        ];
        deployment.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        deployment.start(&[&["--listen", &self.listen], args].concat())
    }
}

/// One login, as far as it has got.
pub struct Attempt {
    /// Snowlink's cookies.
    pub cookies: String,
    /// Where the browser goes next.
    pub url: String,
}

impl Attempt {
    pub async fn begin(node: &Client) -> Self {
        Self::begin_at(node, "/-/login/oidc").await
    }

    pub async fn begin_at(client: &Client, path: &str) -> Self {
        let reply = client.get(path).await.is(303);
        Self { cookies: cookies_of(&reply).join("; "), url: reply.header("location").into() }
    }

    /// Logs in at the provider, and stops before the callback.
    pub async fn log_in_as(mut self, subject: &str) -> Self {
        let origin = url::Url::parse(&self.url).unwrap().origin().ascii_serialization();
        let mut jar = BTreeMap::<String, String>::new();
        while let Some(path) = self.url.strip_prefix(&origin) {
            let cookies: Vec<_> = jar.values().cloned().collect();
            let client = Client::new(&origin).with("cookie", &cookies.join("; "));
            let reply = if path.starts_with("/interaction/") {
                client.form(path, &[("prompt", "login"), ("login", subject)]).await
            } else {
                client.get(path).await
            };
            let reply = reply.is(303);
            for cookie in cookies_of(&reply) {
                jar.insert(cookie.split('=').next().unwrap().into(), cookie);
            }
            let next = url::Url::parse(&origin).unwrap().join(reply.header("location"));
            self.url = next.unwrap().into();
        }
        self
    }

    pub async fn finish(&self) -> Reply {
        Client::new(&self.url).with("cookie", &self.cookies).get("").await
    }
}

/// Each as `name=value`, without those that the answer removes.
pub fn cookies_of(reply: &Reply) -> Vec<String> {
    let all = reply.headers.get_all("set-cookie").iter();
    let pairs = all.map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap());
    pairs.filter(|pair| !pair.ends_with('=')).map(String::from).collect()
}
