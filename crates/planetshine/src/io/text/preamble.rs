//! What stands above a text table's rows: keywords, column names and units.

use super::fields::{Separator, filled};
use super::layout::{Layout, Line};
use crate::io::Outcome;
use crate::io::names::Name;
use crate::io::table::{Column, Header, Keywords, Kind};

/// Column names are looked for this many lines above the first row.
const NAME_LINES: usize = 8;
/// Words that make a comment a sentence and not a row of names.
const PROSE: [&str; 10] = ["and", "are", "for", "from", "in", "is", "of", "the", "vs", "with"];

/// The number of lines in a BRITE header, whose comments start with `c`; or 0.
pub(super) fn brite_header_end(lines: &[Line]) -> usize {
    lines.iter().position(|line| line.text.starts_with(b"c end header")).map_or(0, |last| last + 1)
}

/// Reads the lines `above` the `first` row, whose fields beyond the number `used` are all empty.
pub(super) fn header(
    above: &[Line],
    first: &Line,
    layout: &mut Layout,
    kinds: Vec<Kind>,
    used: usize,
) -> Outcome<Header> {
    let is_brite = brite_header_end(above) > 0;
    let texts: Vec<String> = above.iter().map(|line| uncommented(line, is_brite)).collect();
    let mut keywords = Keywords::default();
    for text in &texts {
        read_keyword(text, &mut keywords);
    }
    let is_ecsv = texts.first().is_some_and(|text| text.starts_with("ECSV"));
    let listed: Vec<String> = (1..=layout.width)
        .map_while(|number| keywords.text(&[&format!("COLUMN{number}")]).map(str::to_owned))
        .collect();

    let (format, titles, mut units) = if let Separator::Bars(_) = layout.separator {
        // The header's rows are names, types, units and the marks for missing values.
        let mut rows = texts.iter().filter_map(|text| text.strip_prefix('|'));
        let [titles, _, units, nulls] = std::array::from_fn(|_| rows.next().unwrap_or(""));
        for (null, text) in layout.nulls.iter_mut().zip(nulls.split('|')) {
            *null = text.trim().parse().ok();
        }
        let cells = |row: &str| row.split('|').map(|c| c.trim_matches([' ', '-']).into()).collect();
        ("IPAC table", cells(titles), cells(units))
    } else if listed.len() >= 2 {
        ("text table", listed, Vec::new())
    } else {
        let (titles, units) = find_names(above, &texts, first, layout, used)?;
        (if is_ecsv { "ECSV table" } else { "text table" }, titles, units)
    };
    if is_ecsv {
        units = ecsv_units(&texts);
    }
    let text = |list: &[String], index: usize| list.get(index).cloned().unwrap_or_default();
    let columns = (kinds.into_iter().enumerate().take(used.max(titles.len())))
        .map(|(index, kind)| Column::new(&text(&titles, index), &text(&units, index), kind));
    Ok(Header { format, is_fits: false, columns: columns.collect(), keywords })
}

fn uncommented(line: &Line, is_brite: bool) -> String {
    let text = String::from_utf8_lossy(line.text).replace('\u{a0}', " ");
    match text.strip_prefix("c ") {
        Some(comment) if is_brite => comment.trim().to_owned(),
        _ if line.is_comment() => {
            let quote = if text.trim_start().starts_with('"') { "\"" } else { "" };
            let marks = ['#', '%', '\\', '!', '/', ' ', '\t'];
            let bare = text.trim_start().trim_start_matches(quote).trim_start_matches(marks);
            format!("{quote}{}", bare.trim_end())
        }
        _ => text,
    }
}

/// Reads `KEY = value / comment`, `key: value` or YAML's `- {key: value}`.
fn read_keyword(text: &str, keywords: &mut Keywords) {
    let text = text.trim_end_matches([',', ';', '\t']);
    let text = text.strip_prefix("- {").and_then(|text| text.strip_suffix('}')).unwrap_or(text);
    let Some((key, value)) = text.split_once(['=', ':']) else { return };
    let (key, value) = (key.trim(), value.trim());
    if key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        let is_json = value.starts_with('{');
        let value = value.split_once(" /").filter(|_| !is_json).map_or(value, |(value, _)| value);
        keywords.set(key, value.trim_matches([' ', '\'', '"']).to_owned());
    }
}

/// The unit of each column in an ECSV header, whose entries may run over several lines.
fn ecsv_units(texts: &[String]) -> Vec<String> {
    let entries = texts.iter().skip_while(|text| *text != "datatype:").skip(1);
    let mut units: Vec<String> = Vec::new();
    for text in entries.take_while(|text| !text.starts_with("meta:")) {
        if text.starts_with("- ") {
            units.push(String::new());
        }
        if let (Some(unit), Some((_, rest))) = (units.last_mut(), text.split_once("unit: ")) {
            rest.split([',', '}']).next().unwrap_or(rest).clone_into(unit);
        }
    }
    units
}

/// The names of the columns, and their units if a row of those follows.
fn find_names(
    above: &[Line],
    texts: &[String],
    first: &Line,
    layout: &Layout,
    used: usize,
) -> Outcome<(Vec<String>, Vec<String>)> {
    let fits = |names: &Vec<String>| (used..=layout.width).contains(&names.len());
    let nearby = || (0..above.len()).rev().take(NAME_LINES);
    let own_split = |index: usize| split_names(&texts[index], &layout.separator);
    let splits = |index: usize| {
        let after_label = texts[index].split_once(':').filter(|_| above[index].is_comment());
        let text = after_label.map_or(texts[index].as_str(), |(_, names)| names);
        let others = [Separator::Byte(b','), Separator::Byte(b'\t'), Separator::Space];
        let mut splits = vec![split_names(text, &layout.separator)];
        splits.extend(others.iter().map(|separator| split_names(text, separator)));
        splits.retain(|names| !names.iter().any(|name| PROSE.contains(&name.as_str())));
        splits
    };
    // A row of names that is no comment outranks every comment.
    let mut order: Vec<usize> = nearby().collect();
    order.sort_by_key(|&index| above[index].is_comment());
    for needed in [2, 1] {
        for &index in order.iter().filter(|&&index| needed == 2 || !above[index].is_comment()) {
            let all = if needed == 2 { splits(index) } else { vec![own_split(index)] };
            if let Some(names) = all.into_iter().find(|n| fits(n) && roles(n) >= needed) {
                let units = Some(index + 1).filter(|&next| next < above.len()).map(own_split);
                let units = units.filter(|units| (2..=names.len()).contains(&units.len()));
                return Ok((names, units.unwrap_or_default()));
            }
        }
    }
    for &index in &order {
        let Some(mut names) = splits(index).into_iter().find(|names| roles(names) == 2) else {
            continue;
        };
        let may_shift = names.len() < used || layout.separator == Separator::Space;
        if names.len() + 1 == used && first.text.starts_with(b"\"") {
            // R leaves the column of quoted row names without a name.
            names.insert(0, String::new());
        } else if may_shift && !above[index].is_comment() {
            let (line, count) = (above[index].number, names.len());
            return Err(format!(
                "line {line} names {count} columns, but line {} has {used}",
                first.number
            ));
        }
        return Ok((names, Vec::new()));
    }
    let plain = nearby().next().filter(|&index| !above[index].is_comment());
    Ok((plain.map(own_split).filter(fits).unwrap_or_default(), Vec::new()))
}

/// How many of a time and a flux are among these names.
fn roles(names: &[String]) -> usize {
    let names: Vec<Name> = names.iter().map(|name| Name::new(name, "")).collect();
    let time = names.iter().position(|name| name.time_rank().is_some());
    let flux = (0..names.len()).any(|at| Some(at) != time && names[at].flux_rank().is_some());
    usize::from(time.is_some()) + usize::from(flux)
}

/// Splits a row of names. Between spaces, `[d]` and `- 2457000` belong to the name before them.
fn split_names(text: &str, separator: &Separator) -> Vec<String> {
    const LONGEST_NAME: usize = 100;
    let fields = separator.fields(text.as_bytes());
    let mut names: Vec<String> = Vec::new();
    for field in &fields[..filled(&fields)] {
        let field = String::from_utf8_lossy(field);
        let continues = |name: &&mut String| {
            let open = name.matches(['(', '[']).count() > name.matches([')', ']']).count();
            let is_unit = field.starts_with(['(', '[', '-']) && !name.starts_with(['(', '[', '-']);
            name.len() < LONGEST_NAME && (open || is_unit || name.ends_with(" -"))
        };
        match names.last_mut().filter(|_| *separator == Separator::Space).filter(continues) {
            Some(name) => *name = format!("{name} {field}"),
            None => names.push(field.into_owned()),
        }
    }
    names
}
