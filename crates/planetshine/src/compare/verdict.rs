//! A comparison in plain words.

use std::collections::BTreeMap;

use super::Comparison;
use crate::model::{Host, Physics};
use crate::search::noise::Sinusoid;

/// From this probability a thing is called there, and from its complement absent.
const SURE: f64 = 0.95;

/// With a larger error of ln B, the best model has not found the top of its peak.
const ROUGH: f64 = 5.0;

/// A probability to two digits that never rounds to certainty.
fn percent(probability: f64) -> String {
    match probability {
        ..0.001 => "below 0.1%".to_owned(),
        ..0.1 | 0.9..0.999 => format!("{:.1}%", 100.0 * probability),
        ..0.9 => format!("{:.0}%", 100.0 * probability),
        _ => "above 99.9%".to_owned(),
    }
}

/// `tested` holds each effect's probability given a companion, and `other_wave` the tallest wave
/// that was taken out of the data.
pub(super) fn sentences(
    comparison: &Comparison,
    host: &Host,
    tested: &BTreeMap<&str, f64>,
    other_wave: Option<Sinusoid>,
) -> Vec<String> {
    if !comparison.converged {
        let failed: Vec<&str> = comparison
            .models
            .iter()
            .filter(|model| !model.converged)
            .take(3)
            .map(|model| model.name.as_str())
            .collect();
        return vec![format!(
            "No verdict: the evidence of {} did not converge. Raise --effort or narrow the priors.",
            failed.join(", ")
        )];
    }
    let mut all = vec![headline(comparison)];
    if comparison.companion_probability > 0.5 {
        let best = &comparison.models[0];
        let is_rough = best.ln_bayes_err > ROUGH;
        all.extend(companion(comparison, is_rough));
        match is_rough {
            true => all.push(format!(
                "Its best model, {}, is known only to ±{:.0} in ln B, so do not quote its parameters or its list of effects.",
                best.name, best.ln_bayes_err
            )),
            false => all.extend(effects(comparison, host, tested)),
        }
    } else if comparison.classes.noise > 1.0 - SURE {
        all.push(limits(comparison));
    }
    all.extend(other_wave.map(|wave| {
        format!(
            "The star also varies by {:.0} ppm every {:.4} d, as spots or pulsation make it; waves at such other periods were taken out.",
            1e6 * wave.amplitude,
            1.0 / wave.per_day
        )
    }));
    if host.options.physics == Physics::Placek2014 {
        all.push("The paper's only rival is white noise, so spots or pulsation would pass for a planet here.".to_owned());
    }
    all
}

fn headline(comparison: &Comparison) -> String {
    let classes = comparison.classes;
    let best_of = |names: &[&str]| {
        comparison
            .models
            .iter()
            .find(|model| names.contains(&model.name.as_str()))
            .map(|model| model.name.as_str())
    };
    let heavy = match comparison.models.first().map(|model| model.name.as_str()) {
        Some("binary:2P") => "a binary star at twice the period",
        _ => "a companion too heavy or too large to be a planet",
    };
    let variable = if best_of(&["spots", "pulsation"]) == Some("spots") {
        "spots on the rotating star"
    } else {
        "a pulsation of the star"
    };
    let mut rivals = [
        (classes.heavy, heavy),
        (classes.variable, variable),
        (classes.noise, "the star's noise alone"),
    ];
    rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ((rival_probability, rival), planet) = (rivals[0], percent(classes.planet));
    if classes.planet >= SURE {
        format!("A planet explains the data: its probability is {planet}.")
    } else if classes.planet >= 0.5 {
        format!(
            "A planet is the likeliest explanation, at {planet}, but the data cannot rule out {rival} ({}).",
            percent(rival_probability)
        )
    } else if rival_probability >= SURE || classes.planet < 1.0 - SURE {
        format!(
            "The probability of a planet is {planet}: the data are best explained by {rival} ({}).",
            percent(rival_probability)
        )
    } else if comparison.companion_probability >= SURE {
        format!(
            "There is a companion, but the data cannot tell a planet ({planet}) from {rival} ({}).",
            percent(rival_probability)
        )
    } else {
        format!(
            "No planet is detected: its probability is {planet}, and the data cannot tell one from {rival} ({}).",
            percent(rival_probability)
        )
    }
}

/// What each companion is like, with no mass if the best model `is_rough`.
fn companion(comparison: &Comparison, is_rough: bool) -> Vec<String> {
    let count = comparison.companions.len();
    let each = comparison.companions.iter().enumerate().filter_map(|(index, companion)| {
        let get = |base| comparison.parameters.get(&crate::model::numbered(base, index, count));
        let period = companion
            .period_modes
            .first()
            .map_or(get("period_days")?.median, |mode| mode.period_days.median);
        if companion.probability < 0.5 {
            return (count > 1).then(|| {
                format!(
                    "At {period:.5} d, the probability of a companion is only {}.",
                    percent(companion.probability)
                )
            });
        }
        let weighed = comparison.effects["B"].max(comparison.effects["E"]) >= SURE;
        let mass = get("mass_mjup").filter(|_| !is_rough).map(|mass| {
            match weighed && mass.hi < 10.0 * mass.lo {
                true => format!(
                    "weighs {:.1} (+{:.1} −{:.1}) Jupiter masses",
                    mass.median,
                    mass.hi - mass.median,
                    mass.median - mass.lo
                ),
                false => "is not weighed by these data".to_owned(),
            }
        });
        let radius = get("radius_rjup").filter(|_| companion.transits).map(|radius| {
            format!(
                "transits with a radius of {:.2} ± {:.2} Jupiter radii",
                radius.median, radius.sd
            )
        });
        let facts: Vec<String> =
            [radius.or(Some("shows no transit".to_owned())), mass].into_iter().flatten().collect();
        let doubt = companion
            .period_modes
            .first()
            .filter(|mode| mode.probability >= SURE)
            .map_or(" Other periods are possible too.", |_| "");
        Some(format!("The companion at {period:.5} d {}.{doubt}", facts.join(" and ")))
    });
    each.collect()
}

/// Which effects are there, which are not, and which the data cannot decide.
fn effects(comparison: &Comparison, host: &Host, tested: &BTreeMap<&str, f64>) -> Vec<String> {
    let names = [
        ("planet_light", "the companion's own light"),
        ("R", "reflection"),
        ("T", "thermal emission"),
        ("B", "Doppler beaming"),
        ("E", "tides on the star"),
        ("H", "an offset hot spot"),
        ("eccentric", "an eccentric orbit"),
    ];
    let given_companion = |key: &str| tested[key];
    // In one band, they differ only by their priors and by fine points of their phase laws.
    let needed = if host.bands.len() > 1 { SURE } else { 0.999 };
    let blended = given_companion("planet_light") >= SURE
        && given_companion("R").max(given_companion("T")) < needed;
    let list = |lead: &str, test: fn(f64) -> bool| {
        let passing = names
            .iter()
            .filter(|(key, _)| !(blended && ["R", "T"].contains(key)))
            .filter(|(key, _)| comparison.effects[*key] > 0.0 && test(given_companion(key)));
        let items: Vec<String> = passing
            .map(|(key, words)| format!("{words} ({})", percent(given_companion(key))))
            .collect();
        (!items.is_empty()).then(|| format!("{lead}: {}.", items.join(", ")))
    };

    let blend = blended.then(|| {
        "The data cannot tell reflection from thermal emission; another band would.".to_owned()
    });
    let lists = [
        list("Detected", |p| p >= SURE),
        list("Undecided", |p| (1.0 - SURE..SURE).contains(&p)),
        list("Disfavoured", |p| p < 1.0 - SURE),
    ];
    lists.into_iter().chain([blend]).flatten().collect()
}

/// How large a planet could hide in the noise.
fn limits(comparison: &Comparison) -> String {
    let limit = |name: &str| {
        let (_, samples) = comparison.samples.iter().find(|(known, _)| known.starts_with(name))?;
        let mut samples: Vec<f64> = samples.iter().copied().filter(|&value| value > 0.0).collect();
        let rank = (SURE * samples.len().checked_sub(1)? as f64) as usize;
        Some(*samples.select_nth_unstable_by(rank, f64::total_cmp).1)
    };
    let each = [("planet_ppm", "its own light"), ("ellipsoidal_ppm", "tides")].into_iter();
    let limits: Vec<String> = each
        .filter_map(|(name, words)| Some(format!("{words} up to {:.1} ppm", limit(name)?)))
        .collect();
    let room = if limits.is_empty() {
        String::new()
    } else {
        format!(": they leave room for {} (95%)", limits.join(" and "))
    };
    format!("The data cannot see a small planet either way{room}.")
}

pub(super) fn notices(comparison: &Comparison, host: &Host) -> Vec<String> {
    let mut all = Vec::new();
    if let Some(best) = comparison.models.first().filter(|best| !best.at_prior_edge.is_empty()) {
        all.extend(best.at_prior_edge.iter().map(|name| {
            format!("in {}, {name} piles up at an edge of its prior, {}; --prior {name}=... sets another", best.name, best.priors[name])
        }));
    }
    all.extend(crate::fit::density_tensions(&host.star, &comparison.parameters));
    all
}
