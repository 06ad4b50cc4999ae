//! Pages that are out of date: after Back, in an older tab, and after the login has ended or changed.

use crate::harness::browser::Browser;
use crate::harness::{Client, Deployment, Node, PASSWORD, json, within};

struct Desk {
    browser: Browser,
    /// The logged-in user, by their token.
    api: Client,
    node: Node,
    deployment: Deployment,
}

impl Desk {
    /// Logged in, with the links `k1` to `k4`.
    async fn start() -> Self {
        let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
        let node = deployment.start(&[]);
        let api = node.token(&deployment.user("user"));
        for n in 1..=4 {
            api.create(json!({"url": "example.com", "key": format!("k{n}"), "tags": ["old"]}))
                .await;
        }
        browser.log_in(&node.url, "user").await;
        Self { browser, api, node, deployment }
    }

    async fn open(&self, path: &str) {
        self.browser.open(&format!("{}{path}", self.node.url)).await;
    }

    async fn log_out_elsewhere(&self) {
        self.browser.in_another_tab(async || self.log_out().await).await;
    }

    async fn log_out(&self) {
        self.open("/-/links").await;
        self.browser.click(".menu summary").await;
        self.browser.press("Log out").await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn back_never_ticks_another_link() {
    for has_script in [true, false] {
        let desk = Desk::start().await;
        let browser = &desk.browser;
        browser.allow_script(has_script).await;
        desk.open("/-/links").await;
        browser.click(".links [value='4']").await;
        browser.click(".links [value='3']").await;
        browser.press("Delete").await;
        browser.press("Delete 2 links").await;
        assert_eq!(browser.text("#notice").await, "Deleted 2 links.");
        browser.script("history.go(-2)").await;
        let is_back = async || browser.texts("#notice, #count").await.len() == 1;
        within(5, "the list", is_back).await;
        assert_eq!(browser.texts("#count").await, ["2 links"]);
        assert_eq!(browser.texts(".links :checked").await, [""; 0]);
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn after_back_the_tag_menu_says_what_the_page_shows() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    for (page, button) in [("/-/links", "Search"), ("/-/stats", "Show")] {
        desk.open(page).await;
        browser.script("document.querySelector('[name=tag]').value = 'old'").await;
        browser.press(button).await;
        assert!(browser.url().await.contains("tag=old"));
        browser.page.back().await.unwrap();
        within(5, page, async || browser.texts("[name=tag] :checked").await == ["All tags"]).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn reload_and_back_show_an_anonymous_maker_their_link_again() {
    let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
    let node = deployment.start(&[]);
    browser.open(&node.url).await;
    browser.click("summary").await;
    browser.fill("#password", "swordfish").await;
    browser.submit("#url", "example.com/private").await;
    let made = browser.text("#short-url").await;
    browser.page.refresh().await.unwrap();
    assert_eq!(browser.text("#short-url").await, made);
    browser.press("Log in").await;
    browser.page.back().await.unwrap();
    assert_eq!(browser.text("#short-url").await, made);
    assert_eq!(deployment.count("links"), 1);

    // Anyone can write that page's address, so it keeps the secret.
    let page = node.get(&browser.url().await.replace(&node.url, "")).await.says(&made);
    assert!(!page.text.contains("example.com/private"));
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn an_older_tab_merges_its_lists_and_says_where_the_link_has_changed() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    let edit_elsewhere = async |fields: &[(&str, &str)]| {
        let edit = async || {
            desk.open("/-/links/1").await;
            for (css, text) in fields {
                browser.fill(css, text).await;
            }
            browser.press("Save changes").await;
        };
        browser.in_another_tab(edit).await;
    };
    desk.open("/-/links/1").await;
    edit_elsewhere(&[("#key", "renamed"), ("#tags", "old, theirs")]).await;
    browser.fill("#tags", "mine").await;
    browser.submit("#aliases", "extra").await;
    let link = desk.api.link("k1").await;
    assert_eq!(link["key"], "renamed");
    assert_eq!(link["aliases"], json!(["extra", "k1"]));
    assert_eq!(link["tags"], json!(["mine", "theirs"]));
    desk.node.visit("k1").await.is(301);

    edit_elsewhere(&[("#title", "Theirs")]).await;
    browser.submit("#title", "Mine").await;
    assert!(browser.text("#title-note").await.contains("This field is now “Theirs”"));
    assert_eq!(desk.api.link("k1").await["title"], "Theirs");
    browser.press("Save changes").await;
    assert_eq!(desk.api.link("k1").await["title"], "Mine");

    // After a clash, the value that the page first showed is a change like any other.
    edit_elsewhere(&[("#title", "Theirs")]).await;
    browser.submit("#title", "Another").await;
    browser.submit("#title", "Mine").await;
    assert_eq!(desk.api.link("k1").await["title"], "Mine");

    desk.api.send("DELETE", "/api/v1/links/k1").await.is(204);
    browser.submit("#title", "Typed after the delete").await;
    browser.submit("#url", "no link").await;
    desk.node.visit("k1").await.problem(410, "deleted");
    browser.fill("#url", "example.com").await;
    browser.press("Restore and save").await;
    assert_eq!(desk.api.link("k1").await["title"], "Typed after the delete");
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_form_outlasts_the_end_of_its_login() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    desk.open("/-/links/1").await;
    desk.log_out_elsewhere().await;
    browser.submit("#title", "Typed with care").await;
    assert_eq!(browser.text("h1").await, "Your login has ended");
    browser.fill("#login_name", "user").await;
    browser.submit("#login_password", "a wrong one").await;
    assert!(browser.text("form").await.contains("Typed with care"));
    assert_eq!(desk.api.link("k1").await["title"], json!(null));
    browser.submit("#login_password", PASSWORD).await;
    assert_eq!(browser.text("#notice").await, "Saved.");
    assert_eq!(desk.api.link("k1").await["title"], "Typed with care");

    desk.log_out_elsewhere().await;
    browser.click(".menu summary").await;
    browser.press("Log out").await;
    assert_eq!(browser.text("#notice").await, "You are logged out.");
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_download_after_the_login_has_ended_saves_no_page() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    let folder = desk.deployment.path("downloads");
    std::fs::create_dir(&folder).unwrap();
    let behaviour = json!({"behavior": "allow", "downloadPath": folder});
    browser.devtools("Browser.setDownloadBehavior", behaviour).await;
    for (page, button) in
        [("/-/export", "Download CSV"), ("/-/stats", "CSV"), ("/-/links/1/qr", "Download PNG")]
    {
        desk.open(page).await;
        desk.log_out_elsewhere().await;
        browser.press(button).await;
        assert!(browser.text("#notice").await.contains("nothing was downloaded"));
        browser.fill("#name", "user").await;
        browser.submit("#password", PASSWORD).await;
        assert!(browser.url().await.contains(page));
    }
    browser.click("[name=format][value=png]").await;
    let saved = || std::fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name());
    within(10, "the download", async || saved().eq(["k1.png"])).await;
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_form_from_an_earlier_login_asks_whose_it_is() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    let other = desk.node.token(&desk.deployment.user("other"));
    let become_user = async |name| {
        let switch = async || {
            desk.log_out().await;
            browser.log_in(&desk.node.url, name).await;
        };
        browser.in_another_tab(switch).await;
    };
    desk.open("/-/new").await;
    become_user("other").await;
    browser.fill("#key", "whose").await;
    browser.submit("#url", "example.com").await;
    assert_eq!(browser.text("h1").await, "Your login has changed");
    desk.node.visit("whose").await.is(404);
    browser.press("Send it as other").await;
    assert_eq!(other.keys("").await, ["whose"]);

    become_user("user").await;
    browser.click(".menu summary").await;
    browser.press("Log out").await;
    assert_eq!(browser.text("#notice").await, "You are logged out.");
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_campaign_field_of_an_older_tab_goes_into_the_mended_target() {
    for has_script in [true, false] {
        let desk = Desk::start().await;
        let browser = &desk.browser;
        browser.allow_script(has_script).await;
        let retarget = async |url: &str| desk.api.patch("k1", json!({"url": url})).await.is(200);
        let target = async || desk.api.link("k1").await["url"].clone();
        retarget("https://example.com/sprnig?utm_source=mail").await;
        desk.open("/-/links/1").await;
        retarget("https://example.com/spring?utm_source=news").await;
        browser.submit("#utm_medium", "email").await;
        assert_eq!(target().await, "https://example.com/spring?utm_source=news&utm_medium=email");

        // The same parameter, and the rest of the target, are not merged.
        for (field, mine) in [("#utm_source", "mine"), ("#url", "https://example.com/mine")] {
            desk.open("/-/links/1").await;
            let theirs = format!("https://example.com/spring?utm_source={}", &field[1..]);
            retarget(&theirs).await;
            browser.fill(field, mine).await;
            browser.press("Save changes").await;
            assert!(browser.text("#url-note").await.contains("Nothing is saved"));
            assert_eq!(target().await, theirs);
            browser.press("Save changes").await;
            assert!(target().await.as_str().unwrap().contains("mine"));
        }
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn back_comes_to_the_options_form_again() {
    let desk = Desk::start().await;
    let browser = &desk.browser;
    let url = "https://example.com/?a=1&b=%20#c";
    desk.open("/-/links").await;
    browser.fill("#url", url).await;
    browser.press("Options").await;
    browser.press("Stats").await;
    browser.page.back().await.unwrap();
    within(5, "the form", async || browser.texts("h1").await == ["New link"]).await;
    assert_eq!(browser.value("#url").await, url);

    let long = format!("https://example.com/{}", "a".repeat(4000));
    let user = desk.node.login("user").await;
    user.form("/", &[("url", &long), ("more", "1")]).await.is(200).says(&long);
}
