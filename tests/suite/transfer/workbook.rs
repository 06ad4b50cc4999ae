//! xlsx workbooks, made here from their XML.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::MAP;
use crate::harness::Deployment;

const RELATIONSHIP: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// `sheets` are names and rows. Style 1 is a date, and the days count from 1904.
pub fn workbook(sheets: &[(&str, String)], shared_text: &str) -> Vec<u8> {
    let shared = format!("<sst><si><t>{shared_text}</t></si></sst>");
    workbook_with(sheets, &shared, &[])
}

/// Each sheet gets the `hyperlinks`, which are an address and the cells that have it.
pub fn workbook_with(
    sheets: &[(&str, String)],
    shared: &str,
    hyperlinks: &[(&str, &[&str])],
) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let related = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIP}/{kind}" Target="{target}"/>"#)
    };
    let mut addresses = String::new();
    let mut links = String::new();
    for (n, (address, cells)) in hyperlinks.iter().enumerate() {
        addresses += &related(&format!("h{n}"), "hyperlink", address);
        links.extend(cells.iter().map(|cell| format!(r#"<hyperlink ref="{cell}" r:id="h{n}"/>"#)));
    }
    let mut listed = String::new();
    let mut relations = String::new();
    for (n, (name, rows)) in sheets.iter().enumerate() {
        let path = format!("worksheets/sheet{n}.xml");
        listed += &format!(r#"<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>"#);
        relations += &related(&format!("s{n}"), "worksheet", &path);
        let sheet = format!("<sheetData>{rows}</sheetData><hyperlinks>{links}</hyperlinks>");
        add(&format!("xl/{path}"), format!("<worksheet>{sheet}</worksheet>"));
        let addresses = format!("<Relationships>{addresses}</Relationships>");
        add(&format!("xl/worksheets/_rels/sheet{n}.xml.rels"), addresses);
    }
    let root = related("w", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{relations}</Relationships>"));
    let book = format!(r#"<workbookPr date1904="1"/><sheets>{listed}</sheets>"#);
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATIONSHIP}">{book}</workbook>"#));
    add("xl/sharedStrings.xml", shared.into());
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>"#;
    add("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>"));
    archive.finish().unwrap().into_inner()
}

/// A cell that starts with `<` is XML, and any other is text.
pub fn row(cells: &[&str]) -> String {
    let cell = |cell: &&str| {
        if cell.starts_with('<') {
            (*cell).to_owned()
        } else {
            format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#)
        }
    };
    format!("<row>{}</row>", cells.iter().map(cell).collect::<String>())
}

pub const SHARED: &str = r#"<c t="s"><v>0</v></c>"#;

#[tokio::test]
async fn a_workbook_gives_the_links_of_its_first_sheet_that_has_any() {
    let rows = [
        row(&["", "Our links"]),
        row(&[]),
        row(&["", "Key", "URL", "Clicks", "Expires", "Active"]),
        row(&["", "меню", SHARED, "<c><v>1234</v></c>", r#"<c s="1"><v>71589.5</v></c>"#]),
        row(&["", "<c><v>7</v></c>", SHARED, "", "", r#"<c t="b"><v>0</v></c>"#, "", "a remark"]),
        row(&["", r#"<c t="e"><v>#N/A</v></c>"#, SHARED]),
    ];
    let file =
        workbook(&[("Cover", row(&["Summary"]) + &row(&[SHARED])), ("Links", rows.concat())], MAP);
    let deployment = Deployment::sqlite();
    deployment
        .import(&file, &[])
        .counts(2, 0, 1)
        .says("line 6: “#N/A” under “Key” is a spreadsheet's error")
        .says("Only the sheet “Links” was read, and not “Cover”")
        .says("without their cell's format: “7”")
        .says("left out: “column 8”");
    let expected = [
        format!("меню {MAP} clicks=1234 expires_at=2100-01-01T12:00:00Z"),
        format!("7 {MAP} disabled=true"),
    ];
    assert_eq!(deployment.links(), expected);

    deployment.user("mover");
    let list = workbook(&[("List", row(&[SHARED]) + &row(&["example.com"]))], MAP);
    let node = deployment.start(&[]);
    node.login("mover").await.upload(list, "import").await.is(200).says("2 links imported");
}

#[test]
fn a_cell_that_shows_one_thing_and_holds_another_is_not_read_by_its_looks() {
    let formula = |text: &str, value: &str| format!(r#"<c t="str"><f>{text}</f>{value}</c>"#);
    let rows = [
        row(&["Key", "URL", "Expires"]),
        row(&["label", "Report.pdf"]),
        row(&["cut", "https://example.org/ma..."]),
        row(&["retyped", "https://example.com/new"]),
        row(&["made", &formula(&format!(r#"HYPERLINK("{MAP}","a.pdf")"#), "<v>a.pdf</v>")]),
        row(&["joined", &formula(r#"HYPERLINK(D6,"a.pdf")"#, "<v>a.pdf</v>")]),
        row(&["unsaved", MAP, &formula("D7+30", "")]),
        row(&[r#"<c s="1"><v>44258</v></c>"#, MAP]),
        row(&["blank", MAP, &formula("D9", "<v></v>")]),
    ];
    let address = format!("{MAP}?a=1&amp;b=2");
    let file =
        workbook_with(&[("Links", rows.concat())], "<sst/>", &[(&address, &["A2", "B2:B4"])]);
    let deployment = Deployment::sqlite();
    deployment
        .import(file, &[])
        .counts(4, 0, 4)
        .says("Line 2 and 2 more: The cell's hyperlink was taken")
        .says("line 4: “https://example.com/new” under “URL” has a hyperlink to another URL")
        .says("line 6: “a.pdf” under “URL” is only the label")
        .says("line 7: “=D7+30” under “Expires” is a formula without a saved value")
        .says("line 8: “2025-03-04” under “Key” is a date");
    let linked = format!("{MAP}?a=1&b=2");
    let expected = [("label", &*linked), ("cut", &linked), ("made", MAP), ("blank", MAP)];
    assert_eq!(deployment.links(), expected.map(|(key, url)| format!("{key} {url}")));
}
