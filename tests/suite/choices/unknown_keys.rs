//! What a user is offered at a key that does not exist.

use super::site;
use crate::harness::{Deployment, json};

on_both_stores!(a_user_is_offered_their_similar_keys_and_to_make_it);

async fn a_user_is_offered_their_similar_keys_and_to_make_it(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let admin = node.token(&deployment.user("admin"));
    deployment.team("crew", &[("user", "viewer")]);
    for key in ["roadmap", "roadmap-old", "lunch"] {
        user.create(json!({"url": site("own"), "key": key})).await;
    }
    user.send("DELETE", "/api/v1/links/roadmap-old").await.is(204);
    admin.create(json!({"url": site("team"), "key": "broadmap", "team": "crew"})).await;
    admin.create(json!({"url": site("secret"), "key": "roadmaps"})).await;

    let session = node.login("user").await.with("accept", "text/html");
    let page = session.visit("roadmpa").await.is(404);
    let offered: Vec<_> = page.between("id=\"similar\"", "</ul>").split("</bdi>").collect();
    let keys: Vec<_> =
        offered.iter().filter_map(|item| item.rsplit_once('/')).map(|(_, key)| key).collect();
    assert_eq!(keys[..keys.len() - 1], ["roadmap", "broadmap"]);
    assert_eq!(page.header("cache-control"), "no-store");
    let form = session.get(page.between("class=\"button primary\" href=\"", "\"")).await.is(200);
    form.says("value=\"roadmpa\"");

    user.patch("lunch", json!({"forward_path": true})).await.is(200);
    session.visit("lnuch/friday").await.is(404).says("/lunch/friday\"");

    let odd = session.visit("%3Cb%3E").await.is(404).text;
    assert!(
        !odd.contains("<bdi><b>") && odd.contains("&#60;b&#62;") && !odd.contains("Make this link")
    );
    let stranger = node.with("accept", "text/html").with("cookie", "snowlink_session=none");
    assert!(!stranger.visit("roadmpa").await.is(404).text.contains("roadmap"));
}
