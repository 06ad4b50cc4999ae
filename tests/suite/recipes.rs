//! The recipes of `docs/deploying.md`, read from that page and run in the real proxies.

use std::process::{Command, Stdio};

use crate::harness::process::{Process, free_port, wait_for_port};
use crate::harness::{Client, Deployment, Node, json, pictures};

const PAGE: &str = include_str!("../../docs/deploying.md");
const COMPOSE_FILE: &str = include_str!("../../docker-compose.yml");
const TARGET: &str = "https://example.org/";

/// The first code block of the page that holds `text`, without the line that names its language.
fn recipe(text: &str) -> &'static str {
    let mut blocks = PAGE.split("```").skip(1).step_by(2);
    let block = blocks.find(|block| block.contains(text));
    block.unwrap_or_else(|| panic!("no recipe holds {text}")).split_once('\n').unwrap().1
}

fn address(node: &Node) -> &str {
    node.url.trim_start_matches("http://")
}

/// Runs the page's server without TLS, with `locations` in place of the opening of its own.
fn nginx(deployment: &Deployment, node: &Node, port: u16, locations: &str) -> Process {
    let lines = recipe("upstream").lines().filter(|line| !line.contains("ssl_certificate"));
    let server = lines
        .collect::<Vec<_>>()
        .join("\n")
        .replace("443 ssl", &format!("127.0.0.1:{port}"))
        .replace("127.0.0.1:8080", address(node))
        .replace("location / {", locations);
    // The built-in folders are open only to root.
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{ access_log off; {folders} {server} }}"
    );
    std::fs::write(deployment.path("nginx.conf"), configuration).unwrap();
    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(deployment.folder.path());
    let nginx = Process::spawn(&mut command);
    wait_for_port(port);
    nginx
}

#[tokio::test]
#[ignore = "needs nginx, Postgres and Redis: tests/run"]
async fn nginx_hands_over_the_sub_path_and_nothing_else() {
    for deployment in [Deployment::sqlite(), Deployment::postgres()] {
        let port = free_port();
        let site = Client::new(&format!("http://127.0.0.1:{port}"));
        let node = deployment.start(&["--base-url", &format!("{}/go", site.url)]);
        let own = r#"location / { return 200 "site"; } location ~ \.php$ { return 200 "site"; }"#;
        let location = recipe("/go").lines().next().unwrap();
        let _nginx = nginx(&deployment, &node, port, &format!("{own} {location}"));

        let token = deployment.user("user");
        for key in ["golf", "a/b"] {
            node.token(&token).create(json!({"url": TARGET, "key": key})).await;
        }
        assert_eq!(site.get("/golf").await.text, "site");
        site.get("/go/golf").await.leads_to(TARGET);
        site.get("/go").await.leads_to(&format!("{}/go/", site.url));
        site.get("/go/").await.is(200).says("Snowlink");
        site.token(&token).get("/go/api/v1/links/a%2Fb").await.is(200).says(TARGET);
        site.token(&token).get("/go/yourls-api.php?action=version").await.says("<version>");
    }
}

#[tokio::test]
#[ignore = "needs nginx: tests/run"]
async fn visitors_pages_keep_their_styles_when_nginx_guards_the_dashboard() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    node.create(json!({"url": TARGET, "key": "locked", "password": "secret"})).await;
    admin.form("/-/site", &[("color", "#0f766e")]).await.is(303);
    admin.upload_logo(pictures::logo(64)).await.is(303);

    let port = free_port();
    let guard = recipe("deny all")
        .replace("# the same lines as in \"location /\" above", "proxy_pass http://snowlink;");
    let _nginx = nginx(&deployment, &node, port, &format!("{guard} location / {{"));
    let visitor = Client::new(&format!("http://127.0.0.1:{port}")).with("accept", "text/html");
    visitor.get("/-/login").await.is(403).says("nginx");
    let share = admin.post("/api/v1/shares", json!({"key": "locked"})).await.is(201);
    let shared = share.between(&node.url, "\"");
    visitor.get(shared).await.is(200);
    for path in ["/?made=locked", "/locked", "/locked+", "/nothing"] {
        let page = visitor.get(path).await;
        let needed: Vec<_> = page.text.split('"').filter(|text| text.starts_with("/-/")).collect();
        assert!(needed.len() >= 5, "{}", page.text);
        for file in needed.into_iter().filter(|file| *file != "/-/login") {
            visitor.get(&file.replace("&amp;", "&")).await.is(200);
        }
    }
}

#[tokio::test]
#[ignore = "needs Caddy, Postgres and Redis: tests/run"]
async fn caddy_behind_cloudflare_gives_each_visitor_their_own_rate_limit() {
    for deployment in [Deployment::sqlite(), Deployment::postgres()] {
        let node = deployment.start(&["--trusted-proxies", "127.0.0.1", "--anonymous-rate", "1"]);
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let site = recipe("CF-Connecting-IP")
            .replace("127.0.0.1:8080", address(&node))
            .replace("sho.rt {", &format!("{url} {{\nbind 127.0.0.1"));
        std::fs::write(deployment.path("Caddyfile"), format!("{{\nadmin off\n}}\n{site}")).unwrap();
        let mut command = Command::new("caddy");
        command.arg("run").current_dir(&deployment.folder).stderr(Stdio::null());
        for folder in ["XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
            command.env(folder, deployment.folder.path());
        }
        let _caddy = Process::spawn(&mut command);
        wait_for_port(port);

        for (visitor, status) in [("192.0.2.1", 201), ("192.0.2.2", 201), ("192.0.2.1", 429)] {
            let client = Client::new(&url).with("cf-connecting-ip", visitor);
            client.shorten(&format!("{TARGET}{visitor}/{status}")).await.is(status);
        }
    }
}

#[test]
fn the_compose_file_passes_on_every_setting() {
    let help = Deployment::sqlite().run(&["--help"]);
    let words = help.split(|c: char| !c.is_ascii_uppercase() && c != '_');
    let variables: Vec<_> = words.filter(|word| word.starts_with("SNOWLINK_")).collect();
    assert!(variables.contains(&"SNOWLINK_ANONYMOUS"), "{help}");
    for variable in variables {
        let is_passed = COMPOSE_FILE.contains(&format!(" {variable}:"));
        // The image's health check and the published port rely on the image's own address.
        assert_eq!(is_passed, variable != "SNOWLINK_LISTEN", "{variable} in docker-compose.yml");
    }
}
