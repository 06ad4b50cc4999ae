//! Every page, on a phone and a desktop, light and dark: axe-core finds nothing serious, nothing
//! sticks out sideways, and the console stays clean.
//!
//! Set `SCREENSHOTS` to a folder to get a picture of each.

use diesel::connection::{Connection, SimpleConnection};

use crate::harness::browser::Browser;
use crate::harness::receiver::{Answer, Receiver};
use crate::harness::{BROWSER, Client, Deployment, json, pictures, provided, within};

const AUDIT: &str = "
    const [done] = arguments;
    const page = document.documentElement;
    axe.run({resultTypes: ['violations']}).then(({violations}) => done([
        ...violations
            .filter(({impact}) => ['serious', 'critical'].includes(impact))
            .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`)),
        ...(page.scrollWidth > page.clientWidth ? ['wider than the screen'] : []),
    ]));";

struct Auditor {
    browser: Browser,
    axe: String,
    faults: Vec<String>,
}

impl Auditor {
    async fn open(&mut self, name: &str, url: &str) {
        self.browser.open(url).await;
        self.audit(name).await;
    }

    async fn audit(&mut self, name: &str) {
        let browser = &self.browser;
        browser.script(&self.axe).await;
        for (width, scheme) in [(390, "light"), (390, "dark"), (1280, "dark"), (1280, "light")] {
            browser.resize(width, 760).await;
            let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            browser.devtools("Emulation.setEmulatedMedia", media).await;
            let found = browser.page.execute_async(AUDIT, Vec::new()).await.unwrap();
            let label = format!("{name}-{width}-{scheme}");
            self.faults
                .extend(found.as_array().unwrap().iter().map(|fault| format!("{label}: {fault}")));
            if let Ok(folder) = std::env::var("SCREENSHOTS") {
                let height = browser.script("return document.documentElement.scrollHeight").await;
                browser.resize(width, height.as_u64().unwrap()).await;
                std::fs::write(
                    format!("{folder}/{label}.png"),
                    browser.page.screenshot().await.unwrap(),
                )
                .unwrap();
            }
        }
        self.faults.extend(browser.complaints().await);
    }
}

/// Links of every kind, and a month of clicks that ends on 20 March 2027.
async fn furnish(deployment: &mut Deployment, admin: &Client) {
    for fields in [
        json!({"url": "https://example.com/2027/spring-sale?utm_source=poster", "key": "spring", "aliases": ["poster", "newsletter"], "title": "Spring sale", "tags": ["print", "campaign"]}),
        json!({"url": "https://docs.example.com/handbook/onboarding", "key": "handbook", "password": "secret"}),
        json!({"url": "https://example.com/tickets", "key": "tickets", "max_clicks": 50, "title": "Launch party"}),
        json!({"url": "https://example.com/webinar", "key": "webinar", "expires_at": "2020-01-01T00:00:00Z"}),
        json!({"url": format!("https://example.com/{}", "long/".repeat(80)), "key": "w".repeat(100), "title": "W".repeat(200)}),
        json!({"url": "https://example.com/old", "key": "old"}),
    ] {
        admin.create(fields).await;
    }
    let more = [
        ("menu", "https://example.com/cafe/menu.pdf", "Café menu", &["print"][..]),
        (
            "jobs",
            "https://jobs.example.org/openings?team=design&utm_source=site&utm_medium=footer",
            "",
            &[],
        ),
        ("東京", "https://example.jp/guide/tokyo", "春の東京観光ガイド", &["travel", "campaign"]),
        (
            "slides",
            "https://docs.example.com/presentation/d/1xQ7c9ZpLw0aRr4tYh2mN8vB5kE3/edit",
            "Annual report",
            &["talks"],
        ),
        (
            "podcast",
            "https://audio.example.net/shows/the-long-way-round/episodes/42",
            "Episode 42",
            &["audio", "newsletter", "spring"],
        ),
    ];
    admin
        .create_all(more.map(
            |(key, url, title, tags)| json!({"key": key, "url": url, "title": title, "tags": tags}),
        ))
        .await;
    admin.patch("jobs", json!({"starts_at": "2027-06-01T08:00:00Z"})).await.is(200);
    admin.patch("slides", json!({"disabled": true})).await.is(200);
    admin.patch("spring", json!({"url": "https://example.com/2027/spring-sale"})).await.is(200);
    admin.send("DELETE", "/api/v1/links/old").await.is(204);
    let phone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Version/17.5 Mobile/15E148 Safari/604.1";
    let mut total = 0;
    for day in 1..=20 {
        deployment.set_clock(&format!("2027-03-{day:02} 12:00:00"));
        let clicks = 40 + day * 7 + day * day * 13 % 90;
        let visit = |n: usize| {
            let (agent, country) =
                ([BROWSER, phone, phone][n % 3], ["DE", "US", "US", "JP", "BR"][n % 5]);
            let referrer =
                ["l.instagram.com", "mail.google.com", "instagram.com", "news.example"][n % 4];
            (
                ["/spring", "/poster", "/spring", "/newsletter"][n % 7 % 4].into(),
                format!(
                    "user-agent: {agent}\r\nreferer: https://{referrer}/\r\ncountry: {country}"
                ),
            )
        };
        admin.flood(clicks, visit).await;
        total += clicks;
    }
    within(5, "the clicks", async || admin.link("spring").await["clicks"] == total).await;
}

async fn rules(pages: &mut Auditor, admin: &Client) {
    let url = |path: &str| format!("{}{path}", admin.url);
    pages.open("no-rules", &url("/-/links/1/rules")).await;
    let choices = json!({
        "rules": [
            {"when": {"system": ["iOS"]}, "url": "https://apps.example.com/app/id123456789"},
            {"when": {"country": ["DE", "AT"], "language": ["de"]}, "url": "https://example.de/"},
            {"when": {"system": ["iOS"], "query": {"ref": "poster"}}, "url": "https://example.com/p"},
        ],
        "split": [{"url": "https://example.com/2027/spring-sale-b", "percent": 30}],
        "fallback_url": "https://example.com/offers",
    });
    admin.patch("spring", choices).await.is(200);
    pages
        .open("rules", &url("/-/links/1/rules?test_device=Mac&test_country=AT&test_language=de"))
        .await;
    pages.browser.press("Change").await;
    pages.browser.click("#split summary").await;
    pages.audit("rule-form").await;
    pages.open("preview-of-rules", &url("/spring+")).await;
    pages.open("missing-for-user", &url("/sprnig")).await;
}

async fn stats(pages: &mut Auditor, admin: &Client) {
    let url = |path: &str| format!("{}{path}", admin.url);
    pages
        .open("filtered-stats", &url("/-/links/1/stats?range=7d&source=Instagram&device=phone"))
        .await;
    pages.open("two-days", &url("/-/links/1/stats?from=2027-03-19&to=2027-03-20")).await;
    pages.browser.press("Share").await;
    pages.browser.press("Make an address").await;
    pages.audit("shares").await;
    let share = admin.post("/api/v1/shares", json!({"tag": "campaign"})).await.is(201);
    pages.open("shared", &url(share.between("s.example.com", "\""))).await;
    pages.open("misses", &url("/-/misses")).await;
}

async fn tools_and_webhooks(pages: &mut Auditor, admin: &Client) {
    let url = |path: &str| format!("{}{path}", admin.url);
    pages.open("tools", &url("/-/tools")).await;
    pages.browser.press("Make a token for ShareX").await;
    pages.audit("sharex-token").await;
    pages.open("no-webhooks", &url("/-/webhooks")).await;
    let receiver = Receiver::started();
    pages.browser.click("[name='link.updated']").await;
    pages.browser.submit("#url", &format!("{}/{}", receiver.url, "a1b2c3".repeat(12))).await;
    pages.audit("new-webhook").await;
    admin.patch("menu", json!({"external_id": "menu-2027"})).await.is(200);
    receiver.await_events(1).await;
    receiver.answer(Answer::Status(503));
    admin.patch("東京", json!({"title": "東京ガイド"})).await.is(200);
    pages.browser.press("send a test").await;
    pages.browser.press("Send a test").await;
    pages.browser.click(".rows li:last-child summary").await;
    pages.audit("deliveries").await;
}

async fn teams_and_takedowns(pages: &mut Auditor, deployment: &Deployment, admin: &Client) {
    let url = |path: &str| format!("{}{path}", admin.url);
    pages.open("no-teams", &url("/-/teams")).await;
    admin.form("/-/teams", &[("name", "marketing")]).await.is(303);
    deployment.run(&["team", "member", "marketing", "writer", "--role", "viewer"]);
    let moved =
        json!({"keys": ["spring", "menu", "podcast"], "action": "move", "team": "marketing"});
    admin.bulk(moved).await.is(200);
    admin.bulk(json!({"keys": ["slides"], "action": "move", "owner": "writer"})).await.is(200);
    admin
        .bulk(json!({"keys": ["slides"], "action": "ban", "reason": "Copied without leave"}))
        .await
        .is(200);
    admin
        .form("/-/report", &[("url", "tickets"), ("reason", "It asks for my card's PIN.")])
        .await
        .is(303);
    for (name, path) in [
        ("teams", "/-/teams"),
        ("team", "/-/teams/3"),
        ("team-links", "/-/links?team=marketing"),
        ("team-overview", "/-/stats?team=marketing"),
        ("activity", "/-/activity"),
        ("link-activity", "/-/activity?link=1"),
        ("user-links", "/-/users/2"),
        ("report", "/-/report"),
        ("reports", "/-/reports"),
        ("banned", "/slides"),
        ("banned-link", "/-/links/10"),
    ] {
        pages.open(name, &url(path)).await;
    }

    pages.browser.page.delete_all_cookies().await.unwrap();
    pages.browser.log_in(&admin.url, "writer").await;
    pages.open("viewer-rules", &url("/-/links/1/rules")).await;
    pages.open("viewer-link", &url("/-/links/1")).await;
    pages.browser.press("Links").await;
    pages.browser.click(".switch summary").await;
    pages.audit("viewer-links").await;
    pages.browser.page.delete_all_cookies().await.unwrap();
    pages.browser.log_in(&admin.url, "admin").await;
}

#[tokio::test]
#[ignore = "needs Chromium and axe-core: tests/run"]
async fn every_page_is_accessible_and_fits_its_screen() {
    let axe = format!("{}/node/node_modules/axe-core/axe.min.js", provided("TEST_TOOLS"));
    let axe = std::fs::read_to_string(axe).unwrap();
    let mut pages = Auditor { browser: Browser::start().await, axe, faults: Vec::new() };
    let mut deployment = Deployment::sqlite();
    deployment.set_clock("2027-03-01 00:00:00");
    let node = deployment.start(&[
        "--base-url",
        "https://s.example.com",
        "--country-header",
        "country",
        "--trusted-proxies",
        "127.0.0.1",
        "--webhook-networks",
        "127.0.0.1",
    ]);
    let url = |path: &str| format!("{}{path}", node.url);

    pages.open("setup", &url(node.setup_path.as_ref().unwrap())).await;
    let admin = node.token(&deployment.user("admin"));
    furnish(&mut deployment, &admin).await;
    pages.open("home", &url("/")).await;
    pages.browser.submit("#url", "no link").await;
    pages.audit("home-error").await;
    pages
        .browser
        .submit("#url", "https://example.com/2027/03/a-very-long-address?utm_source=newsletter")
        .await;
    pages.audit("home-result").await;
    for (name, path) in [("missing", "/nothing"), ("preview", "/spring+"), ("login", "/-/login")] {
        pages.open(name, &url(path)).await;
    }
    let session = node.login("admin").await;
    let brand = [("name", "Town library"), ("color", "#0f766e"), ("contact", "help@example.com")];
    session.form("/-/site", &brand).await.is(303);
    session.upload_logo(pictures::logo(200)).await.is(303);
    for (name, path) in [("branded", "/"), ("expired", "/webinar"), ("password", "/handbook")] {
        pages.open(name, &url(path)).await;
    }

    // What a person sees who is mistaken for a bot.
    pages.browser.devtools("Emulation.setUserAgentOverride", json!({"userAgent": "bot"})).await;
    pages.open("go-on", &url("/tickets")).await;

    deployment.user("writer");
    session
        .form("/-/domains", &[("action", "add"), ("host", "go.example.org"), ("keys", "own")])
        .await
        .is(303);
    session.form("/-/blocks", &[("action", "add"), ("host", "spam.example")]).await.is(303);
    admin.patch("handbook", json!({"domain": "go.example.org"})).await.is(200);
    pages.browser.log_in(&node.url, "admin").await;
    pages.browser.submit("#url", "https://example.com/events/2027/summer-reading").await;
    pages.audit("links-made").await;
    pages.browser.open(&url("/-/links")).await;
    pages.browser.click("[data-select-all]").await;
    pages.browser.click(".menu summary").await;
    pages.audit("links-selected").await;
    pages.browser.press("Replace…").await;
    pages.browser.fill("#from", "https://example.com/").await;
    pages.browser.submit("#to", "https://www.example.org/").await;
    pages.audit("replace").await;
    pages.browser.open(&url("/-/links")).await;
    pages.browser.click(".links input").await;
    pages.browser.press("Delete").await;
    pages.audit("confirm").await;
    for (name, path) in [
        ("links", "/-/links"),
        ("no-match", "/-/links?q=nothing"),
        ("paged", "/-/links?tag=campaign&limit=1"),
        ("links-deleted", "/-/links?state=deleted"),
        ("new", "/-/new?copy=8"),
        ("link", "/-/links/1"),
        ("qr", "/-/links/1/qr?color=%230f766e&logo=true"),
        ("moved", "/-/links/2"),
        ("deleted", "/-/links/6"),
        ("link-stats", "/-/links/1/stats"),
        ("long-key", "/-/links/5/stats"),
        ("overview", "/-/stats?range=7d"),
        ("settings", "/-/settings"),
        ("tags", "/-/tags"),
        ("site", "/-/site"),
        ("export", "/-/export"),
        ("account", "/-/account"),
        ("users", "/-/users"),
        ("domains", "/-/domains"),
        ("blocks", "/-/blocks"),
    ] {
        pages.open(name, &url(path)).await;
    }
    rules(&mut pages, &admin).await;
    stats(&mut pages, &admin).await;
    tools_and_webhooks(&mut pages, &admin).await;
    teams_and_takedowns(&mut pages, &deployment, &admin.with_session(session.cookie()).await).await;
    pages.open("import", &url("/-/import")).await;
    let file = deployment.path("links.csv");
    let rows =
        "lunch,example.com/menu,yes\n,example.com/map,\nbad,nonsense,\nspring,example.com,\n";
    std::fs::write(&file, format!("key,url,password\n{rows}")).unwrap();
    pages.browser.choose_file(&file).await;
    pages.browser.press("Preview").await;
    pages.audit("import-preview").await;
    pages.browser.press("Import 2 links").await;
    pages.audit("import-done").await;
    pages.open("import-history", &url("/-/import")).await;
    pages.browser.press("Undo…").await;
    pages.audit("import-undo").await;
    pages.browser.open(&url("/-/tokens")).await;
    pages.browser.submit("#name", "Newsletter script").await;
    pages.audit("tokens").await;
    pages.browser.page.delete_all_cookies().await.unwrap();
    pages.browser.submit("#name", "Another script").await;
    pages.audit("login-ended").await;
    pages.browser.open(&url("/")).await;
    pages.browser.click("summary").await;
    pages.audit("home-options").await;

    // Without its tables of keys and changes, the server has to say that the database is away.
    let mut database =
        diesel::SqliteConnection::establish(deployment.path("snowlink.db").to_str().unwrap())
            .unwrap();
    database
        .batch_execute("PRAGMA busy_timeout = 5000; DROP TABLE link_keys; DROP TABLE changes")
        .unwrap();
    within(10, "the outage", async || node.get("/-/ready").await.text.contains("database")).await;
    pages.open("unavailable", &url("/unknown")).await;
    assert_eq!(pages.browser.text("h1").await, "Back in a moment");
    assert!(pages.faults.is_empty(), "{}", pages.faults.join("\n"));
}
