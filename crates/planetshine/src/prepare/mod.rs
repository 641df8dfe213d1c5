//! From files to one clean curve.
//!
//! [`load`] reads files and [`from_photometry`] takes arrays. Both then drop bad rows, join the
//! times on one scale, turn every unit into flux, split into segments, normalise them, drop what
//! was given twice, mask, flag outliers and bin. The flux is never flattened: [`add_trends`] keeps
//! a [`trend`] beside it.

mod bin;
mod clip;
mod decorrelate;
mod join;
mod options;
mod overlap;
pub mod robust;
mod rows;
mod segment;
mod split;
mod summary;
mod timescale;
pub mod trend;
mod units;

use std::path::PathBuf;

use rayon::prelude::*;

pub use options::{Clip, FileOptions, InputOptions, Level, Mask, TrendMethod};
pub use summary::{Prepared, SegmentSummary};

use crate::io::{self, MAX_POINTS, Photometry};
use crate::lightcurve::Segment;
use crate::physics::constants::DAY;
use crate::star::StarOptions;
use crate::{Error, LightCurve, Monitor, Result};

/// Files whose coordinates differ by more than this, two arcminutes, are of different stars.
const SAME_STAR_DEG: f64 = 2.0 / 60.0;

/// Reads the files of one star, and prepares one curve from them.
pub fn load(
    files: &[PathBuf],
    options: &InputOptions,
    monitor: &dyn Monitor,
) -> Result<LightCurve> {
    options.check()?;
    monitor.stage("reading", files.len() as u64);
    let (mut sources, mut parts) = (Vec::new(), Vec::new());
    for batch in files.chunks(4 * rayon::current_num_threads()) {
        let read = each(batch.iter().collect(), |path| {
            monitor.check()?;
            io::read(path, &options.selection(path)).inspect(|_| monitor.advance(1))
        })?;
        for (source, own_parts) in read {
            sources.push(source);
            parts.extend(own_parts);
        }
        if sources.iter().map(|source| source.rows).sum::<usize>() > MAX_POINTS {
            let limit = MAX_POINTS / 1_000_000;
            return Err(Error::Data(format!("the files exceed the limit of {limit} million rows")));
        }
    }
    let mut curve = from_photometry(parts, options, monitor)?;
    let unused = options.files.keys().filter(|end| !files.iter().any(|path| path.ends_with(end)));
    curve.notices.extend(unused.map(|end| format!("the config names '{end}', which was not read")));
    Ok(LightCurve { sources, ..curve })
}

/// Prepares one curve from photometry in memory, as [`load`] does from files.
pub fn from_photometry(
    parts: Vec<Photometry>,
    options: &InputOptions,
    monitor: &dyn Monitor,
) -> Result<LightCurve> {
    options.check()?;
    monitor.stage("preparing", 0);
    let mut curve = LightCurve::default();
    let parts = each(parts, |mut part| {
        monitor.check()?;
        apply_options(&mut part, options);
        rows::clean(&mut part, options).map_err(|cause| part.failure(cause))?;
        Ok(part)
    })?;
    let mut parts = rows::without_empty(parts, &mut curve)?;
    if options.coordinates_deg.is_none() {
        require_one_star(&parts)?;
    }
    describe_star(&parts, &mut curve)?;
    join::join_times(&mut parts, options, &mut curve)?;
    leave_out_masks(&mut parts, options, &mut curve)?;

    let pieces = each(parts, |mut part| {
        monitor.check()?;
        units::to_flux(&mut part).map_err(|cause| part.failure(cause))?;
        let mut pieces = split::split(part, options);
        for piece in &mut pieces {
            segment::normalise(piece, options).map_err(|cause| piece.failure(cause))?;
        }
        Ok(pieces)
    })?;
    let mut pieces: Vec<Photometry> = pieces.into_iter().flatten().collect();
    overlap::drop_repeats(&mut pieces);
    gather_notices(&pieces, &mut curve);
    pieces.iter().for_each(|piece| rows::add_dropped(piece, &mut curve));
    pieces.retain(|piece| !piece.time.is_empty());
    pieces.sort_by(|a, b| a.time[0].total_cmp(&b.time[0]));
    curve.segments = pieces.into_par_iter().map(|piece| segment::build(piece, options)).collect();
    monitor.check()?;
    if let Some(minutes) = options.bin_minutes {
        bin::bin_curve(&mut curve, minutes, options);
    }
    if options.equal_weights {
        segment::equalise_errors(&mut curve);
    }
    curve.validate()?;
    Ok(curve)
}

/// Flags flares and outliers afresh and forgets the trends, for a curve whose flux has changed.
pub fn reclip(curve: &mut LightCurve, options: &InputOptions) {
    curve.segments.par_iter_mut().for_each(|segment| {
        segment.clipped = clip::outliers(segment, options);
        segment.trend = None;
    });
}

/// Fits each segment's slow trend, without the clipped points and the options' trend masks.
pub fn add_trends(curve: &mut LightCurve, options: &InputOptions) -> Result<()> {
    options.check()?;
    let fit = match options.trend {
        TrendMethod::Biweight => trend::biweight,
        TrendMethod::Spline => trend::spline,
        TrendMethod::None => return Ok(()),
    };
    let is_masked = Mask::any(&options.trend_masks, curve)?;
    curve.segments.par_iter_mut().for_each(|Segment { time, flux, clipped, trend, .. }| {
        let masked: Vec<bool> =
            time.iter().zip(clipped).map(|(&t, c)| *c || is_masked(t)).collect();
        *trend = Some(fit(time, flux, options.trend_window_days, Some(&masked)));
    });
    Ok(())
}

/// Maps in parallel. Of several failures it reports the first in order, whatever the threads do.
fn each<T: Send, U: Send>(items: Vec<T>, task: impl Fn(T) -> Result<U> + Sync) -> Result<Vec<U>> {
    items.into_par_iter().map(&task).collect::<Vec<_>>().into_iter().collect()
}

fn apply_options(part: &mut Photometry, options: &InputOptions) {
    let given = options.for_file(part.path.as_deref());
    if let Some((band, own)) = given.band.as_ref().zip(part.band.as_ref()).filter(|(a, b)| a != b) {
        part.notices.push(format!("the band is taken as {band}, though the file's is {own}"));
    }
    part.band = given.band.or(part.band.take());
    part.dilution = given.dilution.or(part.dilution);
    if part.saved_times.is_none() {
        part.unit = given.flux_unit.or(part.unit);
        part.exposure_days = given.exposure_seconds.map(|s| s / DAY).or(part.exposure_days);
    }
}

fn describe_star(parts: &[Photometry], curve: &mut LightCurve) -> Result<()> {
    let first = parts.first().ok_or_else(|| Error::Data("no light curve was given".to_owned()))?;
    let file = first.path.as_ref().and_then(|path| path.file_name()).map(|n| n.to_string_lossy());
    let object = parts.iter().find_map(|part| part.object.clone());
    curve.name = object.or(file.map(String::from)).unwrap_or_else(|| first.label.clone());
    // One catalogue's values belong together. The best is the fullest, and then not Kepler's.
    let merit = |star: &StarOptions| {
        let known = [star.mass, star.radius, star.teff].iter().flatten().count();
        (known, star.radius.is_some_and(|radius| radius.sd.is_none()))
    };
    curve.star = parts.iter().rev().map(|part| part.star).max_by_key(merit).unwrap_or_default();

    Ok(())
}

/// Refuses files that lie apart in the sky, or have different numbers in one mission's catalogue.
fn require_one_star(parts: &[Photometry]) -> Result<()> {
    let mut placed = parts.iter().filter_map(|part| Some((part, part.coordinates_deg?)));
    let apart = placed.next().and_then(|(first, here)| {
        Some([first, placed.find(|(_, there)| !is_same_star(here, *there))?.0])
    });
    let numbered = |catalogue: &str| {
        let mut each = parts.iter().filter_map(|part| {
            Some((part, part.object.as_ref()?.strip_prefix(catalogue)?.trim().parse::<u64>().ok()?))
        });
        let (first, number) = each.next()?;
        Some([first, each.find(|(_, other)| *other != number)?.0])
    };
    let Some(both) = apart.or_else(|| ["KIC", "EPIC", "TIC"].into_iter().find_map(numbered)) else {
        return Ok(());
    };
    let [one, other] = both.map(|part| {
        part.path.as_ref().map_or(part.label.clone(), |path| path.display().to_string())
    });
    Err(Error::Data(format!(
        "{one} and {other} are of different stars. `survey` takes many stars; if a header is wrong, give --coordinates"
    )))
}

/// Whether two headers' coordinates may be those of one star.
pub(crate) fn is_same_star(here: [f64; 2], there: [f64; 2]) -> bool {
    timescale::separation_deg(here, there) <= SAME_STAR_DEG
}

fn leave_out_masks(
    parts: &mut Vec<Photometry>,
    options: &InputOptions,
    curve: &mut LightCurve,
) -> Result<()> {
    if options.masks.is_empty() {
        return Ok(());
    }
    let ends = |part: &Photometry| vec![part.time[0], part.time[part.time.len() - 1]];
    let segments = parts.iter().map(|part| Segment { time: ends(part), ..Segment::default() });
    let outline = LightCurve { segments: segments.collect(), ..curve.clone() };
    let is_masked = Mask::any(&options.masks, &outline)?;
    for part in parts.iter_mut() {
        part.drop_rows("masked", |part, row| is_masked(part.time[row]));
    }
    for part in parts.extract_if(.., |part| part.time.is_empty()) {
        rows::add_dropped(&part, curve);
    }
    match parts.is_empty() {
        true => Err(Error::Setting("--mask leaves no points".to_owned())),
        false => Ok(()),
    }
}

/// Gives each distinct notice once, with the files that it concerns if there are others.
fn gather_notices(pieces: &[Photometry], curve: &mut LightCurve) {
    let origin = |piece: &Photometry| match piece.path.as_ref().and_then(|path| path.file_name()) {
        Some(file) => file.to_string_lossy().into_owned(),
        None => piece.label.clone(),
    };
    let mut notices: Vec<(&String, Vec<String>)> = Vec::new();
    for (piece, notice) in pieces.iter().flat_map(|p| p.notices.iter().map(move |n| (p, n))) {
        match notices.iter_mut().find(|(text, _)| *text == notice) {
            Some((_, origins)) if origins.contains(&origin(piece)) => {}
            Some((_, origins)) => origins.push(origin(piece)),
            None => notices.push((notice, vec![origin(piece)])),
        }
    }
    let alone = pieces.iter().all(|piece| piece.path == pieces[0].path);
    curve.notices.extend(notices.into_iter().map(|(text, origins)| match origins.len() {
        _ if alone => text.clone(),
        1 => format!("{}: {text}", origins[0]),
        count => format!("{} and {} more: {text}", origins[0], count - 1),
    }));
}
