//! Fills an empty database with one of every kind of thing, over three days of its clock.

use nix::sys::signal::Signal;

use crate::harness::{Client, Deployment, PASSWORD, Value, json, within};
use crate::release::saved::{DrawnIds, Import, Issued, RECORDED_AT, SharedLink};

/// Left in the deployment's folder.
pub const KEYLESS_FILE: &str = "keyless.jsonl";

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
                      (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

pub async fn fill(deployment: &mut Deployment) -> Issued {
    let mut issued = Issued::default();
    deployment.set_clock("2026-03-01 09:00:00");
    for user in ["admin", "maker", "disabled"] {
        issued.tokens.insert(user.into(), deployment.user(user));
    }
    let mut node =
        deployment.start(&["--trusted-proxies", "127.0.0.1", "--country-header", "x-country"]);
    let admin = node.login("admin").await;
    let maker = issued.client(&node, "maker");
    issued.session_cookie = Some(log_in(&node, "maker").await);

    add_domains(&admin).await;
    add_links(&maker).await;
    node.create(json!({"url": "https://example.com/anonymous"})).await;
    issued.client(&node, "disabled").create(json!({"url": "https://example.com/left"})).await;

    deployment.set_clock("2026-03-01 23:50:00");
    add_shared_links(&node, &mut issued).await;
    import_totals(deployment);
    issued.import = import_without_keys(deployment);
    visit(&node).await;
    for key in ["capped", "used-up", "deleted", "purged"] {
        node.visit(key).await.is(301);
    }
    let is_merged = async || deployment.count("links WHERE key = 'purged' AND clicks = 1") == 1;
    within(15, "the first clicks are merged", is_merged).await;

    deployment.set_clock("2026-03-02 10:20:30");
    edit_links(deployment, &maker).await;
    deployment.run(&["user", "disable", "disabled"]);
    admin.form("/-/blocks", &[("action", "add"), ("host", "spam.test")]).await.is(303);
    admin.form("/-/blocks", &[("action", "close")]).await.is(303);

    deployment.set_clock(RECORDED_AT);
    draw_ids(deployment, &node, &mut issued).await;
    add_link_of_each_scheme(deployment, &issued).await;

    deployment.stop_merging();
    visit(&node).await;
    node.visit("capped").await.is(301);
    assert!(node.end(Signal::SIGTERM).success());
    deployment.allow_merging();
    assert_ne!(deployment.waiting_parcels(), 0);
    assert_ne!(deployment.count("click_counts"), 0);
    issued
}

/// Returns the session's cookie.
async fn log_in(node: &Client, user: &str) -> String {
    let reply = node.form("/-/login", &[("name", user), ("password", PASSWORD)]).await.is(303);
    reply.header("set-cookie").split(';').next().unwrap().into()
}

async fn add_domains(admin: &Client) {
    for (host, keys) in [("own.test", "own"), ("shared.test", "shared")] {
        let root_url = format!("https://example.com/root-of-{keys}");
        let not_found_url = format!("https://example.com/not-found-on-{keys}");
        let fields = [
            ("action", "add"),
            ("host", host),
            ("keys", keys),
            ("root_url", &root_url),
            ("not_found_url", &not_found_url),
        ];
        admin.form("/-/domains", &fields).await.is(303);
    }
}

async fn add_links(maker: &Client) {
    for mut fields in [
        json!({"key": "menu", "title": "Café, \"Winter\" <Ωmega>", "tags": ["food", "in print"],
            "aliases": ["carte", "retired"]}),
        json!({"key": "menu", "domain": "own.test", "url": "https://example.org/own-menu"}),
        json!({"key": "Bücher/🎉", "title": "=1+1"}),
        json!({"key": "found", "redirect_status": 302}),
        json!({"key": "temporary", "redirect_status": 307}),
        json!({"key": "permanent", "redirect_status": 308}),
        json!({"key": "forwards", "forward_query": true, "url": "https://example.com/?a=1#end"}),
        json!({"key": "open", "starts_at": "2026-01-01T00:00:00.125Z",
            "expires_at": "2100-01-01T00:00:00Z"}),
        json!({"key": "later", "starts_at": "2100-01-01T00:00:00Z"}),
        json!({"key": "expired", "expires_at": "2026-01-01T00:00:00Z"}),
        json!({"key": "locked", "password": PASSWORD}),
        json!({"key": "capped", "max_clicks": 3}),
        json!({"key": "used-up", "max_clicks": 1}),
        json!({"key": "off", "disabled": true}),
        json!({"key": "blocked", "url": "https://www.spam.test/"}),
        json!({"key": "old-name"}),
        json!({"key": "moved", "aliases": ["moved-too"]}),
        json!({"key": "deleted", "tags": ["food"]}),
        json!({"key": "purged"}),
    ] {
        if fields.get("url").is_none() {
            fields["url"] =
                format!("https://example.com/{}", fields["key"].as_str().unwrap()).into();
        }
        maker.create(fields).await;
    }
}

/// One URL, whose hash differs by owner and by domain.
async fn add_shared_links(node: &Client, issued: &mut Issued) {
    let url = "https://example.com/shared";
    for (owner, request) in [
        ("admin", json!({"url": url})),
        ("maker", json!({"url": url})),
        ("maker", json!({"url": url, "domain": "own.test"})),
    ] {
        let key = issued.client(node, owner).create(request.clone()).await;
        issued.shared_links.push(SharedLink { owner: owner.into(), request, key });
    }
}

fn import_totals(deployment: &Deployment) {
    let file = deployment.path("totals.csv");
    let rows =
        "key,url,created_at,clicks\nimported,https://example.org/old,2019-05-04 03:02:01,1234";
    std::fs::write(&file, rows).unwrap();
    deployment.run(&["import", file.to_str().unwrap(), "--owner", "maker"]);
}

/// A row without a key is known again only by a hash of its owner, domain, URL and options.
fn import_without_keys(deployment: &Deployment) -> Import {
    let password_hash = deployment.sql("SELECT password_hash FROM links WHERE key = 'locked'");
    let every_option = json!({
        "title": "Ωmega \"quoted\"",
        "tags": ["b", "a"],
        "redirect_status": 307,
        "starts_at": "2026-01-01T00:00:00.125Z",
        "expires_at": "2100-01-01T00:00:00Z",
        "max_clicks": 5,
        "password_hash": password_hash,
        "forward_query": true,
        "disabled": true,
        "deleted_at": "2026-02-01T00:00:00Z",
    });
    let mut rows = vec![json!({}), every_option.clone()];
    for (name, value) in every_option.as_object().unwrap() {
        rows.push(json!({name: value}));
    }

    let mut lines = format!("{}\n", json!({"type": "snowlink", "version": 1}));
    for row in &mut rows {
        row["type"] = "link".into();
        row["owner"] = "maker".into();
        row["url"] = "https://example.com/keyless".into();
        lines += &format!("{row}\n");
    }
    let file = deployment.path(KEYLESS_FILE);
    std::fs::write(&file, lines).unwrap();
    let key_table = deployment.run(&["import", file.to_str().unwrap()]);
    Import { file: KEYLESS_FILE.into(), links: rows.len(), key_table }
}

/// People who differ in every breakdown, and a bot.
async fn visit(node: &Client) {
    let reader = node.with("referer", "https://news.test/story").with("x-country", "NP");
    let phone = node.with("user-agent", IPHONE).with("x-country", "DE");
    let bot = node.with("user-agent", "curl/8");
    for visitor in [&reader, &reader, &phone, &bot] {
        visitor.visit("menu").await.is(301);
    }
    phone.visit("carte").await.is(301);
    phone.visit("imported").await.is(301);
    reader.with("host", "own.test").visit("menu").await.is(301);
}

async fn edit_links(deployment: &mut Deployment, maker: &Client) {
    maker.patch("menu", json!({"url": "https://example.com/menu-2"})).await.is(200);
    deployment.set_clock("2026-03-02 11:00:00");
    for (key, fields) in [
        ("menu", json!({"url": "https://example.com/menu-3", "aliases": ["carte"]})),
        ("old-name", json!({"key": "renamed"})),
        ("moved", json!({"domain": "own.test"})),
    ] {
        maker.patch(key, fields).await.is(200);
    }
    maker.send("DELETE", "/api/v1/links/deleted").await.is(204);
    maker.send("DELETE", "/api/v1/links/purged?purge=true").await.is(204);
}

/// These come first in their tick, range or block, so a counter that starts anew repeats them.
async fn draw_ids(deployment: &Deployment, node: &Client, issued: &mut Issued) {
    deployment.run(&["id", "tag", "orders", "--step", "50", "--description", "Order numbers"]);
    let admin = issued.client(node, "admin");
    for request in [
        json!({"count": 3, "scheme": "snowflake"}),
        json!({"count": 3, "scheme": "snowflake64"}),
        json!({"count": 3, "scheme": "segment", "tag": "links"}),
        json!({"count": 3, "scheme": "segment", "tag": "orders"}),
        json!({"count": 3, "scheme": "daily"}),
    ] {
        let mut answer: Value = admin.post("/api/v1/ids", request.clone()).await.is(200).json();
        let ids = serde_json::from_value(answer["ids"].take()).unwrap();
        issued.ids.push(DrawnIds { request, ids });
    }
}

async fn add_link_of_each_scheme(deployment: &Deployment, issued: &Issued) {
    for scheme in ["snowflake", "snowflake64", "segment", "daily"] {
        let mut node = deployment.start(&["--id-scheme", scheme]);
        let url = format!("https://example.com/{scheme}");
        issued.client(&node, "maker").create(json!({"url": url})).await;
        assert!(node.end(Signal::SIGTERM).success());
    }
}
