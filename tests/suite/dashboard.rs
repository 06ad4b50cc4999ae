//! The list and the editor in Chromium.

use crate::harness::browser::Browser;
use crate::harness::{Client, Deployment, Node, PASSWORD, json};

async fn start() -> (Browser, Client, Node, Deployment) {
    let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("admin-with-a-rather-long-name"));
    browser.log_in(&node.url, "admin-with-a-rather-long-name").await;
    (browser, api, node, deployment)
}

/// How many of the elements that `css` selects are wholly on the screen.
async fn in_view(browser: &Browser, css: &str) -> u64 {
    let script = format!(
        "const boxes = [...document.querySelectorAll('{css}')].map(e => e.getBoundingClientRect());
         return boxes.filter(box => box.height && box.top >= 0 && box.bottom <= innerHeight).length"
    );
    browser.script(&script).await.as_u64().unwrap()
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_screen_holds_many_links_and_the_main_buttons_stay_in_view() {
    let (browser, api, node, _deployment) = start().await;
    let url = format!("https://example.com/{}", "long/".repeat(40));
    let link =
        json!({"url": url, "title": "Spring sale", "tags": ["print", "spring"], "max_clicks": 50});
    api.create_all(vec![link; 60]).await;
    for (width, height, least) in [(1280, 800, 10), (390, 664, 5)] {
        browser.resize(width, height).await;
        browser.open(&node.url).await;
        assert!(in_view(&browser, ".links > li").await >= least, "at {width}");
        let header = browser.find("header").await.rectangle().await.unwrap();
        assert!(header.3 < 70.0, "the frame has more than one row at {width}");

        browser.click(".links input").await;
        assert_eq!(in_view(&browser, ".bulk").await, 1, "at {width}");
        browser.open(&format!("{}/-/links/1", node.url)).await;
        assert_eq!(in_view(&browser, ".save-bar").await, 1, "at {width}");
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_keyboard_makes_copies_and_finds_a_link() {
    let (browser, api, node, _deployment) = start().await;
    api.create(json!({"url": "example.com/other"})).await;
    let press =
        async |key| browser.page.active_element().await.unwrap().send_keys(key).await.unwrap();
    browser.open(&format!("{}/-/stats", node.url)).await;
    press("n").await;
    browser.find("#url:focus").await;

    browser.open(&node.url).await;
    browser.submit("#url:focus", "example.com/new").await;
    assert!(browser.text(".links > .new").await.contains("example.com/new"));
    press("\u{e007}").await;
    browser.find(".copied").await;
    press("/").await;
    browser.submit("#q:focus", "\u{e009}v\u{e000}").await;
    assert_eq!(browser.texts(".links .target").await, ["https://example.com/new"]);

    browser.click("[title=Edit]").await;
    browser.find("[data-back]").await;
    browser.press("Back to the list").await;
    assert_eq!(browser.texts(".links .target").await, ["https://example.com/new"]);

    browser.click("[title=Duplicate]").await;
    browser.find("[name=copy]").await;
    browser.press("Make the link").await;
    assert_eq!(api.keys("url=https://example.com/new").await.len(), 2);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_campaign_fields_change_their_parameters_and_no_other_byte() {
    let (browser, api, node, _deployment) = start().await;
    let before = "https://example.com/a%2fb?x=1+2&utm_source=old&&utm_term=gone&y#top?z";
    let after = "https://example.com/a%2fb?x=1+2&utm_source=caf%C3%A9%27s%20%26%20co&&y&utm_medium=qr#top?z";
    for (id, has_script) in [(1, true), (2, false)] {
        let key = api.create(json!({"url": before, "title": "t"})).await;
        browser.allow_script(has_script).await;
        browser.open(&format!("{}/-/links/{id}", node.url)).await;
        assert_eq!(browser.value("#utm_source").await, "old");
        browser.find("#utm_source").await.send_keys("\u{e009}a\u{e000}café's & co").await.unwrap();
        browser.find("#utm_term").await.send_keys("\u{e009}a\u{e000}\u{e003}").await.unwrap();
        browser.fill("#utm_medium", "qr").await;
        assert_eq!(browser.value("#url").await, if has_script { after } else { before });
        browser.press("Save changes").await;
        assert_eq!(api.link(&key).await["url"], after);
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn tags_are_completed_and_a_new_password_can_be_shown() {
    let (browser, api, node, _deployment) = start().await;
    api.create(json!({"url": "example.com", "tags": ["print", "spring"]})).await;
    browser.open(&format!("{}/-/new", node.url)).await;
    browser.fill("#tags", "print, s").await;
    let offered = browser.script("return [...tags.list.options].map(option => option.value)").await;
    assert_eq!(offered, json!(["print, spring"]));

    browser.open(&format!("{}/-/account", node.url)).await;
    browser.fill("#password", PASSWORD).await;
    browser.click("[data-reveal]").await;
    assert_eq!(browser.value("#password[type=text]").await, PASSWORD);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_anonymous_form_reads_times_in_the_browsers_zone() {
    let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
    let node = deployment.start(&[]);
    browser.devtools("Emulation.setTimezoneOverride", json!({"timezoneId": "Asia/Tokyo"})).await;
    browser.open(&node.url).await;
    browser.click("summary").await;
    assert_eq!(browser.text("#expires_at-note").await, "In Asia/Tokyo time.");
    browser.script("expires_at.value = '2999-01-01T12:00'").await;
    browser.fill("#key", "k").await;
    browser.submit("#url", "example.com").await;
    let admin = node.token(&deployment.user("admin"));
    assert_eq!(admin.link("k").await["expires_at"], "2999-01-01T03:00:00Z");
}
