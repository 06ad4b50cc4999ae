//! Teams in the pages, in Chromium.

use crate::harness::browser::Browser;
use crate::harness::{Deployment, json};

#[tokio::test]
async fn someone_without_a_team_sees_nothing_of_teams() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create(json!({"url": "example.com"})).await;
    for path in ["/-/links", "/-/new", "/-/links/1", "/-/links/1/stats", "/-/stats"] {
        let page = user.get(path).await.is(200).text;
        let shown = page.split('<').filter_map(|part| Some(part.split_once('>')?.1));
        let shown = shown.collect::<String>().to_lowercase();
        assert!(shown.contains("settings"), "{path}");
        for word in ["team", "move link", "move…", "ban link", "ban…"] {
            assert!(!shown.contains(word), "{word} on {path}");
        }
    }
}

#[tokio::test]
async fn a_teams_own_page_leads_to_its_links() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("admin");
    deployment.user("user");
    deployment.team("crew", &[("user", "viewer")]);
    for name in ["user", "admin"] {
        let page = node.login(name).await.get("/-/teams/3").await.is(200);
        page.says("/-/import?team=crew").says("/-/export?team=crew");
    }
}

#[tokio::test]
async fn an_admins_import_says_who_gets_the_links() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("admin");
    deployment.team("crew", &[]);
    let admin = node.login("admin").await;
    admin
        .get("/-/import")
        .await
        .says("become your own, unless the file names an owner who is here");
    let for_team = admin.get("/-/import?team=crew").await.says("the team crew");
    assert!(!for_team.text.contains("become your own"));
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn each_tab_keeps_the_team_that_it_was_switched_to() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("user"));
    deployment.team("crew", &[("user", "owner")]);
    let browser = Browser::start().await;
    browser.log_in(&node.url, "user").await;
    assert_eq!(browser.text(".switch summary").await, "Your own links");

    browser.click(".switch summary").await;
    browser.press("crew").await;
    browser
        .in_another_tab(async || {
            browser.open(&format!("{}/-/links", node.url)).await;
            browser.submit("#url", "example.com/own").await;
        })
        .await;
    browser.submit("#url", "example.com/shared").await;
    assert_eq!(browser.text(".whose").await, "The links of the team crew");
    assert_eq!(api.keys("team=crew&q=shared").await, api.keys("team=crew").await);
    assert_eq!((api.keys("team=crew").await.len(), api.keys("q=own").await.len()), (1, 1));

    browser.submit("#q", "own").await;
    assert!(browser.text(".empty").await.contains("among the links of the team crew"));
    browser.press("Stats").await;
    assert!(browser.text("main").await.contains("the team crew"));
    for page in ["import", "export", "tags", "activity"] {
        browser.press("Settings").await;
        let address = browser.find(&format!("main a[href^='/-/{page}']")).await.attr("href").await;
        browser.open(&format!("{}{}", node.url, address.unwrap().unwrap())).await;
        assert!(browser.text("main").await.contains("the team crew"), "{page}");
    }
    assert_eq!(browser.complaints().await, [""; 0]);
}

#[tokio::test]
async fn an_empty_page_of_ones_own_leads_to_the_same_of_a_team() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("user");
    deployment.team("crew", &[("user", "editor")]);
    let user = node.login("user").await;
    for (page, address) in [
        ("/-/links", "/-/links?team=crew"),
        ("/-/links?q=spring", "/-/links?q=spring&#38;team=crew"),
        ("/-/stats?tag=spring", "tag=spring&#38;team=crew"),
    ] {
        let page = user.get(page).await.is(200);
        assert!(page.between("in-teams", "</div>").contains(address), "{}", page.text);
    }
    assert!(!user.get("/-/links?team=crew").await.is(200).text.contains("in-teams"));
}

#[tokio::test]
async fn sharing_a_tag_warns_of_the_links_that_it_leaves_out() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let token = deployment.user("admin");
    deployment.team("crew", &[("admin", "owner")]);
    let admin = node.token(&token).login("admin").await;
    let (own, teams) = ("/-/shares?tag=spring", "/-/shares?tag=spring&team=crew");
    admin.get(teams).await.says("none of the links of the team crew has this tag");

    admin.create(json!({"url": "example.com", "tags": ["spring"], "team": "crew"})).await;
    let page = admin.get(own).await.says("This share would be empty");
    assert!(page.between("in-teams", "</div>").contains("/-/shares?tag=spring&#38;team=crew"));
    admin.create(json!({"url": "example.com", "tags": ["spring"]})).await;
    admin.get(own).await.says("This share would have only 1 link");
    assert!(!admin.get(teams).await.is(200).text.contains("This share would"));

    admin.outcome(teams, &[("action", "add")]).await;
    admin.get("/-/shares").await.says("” of <bdi>the team crew</bdi>");
}
