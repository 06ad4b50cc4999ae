//! Shortening from a browser, a phone and ShareX.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::harness::browser::Browser;
use crate::harness::destination::Destination;
use crate::harness::process::free_port;
use crate::harness::{Deployment, PASSWORD, Reply, Value, json, within};

#[tokio::test]
async fn an_address_fills_in_the_form_and_makes_nothing() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("writer");
    let query = "url=https%3A%2F%2Fexample.com%2F%3Fa%3D1&title=%22%3E%3Cb%3E%0AMenu&key=menu";
    for user in [&node.login("writer").await, &node] {
        let page = user.get(&format!("/-/new?{query}")).await.is(200);
        page.says(r#"value="https://example.com/?a=1""#)
            .says(r#"value="menu""#)
            .says(r#"value="&#34;&#62;&#60;b&#62; Menu""#);
    }
    let shared = node.get("/-/new?url=&text=Look+at+this%0Ahttps://example.com/x.+Now").await;
    let login = shared
        .says(r#"value="https://example.com/x""#)
        .between(r#"href="/-/login?"#, "\"")
        .to_owned();
    let back = node.login("writer").await.get(&format!("/-/login?{login}")).await.is(303);
    assert_eq!(
        back.header("location"),
        "/-/new?url=&text=Look+at+this%0Ahttps://example.com/x.+Now"
    );
    let of_team = node.get("/-/new?team=crew&url=example.com").await.is(303);
    assert!(of_team.header("location").starts_with("/-/login?next="));
    assert_eq!(deployment.count("links"), 0);
}

#[tokio::test]
async fn the_sharex_file_makes_links_and_can_do_nothing_else() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("writer");
    let writer = node.login("writer").await;
    let tools = writer.get("/-/tools").await.is(200);
    let form = [
        ("action", "add"),
        ("name", tools.field("name")),
        ("scope_create", tools.field("scope_create")),
    ];
    let page = writer.form("/-/tokens", &form).await.is(200);
    let file = BASE64_STANDARD.decode(page.between("base64,", "\"")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();

    let sharex = node
        .with("authorization", &text(&file["Headers"]["Authorization"]))
        .with("content-type", "application/json");
    let path = text(&file["RequestURL"]).replace(&node.url, "");
    for (input, answer, status) in [("example.com", "URL", 201), ("no link", "ErrorMessage", 400)] {
        let request = sharex.request(&text(&file["RequestMethod"]), &path);
        let reply =
            Reply::to(request.body(text(&file["Data"]).replace("{input}", input))).await.is(status);
        assert!(
            reply.json()[text(&file[answer]).trim_start_matches("{json:").trim_end_matches('}')]
                .is_string()
        );
    }
    sharex.get("/api/v1/links").await.is(403);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn the_bookmarklet_fills_in_the_form_through_a_login() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("writer");
    deployment.team("büro", &[("writer", "editor")]);
    let node = deployment.start(&["--anonymous=false"]);
    let browser = Browser::start().await;
    browser.log_in(&node.url, "writer").await;
    browser.open(&format!("{}/-/tools?team=büro", node.url)).await;
    let bookmarklet = browser.find("#bookmarklet").await.prop("href").await.unwrap().unwrap();
    browser.page.delete_all_cookies().await.unwrap();

    let url = format!("{}/menu?day=4&format=a+b%20c#soup", Destination::start().url);
    browser.open(&url).await;
    // A driver cannot press a bookmark, but a link with the same address runs the same way.
    let add_link = "document.title = 'Café & “bar”';
        document.body.append(Object.assign(document.createElement('a'), {href: arguments[0], text: 'Go'}))";
    browser.page.execute(add_link, vec![json!(bookmarklet)]).await.unwrap();
    let first_tab = browser.page.window().await.unwrap();
    browser.click("a").await;
    within(10, "a new tab", async || browser.page.windows().await.unwrap().len() == 2).await;
    assert_eq!(browser.url().await, url);
    let tabs = browser.page.windows().await.unwrap();
    browser
        .page
        .switch_to_window(tabs.into_iter().find(|tab| *tab != first_tab).unwrap())
        .await
        .unwrap();

    browser.fill("#name", "writer").await;
    browser.submit("#password", PASSWORD).await;
    browser.press("Shorten").await;
    let made = &node.token(&token).get("/api/v1/links?team=büro").await.json()["links"][0];
    assert_eq!((&made["url"], &made["title"]), (&json!(url), &json!("Café & “bar”")));
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn chromium_can_install_the_site_and_its_share_target_fills_in_the_form() {
    let deployment = Deployment::sqlite();
    let listen = format!("127.0.0.1:{}", free_port());
    let base = format!("http://{listen}/go");
    let node = deployment.start(&["--listen", &listen, "--base-url", &base]);
    let browser = Browser::start().await;
    deployment.user("writer");
    browser.log_in(&base, "writer").await;
    let manifest = browser.devtools("Page.getAppManifest", json!({})).await;
    assert_eq!(manifest["errors"], json!([]));
    let errors = browser.devtools("Page.getInstallabilityErrors", json!({})).await;
    assert_eq!(errors["installabilityErrors"], json!([]));
    assert_eq!(browser.complaints().await, [""; 0]);

    let manifest: Value = serde_json::from_str(manifest["data"].as_str().unwrap()).unwrap();
    let target = &manifest["share_target"];
    let shared = format!("{}?{}=https://example.com/x", target["action"], target["params"]["text"])
        .replace('"', "");
    browser.open(&format!("{}{shared}", node.url)).await;
    assert_eq!(browser.value("#url").await, "https://example.com/x");
    for icon in manifest["icons"].as_array().unwrap() {
        assert_eq!(
            node.get(icon["src"].as_str().unwrap()).await.is(200).header("content-type"),
            icon["type"]
        );
    }
}
