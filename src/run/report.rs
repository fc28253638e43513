//! `report.html`: a run on one page that needs no other file.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;

use crate::output::{Folder, escaped};
use crate::setup::Fact;
use crate::simulation::Summary;
use crate::text::{figure, significant};

pub(super) const FILE: &str = "report.html";
const STYLE: &str = include_str!("report.css");
/// This limit keeps the page small enough to send by email.
const MAX_PICTURES: usize = 40;

impl Summary {
    /// The page, with the facts of the set-up, those of the results, and the HTML of any pictures.
    /// This is public only for the Python package, and is not part of the API.
    #[doc(hidden)]
    pub fn report(&self, title: &str, setup: &[Fact], results: &[Fact], pictures: &str) -> String {
        let (title, summary) = (escaped(title), self.json());
        let text = |value: &Json| escaped(value.as_str().unwrap_or_default());
        let mut page = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{STYLE}</style>
<h1>{title}</h1>
<p class="aside">schlieren {}: {} after {} s on {}</p>
"#,
            text(&summary["version"]),
            text(&summary["status"]),
            figure(summary["seconds"].as_f64().unwrap_or_default()),
            text(&summary["device"]["name"]),
        );
        if let Some(error) = summary.get("error") {
            let _ = writeln!(page, r#"<p class="error">{}</p>"#, text(error));
        }
        let warnings = summary["warnings"].as_array().into_iter().flatten();
        let warnings: String =
            warnings.map(|own| format!("<p class=\"warning\">{}</p>\n", text(own))).collect();
        page += &section("Warnings", if warnings.is_empty() { "<p>None.</p>" } else { &warnings });

        let figures = ["flow", "light"].iter().flat_map(|key| flattened(key, &summary[key]));
        let figures = collapsible("All figures of summary.json", &figures.collect::<Vec<_>>());
        page += &section("Key figures", &(table(results) + &figures));
        page += &section("Pictures", pictures);
        let case =
            collapsible("The case, in SI and with its defaults", &flattened("", &summary["case"]));
        page += &section("Set-up", &(table(setup) + &case));
        page + "</html>\n"
    }
}

fn section(heading: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("<h2>{heading}</h2>\n{body}\n") }
}

fn table(rows: &[Fact]) -> String {
    let row = |(label, value): &Fact| format!("<tr><th>{}<td>{}\n", escaped(label), escaped(value));
    if rows.is_empty() {
        String::new()
    } else {
        format!("<table>\n{}</table>\n", String::from_iter(rows.iter().map(row)))
    }
}

fn collapsible(heading: &str, rows: &[Fact]) -> String {
    if rows.is_empty() {
        String::new()
    } else {
        format!("<details><summary>{heading}</summary>\n{}</details>\n", table(rows))
    }
}

/// Lists each value under its dotted key.
fn flattened(key: &str, value: &Json) -> Vec<Fact> {
    match value {
        Json::Null => Vec::new(),
        Json::Object(entries) => {
            let dot = if key.is_empty() { "" } else { "." };
            entries
                .iter()
                .flat_map(|(name, own)| flattened(&format!("{key}{dot}{name}"), own))
                .collect()
        }
        _ => vec![(key.to_owned(), format_value(value))],
    }
}

fn format_value(value: &Json) -> String {
    const MAX_ITEMS: usize = 12;
    match value {
        Json::String(text) => text.clone(),
        Json::Number(number) if number.is_f64() => {
            significant(number.as_f64().unwrap_or_default(), 7)
        }
        Json::Array(items) => {
            let more = (items.len() > MAX_ITEMS).then(|| format!("… {} in all", items.len()));
            format!(
                "[{}]",
                Vec::from_iter(items.iter().take(MAX_ITEMS).map(format_value).chain(more))
                    .join(", ")
            )
        }
        _ => value.to_string(),
    }
}

/// Embeds the folder's pictures. A numbered series contributes only its last one.
pub(super) fn pictures(folder: &Folder) -> String {
    let mut latest = BTreeMap::new();
    for name in folder.names() {
        let Some(stem) = name.strip_suffix(".png") else { continue };
        let is_step = |end: &str| end.len() >= 9 && end.bytes().all(|byte| byte.is_ascii_digit());
        let series =
            stem.rsplit_once('_').filter(|parts| is_step(parts.1)).map_or(stem, |parts| parts.0);
        latest.insert(series.to_owned(), name);
    }
    let figure = |name: &String| {
        let (data, name) = (BASE64_STANDARD.encode(folder.read(name)?), escaped(name));
        Some(format!(
            "<figure><img alt=\"{name}\" src=\"data:image/png;base64,{data}\"><figcaption>{name}</figcaption></figure>\n"
        ))
    };
    let more = latest.len().checked_sub(MAX_PICTURES).filter(|&more| more > 0);
    let more = more.map(|more| format!("<p>The folder has {more} more.</p>"));
    latest.values().take(MAX_PICTURES).filter_map(figure).chain(more).collect()
}
