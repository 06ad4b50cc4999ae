//! The pages in Chromium, as people use them.

use crate::harness::browser::Browser;
use crate::harness::destination::Destination;
use crate::harness::{Deployment, PASSWORD, json, within};

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_form_works_with_and_without_javascript() {
    let (browser, destination) = (Browser::start().await, Destination::start());
    for (deployment, has_script) in [
        (Deployment::sqlite(), true),
        (Deployment::postgres(), true),
        (Deployment::sqlite(), false),
    ] {
        let node = deployment.start(&[]);
        browser.allow_script(has_script).await;
        browser.open(&node.url).await;
        browser.submit("#url:focus", "not a link").await;
        assert!(browser.text("#url-note").await.contains("not a URL"));
        assert_eq!(browser.value("#url:focus").await, "not a link");

        browser.submit("#url", &format!("{}/long?a=1", destination.url)).await;
        let short = browser.find("#short-url").await.attr("href").await.unwrap().unwrap();
        assert!(browser.find(".qr svg").await.is_displayed().await.unwrap());
        let copy = browser.find("[data-copy]").await;
        assert_eq!(copy.is_displayed().await.unwrap(), has_script);
        if has_script {
            copy.click().await.unwrap();
            within(5, "the copy", async || copy.text().await.unwrap() == "Copied").await;
            browser.fill("#url", "\u{e009}v").await;
            assert_eq!(browser.value("#url").await, short);
        }
        browser.open(&short).await;
        assert_eq!(browser.url().await, format!("{}/long?a=1", destination.url));
    }
    assert_eq!(browser.complaints().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn from_first_start_to_an_edit_that_the_same_browser_follows() {
    let (browser, destination) = (Browser::start().await, Destination::start());
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    browser
        .devtools("Emulation.setTimezoneOverride", json!({"timezoneId": "Pacific/Auckland"}))
        .await;
    browser.open(&format!("{}{}", node.url, node.setup_path.as_ref().unwrap())).await;
    browser.fill("#name", "admin").await;
    browser.submit("#password", PASSWORD).await;
    assert_eq!(browser.text(".empty h2").await, "No links yet");

    browser.press("Options").await;
    browser.fill("#url", &format!("{}/first", destination.url)).await;
    browser.submit("#key", "poster").await;
    let arrives_at = async |path| {
        browser.open(&format!("{}/poster", node.url)).await;
        assert_eq!(browser.url().await, format!("{}{path}", destination.url));
        browser.open(&format!("{}/-/links/1", node.url)).await;
    };
    arrives_at("/first").await;
    browser.submit("#url", &format!("{}/second", destination.url)).await;
    assert_eq!(browser.text(".notice").await, "Saved.");
    arrives_at("/second").await;
    browser.press("Use again").await;
    arrives_at("/first").await;
    node.send("HEAD", "/poster").await.is(301);

    browser.press("Clicks").await;
    within(3, "the clicks", async || {
        browser.page.refresh().await.unwrap();
        browser.text("#clicks").await == "3"
    })
    .await;
    assert!(browser.text(".chart").await.contains("Pacific/Auckland"));
    browser.script("document.querySelector('.bar[tabindex=\"0\"]').focus()").await;
    assert!(browser.find(".bar:focus .value").await.is_displayed().await.unwrap());

    browser.press("Links").await;
    browser.click("[data-select-all]").await;
    browser.submit("[name=tags]", "print").await;
    assert_eq!(browser.text(".badge.tag").await, "print");
    assert_eq!(browser.complaints().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_target_of_a_password_link_never_sees_the_password() {
    let (browser, destination) = (Browser::start().await, Destination::start());
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let url = format!("{}/members", destination.url);
    let key =
        node.create(json!({"url": url, "password": "swordfish", "redirect_status": 307})).await;
    browser.open(&format!("{}/{key}", node.url)).await;
    browser.submit("#password", "trout").await;
    assert_eq!(browser.text("#password-note").await, "That is not the password.");
    browser.submit("#password", "swordfish").await;
    assert_eq!((browser.url().await, browser.text("h1").await), (url, "Arrived".into()));

    let requests = destination.requests.lock().unwrap();
    assert!(requests[0].starts_with("GET /members "), "{requests:?}");
    let is_clean = |head: &String| {
        head.starts_with("GET ") && !head.contains("swordfish") && !head.contains("Content-Length")
    };
    assert!(requests.iter().all(is_clean), "{requests:?}");
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_reload_makes_no_second_token() {
    let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
    let node = deployment.start(&[]);
    deployment.user("user");
    browser.log_in(&node.url, "user").await;
    browser.open(&format!("{}/-/tokens", node.url)).await;
    browser.submit("#name", "Newsletter").await;
    browser.find("#token").await;
    browser.page.refresh().await.unwrap();
    assert_eq!(browser.texts("#token").await, [""; 0]);
    assert_eq!(deployment.count("credentials WHERE name = 'Newsletter'"), 1);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_click_on_a_prefetched_link_is_counted() {
    let browser = Browser::start().await;
    let destination = Destination::start();
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let key = admin.create(json!({"url": format!("{}/landing", destination.url)})).await;
    let short_url = format!("{}/{key}", node.url);

    browser.open(&destination.url).await;
    let rules = json!({"prefetch": [{"urls": [short_url]}]});
    let add_link_and_rules = format!(
        "document.body.innerHTML = '<a href=\"{short_url}\">Go</a>';
         const rules = document.createElement('script');
         rules.type = 'speculationrules';
         rules.textContent = '{rules}';
         document.head.append(rules);"
    );
    browser.script(&add_link_and_rules).await;
    let declined = async || admin.metric("prefetches_declined_total").await;
    within(10, "the prefetch", async || declined().await == 1.0).await;

    browser.press("Go").await;
    assert_eq!(browser.url().await, format!("{}/landing", destination.url));
    within(10, "the click", async || admin.link(&key).await["clicks"] == 1).await;
}
