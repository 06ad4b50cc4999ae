//! Small requests that could take a lot of memory.

use std::time::Duration;

use jiff::Timestamp;

use super::crowd::{CUT_OFF, crowd};
use super::stage::{Stage, long_url};
use crate::harness::{PASSWORD, Reply, Value, json};

const MIB: u64 = 1024;

pub async fn logins_leave_no_memory_behind(stage: &mut Stage) {
    let visitor = stage.user();
    let before = stage.node.resident_kib();
    let logins = async {
        for _ in 0..20 {
            visitor
                .form("/-/login", &[("name", "admin-crowd"), ("password", PASSWORD)])
                .await
                .is(303);
        }
    };
    stage.beside(logins).await;
    // Less than the memory of one hash, beside the code that has been paged in.
    let after = stage.node.resident_kib();
    assert!(after < before + 18 * MIB, "from {before} to {after} KiB");
}

pub async fn forms_of_countless_fields_are_refused(stage: &mut Stage) {
    let visitor = stage.user();
    let post = |path, pairs| {
        let form = visitor.request("POST", path).body("a&".repeat(pairs));
        form.header("content-type", "application/x-www-form-urlencoded")
    };
    for (path, pairs) in [("/-/login", 16_000), ("/-/login", 128_000), ("/", 128_000)] {
        let refusals =
            stage.beside(crowd(200, stage.crowd_time() / 3, |_| post(path, pairs))).await;
        refusals.are(&[413, CUT_OFF]);
    }
}

pub async fn batches_of_countless_items_are_refused(stage: &mut Stage) {
    let user = stage.user();
    let ones = "1,".repeat(4_000_000);
    let post = |body: &String| {
        let request = user.request("POST", "/api/v1/links/batch").body(body.clone());
        request.header("content-type", "application/json")
    };
    let of_links = format!(r#"{{"links":[{ones}1]}}"#);
    Reply::to(post(&of_links)).await.problem(400, "invalid_field").says("1000 items at most");
    let tags = r#""","#.repeat(2_700_000);
    let of_tags = format!(r#"{{"links":[{{"url":"example.com","tags":[{tags}""]}}]}}"#);
    Reply::to(post(&of_tags)).await.is(200).says("1000 items at most");
    assert!(stage.node.peak_kib() < 100 * MIB, "{} KiB", stage.node.peak_kib());
    stage.beside(crowd(8, stage.crowd_time(), |_| post(&of_links))).await.are(&[400, CUT_OFF]);
}

pub async fn an_upload_of_endless_clicks_is_refused(stage: &mut Stage) {
    let user = stage.user().login("admin-crowd").await;
    let start = Timestamp::now().as_second() - 86_400;
    let link = |key: &str, quarters: i64| {
        let at = |quarter: i64| Timestamp::from_second(start - quarter * 900).unwrap();
        let clicks: Value = (0..quarters).map(|n| json!({"at": at(n), "clicks": 1})).collect();
        json!({"type": "link", "key": key, "url": "example.com", "click_history": clicks})
    };
    let files = [(195_000, "over 1 MiB"), (5001, "5000 entries"), (5000, "1 link imported")]
        .map(|(quarters, answer)| (link("busy", quarters), answer));
    let uploads = async {
        for (link, answer) in files {
            let file = format!("{}\n{link}", json!({"type": "snowlink", "version": 1}));
            user.upload(file, "import").await.is(200).says(answer);
        }
    };
    stage.beside(uploads).await;
    assert_eq!(user.link("busy").await["clicks"], 5000);
}

pub async fn long_histories_are_exported_in_parts(stage: &mut Stage) {
    let links = stage.pick(5, 40);
    let past = |n| json!({"url": long_url(n), "replaced_at": "2025-01-01T00:00:00Z"});
    let history: Value = (0..250).map(past).collect();
    let link = |n| json!({"key": format!("old{n}"), "url": "example.com", "history": history});
    stage.import((0..links).map(link));
    let user = stage.user();
    let downloads = async {
        let mut export = user.request("GET", "/api/v1/export?format=jsonl").send().await.unwrap();
        let mut bytes = 0;
        while let Some(chunk) = export.chunk().await.unwrap() {
            bytes += chunk.len();
        }
        assert!(bytes > links * 250 * 32_000, "{bytes}");
        crowd(8, Duration::ZERO, |_| user.request("GET", "/api/v1/links/old0/history")).await
    };
    stage.beside(downloads).await.are(&[200]);
    assert!(stage.node.peak_kib() < 130 * MIB, "{} KiB", stage.node.peak_kib());
}
