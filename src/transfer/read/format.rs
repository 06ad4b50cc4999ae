//! Which kind of text a file is, judged by its first lines.

use super::collector::Collector;
use super::delimited::Delimited;
use super::input::unreadable;
use super::json::{self, JsonLayout};
use super::lines::{Lines, TextLine};
use super::mapping_choices::MappingChoices;
use super::text::TextFile;
use super::{export_lines, limits, redirects, sources};
use crate::error::Result;

const HEAD_LINES: usize = 30;
const SQL_STARTS: [&str; 6] = [
    "CREATE TABLE ",
    "INSERT INTO ",
    "-- MySQL dump",
    "-- MariaDB dump",
    "-- phpMyAdmin SQL Dump",
    "-- PostgreSQL database dump",
];

pub enum TextFormat {
    ExportLines,
    Json(JsonLayout),
    Redirects,
    Delimited(Delimited),
}

impl TextFormat {
    pub fn of(file: &TextFile, choices: &MappingChoices) -> Result<Self> {
        let head = head(file)?;
        let Some(first) = head.first() else { return Err(unreadable("The file is empty.")) };
        let may_be = |source| choices.source.is_none_or(|chosen| chosen == source);
        if export_lines::opens_export(first)
            || may_be(&sources::SNOWLINK) && export_lines::is_part_of_export(&head)
        {
            return Ok(Self::ExportLines);
        }
        if json::opens_json(&first.text) {
            return Ok(Self::Json(JsonLayout::of(file, first, choices)?));
        }
        if choices.source == Some(&sources::NETLIFY)
            || may_be(&sources::NETLIFY) && redirects::has_rules(&head)
        {
            return Ok(Self::Redirects);
        }
        if choices.source.is_none() && head.iter().any(is_sql) {
            return Err(unreadable(
                "This file is an SQL dump. Export the table of links as CSV with its column names \
                 instead: in phpMyAdmin, under Export with the format CSV.",
            ));
        }
        Ok(Self::Delimited(Delimited::find(file, first, choices)?))
    }

    pub fn read(&self, file: &TextFile, collector: &mut Collector<'_>) -> Result<()> {
        match self {
            Self::ExportLines => export_lines::read(file, collector),
            Self::Json(layout) => layout.read(file, collector),
            Self::Redirects => redirects::read(file, collector),
            Self::Delimited(table) => table.read(file, collector),
        }
    }
}

fn head(file: &TextFile) -> Result<Vec<TextLine>> {
    let mut lines = Lines::open(file, limits::ROW_BYTES)?;
    let mut head = Vec::new();
    while head.len() < HEAD_LINES
        && let Some(line) = lines.read_filled()?
    {
        if !line.text.starts_with("//") {
            head.push(line);
        }
    }
    Ok(head)
}

fn is_sql(line: &TextLine) -> bool {
    SQL_STARTS.iter().any(|start| line.text.starts_with(start))
}
