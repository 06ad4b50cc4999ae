//! Whole files through the reader: each source's habits, and files that have to be refused.

use proptest::prelude::*;

use super::*;
use crate::transfer::archive::LinkRecord;

type Rows = Vec<(u64, Result<LinkRecord>)>;

fn read(text: impl AsRef<[u8]>) -> Result<Rows> {
    let input = Input::Bytes(text.as_ref().into());
    let mut reader = Reader::open(&input, None, DateParser::new(None, None))?;
    let mut rows = Vec::new();
    while let Some(entry) = reader.read()? {
        match entry.record {
            Ok(Line::Link(link)) => rows.push((entry.line, Ok(*link))),
            Ok(_) => {}
            Err(error) => rows.push((entry.line, Err(error))),
        }
    }
    Ok(rows)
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
fn a_key_that_a_spreadsheet_took_for_a_number_is_recovered() {
    let links =
        links("shortCode,shortUrl,longUrl\n7,https://s.test/007,a.test\n8,s.test/go/8,a.test");
    assert_eq!((&*links[0].key, &*links[1].key), ("007", "8"));
}

#[test]
fn dub_loses_its_apostrophes_and_a_root_link_gets_no_key() {
    let rows =
        read("Short link,Destination URL,Tags\ns.test/a,a.test,\"'=x, y\"\nhttps://s.test,a.test,");
    let rows = rows.unwrap();
    assert_eq!(rows[0].1.as_ref().unwrap().tags, ["=x", " y"]);
    assert!(rows[1].1.as_ref().unwrap_err().detail.contains("root redirect"));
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
            "{{\"total\":2,\"data\":[\n{{\"address\":\"{key}\",\"target\":\"a.test/]\",{more}}},]}}"
        )
    };
    let links = links(&(page("a", "\"password\":true") + &page("b", "\"banned\":true")));
    assert!(links[0].has_password && !links[0].disabled && links[1].disabled);
    assert_eq!((&*links[1].key, &*links[1].url), ("b", "a.test/]"));
}

#[test]
fn a_broken_item_costs_only_itself() {
    let rows = outcomes("[\n{\"url\": nope},\r\n{\"to\":1},\n\"https://a.test\"]");
    assert!(rows[0].1.contains("not JSON") && rows[1].1.contains("no field"));
    assert_eq!((rows[1].0, &rows[2]), (3, &(4, "https://a.test".into())));
}

#[test]
fn a_stray_quote_costs_one_row_and_lines_are_still_counted() {
    let rows =
        outcomes("url,title\n\na.test,\"open\nb.test,\"two\nlines\"\nc.test,x,y\nd.test\nTotal,");
    let lines: Vec<_> = rows.iter().map(|(line, _)| *line).collect();
    assert_eq!(lines, [3, 4, 6, 7]);
    assert!(rows[0].1.contains("never closes") && rows[2].1.contains("3 cells"));
    assert_eq!((&*rows[1].1, &*rows[3].1), ("b.test", "d.test"));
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
        ("alt,neu\nhttps://a.test,https://b.test", "which column"),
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
            r#"[{"url":"https://first.test"},"#,
            r#"{"data":[{"url":"https://first.test"},"#,
        ][..]),
        rest in "([\\[\\]{}\",;:/\n\r\\\\ +é0-9.-]|url|https://a.test|pm){0,40}",
    ) {
        let input = Input::Bytes([first, &rest].concat().as_bytes().into());
        let mut reader = Reader::open(&input, None, DateParser::new(None, None)).unwrap();
        let entries: Vec<_> = std::iter::from_fn(|| reader.read().ok()?).collect();
        let Ok(Line::Link(link)) = &entries[0].record else { panic!("the first row was refused") };
        prop_assert_eq!(&link.url, "https://first.test");
        prop_assert!(entries.is_sorted_by_key(|entry| entry.line));
    }
}
