//! Every form, tapped twice in Chromium. A route for forms that is missing here fails the test.

use std::collections::BTreeSet;

use super::proxy::DelayingProxy;
use crate::harness::browser::Browser;
use crate::harness::destination::Destination;
use crate::harness::receiver::{LOOPBACK, Receiver};
use crate::harness::{Client, Deployment, PASSWORD, json, pictures, within};

const NEW_PASSWORD: &str = "another horse";

struct Person {
    browser: Browser,
    proxy: DelayingProxy,
    deployment: Deployment,
}

impl Person {
    async fn open(&self, path: &str) {
        self.browser.open(&format!("{}{path}", self.proxy.url)).await;
    }

    async fn fill(&self, fields: &[(&str, &str)]) {
        for (css, text) in fields {
            self.browser.fill(css, text).await;
        }
    }

    /// Taps `button` twice. On the next page, the text of `css` has to start with `expected`.
    async fn gets(&self, button: &str, css: &str, expected: &str) {
        let before = self.proxy.forms().len();
        self.browser.press_twice(button).await;
        assert_eq!(self.proxy.forms().len(), before + 2, "{button} was not sent twice");
        self.browser.find("h1").await;
        let texts = self.browser.texts(css).await;
        let is_true = texts.first().is_some_and(|text| text.starts_with(expected));
        assert!(is_true, "after {button}: {}", self.browser.text("body").await);
    }

    async fn is_told(&self, button: &str, notice: &str) {
        self.gets(button, "#notice", notice).await;
    }

    #[track_caller]
    fn has(&self, count: u64, rows: &str) {
        assert_eq!(self.deployment.count(rows), count, "{rows}");
    }
}

#[tokio::test]
#[ignore = "needs Chromium, Postgres and Redis: tests/run"]
async fn every_form_sent_twice_has_one_effect_and_a_true_message() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&LOOPBACK);
    let person =
        Person { browser: Browser::start().await, proxy: DelayingProxy::to(&node), deployment };

    person.open(node.setup_path.as_ref().unwrap()).await;
    person.fill(&[("#name", "admin"), ("#password", PASSWORD)]).await;
    person.is_told("Make the admin", "You are the admin").await;
    person.has(1, "users WHERE admin");
    let api = node.token(&tokens(&person).await);

    one_link(&person, &api).await;
    many_links(&person).await;
    imports(&person).await;
    misses(&person, &api).await;
    webhooks(&person).await;
    site_and_users(&person).await;
    domains_and_blocks(&person).await;
    teams(&person, &api).await;
    takedowns(&person, &api).await;
    logins(&person).await;
    visits(&person, &api).await;

    let sent: BTreeSet<_> = person.proxy.forms().iter().map(|path| route_of(path)).collect();
    let mut routes = api.routes().await;
    routes.retain(|route| {
        route.starts_with("POST /-/") || ["POST /", "POST /{key}"].contains(&&**route)
    });
    assert_eq!(sent, routes);
    assert_eq!(person.browser.complaints().await, [""; 0]);
}

fn route_of(path: &str) -> String {
    if path == "/" || path.starts_with("/-/") {
        format!("POST {}", path.replace(char::is_numeric, "{id}"))
    } else {
        "POST /{key}".into()
    }
}

/// Returns a token that works.
async fn tokens(person: &Person) -> String {
    person.open("/-/tokens").await;
    person.fill(&[("#name", "Old")]).await;
    person.gets("Make token", "h2", "Copy your new token").await;
    person.is_told("Revoke", "The token is revoked.").await;
    person.fill(&[("#name", "New")]).await;
    person.gets("Make token", "h2", "Copy your new token").await;
    person.has(1, "credentials WHERE kind = 'token'");
    person.browser.text("#token").await
}

async fn one_link(person: &Person, api: &Client) {
    person.open("/").await;
    person.fill(&[("#url", "example.com/plain")]).await;
    person.gets("Shorten", "#made", "Your short link is ready").await;
    for field in [("#key", "poster"), ("#title", "No key")] {
        person.open("/-/new").await;
        person.fill(&[("#url", "example.com/first"), field]).await;
        person.gets("Make the link", "#made", "Your short link is ready").await;
    }
    person.has(3, "links");

    api.visit("poster").await.is(301);
    within(5, "the click", async || api.link("poster").await["clicks"] == 1).await;
    person.open("/-/links/2").await;
    person.fill(&[("#url", "example.com/second"), ("#key", "flyer")]).await;
    person.is_told("Save changes", "Saved.").await;
    person.is_told("Use again", "The link has its earlier target again.").await;
    person.has(2, "link_history");
    rules(person, api).await;
    stats(person, api).await;
    person.open("/-/links/2").await;
    person.is_told("Erase 1 click", "The link's clicks are erased").await;
    person.is_told("Delete link", "Deleted.").await;
    person.is_told("Restore", "The link is restored.").await;
    person.is_told("Delete link", "Deleted.").await;
    person.is_told("Purge", "Purged.").await;
    person.has(1, "links WHERE purged");
}

async fn rules(person: &Person, api: &Client) {
    person.open("/-/links/2/rules").await;
    person.browser.click("#app-stores summary").await;
    person.fill(&[("#ios_url", "apple.example"), ("#android_url", "play.example")]).await;
    person.is_told("Add the app stores", "The app stores are added").await;
    person.browser.click("#new-rule summary").await;
    person.fill(&[("#language", "de"), ("#url", "example.de")]).await;
    person.is_told("Add the rule", "The rule is added.").await;
    person.is_told("Down", "The rule has moved down.").await;
    person.is_told("Remove", "The rule is removed.").await;
    let rules = json!([
        {"when": {"system": ["iOS"]}, "url": "https://apple.example/"},
        {"when": {"language": ["de"]}, "url": "https://example.de/"},
    ]);
    assert_eq!(api.link("flyer").await["rules"], rules);
    person.browser.click("#split summary").await;
    person.fill(&[("#variant-1", "example.com/b"), ("#percent-1", "50")]).await;
    person.is_told("Save the split", "The split is saved.").await;
    person.is_told("Make this the target", "The test is over").await;
}

async fn stats(person: &Person, api: &Client) {
    person.open("/-/links/2/qr").await;
    person.is_told("Count scans apart", "This code holds the alias flyer-qr.").await;
    assert_eq!(api.link("flyer").await["aliases"], json!(["flyer-qr", "poster"]));
    person.open("/-/links/2/stats").await;
    person.browser.press("Share").await;
    person.is_told("Make an address", "The address is made.").await;
    person.has(1, "shares");
    person.is_told("Stop", "Stopped.").await;
}

async fn misses(person: &Person, api: &Client) {
    for key in ["sumer", "sumer", "junk"] {
        api.visit(key).await.is(404);
    }
    within(5, "the misses", async || person.deployment.count("misses") == 2).await;
    person.open("/-/misses").await;
    person.fill(&[("[name=url]", "example.com/summer")]).await;
    person.is_told("Make the link", "sumer is a link now.").await;
    person.is_told("Dismiss", "It is off the list").await;
    api.send("DELETE", "/api/v1/links/sumer?purge=true").await.is(204);
}

async fn webhooks(person: &Person) {
    let receiver = Receiver::started();
    person.open("/-/webhooks").await;
    person.is_told("Turn click events on", "The feed has click events from now on.").await;
    person.fill(&[("#url", &receiver.url)]).await;
    person.browser.click("[name='link.restored']").await;
    person.gets("Add webhook", "h2", "Copy its secret now").await;
    person.has(1, "webhooks");
    person.browser.press("send a test").await;
    person.is_told("Send a test", "Delivered.").await;
    person.is_told("Send again", "Delivered.").await;
    assert_eq!(receiver.requests().len(), 2);
    person.gets("Remove…", "h1", "Remove the webhook to 127.0.0.1?").await;
    person.is_told("Remove the webhook to 127.0.0.1", "The webhook to 127.0.0.1 is removed.").await;
    person.has(0, "deliveries");
}

async fn many_links(person: &Person) {
    let select = async |list| {
        person.open(list).await;
        person.browser.click("[data-select-all]").await;
    };
    select("/-/links").await;
    person.fill(&[("[name=tags]", "print")]).await;
    person.is_told("Add tag", "Tagged 2 links.").await;

    // A second run would add "v2/" once more.
    select("/-/links").await;
    person.gets("Replace…", "h1", "Replace the start").await;
    person.fill(&[("#from", "example.com/"), ("#to", "example.com/v2/")]).await;
    person.gets("Preview", "#preview h2", "This changes 2 links").await;
    person.is_told("Change 2 links", "Changed the target of 2 links.").await;
    person.has(2, "links WHERE url LIKE 'https://example.com/v2/_____'");

    person.open("/-/tags").await;
    person.fill(&[("#from", "print"), ("#to", "paper")]).await;
    person.gets("Rename…", "h1", "Rename “print” to “paper”?").await;
    person.is_told("Rename", "“print” is now “paper” on 2 links.").await;

    select("/-/links").await;
    person.browser.click(".bulk [name=all]").await;
    person.gets("Delete", "h1", "Delete 2 links?").await;
    person.is_told("Delete 2 links", "Deleted 2 links.").await;
    select("/-/links?deleted=true").await;
    person.gets("Purge", "h1", "Purge 2 links?").await;
    person.is_told("Purge 2 links", "Purged 2 links.").await;
    person.has(3, "links WHERE purged");
}

async fn imports(person: &Person) {
    let file = person.deployment.path("links.csv");
    std::fs::write(&file, "key,url\nmenu,example.com/menu\n,example.com/map\n").unwrap();
    person.open("/-/import").await;
    person.browser.choose_file(&file).await;
    person.gets("Preview", "h2", "Preview of links.csv").await;
    person.gets("Import 2 links", "#summary", "Read as a table of links: 2 links imported").await;
    person.has(1, "imports");
    person.browser.press("Undo…").await;
    person.gets("Undo the import", "form [role=status]", "2 links were removed.").await;
}

async fn site_and_users(person: &Person) {
    person.open("/-/site").await;
    person.fill(&[("#name", "Town library")]).await;
    let file = person.deployment.path("logo.png");
    std::fs::write(&file, pictures::logo(64)).unwrap();
    person.browser.choose_file(&file).await;
    person.is_told("Save", "Saved.").await;
    person.has(1, "brand WHERE name = 'Town library' AND logo IS NOT NULL");
    person.browser.click("[name=no_logo]").await;
    person.is_told("Save", "Saved.").await;
    person.has(1, "brand WHERE name = 'Town library' AND logo IS NULL");

    // The buttons below are the first row's, and this name comes before "admin".
    person.open("/-/users").await;
    person.fill(&[("#name", "accounts"), ("#password", PASSWORD)]).await;
    person.is_told("Add user", "accounts is added").await;
    person.is_told("Disable", "accounts is disabled.").await;
    person.is_told("Enable", "accounts is enabled").await;
    person.is_told("Make admin", "accounts is an admin.").await;
    person.is_told("Remove as admin", "accounts is no longer an admin.").await;
    person.browser.click(".rows summary").await;
    person.fill(&[(".rows [name=password]", NEW_PASSWORD)]).await;
    person.is_told("Reset", "accounts has the new password").await;
}

async fn domains_and_blocks(person: &Person) {
    person.open("/-/domains").await;
    person.fill(&[("#host", "go.example")]).await;
    person.browser.click("[value=own]").await;
    person.is_told("Add domain", "go.example is added.").await;
    person.browser.click(".rows summary").await;
    person.fill(&[("#root-1", "example.com")]).await;
    person.is_told("Save", "go.example is saved.").await;
    person.is_told("Remove", "go.example is removed.").await;

    person.open("/-/blocks").await;
    person.fill(&[("#host", "https://spam.example/offer")]).await;
    person.gets("Block", "h1", "Block all of spam.example?").await;
    person.is_told("Block spam.example", "spam.example is blocked").await;
    person.is_told("Unblock", "spam.example is unblocked.").await;
    person.is_told("Turn on", "Anyone who can reach this server can make links.").await;
}

async fn teams(person: &Person, api: &Client) {
    person.open("/-/teams").await;
    person.fill(&[("#name", "crew")]).await;
    person.is_told("Make team", "The team crew is made").await;
    person.fill(&[("#name", "accounts")]).await;
    person.is_told("Add member", "accounts is an editor of the team now.").await;
    person.gets("Remove", "h1", "Remove accounts from the team crew?").await;
    person.has(2, "team_members");
    person.is_told("Remove accounts from the team crew", "accounts is out of the team").await;

    api.create(json!({"url": "spam.example", "key": "offer", "owner": "accounts"})).await;
    person.open("/-/users/2").await;
    person.browser.select("#destination", "team:crew").await;
    person.is_told("Hand over 1 link", "Handed 1 link over to the team crew.").await;
    person.open("/-/links?team=crew").await;
    person.browser.click("[data-select-all]").await;
    person.gets("Move…", "h1", "Move 1 link?").await;
    person.browser.select("#destination", "user:accounts").await;
    person.is_told("Move 1 link", "Moved 1 link.").await;
    person.has(2, "events WHERE kind = 'link_moved'");

    person.open("/-/teams/3").await;
    person.gets("Remove team", "h1", "Remove the team crew?").await;
    person.is_told("Remove the team crew", "The team crew is removed.").await;
}

async fn takedowns(person: &Person, api: &Client) {
    person.open("/offer+").await;
    person.browser.press("Report this link").await;
    person.fill(&[("#reason", "Asks for my PIN")]).await;
    person.is_told("Send the report", "Thank you.").await;
    person.has(1, "abuse_reports");

    person.open("/-/reports").await;
    person.fill(&[("[name=reason]", "Phishing")]).await;
    person.is_told("Ban link", "offer is banned").await;
    api.visit("offer").await.problem(410, "banned");
    person.open("/-/users/2").await;
    person.gets("Lift all these bans…", "h1", "Lift the ban on 1 link?").await;
    person.is_told("Lift the ban on 1 link", "Lifted the ban on 1 link.").await;
    person.fill(&[("#reason", "Spam")]).await;
    person.is_told("Ban user and links", "accounts is disabled. Banned 1 link.").await;
}

async fn logins(person: &Person) {
    person.open("/-/account").await;
    person.fill(&[("#current", PASSWORD), ("#password", NEW_PASSWORD)]).await;
    person.is_told("Change password", "Your password is changed").await;
    person.is_told("Log out", "You are logged out.").await;
    person.fill(&[("#name", "admin"), ("#password", NEW_PASSWORD)]).await;
    person.gets("Log in", "h1", "Links").await;
    person.has(1, "credentials WHERE kind = 'session'");

    person.deployment.sql("DELETE FROM credentials WHERE kind = 'session'");
    person.browser.page.delete_all_cookies().await.unwrap();
    person.fill(&[("#url", "example.com/held")]).await;
    person.gets("Shorten", "h1", "Your login has ended").await;
    person.fill(&[("#login_name", "admin"), ("#login_password", NEW_PASSWORD)]).await;
    person.gets("Log in and send", "#made", "Your short link is ready").await;
    person.is_told("Log out", "You are logged out.").await;

    person.open("/").await;
    person.fill(&[("#url", "example.com/anonymous"), ("#key", "mine")]).await;
    person.gets("Shorten", "#made", "Your short link is ready").await;
}

async fn visits(person: &Person, api: &Client) {
    let destination = Destination::start();
    for (path, password, max_clicks) in [
        ("/once", Some(PASSWORD), Some(1)),
        ("/ticket+", None, Some(1)),
        ("/members", Some(PASSWORD), None),
    ] {
        let key = path.trim_matches(['/', '+']);
        let url = &destination.url;
        api.create(json!({"url": url, "key": key, "password": password, "max_clicks": max_clicks}))
            .await;
        person.open(path).await;
        if let Some(password) = password {
            person.fill(&[("#password", password)]).await;
        }
        person.gets("Go on", "h1", "Arrived").await;
        within(5, "the click", async || api.link(key).await["clicks"] != 0).await;
    }
    for key in ["once", "ticket", "members"] {
        assert_eq!(api.link(key).await["clicks"], 1, "{key}");
    }
    api.visit("once").await.problem(410, "used_up");
}
