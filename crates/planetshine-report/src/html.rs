//! A page as one HTML file that needs no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::STYLE;
use crate::figures::Figure;
use crate::pages::{Block, Page};
use crate::tables::Table;

/// Figures beyond this many bytes are linked and not embedded, which keeps a report under 5 MB.
const FIGURE_BYTES: usize = 4_000_000;

pub fn render(page: &Page) -> String {
    let mut room = FIGURE_BYTES;
    let body = html! {
        header {
            h1 { (page.title) }
            @if let Some(warning) = page.warning { p.warning { (warning) } }
            p #verdict { (page.verdict) }
            @for part in &page.opening { (block(part, &mut room)) }
        }
        nav { @for section in &page.sections {
            a href={ "#" (section.id) } { (section.title.split(':').next().unwrap_or_default()) } " "
        } }
        main { @for section in &page.sections {
            section id=(section.id) {
                h2 { (section.title) }
                @for part in &section.blocks { (block(part, &mut room)) }
            }
        } }
    };
    document(&format!("{} · planetshine", page.title), STYLE, &body)
}

/// A whole page.
pub fn document(title: &str, style: &str, body: &Markup) -> String {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Without an icon of its own, a browser asks for one.
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    markup.into_string()
}

fn block(block: &Block, room: &mut usize) -> Markup {
    html! {
        @match block {
            Block::List(items) | Block::Notices(items) if items.is_empty() => {}
            Block::Table(table) | Block::Details(table) if table.rows.is_empty() => {}
            Block::Heading(title) => { h3 { (title) } }
            Block::Paragraph(text) => { p { (text) } }
            Block::List(items) => { ul { @for item in items { li { (item) } } } }
            Block::Notices(items) => { ul.notices { @for item in items { li { (item) } } } }
            Block::Card(number, verdict, sentences) => {
                div.card.(verdict.name()) {
                    a href={ "#signal-" (number) } { "Signal " (number) ": " (verdict.describe()) }
                    ul { @for sentence in sentences { li { (sentence) } } }
                }
            }
            Block::Figures(figures) => { div.figures { @for one in figures { (figure(one, room)) } } }
            Block::Beside(one, table) => { div.figures { (figure(one, room)) (titled(table)) } }
            Block::Table(table) => { (titled(table)) }
            Block::Details(table) => { details { summary { (table.title) } div.scroll { (table.html()) } } }
            Block::Listing(title, text) => { details { summary { (title) } pre { (text) } } }
        }
    }
}

fn titled(table: &Table) -> Markup {
    html! { div.table { h4 { (table.title) } div.scroll { (table.html()) } } }
}

fn figure(figure: &Figure, room: &mut usize) -> Markup {
    let (svg, narrow) = (figure.drawing.svg(), figure.narrow.as_ref().map(|narrow| narrow.svg()));
    let left = room.checked_sub(svg.len() + narrow.as_ref().map_or(0, String::len));
    *room = left.unwrap_or(*room);
    html! {
        figure.wide[narrow.is_some()] id=(figure.name) {
            @if left.is_some() {
                div.full role="img" aria-label=(figure.caption) { (PreEscaped(&svg)) }
                @if let Some(narrow) = &narrow { div.narrow role="img" aria-label=(figure.caption) { (PreEscaped(narrow)) } }
            } @else {
                a href={ "figures/" (figure.name) ".svg" } { "There is no room here for " (figure.name) ".svg" }
            }
            figcaption { (figure.caption) }
        }
    }
}
