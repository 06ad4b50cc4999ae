//! Made-up links and clicks, the same on every run, brought in by `snowlink import`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::Site;
use crate::harness::{Value, json};

const QUARTERS_A_YEAR: i64 = 365 * 96;
const TOPICS: [&str; 7] = ["winter", "recipes", "jobs", "travel", "release", "events", "guide"];

/// Seven characters, scattered like generated keys. No two differ only by case, which nginx ignores.
pub fn key(number: u32) -> String {
    let mut rest = (u64::from(number) * 48_271_000_003 + 12_345) % 36u64.pow(7);
    let mut digit = || {
        let digit = u32::try_from(rest % 36).unwrap();
        rest /= 36;
        char::from_digit(digit, 36).unwrap()
    };
    (0..7).map(|_| digit()).collect()
}

pub fn url(number: u32) -> String {
    let topic = TOPICS[number as usize % TOPICS.len()];
    format!("https://site{}.example.com/{topic}/item{number}?utm_source=newsletter", number % 5000)
}

/// One link in a hundred.
fn tag(number: u32) -> &'static str {
    if number % 100 == 50 { "campaign" } else { "" }
}

fn write_lines(path: &Path, lines: impl Iterator<Item = String>) -> PathBuf {
    let mut file = BufWriter::new(File::create(path).unwrap());
    lines.for_each(|line| writeln!(file, "{line}").unwrap());
    path.into()
}

pub fn keys_file(folder: &Path, links: u32) -> PathBuf {
    write_lines(&folder.join(format!("keys-{links}")), (0..links).map(key))
}

pub fn links_file(site: &Site, links: u32) -> PathBuf {
    let row = |n: u32| {
        let made = Timestamp::from_second(1_700_000_000 + i64::from(n) * 60).unwrap();
        format!("{},{},Item {n},{},{made},{}", key(n), url(n), tag(n), n * 7 % 13)
    };
    let header = "key,url,title,tags,created_at,clicks".to_owned();
    write_lines(
        &site.deployment.path("links.csv"),
        std::iter::once(header).chain((0..links).map(row)),
    )
}

pub fn import(site: &Site, file: &Path) {
    site.deployment.run(&[["import", file.to_str().unwrap()], site.owner].concat());
}

pub fn import_links(site: &Site, links: u32) {
    import(site, &links_file(site, links));
}

/// Links with five rules and a split. Only the last rule can take the benchmark's visitor, and does
/// if `source` is theirs.
pub fn import_links_with_rules(site: &Site, links: u32, source: &str) {
    let conditions = [
        json!({"system": ["iOS"]}),
        json!({"device": ["phone", "tablet"]}),
        json!({"country": ["DE", "AT", "CH"]}),
        json!({"language": ["fr", "es"]}),
        json!({"query": {"utm_source": source}}),
    ];
    let link = |number| {
        let other = |name| format!("{}&to={name}", url(number));
        let rule = |(when, name)| json!({"when": when, "url": other(name)});
        let rules: Vec<_> = conditions.iter().zip(1..).map(rule).collect();
        let split = json!([{"url": other(0), "percent": 50}]);
        json!({"type": "link", "key": key(number), "url": url(number), "rules": rules, "split": split})
            .to_string()
    };
    import(site, &write_lines(&site.deployment.path("rules.jsonl"), (0..links).map(link)));
}

/// Adds links with a year of clicks. "hot" has 10 million, in every quarter hour and more by day
/// than by night. Of the 100,000 others, the nth has 100,000 / n, in up to 50 random quarter hours.
pub fn import_clicks(site: &Site, first: u32) {
    let mut random = StdRng::seed_from_u64(62);
    let start = Timestamp::now().as_second() / 900 - QUARTERS_A_YEAR;
    let link = |key: String, number, clicks: Vec<Value>| {
        let tags: Vec<_> = [tag(number)].into_iter().filter(|tag| !tag.is_empty()).collect();
        json!({"type": "link", "key": key, "url": url(number), "tags": tags, "click_history": clicks}).to_string()
    };
    let by_day = |quarter: i64| if quarter % 96 < 32 { 86 } else { 386 };
    let hot = (start..start + QUARTERS_A_YEAR)
        .map(|quarter| record(quarter, by_day(quarter), &mut random));
    let hot = link("hot".into(), first, hot.collect());
    let others = (1..=100_000).map(|rank: u32| {
        let (clicks, mut quarter) = (100_000 / rank, start);
        let records = clicks.min(50);
        let history = (0..records).map(|_| {
            quarter += random.random_range(1..2 * QUARTERS_A_YEAR / i64::from(records + 1));
            record(start + (quarter - start) % QUARTERS_A_YEAR, clicks / records, &mut random)
        });
        link(key(first + rank), first + rank, history.collect())
    });
    let header = json!({"type": "snowlink", "version": 1}).to_string();
    import(
        site,
        &write_lines(
            &site.deployment.path("clicks.jsonl"),
            [header].into_iter().chain(others).chain([hot]),
        ),
    );
}

fn record(quarter: i64, clicks: u32, random: &mut StdRng) -> Value {
    // A few names take most clicks, and there is a long tail.
    let mut spread = |names: u32, name: fn(u32) -> String| {
        let mut counts = std::collections::BTreeMap::<u32, u32>::new();
        for _ in 0..clicks {
            *counts.entry(names / random.random_range(1..=names)).or_default() += 1;
        }
        counts.into_iter().map(|(number, count)| (name(number), json!(count))).collect::<Value>()
    };
    let letters = |number: u32| {
        [number / 26, number % 26].map(|n| char::from_u32(65 + n).unwrap()).iter().collect()
    };
    json!({
        "at": Timestamp::from_second(quarter * 900).unwrap(),
        "clicks": clicks,
        "referrers": spread(2000, |number| format!("site{number}.example")),
        "countries": spread(200, letters),
        "browsers": spread(12, |number| format!("Browser {number}")),
        "systems": spread(7, |number| format!("System {number}")),
        "devices": spread(3, |number| format!("device {number}")),
    })
}
