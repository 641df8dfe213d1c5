//! Do the amplitudes and phases hold from one stretch of the curve to the next? An orbit's do.
//! Spots grow, fade and drift.

use nalgebra::Matrix2;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::search::Disposition;
use crate::search::phase::effects::SEEN_CHI2;
use crate::search::phase::waves::{Equations, STRETCHES, Wave};
use crate::vet::{Subject, TestResult};

/// A steady signal fails this often, over all the ways of cutting the curve.
const CHANCE: f64 = 0.03;
/// Where little else speaks for an orbit, one that is this much less than steady is in doubt.
const STRICT_CHANCE: f64 = 0.25;
const FAINT_SNR: f64 = 10.0;
/// Instruments change an amplitude by about this share within one piece, and between pieces.
const SLACK: (f64, f64) = (0.015, 0.04);
/// A stretch holds at least this many cycles.
const FEWEST_CYCLES: f64 = 1.5;
/// Over fewer orbits than this, spots too may hold steady.
const FEWEST_ORBITS: f64 = 12.0;

pub fn test(subject: &Subject) -> Option<TestResult> {
    let (phase, context) = subject.phase?;
    let slack = if context.pieces > 1 { SLACK.1 } else { SLACK.0 };
    let scatter = |(k, parts): (usize, usize)| {
        let ((level, samples), amplitude) = (phase.levels[k - 1], phase.waves[k - 1].amplitude());
        let departures = phase.stretches.chunks(STRETCHES / parts).filter_map(|stretches| {
            let Wave { parts, covariance } =
                stretches.iter().sum::<Equations>().departure(&phase.amplitudes, k)?;
            let loose = Matrix2::identity() * (slack * amplitude).powi(2);
            Some(Wave { parts, covariance: level * covariance + loose }.chi2())
        });
        let departures: Vec<f64> = departures.collect();
        let freedom = 2.0 * departures.len().checked_sub(1)? as f64;
        let reduced = departures.iter().sum::<f64>() / freedom;
        let law = FisherSnedecor::new(freedom, 2.0 * samples).ok()?;
        reduced.is_finite().then(|| (law.sf(reduced), reduced, k, parts))
    };
    let cycles = context.grid.observed_days * phase.per_day;
    let seen = |&k: &usize| k == phase.strongest().0 || phase.waves[k - 1].chi2() >= SEEN_CHI2;
    let cuts = (1..=2).filter(seen).flat_map(|k| {
        let counts = (1..=STRETCHES.ilog2()).map(|halvings| 1 << halvings);
        counts.filter(move |&n| k as f64 * cycles >= FEWEST_CYCLES * n as f64).map(move |n| (k, n))
    });
    let all: Vec<_> = cuts.filter_map(scatter).collect();
    let worst = all.iter().min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let Some(&(least, reduced, k, parts)) = worst else {
        return Some(TestResult::skipped("too few cycles were observed to compare them"));
    };
    let chance = (least * all.len() as f64).min(1.0);
    let reason = format!(
        "over {parts} stretches, the amplitude and phase of the {:.4} d wave scatter with a reduced χ² of {reduced:.1}, by a chance of {chance:.1e}",
        phase.period_days() / k as f64
    );
    let beaming = phase.effects.beaming;
    let is_ambiguous = phase.is_lone_wave()
        || phase.snr() < FAINT_SNR
        || cycles < FEWEST_ORBITS
        || beaming.value < -3.0 * beaming.error;
    let unproven = cycles < FEWEST_ORBITS && beaming.value < 2.0 * beaming.error;
    Some(
        TestResult::measured(chance, CHANCE, reason)
            .fails_if(chance < CHANCE, Disposition::Variable, "it changes as spots do")
            .fails_if(
                is_ambiguous && chance < STRICT_CHANCE,
                Disposition::Undecided,
                "spots may do that, and little else speaks for an orbit",
            )
            .fails_if(
                unproven,
                Disposition::Undecided,
                &format!(
                    "but spots can last for {cycles:.0} turns, and no beaming speaks for an orbit"
                ),
            ),
    )
}
