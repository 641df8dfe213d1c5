//! FITS tables, binary and ASCII. Rows are streamed, so memory holds only the wanted columns.

use std::io::{Read, Seek, SeekFrom};
use std::slice::ChunksExact;

use fitsio_pure::bintable::{BinaryColumnType, parse_tform_binary};
use fitsio_pure::header::parse_card;
use fitsio_pure::value::Value;

use super::source::{Bytes, unread};
use super::table::{Cells, Column, Header, Keywords, Kind, Labels, Table, check_rows};
use super::text::cell;
use super::{Outcome, Selection, columns};

pub(super) const SIGNATURE: &[u8] = b"SIMPLE  =";
const BLOCK_BYTES: usize = 2880;
const CARD_BYTES: usize = 80;
/// The standard's limit on axes.
const MAX_AXES: u64 = 999;
/// Far more header than any light curve has, which bounds the work on a file that is all header.
const MAX_HEADER_BLOCKS: usize = 10_000;
/// Rows are decoded in batches of about this size, which stay in the processor's cache.
const BATCH_BYTES: usize = 1 << 16;
const CUT_SHORT: &str = "the FITS file is cut short; download it again";

pub(super) struct FitsTable {
    bytes: Bytes,
    header: Header,
    layout: Layout,
}

struct Layout {
    start: u64,
    rows: usize,
    row_bytes: usize,
    fields: Vec<Field>,
}

struct Field {
    offset: usize,
    width: usize,
    /// How it is stored; nothing for a number written out in an ASCII table.
    storage: Option<BinaryColumnType>,
    scale: f64,
    zero: f64,
    null: Option<f64>,
}

/// One header and the position of its data.
struct Unit {
    keywords: Keywords,
    data_start: u64,
}

impl FitsTable {
    /// Opens the first table in which times and fluxes can be found.
    pub fn open(mut bytes: Bytes, selection: &Selection) -> Outcome<Self> {
        let mut units = read_units(&mut bytes)?.into_iter();
        let primary = units.next().ok_or(CUT_SHORT)?.keywords;
        let mut first_failure = None;
        for unit in units {
            let binary = match unit.keywords.text(&["XTENSION"]) {
                Some("BINTABLE") => true,
                Some("TABLE") => false,
                _ => continue,
            };
            let (columns, layout) = describe(&unit, binary)?;
            let mut header =
                Header { format: "FITS table", is_fits: true, columns, keywords: unit.keywords };
            match columns::choose(&header, selection) {
                Ok(_) => {
                    header.keywords.inherit(&primary);
                    return Ok(Self { bytes, header, layout });
                }
                Err(cause) => first_failure.get_or_insert(cause),
            };
        }
        Err(first_failure.unwrap_or_else(|| {
            "the FITS file has no table: it is an image, or it is cut short".to_owned()
        }))
    }
}

/// Reads every header, and checks that the data it announces are there.
fn read_units(bytes: &mut Bytes) -> Outcome<Vec<Unit>> {
    let mut units = Vec::new();
    let mut keywords = Keywords::default();
    let mut block = Vec::with_capacity(BLOCK_BYTES);
    let (mut position, mut in_header) = (0, true);
    for _ in 0..MAX_HEADER_BLOCKS {
        block.clear();
        (&mut bytes.stream).take(BLOCK_BYTES as u64).read_to_end(&mut block).map_err(unread)?;
        if !in_header && !block.starts_with(b"XTENSION") {
            return Ok(units);
        }
        if block.len() < BLOCK_BYTES {
            return Err(CUT_SHORT.to_owned());
        }
        position += BLOCK_BYTES as u64;
        in_header = !read_cards(&mut block, &mut keywords);
        if !in_header {
            let size = data_bytes(&keywords).ok_or("a FITS header gives no valid size of data")?;
            if size > bytes.length.saturating_sub(position) {
                return Err(CUT_SHORT.to_owned());
            }
            units.push(Unit { keywords: std::mem::take(&mut keywords), data_start: position });
            position += size.next_multiple_of(BLOCK_BYTES as u64);
            bytes.stream.seek(SeekFrom::Start(position)).map_err(unread)?;
        }
    }
    Err(format!("has more than the limit of {MAX_HEADER_BLOCKS} FITS header blocks"))
}

/// Adds a block's cards to `keywords`, and says whether the header ends in it.
fn read_cards(block: &mut [u8], keywords: &mut Keywords) -> bool {
    for byte in block.iter_mut() {
        *byte = if (b' '..=b'~').contains(byte) { *byte } else { b' ' };
    }
    for card in block.as_chunks::<CARD_BYTES>().0.iter().filter_map(|card| parse_card(card).ok()) {
        if card.is_end() {
            return true;
        }
        let value = match &card.value {
            Some(Value::String(text)) => text.trim().to_owned(),
            Some(Value::Integer(number)) => number.to_string(),
            Some(Value::Float(number)) => format!("{number:?}"),
            _ => continue,
        };
        keywords.set(card.keyword_str(), value);
    }
    false
}

fn count(keywords: &Keywords, key: &str) -> Option<u64> {
    keywords.text(&[key])?.parse().ok()
}

fn data_bytes(keywords: &Keywords) -> Option<u64> {
    let axes = count(keywords, "NAXIS").filter(|&axes| axes <= MAX_AXES)?;
    let values = (1..=axes).try_fold(u64::from(axes > 0), |values, axis| {
        values.checked_mul(count(keywords, &format!("NAXIS{axis}"))?)
    })?;
    let value_bytes = keywords.number(&["BITPIX"])?.abs() as u64 / 8;
    values.checked_add(count(keywords, "PCOUNT").unwrap_or(0))?.checked_mul(value_bytes)
}

fn describe(unit: &Unit, binary: bool) -> Outcome<(Vec<Column>, Layout)> {
    let keywords = &unit.keywords;
    let size = |key: &str| {
        let size = count(keywords, key).and_then(|size| u32::try_from(size).ok());
        size.map(|size| size as usize).ok_or_else(|| format!("the FITS table has no valid {key}"))
    };
    let (row_bytes, rows) = (size("NAXIS1")?, size("NAXIS2")?);
    check_rows(rows)?;
    let (mut columns, mut fields) = (Vec::new(), Vec::new());
    let mut end = 0;
    for number in 1..=size("TFIELDS")? {
        let text = |stem: &str| keywords.text(&[&format!("{stem}{number}")]).unwrap_or("");
        let form = if binary { binary_form(text("TFORM")) } else { ascii_form(text("TFORM")) };
        let (width, storage, kind) =
            form.ok_or_else(|| format!("the FITS table has no valid TFORM{number}"))?;
        let offset = if binary { end } else { size(&format!("TBCOL{number}"))?.saturating_sub(1) };
        end = offset.saturating_add(width);
        if end > row_bytes {
            return Err("the FITS table's columns are wider than its rows".to_owned());
        }
        columns.push(Column::new(text("TTYPE"), text("TUNIT"), kind));
        let scale = text("TSCAL").parse().unwrap_or(1.0);
        let zero = text("TZERO").parse().unwrap_or(0.0);
        fields.push(Field {
            offset,
            width,
            storage,
            scale,
            zero,
            null: text("TNULL").parse().ok(),
        });
    }
    if binary && end != row_bytes || row_bytes == 0 && !fields.is_empty() {
        return Err("the FITS table's columns do not fill its rows".to_owned());
    }
    if data_bytes(keywords) < Some(rows as u64 * row_bytes as u64) {
        return Err("the FITS table's size contradicts its rows".to_owned());
    }
    Ok((columns, Layout { start: unit.data_start, rows, row_bytes, fields }))
}

type Form = (usize, Option<BinaryColumnType>, Kind);

fn binary_form(form: &str) -> Option<Form> {
    use BinaryColumnType::*;
    let (repeat, storage) = parse_tform_binary(form).ok()?;
    let width = match storage {
        Bit => repeat.div_ceil(8),
        _ => repeat.checked_mul(fitsio_pure::bintable::binary_type_byte_size(&storage))?,
    };
    let kind = match storage {
        Ascii => Kind::Label(String::new()),
        Logical | Byte | Short | Int | Long | Float | Double if repeat == 1 => Kind::Number,
        _ => Kind::Array,
    };
    Some((width, Some(if kind == Kind::Array { Ascii } else { storage }), kind))
}

fn ascii_form(form: &str) -> Option<Form> {
    let width = fitsio_pure::table::parse_tform_ascii(form).ok()?.width();
    Some(match form.starts_with('A') {
        true => (width, Some(BinaryColumnType::Ascii), Kind::Label(String::new())),
        false => (width, None, Kind::Number),
    })
}

impl Table for FitsTable {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read(&mut self, wanted: &[usize]) -> Outcome<Cells> {
        let Layout { start, rows, row_bytes, ref fields } = self.layout;
        let mut cells = Cells::default();
        cells.columns.resize_with(wanted.len(), || Vec::with_capacity(rows));
        self.bytes.stream.seek(SeekFrom::Start(start)).map_err(unread)?;
        let batch_rows = (BATCH_BYTES / row_bytes).max(1);
        let mut buffer = vec![0; batch_rows.min(rows) * row_bytes];
        for first in (0..rows).step_by(batch_rows) {
            let batch = &mut buffer[..batch_rows.min(rows - first) * row_bytes];
            self.bytes.stream.read_exact(batch).map_err(unread)?;
            for (&index, values) in wanted.iter().zip(&mut cells.columns) {
                fields[index].decode(batch, row_bytes, values, &mut cells.labels);
            }
        }
        Ok(cells)
    }
}

impl Field {
    /// Appends this field's value in each row of `batch`.
    fn decode(&self, batch: &[u8], row_bytes: usize, values: &mut Vec<f64>, labels: &mut Labels) {
        use BinaryColumnType::*;
        /// Appends the value of the N bytes at `offset` in each row.
        fn extend<const N: usize>(
            values: &mut Vec<f64>,
            rows: ChunksExact<u8>,
            offset: usize,
            value: impl Fn([u8; N]) -> f64,
        ) {
            let start = values.len();
            values.resize(start + rows.len(), 0.0);
            for (out, row) in values[start..].iter_mut().zip(rows) {
                *out =
                    value(*row[offset..].first_chunk().expect("the field is as wide as its type"));
            }
        }
        let (start, rows, at) = (values.len(), batch.chunks_exact(row_bytes), self.offset);
        let cells = rows.clone().map(|row| &row[at..][..self.width]);
        match self.storage {
            Some(Double) => extend(values, rows, at, f64::from_be_bytes),
            Some(Float) => extend(values, rows, at, |c| f64::from(f32::from_be_bytes(c))),
            Some(Long) => extend(values, rows, at, |c| i64::from_be_bytes(c) as f64),
            Some(Int) => extend(values, rows, at, |c| f64::from(i32::from_be_bytes(c))),
            Some(Short) => extend(values, rows, at, |c| f64::from(i16::from_be_bytes(c))),
            Some(Byte) => extend(values, rows, at, |[byte]| f64::from(byte)),
            Some(Logical) => extend(values, rows, at, |[byte]| f64::from(byte == b'T')),
            Some(_) => {
                let words = cells.map(|c| c.split(|&byte| byte == 0).next().unwrap_or(c));
                return values.extend(words.map(|word| labels.index_of(word.trim_ascii())));
            }
            None => values
                .extend(cells.map(|c| cell::number(c.trim_ascii(), false).unwrap_or(f64::NAN))),
        }
        if self.null.is_some() || self.scale != 1.0 || self.zero != 0.0 {
            for value in &mut values[start..] {
                let is_null = Some(*value) == self.null;
                *value = if is_null { f64::NAN } else { self.zero + self.scale * *value };
            }
        }
    }
}
