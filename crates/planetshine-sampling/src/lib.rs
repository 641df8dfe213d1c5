//! Bayesian computation that knows no astronomy.
//!
//! [`evidence`] integrates an [`Integrand`] over a standard space of normal and periodic
//! [`Axis`] coordinates, which [`Quantiles`] map to any [`Prior`]. [`mcmc`] samples a posterior
//! whose evidence is not needed. Both ask for likelihoods in batches, and draw from a keyed
//! [`stream`]. A [`Summary`] describes the samples.
//!
//! ```
//! use planetshine_sampling::{Axis, Effort, Integrand, Points, evidence, stream};
//!
//! struct Bump;
//!
//! impl Integrand for Bump {
//!     fn axes(&self) -> Vec<Axis> {
//!         vec![Axis::Normal]
//!     }
//!
//!     fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
//!         Some(points.columns[0].iter().map(|x| -49.5 * x * x).collect())
//!     }
//! }
//!
//! let found = evidence(&mut Bump, Effort::default(), &mut stream(0, "bump")).unwrap();
//! assert!((found.estimate.ln_z - 0.1f64.ln()).abs() < 0.05);
//! ```

mod evidence;
pub mod mcmc;
mod mixture;
mod points;
mod prior;
mod random;
mod summary;

pub use evidence::{
    Effort, Estimate, Evidence, EvidenceError, Frugal, Integrand, Near, evidence, evidence_near,
    frugal_evidence,
};
pub use mixture::Mixture;
pub use points::{Axis, Points, cooled, ln_sum_exp, normalised, pick, resample};
pub use prior::{Prior, Quantiles};
pub use random::{Stream, stream};
pub use summary::Summary;
