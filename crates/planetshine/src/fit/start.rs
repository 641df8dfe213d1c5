//! Climbing to the peak of a posterior, and choosing the noise that the star needs.

use planetshine_sampling::mcmc::Peak;

use super::Process;
use super::data::{Bins, Series};
use super::leaps::within_priors;
use super::noise::PPM;
use super::posterior::{Block, Estimate, Plan, Posterior, Problem};
use crate::Result;
use crate::model::numbered;

/// Red noise is kept for this gain in ln L. It is low, since ignoring weak red noise shrinks every
/// error bar, and modelling what is not there costs little.
const RED_GAIN: f64 = 1.5;
/// A richer process must gain this much over the best before it. A free period can gain 10 by chance.
const RICHER: [(Process, f64); 3] =
    [(Process::TwoScale, 6.0), (Process::Oscillator, 12.0), (Process::Rotation, 20.0)];
/// Those are tried only where the plain one has this share of the white noise in one bin.
const STRONG_PROCESS: f64 = 0.5;
/// Up to this many coordinates, a last climb moves all at once to learn their correlations.
const JOINT_CLIMB_UP_TO: usize = 30;

/// A first guess at the noise's parameters.
pub(super) fn guess_noise(data: &[Series]) -> Estimate {
    let mut estimate = Estimate::new();
    for (index, points) in data.iter().enumerate() {
        estimate.insert(numbered("noise_ppm", index, data.len()), points.white / PPM);
    }
    let red = data.iter().map(|points| {
        (points.spread.powi(2) - points.white.powi(2)).max(0.01 * points.white.powi(2))
    });
    estimate.insert(
        "gp_sigma_ppm".to_owned(),
        0.5 * (red.sum::<f64>() / data.len() as f64).sqrt() / PPM,
    );
    estimate.insert("gp_timescale_days".to_owned(), 0.3);
    estimate
}

/// Climbs along the noise: all at once with few segments, and otherwise one level at a time.
pub(super) fn climb_noise(posterior: &Posterior, peak: &mut Peak, iterations: usize) -> Result<()> {
    if posterior.bins.len() <= 2 {
        return posterior
            .climb(peak, iterations, |block| matches!(block, Block::Process | Block::White(_)));
    }
    posterior.climb(peak, iterations, |block| block == Block::Process)?;
    let levels = posterior.blocks().into_iter().filter(|block| matches!(block, Block::White(_)));
    levels.into_iter().try_for_each(|level| posterior.climb(peak, 1, |block| block == level))
}

/// Climbs along each companion's transit, with the limb darkening.
pub(super) fn climb_transits(
    posterior: &Posterior,
    peak: &mut Peak,
    iterations: usize,
) -> Result<()> {
    (0..posterior.model.companions.len()).try_for_each(|own| {
        posterior.climb(peak, iterations, |block| {
            [Block::Timing(own), Block::Shape(own), Block::Limb].contains(&block)
        })
    })
}

fn climb_phase_curves(posterior: &Posterior, peak: &mut Peak) -> Result<()> {
    (0..posterior.model.companions.len()).try_for_each(|own| {
        posterior.climb(peak, 10, |block| [Block::Light(own), Block::Mass(own)].contains(&block))
    })
}

/// A posterior at its peak, with the log-likelihood there.
struct Candidate<'a> {
    posterior: Posterior<'a>,
    peak: Peak,
    ln_likelihood: f64,
}

impl<'a> Candidate<'a> {
    /// Climbs along the noise of `posterior` from the best of some starts.
    fn climbed(
        posterior: Posterior<'a>,
        starts: impl IntoIterator<Item = Estimate>,
    ) -> Result<Self> {
        let peaks = starts
            .into_iter()
            .map(|start| posterior.start(&start))
            .map(|peak| (posterior.height(&peak), peak));
        let (_, mut peak) = peaks.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start");
        climb_noise(&posterior, &mut peak, 10)?;
        Ok(Self { ln_likelihood: posterior.height(&peak), posterior, peak })
    }

    fn estimate(&self) -> Estimate {
        self.posterior.estimate(&self.peak.point)
    }
}

/// Starts for a richer process, at periods or slow time scales that span their prior.
fn trial_starts(posterior: &Posterior, estimate: &Estimate) -> Vec<Estimate> {
    let process = posterior.noise.process;
    let scale = posterior.parameters.iter().find(|parameter| parameter.name == process.names()[1]);
    let count = if process == Process::TwoScale { 6 } else { 50 };
    let others = [
        ("gp_quality", 3.0),
        ("gp_quality_excess", 3.0),
        ("gp_fraction", 0.2),
        ("gp_fast_timescale_days", 0.03),
        ("gp_fast_sigma_ppm", 0.2 * posterior.problem.data[0].white / PPM),
    ];
    let start = |step: u32| {
        let mut start = estimate.clone();
        start.extend(scale.map(|scale| {
            (scale.name.clone(), scale.prior.quantile((f64::from(step) + 0.5) / f64::from(count)))
        }));
        start.extend(others.map(|(name, value)| (name.to_owned(), value)));
        start
    };
    (0..count).map(start).collect()
}

/// The posterior with the `wanted` noise, or else with the simplest that the data allow, at its peak.
pub(super) fn climb<'a>(
    problem: Problem<'a>,
    plan: &'a Plan,
    bins: &'a [Bins],
    wanted: Option<Process>,
    estimate: &Estimate,
) -> Result<(Posterior<'a>, Peak)> {
    problem.monitor.stage("Optimising", 0);
    let with = |process| Posterior::new(problem, plan, bins, process);
    let first =
        with(wanted.filter(|&process| process == Process::White).unwrap_or(Process::Matern))?;
    let mut peak = first.start(&within_priors(&first, estimate));
    climb_phase_curves(&first, &mut peak)?;
    climb_transits(&first, &mut peak, 10)?;
    climb_phase_curves(&first, &mut peak)?;
    // The process starts out holding the phase curve, and gives it up by turns.
    climb_noise(&first, &mut peak, 10)?;
    climb_phase_curves(&first, &mut peak)?;
    let reached = first.estimate(&peak.point);
    let mut best = Candidate::climbed(first, [reached])?;
    let estimate = best.estimate();
    let richer = |process| {
        let posterior = with(process)?;
        let starts = trial_starts(&posterior, &estimate);
        Candidate::climbed(posterior, starts)
    };
    match wanted {
        Some(Process::White | Process::Matern) => {}
        Some(process) => best = richer(process)?,
        None => {
            let white = Candidate::climbed(with(Process::White)?, [estimate.clone()])?;
            let quietest = bins
                .iter()
                .flat_map(|bins| &bins.variance)
                .copied()
                .fold(f64::INFINITY, f64::min)
                .sqrt();
            if best.ln_likelihood < white.ln_likelihood + RED_GAIN {
                best = white;
            } else if PPM * estimate["gp_sigma_ppm"] > STRONG_PROCESS * quietest {
                for (process, gain) in RICHER {
                    let rival = richer(process)?;
                    if rival.ln_likelihood > best.ln_likelihood + gain {
                        best = rival;
                    }
                }
            }
        }
    }
    let Candidate { posterior, mut peak, .. } = best;
    climb_transits(&posterior, &mut peak, 6)?;
    climb_phase_curves(&posterior, &mut peak)?;
    if peak.point.len() <= JOINT_CLIMB_UP_TO {
        posterior.climb(&mut peak, 3, |_| true)?;
    } else {
        for star in posterior
            .blocks()
            .into_iter()
            .filter(|block| matches!(block, Block::Star(_) | Block::Tide(_)))
        {
            posterior.climb(&mut peak, 3, |block| block == star)?;
        }
    }
    Ok((posterior, peak))
}
