//! Several domains, a sub-path, and the block list.

use crate::harness::{Client, Deployment, json, within};

on_both_stores!(
    each_domain_has_its_own_keys_and_redirects,
    a_block_stops_old_links_and_new_ones,
    a_move_cannot_take_the_visitors_of_another_users_key
);

async fn add_domain(
    admin: &Client,
    host: &str,
    keys: &str,
    fallback: &str,
) -> crate::harness::Reply {
    let fields = [
        ("action", "add"),
        ("host", host),
        ("keys", keys),
        ("root_url", fallback),
        ("not_found_url", fallback),
    ];
    admin.form("/-/domains", &fields).await
}

async fn each_domain_has_its_own_keys_and_redirects(deployment: Deployment) {
    let node = deployment.start(&["--base-url", "https://main.example"]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    let on = |host| node.with("host", host);
    admin.create(json!({"url": "example.com/default", "key": "k"})).await;
    on("old.example").visit("k").await.leads_to("https://example.com/default");

    add_domain(&admin, "old.example", "", "").await.is(400).says("Choose which keys");
    add_domain(&admin, "main.example", "own", "").await.is(400).says("would stop working");
    add_domain(&admin, "old.example", "shared", "").await.is(303);
    add_domain(&admin, "OLD.example:8443", "own", "").await.is(409);
    add_domain(&admin, "https://Go.example/", "own", "example.com/home").await.is(303);
    on("old.example").visit("k").await.leads_to("https://example.com/default");
    for path in ["/", "/k"] {
        assert_eq!(
            on("go.example").get(path).await.is(302).header("location"),
            "https://example.com/home"
        );
    }

    let link = admin
        .post("/shorten", json!({"url": "example.com/go", "key": "k", "domain": "go.example"}))
        .await
        .is(201)
        .json();
    assert_eq!(
        (&link["short_url"], &link["domain"]),
        (&json!("https://go.example/k"), &json!("go.example"))
    );
    on("GO.example.:80").visit("k").await.leads_to("https://example.com/go");
    node.visit("k").await.leads_to("https://example.com/default");
    assert_eq!(admin.link("k?domain=go.example").await["url"], "https://example.com/go");
    assert_eq!(
        admin.with("host", "go.example").link("k?domain=").await["url"],
        "https://example.com/default"
    );
    admin.shorten("go.example/k").await.problem(400, "invalid_url");
    admin.form("/-/domains", &[("action", "remove"), ("id", "2")]).await.is(409).says("has links");

    let plain = admin.shorten("example.com/plain").await.key();
    assert_ne!(
        admin.create(json!({"url": "example.com/plain", "domain": "go.example"})).await,
        plain
    );
    admin.patch(&plain, json!({"domain": "go.example"})).await.is(200).says("https://go.example/");
    for host in ["main.example", "go.example"] {
        on(host).visit(&plain).await.leads_to("https://example.com/plain");
    }
    let former = format!("https://main.example/{plain}");
    assert_eq!(admin.link(&plain).await["former_urls"], json!([former]));

    let copy = Deployment::sqlite();
    let file = deployment.run(&["export"]);
    assert!(
        copy.feed(&["import", "-", "--domain", "go.example=new"], file.as_bytes()).status.success()
    );
    let copied = copy.start(&[]);
    for host in ["main.example", "go.example"] {
        copied.with("host", host).visit(&plain).await.leads_to("https://example.com/plain");
    }
}

async fn a_block_stops_old_links_and_new_ones(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    deployment.user("admin");
    let admin = here.login("admin").await;
    let (bad, good) = (
        here.shorten("www.spam.example/x").await.key(),
        here.shorten("notspam.example").await.key(),
    );
    there.visit(&bad).await.is(301);

    admin
        .form("/-/blocks", &[("action", "add"), ("host", "https://SPAM.example/page")])
        .await
        .is(303);
    here.visit(&bad).await.problem(410, "blocked");
    here.visit(&format!("{bad}+")).await.is(410);
    here.shorten("http://a.b.spam.example.:81/").await.problem(400, "host_blocked");
    within(2, "the block", async || there.visit(&bad).await.status == 410).await;
    there.visit(&good).await.is(301);

    admin.form("/-/blocks", &[("action", "remove"), ("host", "spam.example")]).await.is(303);
    here.visit(&bad).await.is(301);
}

#[tokio::test]
async fn under_a_sub_path_every_address_stays_under_it() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&["--base-url", "http://example.org/s/"]);
    let admin = Client::new(&format!("{}/s", node.url))
        .token(&deployment.user("admin"))
        .login("admin")
        .await;
    let link = admin
        .post("/shorten", json!({"url": "example.com", "key": "k", "tags": ["t"]}))
        .await
        .json();
    assert_eq!(link["short_url"], "http://example.org/s/k");
    admin
        .post("/shorten", json!({"url": "example.com", "key": "s/k"}))
        .await
        .problem(400, "key_reserved");
    for path in ["/s/k", "/k"] {
        node.get(path).await.leads_to("https://example.com/");
    }
    assert!(node.get("/s/-/links").await.header("location").starts_with("/s/-/login"));
    within(2, "the clicks", async || admin.link("k").await["clicks"] == 2).await;

    let mut paths = vec!["/s".to_owned(), "/s/k+".to_owned()];
    let mut done = 0;
    while let Some(path) = paths.get(done).cloned() {
        let page = admin.get(&path[2..]).await.is(200);
        for attribute in ["href=\"", "src=\"", "action=\""] {
            for address in
                page.text.split(attribute).skip(1).map(|rest| rest.split('"').next().unwrap())
            {
                let address = address.trim_start_matches("javascript:void(open(&#34;");
                assert!(
                    ["/s/", "http://example.org/s/", "#", "?"]
                        .iter()
                        .any(|start| address.starts_with(start)),
                    "{address} on {path}"
                );
                let address = address.replace("&amp;", "&").replace("&#38;", "&");
                if attribute != "action=\""
                    && address.starts_with("/s/")
                    && !paths.contains(&address)
                {
                    paths.push(address);
                }
            }
        }
        done += 1;
    }
    assert!(paths.len() > 15, "{paths:?}");
}

async fn a_move_cannot_take_the_visitors_of_another_users_key(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    let mover = node.token(&deployment.user("mover"));
    add_domain(&admin, "go.example", "own", "").await.is(303);
    admin.create(json!({"url": "example.com/real", "key": "promo", "domain": "go.example"})).await;
    let file = b"key,url\npromo.,https://example.com/fake\nother.,https://example.com/other";
    assert!(deployment.feed(&["import", "-", "--owner", "mover"], file).status.success());

    mover.patch("promo.", json!({"domain": "go.example"})).await.problem(409, "key_taken");
    node.with("host", "go.example").visit("promo.").await.leads_to("https://example.com/real");
    mover.patch("other.", json!({"domain": "go.example"})).await.is(200);
}
