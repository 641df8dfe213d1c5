//! Finding a table in the first lines of a file: its separator, its decimal mark, what each column
//! holds, and where its rows start.

use std::cmp::Reverse;

use super::fields::{Separator, filled};
use super::{cell, preamble};
use crate::io::Outcome;
use crate::io::table::{Header, Kind};

/// The number of lines, spread over the start of the file, from which the layout is judged.
const SAMPLED_LINES: usize = 24;
/// Far more columns than any table of photometry has.
const MAX_COLUMNS: usize = 20_000;

pub(super) struct Layout {
    pub separator: Separator,
    pub decimal_comma: bool,
    /// The number of fields in a row.
    pub width: usize,
    /// The value that stands for nothing in each column, where the header gives one.
    pub nulls: Vec<Option<f64>>,
    /// The position and line number of the first row.
    pub first_byte: usize,
    pub first_line: usize,
    /// The typical length of a row.
    pub row_bytes: usize,
}

/// A line that is not blank.
pub(super) struct Line<'a> {
    pub text: &'a [u8],
    pub number: usize,
    start: usize,
}

impl Line<'_> {
    pub fn is_comment(&self) -> bool {
        is_comment(self.text)
    }
}

pub(super) fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    matches!(line, [b'#' | b'%' | b'\\' | b'!', ..] | [b'/', b'/', ..])
        && !line.starts_with(b"#N/A")
}

/// Whether a line holds nothing but separators, as a spreadsheet's empty row does.
pub(super) fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || b",;\"\x1a".contains(byte))
}

/// The first line of `text`, and what follows its LF, CRLF or CR.
pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    (line, rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest))
}

pub(super) fn lines(head: &[u8]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let (mut rest, mut number) = (head, 0);
    while !rest.is_empty() {
        let start = head.len() - rest.len();
        let text;
        (text, rest) = split_line(rest);
        number += 1;
        if !is_blank(text) {
            lines.push(Line { text, number, start });
        }
    }
    lines
}

pub(super) fn discover(lines: &[Line]) -> Outcome<(Layout, Header)> {
    let brite_end = preamble::brite_header_end(lines);
    if brite_end == 0 && lines.first().is_some_and(|line| line.text.starts_with(b"c start header"))
    {
        return Err("has a BRITE header that is damaged or cut short: it has no end".to_owned());
    }
    let body: Vec<&Line> = lines[brite_end..].iter().filter(|line| !line.is_comment()).collect();
    let step = body.len().div_ceil(SAMPLED_LINES).max(1);
    let sample: Vec<&[u8]> = body.iter().rev().step_by(step).map(|line| line.text).collect();
    let no_rows = || match lines.len() {
        0 => "is empty but for blank lines".to_owned(),
        _ => "has no rows of data: no line holds two columns with numbers".to_owned(),
    };
    let Cut { separator, width, rows, .. } = best_cut(&body, &sample).ok_or_else(no_rows)?;
    if width > MAX_COLUMNS {
        return Err(format!("has more than {MAX_COLUMNS} columns; each time needs its own row"));
    }
    let kinds: Vec<Kind> = (0..width).map(|column| kind_of(&rows, column)).collect();

    let is_row = |line: &&&Line| {
        let fields = separator.fields(line.text);
        let cells = || fields.iter().zip(&kinds).filter(|(_, k)| !matches!(k, Kind::Label(_)));
        let values = cells().filter(|(cell, _)| is_value(cell)).count();
        let words = cells().filter(|(cell, _)| !cell::is_missing(cell)).count() - values;
        fields.len() >= width && values > words
    };
    let first = body.iter().find(is_row).ok_or_else(no_rows)?;
    let mut layout = Layout {
        separator,
        decimal_comma: uses_decimal_comma(&rows),
        width,
        nulls: vec![None; width],
        first_byte: first.start,
        first_line: first.number,
        row_bytes: sample.iter().map(|line| line.len() + 1).sum::<usize>() / sample.len(),
    };
    let used = rows.iter().map(|row| filled(row)).max().unwrap_or(width);
    let above = &lines[..lines.partition_point(|line| line.number < first.number)];
    let header = preamble::header(above, first, &mut layout, kinds, used)?;
    Ok((layout, header))
}

type Row<'a> = Vec<&'a [u8]>;

fn is_value(cell: &[u8]) -> bool {
    cell::number(cell, false).is_some()
        || cell::number(cell, true).is_some()
        || cell::date(cell).is_some()
}

/// The sampled lines as one separator cuts them.
struct Cut<'a> {
    separator: Separator,
    width: usize,
    /// The lines with the usual number of fields and some value among them.
    rows: Vec<Row<'a>>,
    words_per_row: usize,
}

impl<'a> Cut<'a> {
    fn new(separator: Separator, sample: &[&'a [u8]]) -> Option<Self> {
        let mut rows: Vec<Row> = sample.iter().map(|line| separator.fields(line)).collect();
        rows.retain(|row| row.len() >= 2 && row.iter().any(|cell| is_value(cell)));
        let mut widths: Vec<usize> = rows.iter().map(Vec::len).collect();
        widths.sort_unstable();
        let width = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0];
        rows.retain(|row| row.len() == width);
        let words = rows.iter().flatten().filter(|cell| !cell::is_missing(cell) && !is_value(cell));
        Some(Self { separator, width, words_per_row: words.count() / rows.len(), rows })
    }
}

/// The separator that makes rows of most lines, with the fewest cells that are not values.
fn best_cut<'a>(body: &[&Line], sample: &[&'a [u8]]) -> Option<Cut<'a>> {
    let last = sample.first()?;
    let ipac_header = body.first().filter(|line| line.text.starts_with(b"|"));
    let candidates = match ipac_header.filter(|_| !last.contains(&b'|')) {
        Some(line) => vec![Separator::Bars(memchr::memchr_iter(b'|', line.text).collect())],
        None => (b"\t;|,".iter())
            .filter(|byte| sample.iter().any(|line| line.contains(byte)))
            .map(|&byte| Separator::Byte(byte))
            .chain([Separator::Space])
            .collect(),
    };
    let cuts: Vec<Cut> = candidates.into_iter().filter_map(|s| Cut::new(s, sample)).collect();
    let most = cuts.iter().map(|cut| cut.rows.len()).max()?;
    let good = cuts.into_iter().filter(|cut| 2 * cut.rows.len() > most);
    good.min_by_key(|cut| (cut.words_per_row, Reverse(cut.rows.len())))
}

/// Whether commas in numbers mark decimals. `1,234` counts thousands only where other numbers have
/// decimal points, since a table without any fractions cannot hold a light curve's times.
fn uses_decimal_comma(rows: &[Row]) -> bool {
    let numbers = rows.iter().flatten().filter(|c| !cell::starts_as_date(c) && is_value(c));
    let (mut commas, mut points) = (false, false);
    for number in numbers {
        match number.iter().rfind(|byte| b".,".contains(byte)) {
            Some(b'.') => points = true,
            Some(_) if cell::is_grouped(&String::from_utf8_lossy(number), |c| c == ',') => {
                commas = true;
            }
            Some(_) => return true,
            None => {}
        }
    }
    commas && !points
}

fn kind_of(rows: &[Row], column: usize) -> Kind {
    let cells: Vec<_> =
        rows.iter().map(|row| row[column]).filter(|c| !cell::is_missing(c)).collect();
    let words: Vec<_> = cells.iter().filter(|cell| !is_value(cell)).collect();
    if 2 * words.len() > cells.len() {
        return Kind::Label(excerpt(words[0]));
    }
    let date = cells.iter().find_map(|cell| cell::date(cell));
    date.map_or(Kind::Number, |(_, zoned)| Kind::Date { zoned })
}

/// The start of a cell, for a message.
pub(super) fn excerpt(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).chars().filter(|c| !c.is_control()).take(40).collect()
}
