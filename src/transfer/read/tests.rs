//! Whole files through the reader: each source's habits, and files that have to be refused.

use proptest::prelude::*;

use super::*;
use crate::transfer::archive::{Line, LinkRecord};

type Rows = Vec<(u64, Result<LinkRecord>)>;

/// The rows that were read, even if a fault of the file or a question came after them.
fn read_some(text: impl AsRef<[u8]>, choices: &[&str], rows: &mut Rows) -> Result<()> {
    let columns = choices.iter().map(|choice| choice.parse().unwrap()).collect();
    let input = Input::Upload(text.as_ref().into());
    let document = Document::open(input, None, MappingChoices { source: None, columns })?;
    let findings = document.read(DateParser::default(), &mut |entry| {
        match entry.record {
            Some(Ok(Line::Link(link))) => rows.push((entry.position.line, Ok(*link))),
            Some(Err(error)) => rows.push((entry.position.line, Err(error))),
            _ => {}
        }
        Ok(())
    })?;
    findings.question.map_or(Ok(()), Err)
}

fn read(text: impl AsRef<[u8]>) -> Result<Rows> {
    let mut rows = Vec::new();
    read_some(text, &[], &mut rows).map(|()| rows)
}

/// Each link as `key>url`.
fn pairs(text: &str) -> Vec<String> {
    links(text).iter().map(|link| format!("{}>{}", link.key, link.url)).collect()
}

fn links(text: &str) -> Vec<LinkRecord> {
    read(text).unwrap().into_iter().map(|(_, link)| link.unwrap()).collect()
}

/// Each row's line, with its URL or the reason for refusing it.
fn outcomes(text: &str) -> Vec<(u64, String)> {
    let outcome = |link: Result<LinkRecord>| link.map_or_else(|e| e.to_string(), |link| link.url);
    read(text).unwrap().into_iter().map(|(line, link)| (line, outcome(link))).collect()
}

#[test]
fn old_shlink_files_give_their_keys_through_the_short_url() {
    let links =
        links("shortUrl,longUrl,tags,visits\nhttps://S.test/caf%C3%A9/a+b&c.d,a.test,x|y,3");
    assert_eq!((&*links[0].domain, &*links[0].key), ("s.test", "café/a+b&c.d"));
    assert_eq!(links[0].tags, ["x", "y"]);
}

#[test]
fn a_former_key_that_is_the_only_one_keeps_its_host() {
    let links = links("key,url,former_keys\n,a.test,old.test/a\nb,a.test,old.test/c");
    assert_eq!((&*links[0].domain, &*links[0].key), ("old.test", "a"));
    assert_eq!((&*links[1].domain, &*links[1].key), ("", "b"));
}

#[test]
fn a_key_that_a_spreadsheet_took_for_a_number_is_recovered() {
    let links =
        links("shortCode,shortUrl,longUrl\n7,https://s.test/007,a.test\n8,s.test/go/8,a.test");
    assert_eq!((&*links[0].key, &*links[1].key), ("007", "8"));
    assert_eq!(
        pairs("key,shorturl,url\n1.23E+11,s.test/123456789012,a.test"),
        ["123456789012>a.test"]
    );
    assert!(read("key,shorturl,url\n12,s.test/2024,a.test").unwrap_err().is_at("columns"));
}

#[test]
fn columns_that_disagree_on_the_key_are_a_question_that_a_choice_settles() {
    let text = "Slug,Short URL,url\na,s.test/a,a.test\n1-Mar,s.test/mar1,a.test";
    let question = read(text).unwrap_err();
    assert!(question.is_at("columns") && question.detail.contains("line 3"), "{question}");
    for (choice, key) in [("key=slug", "1-Mar"), ("short_url=Short URL", "mar1"), ("=Slug", "mar1")]
    {
        let mut rows = Vec::new();
        read_some(text, &[choice], &mut rows).unwrap();
        let link = rows[1].1.as_ref().unwrap();
        assert_eq!((&*link.domain, &*link.key), ("s.test", key), "{choice}");
    }
    assert!(read("key,slug,url\na,b,a.test").unwrap_err().detail.contains("both give the key"));
    assert_eq!(pairs("key,slug,url\na,a,a.test\n,b,a.test"), ["a>a.test", "b>a.test"]);
}

#[test]
fn dub_loses_its_apostrophes_and_a_root_link_gets_no_key() {
    let header = "Short link,Destination URL,Clicks,Created at,Tags";
    let rows = read(format!("{header}\ns.test/a,a.test,,,\"'=x, y\"\ns.test,a.test,,,")).unwrap();
    assert_eq!(rows[0].1.as_ref().unwrap().tags, ["=x", " y"]);
    assert!(rows[1].1.as_ref().unwrap_err().detail.contains("root redirect"));
}

#[test]
fn whatever_closes_a_link_in_a_table_closes_it_here() {
    for (columns, cells) in [
        ("disabled,banned", "no,yes"),
        ("is_active", "0"),
        ("is_disabled（admin）", "1.0"),
        ("Enabled", "FALSE"),
        ("disabled_at", "2025-01-01 10:00"),
        ("deleted_at", "1735689600"),
        ("Status", "Paused"),
        ("status", "trashed"),
        ("status", "spam"),
        ("password", "#N/A"),
        ("secret_key", "ab12"),
    ] {
        let link = &links(&format!("url,{columns}\na.test,{cells}"))[0];
        assert!(link.disabled || link.has_password || link.deleted_at.is_some(), "{columns}");
    }
    let open = &links("url,active,deleted_at,secret_key,status\na.test,,NULL,0,Active")[0];
    assert!(!open.disabled && !open.has_password && open.deleted_at.is_none());
    assert!(outcomes("url,disabled\na.test,maybe")[0].1.contains("not true or false"));
}

#[test]
fn minus_one_is_no_cap_however_a_spreadsheet_writes_it() {
    let links = links("url,max clicks\na.test,-1\na.test,-1.0\na.test,−1\na.test,5");
    let caps: Vec<_> = links.iter().map(|link| link.max_clicks).collect();
    assert_eq!(caps, [None, None, None, Some(5)]);
}

#[test]
fn a_spreadsheets_error_is_no_value() {
    let table = "key,url,clicks\n#N/A,a.test,\nb,#REF!,\nc,a.test,#####\n#BEZUG!,a.test,";
    let rows = [outcomes(table), outcomes("a.test\n# old\n#N/A")[1..].to_vec()].concat();
    assert_eq!(rows.len(), 5);
    assert!(rows.iter().all(|(_, why)| why.contains("a spreadsheet's error")), "{rows:?}");
}

#[test]
fn a_bitly_row_keeps_each_key_on_its_own_host() {
    let links =
        links("Bitlink,Custom Bitlink,Long URL,Status\nb.test/1x,c.test/nice,a.test,deleted");
    let (link, alias) = (&links[0], &links[0].aliases[0]);
    assert_eq!((&*link.domain, &*link.key), ("c.test", "nice"));
    assert_eq!((alias.domain.as_deref(), &*alias.key), (Some("b.test"), "1x"));
    assert!(link.deleted_at.is_some());
}

#[test]
fn pages_of_an_api_may_follow_one_another() {
    let page = |key: &str, more: &str| {
        format!(
            "{{\"total\":2,\"data\":[\n{{\"address\":\"{key}\",\"target\":\"a.test/]\",\"visit_count\":0,{more}}}]}}"
        )
    };
    let links =
        links(&(page("a", "\"banned\":0,\"password\":true") + &page("b", "\"banned\":true")));
    assert!(links[0].has_password && !links[0].disabled && links[1].disabled);
    assert_eq!((&*links[1].key, &*links[1].url), ("b", "a.test/]"));
}

#[test]
fn a_broken_line_of_json_costs_only_itself() {
    let rows = outcomes(
        "{\"url\":\"a.test\",\"clicks\":1 2}\r\n{\"to\":1}\n{\"url\":\n{\"url\":\"b.test\"}",
    );
    assert!(rows[0].1.contains("not JSON") && rows[1].1.contains("no URL"), "{rows:?}");
    assert!(rows[2].1.contains("cut short"), "{rows:?}");
    assert_eq!(rows[3], (4, "b.test".into()));
}

#[test]
fn an_item_is_told_from_the_answer_around_a_list() {
    let many = vec![r#"{"url":"a.test"}"#; 20_000].join(",");
    for (text, count, first) in [
        (r#"{"items":[],"url":"a.test"}"#.into(), 1, ">a.test"),
        (r#"{"items":[{"url":"x.test"}],"key":"k","url":"a.test"}"#.into(), 1, "k>a.test"),
        (r#"[{"links":["x.test"],"url":"a.test"}]"#.into(), 1, ">a.test"),
        (r#"{"url":"/v1/links","data":[{"url":"a.test"},null]}"#.into(), 1, ">a.test"),
        (r#"[{"data":["a.test"]},{"result":{"urls":["b.test"]}}]"#.into(), 2, ">a.test"),
        (format!(r#"[{{"type":"table","name":"t","data":[{many}]}}]"#), 20_000, ">a.test"),
        (r#"{"url":"https://a.test","image":"https://x.test"}"#.into(), 1, ">https://a.test"),
        (
            r#"{"a":"https://a.test","link":"https://b.test","c":"www.c.test"}"#.into(),
            3,
            "a>https://a.test",
        ),
        (
            r#"{"short_url":"s.test/k","url":"a.test","links":[{"href":"x.test"}]}"#.into(),
            1,
            "k>a.test",
        ),
        (
            r#"{"url":"www.a.test","image":"www.x.test","icon":"www.x.test"}"#.into(),
            1,
            ">www.a.test",
        ),
        (
            "{\"link\":\"www.a.test\",\"x\":\"www.x.test\",\"y\":\"www.x.test\"}\n".repeat(2),
            2,
            ">www.a.test",
        ),
        (
            "[\n{\"type\":\"link\",\"url\":\"a.test\"},\n{\"type\":\"link\",\"url\":\"b.test\"}\n]"
                .into(),
            2,
            ">a.test",
        ),
        (r#"{"a":{"url":"a.test"},"b":{"url":"b.test"}}"#.into(), 2, "a>a.test"),
    ] {
        let text: String = text;
        let pairs = pairs(&text);
        assert_eq!((pairs.len(), &*pairs[0]), (count, first), "{text:.80}");
    }
}

#[test]
fn a_choice_applies_to_a_map_and_to_an_item_with_an_empty_list() {
    for (text, choice, key) in [
        (r#"{"a":{"url":"https://a.test","clicks":"many"}}"#, "=clicks", "a"),
        (r#"[{"ziel":"https://a.test","items":[]}]"#, "url=ziel", ""),
    ] {
        let mut rows = Vec::new();
        read_some(text, &[choice], &mut rows).unwrap();
        let link = rows[0].1.as_ref().unwrap();
        assert_eq!((&*link.key, &*link.url), (key, "https://a.test"));
    }
}

#[test]
fn the_earlier_of_a_sources_two_ends_holds() {
    let item = |ends: &str| {
        format!(
            r#"{{"idString":"1","path":"a","shortURL":"s.test/a","originalURL":"a.test",{ends}}}"#
        )
    };
    for ends in
        [r#""expiresAt":null,"ttl":"2020-01-01""#, r#""expiresAt":"2020-01-01","ttl":"2030-01-01""#]
    {
        assert_eq!(links(&item(ends))[0].expires_at.unwrap().to_string(), "2020-01-01T00:00:00Z");
    }
}

#[test]
fn rows_that_do_not_fit_are_refused_and_lines_are_still_counted() {
    let rows =
        outcomes("url,title\r\ra.test, \"a,b\"\rb.test,\"two\rlines\"\rc.test,x,y\rd.test\rTotal,");
    let lines: Vec<_> = rows.iter().map(|(line, _)| *line).collect();
    assert_eq!(lines, [3, 4, 6, 7]);
    assert!(rows[2].1.contains("3 cells"));
    assert_eq!([&*rows[0].1, &*rows[1].1, &*rows[3].1], ["a.test", "b.test", "d.test"]);
}

#[test]
fn a_rule_of_netlifys_that_is_more_than_a_short_link_is_refused() {
    let rules = [
        ("/a/ https://a.test/?x=:y 302! # why", "https://a.test/?x=:y"),
        ("/blog/:year https://a.test/:year", "placeholder"),
        ("/store id=:id https://a.test/:id 301", "matches a query"),
        ("/b https://a.test 302 Country=np", "a condition"),
        ("/c https://a.test 200", "serves a page"),
        ("/d /e", "a path on the old site"),
        ("/ https://a.test", "root redirect"),
        ("/f", "no target"),
    ];
    let rows = outcomes(&rules.map(|(rule, _)| rule).join("\n"));
    assert_eq!(rows.len(), rules.len());
    for ((_, outcome), (rule, expected)) in rows.iter().zip(rules) {
        assert!(outcome.contains(expected), "{rule}: {outcome}");
    }
}

#[test]
fn urls_in_a_list_keep_their_commas() {
    for list in [
        "https://a.test/?x=1,2\nhttps://b.test/@1,2\nc.test",
        "URL\n\"https://a.test/?x=1,2\"\n# old\nhttps://b.test/@1,2\nc.test",
    ] {
        let urls: Vec<_> = links(list).into_iter().map(|link| link.url).collect();
        assert_eq!(urls, ["https://a.test/?x=1,2", "https://b.test/@1,2", "c.test"]);
    }
}

#[test]
fn a_url_column_is_recognised_by_what_it_holds() {
    let links = links("Links\nSlug;Ziel\nb%C3%BCro;https://a.test/");
    assert_eq!((&*links[0].key, &*links[0].url), ("büro", "https://a.test/"));
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_with_the_cause() {
    for (text, cause) in [
        (" \n", "empty"),
        ("name,age\nx,3", "No URL column"),
        ("abc,https://a.test\ndef,https://b.test", "no header"),
        ("alt,neu\nhttps://a.test,https://b.test", "Choose the column"),
        ("url,title\na.test,\"open\nb.test,x", "quote opens in line 2"),
        ("url,title\n\na.test,\"open\nb.test,\"two\nlines\"", "quote opens in line 3"),
        ("[\n{\"url\":\"a.test\",\n\"clicks\":1 2}]", "Line 3 is not JSON"),
        ("[{\"type\":\"snowlink\",\"version\":1}]", "one object a line"),
        ("\u{1}\u{2}\u{3}\u{4} url", "not text"),
        ("[{\"url\":\"a.test\"},{\"url\":\"b.", "cut short"),
        ("{\"type\":\"snowlink\",\"version\":9}", "format 9"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.detail.contains(cause), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn a_good_row_is_read_whatever_follows_it_and_rows_come_in_order(
        first in prop::sample::select(&[
            "url,key,date,clicks\nhttps://first.test,k,,1\n",
            "[{\"url\":\"https://first.test\"},",
            "{\"data\":[{\"url\":\"https://first.test\"}]}\n",
            "/first https://first.test\n",
        ][..]),
        rest in "([\\[\\]{}\",;:/\n\r\\\\ +é0-9.-]|url|https://a.test|pm){0,40}",
    ) {
        let mut rows = Vec::new();
        let _ = read_some([first, &rest].concat(), &[], &mut rows);
        prop_assert_eq!(&rows[0].1.as_ref().unwrap().url, "https://first.test");
        prop_assert!(rows.is_sorted_by_key(|(line, _)| *line));
    }

    #[test]
    fn what_a_csv_writer_wrote_is_read_back(
        titles in prop::collection::vec("[a-z\",;][a-z \",;\n]{0,8}[a-z\",;]", 1..5)
    ) {
        let mut writer = csv::Writer::from_writer(b"url,title\n".to_vec());
        titles.iter().for_each(|title| writer.write_record(["a.test", title]).unwrap());
        let links = links(&String::from_utf8(writer.into_inner().unwrap()).unwrap());
        let read: Vec<_> = links.into_iter().map(|link| link.title).collect();
        let written: Vec<_> = titles.iter().map(|title| title.replace('\n', " ")).collect();
        prop_assert_eq!(read, written);
    }
}
