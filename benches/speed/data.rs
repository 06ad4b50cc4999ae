//! Made-up links and clicks, the same on every run, brought in by `snowlink import`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::harness::{Value, json};
use crate::site::Site;

pub const MILLION: u32 = 1_000_000;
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

/// The same link with a target of 100 bytes, which the sizes in the docs assume.
pub fn long_url(number: u32) -> String {
    format!("{:0<100}", url(number) + "&utm_campaign=")
}

pub fn links_file(site: &Site, links: u32, url: fn(u32) -> String) -> PathBuf {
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
    import(site, &links_file(site, links, url));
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
    let with_combinations = site.keeps_combinations();
    let line = |key: String, number, quarters: Vec<(i64, u32)>, random: &mut StdRng| {
        let key_and_target = with_combinations.then_some([key.as_str(), "0123456789ab"]);
        let record =
            |(quarter, clicks)| record(quarter, clicks, key_and_target, random).to_string();
        // As one JSON value, the history of "hot" would take gigabytes.
        let history = quarters.into_iter().map(record).collect::<Vec<_>>().join(",");
        let tags: Vec<_> = [tag(number)].into_iter().filter(|tag| !tag.is_empty()).collect();
        let link = json!({"type": "link", "key": key, "url": url(number), "tags": tags});
        format!("{{\"click_history\":[{history}],{}", &link.to_string()[1..])
    };
    let by_day = |quarter: i64| (quarter, if quarter % 96 < 32 { 86 } else { 386 });
    let hot = (start..start + QUARTERS_A_YEAR).map(by_day).collect();
    let hot = line("hot".into(), first, hot, &mut random);
    let others = (1..=100_000).map(|rank: u32| {
        let clicks = 100_000 / rank;
        let records = clicks.min(50);
        let mut quarter = start;
        let quarters = (0..records).map(|_| {
            quarter += random.random_range(1..2 * QUARTERS_A_YEAR / i64::from(records + 1));
            (start + (quarter - start) % QUARTERS_A_YEAR, clicks / records)
        });
        line(key(first + rank), first + rank, quarters.collect(), &mut random)
    });
    let header =
        json!({"type": "snowlink", "version": 1 + u8::from(with_combinations)}).to_string();
    let lines = [header].into_iter().chain(others).chain([hot]);
    import(site, &write_lines(&site.deployment.path("clicks.jsonl"), lines));
}

/// Each list of a record, and how many names it draws from.
const BREAKDOWNS: [(&str, u32); 5] =
    [("referrers", 2000), ("countries", 200), ("browsers", 12), ("systems", 7), ("devices", 3)];

fn name(breakdown: usize, number: u32) -> String {
    match breakdown {
        0 => format!("site{number}.example"),
        1 => [number / 26, number % 26].map(|n| char::from_u32(65 + n).unwrap()).iter().collect(),
        2 => format!("Browser {number}"),
        3 => format!("System {number}"),
        _ => format!("device {number}"),
    }
}

/// With a key and a target, it has combinations too.
fn record(
    quarter: i64,
    clicks: u32,
    key_and_target: Option<[&str; 2]>,
    random: &mut StdRng,
) -> Value {
    // A few names take most clicks, and there is a long tail. Each is drawn by itself, which makes
    // more combinations than real visitors do.
    let mut combinations = BTreeMap::<[u32; 5], u32>::new();
    for _ in 0..clicks {
        let numbers = BREAKDOWNS.map(|(_, names)| names / random.random_range(1..=names));
        *combinations.entry(numbers).or_default() += 1;
    }
    let mut record =
        json!({"at": Timestamp::from_second(quarter * 900).unwrap(), "clicks": clicks});
    let mut names: Vec<_> = key_and_target.into_iter().flatten().map(String::from).collect();
    let mut positions = BTreeMap::new();
    for (place, (list, _)) in BREAKDOWNS.into_iter().enumerate() {
        let mut counts = BTreeMap::<u32, u32>::new();
        combinations
            .iter()
            .for_each(|(numbers, n)| *counts.entry(numbers[place]).or_default() += n);
        for (number, count) in counts {
            record[list][name(place, number)] = count.into();
            positions.insert((place, number), names.len());
            names.push(name(place, number));
        }
    }
    if key_and_target.is_some() {
        let row = |(numbers, count): ([u32; 5], u32)| {
            let visitor = numbers.into_iter().enumerate().map(|name| positions[&name]);
            visitor.chain([0, 1, count as usize]).collect::<Value>()
        };
        let rows: Value = combinations.into_iter().map(row).collect();
        record["combinations"] = json!({"names": names, "clicks": rows});
    }
    record
}
