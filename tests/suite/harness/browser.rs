//! A real Chromium, driven by WebDriver.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use fantoccini::elements::Element;
use fantoccini::{ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use nix::sys::signal::{Signal, killpg};
use tempfile::TempDir;

use super::process::{Process, free_port, wait_for_port};
use super::{Client, PASSWORD, Value, json, within};

/// Headless Chromium calls itself that, and would rightly be taken for a bot.
const USER_AGENT: &str = "--user-agent=Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36";

pub struct Browser {
    pub page: fantoccini::Client,
    driver: Process,
    driver_http: Client,
    _profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let (port, profile) = (free_port(), tempfile::tempdir().unwrap());
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={port}")).env("TMPDIR", profile.path()).process_group(0);
        let driver = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_for_port(port);

        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2",
            "--window-size=1280,900",
            USER_AGENT,
        ];
        args.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let mut options = json!({"args": args});
        if let Ok(binary) = std::env::var("CHROMIUM") {
            options["binary"] = binary.into();
        }
        let wanted =
            json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}});
        let url = format!("http://127.0.0.1:{port}");
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let page =
            builder.capabilities(wanted.as_object().unwrap().clone()).connect(&url).await.unwrap();
        let session = page.session_id().await.unwrap().unwrap();
        let driver_http = Client::new(&format!("{url}/session/{session}"));
        Self { page, driver, driver_http, _profile: profile }
    }

    /// A command of Chromium's own DevTools protocol.
    pub async fn devtools(&self, command: &str, params: Value) -> Value {
        self.driver_http
            .post("/goog/cdp/execute", json!({"cmd": command, "params": params}))
            .await
            .is(200)
            .json()["value"]
            .take()
    }

    /// What the console has shown since the last call, apart from error statuses of pages.
    pub async fn complaints(&self) -> Vec<String> {
        let log = self.driver_http.post("/se/log", json!({"type": "browser"})).await.is(200).json();
        let errors =
            log["value"].as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        let own = errors.filter(|entry| {
            entry["source"] != "network" || entry.to_string().contains("/-/assets/")
        });
        own.map(|entry| entry["message"].to_string()).collect()
    }

    pub async fn open(&self, url: &str) {
        self.page.goto(url).await.unwrap();
    }

    pub async fn url(&self) -> String {
        self.page.current_url().await.unwrap().into()
    }

    pub async fn find(&self, css: &str) -> Element {
        self.page.wait().for_element(Locator::Css(css)).await.unwrap_or_else(|_| panic!("no {css}"))
    }

    pub async fn text(&self, css: &str) -> String {
        self.find(css).await.text().await.unwrap()
    }

    pub async fn value(&self, css: &str) -> String {
        self.find(css).await.prop("value").await.unwrap().unwrap()
    }

    pub async fn fill(&self, css: &str, text: &str) {
        let field = self.find(css).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Types `text` and Enter, and waits for the next page.
    pub async fn submit(&self, css: &str, text: &str) {
        self.leave(self.fill(css, &format!("{text}\u{e007}"))).await;
    }

    async fn button(&self, label: &str) -> Element {
        let path = format!("//*[self::button or self::a][normalize-space()='{label}']");
        match self.page.find(Locator::XPath(&path)).await {
            Ok(button) => button,
            Err(_) => panic!("no {label} in {}", self.text("body").await),
        }
    }

    /// Clicks the button or link that says `label`, and waits for the next page.
    pub async fn press(&self, label: &str) {
        let button = self.button(label).await;
        self.leave(async { button.click().await.unwrap() }).await;
    }

    /// The same with a second tap 150 ms after the first, if the page is still there.
    pub async fn press_twice(&self, label: &str) {
        let button = vec![json!(self.button(label).await)];
        let taps = "const tap = () => arguments[0].click(); setTimeout(tap); setTimeout(tap, 150)";
        self.leave(async { drop(self.page.execute(taps, button).await.unwrap()) }).await;
    }

    /// For what leads to no other page.
    pub async fn click(&self, css: &str) {
        self.find(css).await.click().await.unwrap();
    }

    /// Picks the entry of a menu that has this `value`.
    pub async fn select(&self, css: &str, value: &str) {
        self.find(css).await.select_by_value(value).await.unwrap();
    }

    /// The text of everything that `css` selects.
    pub async fn texts(&self, css: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)";
        serde_json::from_value(self.page.execute(script, vec![css.into()]).await.unwrap()).unwrap()
    }

    pub async fn choose_file(&self, path: &Path) {
        self.find("[type=file]").await.send_keys(path.to_str().unwrap()).await.unwrap();
    }

    pub async fn resize(&self, width: u64, height: u64) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    pub async fn allow_script(&self, is_allowed: bool) {
        self.devtools("Emulation.setScriptExecutionDisabled", json!({"value": !is_allowed})).await;
    }

    /// Does `work` in a new tab, and comes back to this one.
    pub async fn in_another_tab(&self, work: impl AsyncFnOnce()) {
        let this = self.page.window().await.unwrap();
        let other = self.page.new_window(true).await.unwrap().handle;
        self.page.switch_to_window(other).await.unwrap();
        work().await;
        self.page.switch_to_window(this).await.unwrap();
    }

    async fn leave(&self, action: impl Future<Output = ()>) {
        let old = self.find("html").await;
        action.await;
        within(20, "the next page", async || old.tag_name().await.is_err()).await;
    }

    pub async fn script(&self, script: &str) -> Value {
        self.page.execute(script, Vec::new()).await.unwrap()
    }

    pub async fn log_in(&self, base: &str, name: &str) {
        self.open(&format!("{base}/-/login")).await;
        self.fill("#name", name).await;
        self.submit("#password", PASSWORD).await;
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = killpg(self.driver.pid(), Signal::SIGKILL);
    }
}
