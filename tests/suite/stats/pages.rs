//! The stats page: its ranges and comparison, and its filters in Chromium.

use jiff::{Timestamp, ToSpan};

use super::{IPHONE, await_clicks, import, report, start};
use crate::harness::browser::Browser;
use crate::harness::{Deployment, json, within};

#[tokio::test]
#[ignore = "needs libfaketime: tests/run"]
async fn a_steady_link_shows_no_trend_while_its_range_is_not_over() {
    let mut deployment = Deployment::sqlite();
    deployment.set_clock("2026-05-20 17:05:00");
    let token = deployment.user("user");
    let now: Timestamp = "2026-05-20T17:00:00Z".parse().unwrap();
    let hours: Vec<_> =
        (0..70 * 24).map(|ago| json!({"at": now - ago.hours(), "clicks": 1})).collect();
    import(
        &deployment,
        [json!({"key": "k", "url": "https://example.com/", "click_history": hours})],
    );
    let node = start(&deployment);
    let user = node.token(&token).login("user").await;

    for range in [
        "range=24h",
        "range=7d",
        "",
        "from=2026-05-20",
        "from=2026-05-18&to=2026-05-24",
        "from=2026-05-01&to=2026-05-07",
    ] {
        let page = user.get(&format!("/-/links/1/stats?{range}")).await.is(200);
        assert_eq!(page.between("id=\"trend\"><span class=\"up\">", "<"), "+0%", "{range}");
    }
    let today = user
        .get("/-/stats?from=2026-05-20&to=2026-05-20")
        .await
        .says("Wed 20 May, 17:00: 1 click, 1 before");
    today.says("Wed 20 May, 18:00: 0 clicks, 0 before");
    assert_eq!(report(&user, "stats?from=2026-05-20&to=2026-05-21").await["previous_clicks"], 24);
    assert!(
        !user.get("/-/stats?from=2026-06-01&to=2026-06-07").await.text.contains("period before")
    );
    user.get("/-/stats?from=2026-05-18&to=2026-05-19")
        .await
        .says(">Mon 18 May</text>")
        .says(">Tue 19 May</text>");

    let reversed = user.get("/-/stats?from=2026-05-20&to=2026-05-01&format=csv").await.is(400);
    assert_eq!(
        reversed
            .says("The last day is before the first. Nothing was downloaded.")
            .header("content-disposition"),
        ""
    );
    for range in ["from=1970-01-01&to=2998-12-31", "from=2500-01-01&to=2998-12-31", "to=2998-12-31"]
    {
        let page = user.get(&format!("/-/stats?{range}")).await.is(200);
        assert!(page.text.len() < 100_000, "{range}: {}", page.text.len());
    }
}

#[tokio::test]
#[ignore = "needs libfaketime: tests/run"]
async fn a_click_under_a_wrong_clock_counts_without_stretching_all_time() {
    let mut deployment = Deployment::sqlite();
    deployment.set_clock("2026-05-18 12:00:00");
    let node = start(&deployment);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create(json!({"url": "example.com", "key": "k"})).await;
    for time in ["2026-05-18 12:00:00", "1970-01-01 00:20:00", "2026-05-20 12:00:00"] {
        deployment.set_clock(time);
        node.visit("k").await.is(301);
    }
    await_clicks(&user, "stats", 3).await;
    for page in ["/-/stats", "/-/links/1/stats"] {
        let page = user.get(&format!("{page}?range=all")).await.says("18 May 2026 to 20 May 2026");
        page.says("Mon 18 May 2026: 2 clicks").says("id=\"clicks\">3<");
    }
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn rows_become_filters_and_the_page_keeps_itself_fresh() {
    let deployment = Deployment::sqlite();
    let node = start(&deployment);
    let user = node.token(&deployment.user("user"));
    user.create(
        json!({"url": "example.com", "key": "sale", "title": "Spring sale", "tags": ["print"]}),
    )
    .await;
    let from = |host: &str, country| {
        node.with("referer", &format!("https://{host}/")).with("country", country)
    };
    let instagram = from("l.instagram.com", "NP");
    for visitor in [
        &instagram,
        &instagram.with("user-agent", IPHONE),
        &from("instagram.com", "DE"),
        &from("t.co", "DE"),
    ] {
        visitor.visit("sale").await.is(301);
    }
    await_clicks(&user, "stats", 4).await;

    let browser = Browser::start().await;
    browser.log_in(&node.url, "user").await;
    browser.open(&format!("{}/-/stats?tag=print", node.url)).await;
    let follow = async |css: &str, clicks: &str| {
        let before = browser.url().await;
        browser.click(css).await;
        within(10, "the next page", async || browser.url().await != before).await;
        assert_eq!(browser.text("#clicks").await, clicks, "{css}");
    };
    follow("#by-source a.share", "3").await;
    assert_eq!(browser.texts("#by-country .share bdi").await, ["Nepal", "Germany"]);
    assert_eq!(browser.texts("#by-country .percent").await, ["67%", "33%"]);
    assert_eq!(
        browser
            .script("return document.querySelector('#by-country rect').getAttribute('width')")
            .await,
        "100.0%"
    );
    follow(".map .shade-4[href*=DE]", "1").await;
    follow(".chip[href*=source]", "3").await;
    follow("#by-country a.share", "2").await;
    browser.press("7 days").await;
    browser.press("Show").await;
    follow("#by-link a.share", "2").await;
    assert!(browser.url().await.ends_with("/-/links/1/stats?range=7d&country=NP&source=Instagram"));
    assert_eq!(browser.texts(".chip bdi").await, ["Nepal", "Instagram"]);

    browser.click(".beneath summary").await;
    instagram.visit("sale").await.is(301);
    let shown = async |id| {
        browser.script(&format!("return document.getElementById('{id}').textContent")).await
    };
    within(30, "the refresh", async || shown("clicks").await == "3").await;
    assert_eq!(shown("all-clicks").await, "5 clicks in all");
    assert_eq!(browser.texts(".beneath[open] .share bdi").await, ["l.instagram.com"]);
    assert_eq!(browser.texts("#by-country .share bdi").await, ["Nepal"]);
    assert_eq!(browser.script("return document.activeElement.tagName").await, "SUMMARY");
    browser.page.delete_all_cookies().await.unwrap();
    within(40, "the notice", async || browser.text("#outdated").await.contains("no longer")).await;
    assert_eq!(browser.complaints().await, [""; 0]);
}
