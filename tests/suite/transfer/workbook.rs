//! xlsx workbooks, made here from their XML.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::MAP;
use crate::harness::Deployment;

const RELATIONSHIP: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// `sheets` are names and rows. Style 1 is a date, and the days count from 1904.
pub fn workbook(sheets: &[(&str, String)], shared_text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let related = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIP}/{kind}" Target="{target}"/>"#)
    };
    let mut listed = String::new();
    let mut relations = String::new();
    for (n, (name, rows)) in sheets.iter().enumerate() {
        let path = format!("worksheets/sheet{n}.xml");
        listed += &format!(r#"<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>"#);
        relations += &related(&format!("s{n}"), "worksheet", &path);
        add(&format!("xl/{path}"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    }
    let root = related("w", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{relations}</Relationships>"));
    let book = format!(r#"<workbookPr date1904="1"/><sheets>{listed}</sheets>"#);
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATIONSHIP}">{book}</workbook>"#));
    add("xl/sharedStrings.xml", format!("<sst><si><t>{shared_text}</t></si></sst>"));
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
    let file = workbook(&[("Cover", row(&["Summary"])), ("Links", rows.concat())], MAP);
    let deployment = Deployment::sqlite();
    deployment
        .import(&file, &[])
        .counts(2, 0, 1)
        .says("line 6: “#N/A” under “Key” is a spreadsheet's error")
        .says("Only the sheet “Links” was read, and not “Cover”")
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
