//! A survey's index page, and the reports that it links to.

use std::path::{Path, PathBuf};

use maud::{Markup, html};
use planetshine::Result;
use planetshine::output::{Bundle, write_atomically};
use planetshine::pipeline::{CAVEAT, Verdict};
use planetshine::survey::{CATALOGUE, Row, Survey};

/// The name of the page in a survey's folder.
pub const INDEX: &str = "index.html";

const STYLE: &str = "\
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 1.5rem auto; padding: 0 1rem }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
td { white-space: nowrap }
.text { text-align: left }
.reason { text-align: left; white-space: normal; min-width: 16rem; overflow-wrap: anywhere }";

/// Saves and draws one star of a survey, in place of any earlier results of that star.
pub fn publish_star(bundle: &mut Bundle, folder: &Path) -> Result<()> {
    crate::publish(bundle, folder, true).map(drop)
}

/// Writes the index page of the survey in `bundle` into its `folder`, and returns its path.
pub fn write_index(bundle: &Bundle, folder: &Path) -> Result<PathBuf> {
    let survey: Survey = bundle.parse()?;
    let rows: usize = survey.counts.values().sum();
    let has_culprit =
        |row: &&Row| !row.is_promising() && row.verdict.is_some_and(|v| v != Verdict::Undecided);
    let (titles, detections) = survey.detection_table();
    let body = html! {
        h1 { "Survey" }
        p { (survey.headline()) }
        p {
            a href=(CATALOGUE) { (CATALOGUE) } " has all " (rows) " rows"
            @if rows > survey.catalogue.len() {
                ", and this page draws on the first " (survey.catalogue.len())
            }
            ". " (CAVEAT)
        }
        (signals("Planets and candidates", survey.catalogue.iter().filter(|row| row.is_promising()), false))
        (signals("Other signals", survey.catalogue.iter().filter(has_culprit), true))
        @if !detections.is_empty() {
            h2 { "Folding periods that the networks detected, in minutes" }
            div.wide { table {
                tr { @for title in &titles { th.text { (title) } } }
                @for row in &detections { tr { @for cell in row { td.text { (cell) } } } }
            } }
        }
        @if !survey.failures.is_empty() {
            h2 { "Failures" }
            div.wide { table {
                tr { th.text { "star" } th.text { "cause" } }
                @for (star, cause) in &survey.failures {
                    tr { td.text { (star) } td.reason { (cause) } }
                }
            } }
        }
        @if !survey.notices.is_empty() {
            h2 { "Notes" }
            ul { @for notice in &survey.notices { li { (notice) } } } }
    };
    let page = crate::html::document("planetshine survey", STYLE, &body);
    let path = folder.join(INDEX);
    write_atomically(&path, |out| out.write_all(page.as_bytes()))?;
    Ok(path)
}

/// A table of signals, unless there are none. A star's name links to its report.
fn signals<'a>(title: &str, rows: impl Iterator<Item = &'a Row>, with_reasons: bool) -> Markup {
    const STAR: usize = 1;
    let is_text = |column: usize| [STAR, STAR + 1].contains(&column);
    let rows: Vec<&Row> = rows.collect();
    html! {
        @if !rows.is_empty() {
            h2 { (title) }
            div.wide { table {
                tr {
                    @for (column, title) in Row::HEADER.iter().enumerate() {
                        th.text[is_text(column)] { (title) }
                    }
                    @if with_reasons { th.text { "reason" } }
                }
                @for row in rows {
                    tr {
                        @for (column, cell) in row.cells().iter().enumerate() {
                            td.text[is_text(column)] {
                                @match row.report.as_ref().filter(|_| column == STAR) {
                                    Some(report) => { a href=(report) { (cell) } }
                                    None => { (cell) }
                                }
                            }
                        }
                        @if with_reasons { td.reason { (row.reason) } }
                    }
                }
            } }
        }
    }
}
