//! Find, fit and weigh planets in stellar light curves.
//!
//! Data flows one way: [`io`] reads files, [`prepare`] joins and cleans them into a
//! [`LightCurve`], [`search`] finds signals and [`vet`] judges them, [`fit`] measures a companion
//! and [`compare`] weighs [`model`]s by their evidence. [`pipeline`] joins them, and [`output`] saves
//! what they find.
//!
//! Each task takes the curve, one [`Settings`] and a [`Monitor`], and returns one result that
//! serialises to the command's JSON. The library never prints.
//!
//! ```
//! use planetshine::{Settings, Silent, demo, search::search};
//!
//! // `prepare::load` reads a curve from files.
//! let curve = demo::curve(0)?.curve;
//! let mut settings = Settings::default();
//! settings.search.null_trials = Some(10);
//! let found = search(&curve, &settings, &Silent)?;
//! let period = found.candidates[0].period_days.unwrap();
//! assert!((period - 1.7623).abs() < 0.001);
//! # Ok::<(), planetshine::Error>(())
//! ```

pub mod classifier;
pub mod compare;
pub mod demo;
mod error;
pub mod fit;
pub mod forward;
pub mod inject;
pub mod io;
pub mod lightcurve;
pub mod likelihood;
pub mod model;
mod monitor;
pub mod output;
pub mod periodogram;
pub mod physics;
pub mod pipeline;
pub mod prepare;
pub mod search;
pub mod settings;
pub mod simulate;
pub mod star;
pub mod survey;
pub mod vet;

pub use error::{Error, Result};
pub use lightcurve::LightCurve;
pub use monitor::{Monitor, Silent};
pub use planetshine_sampling::Summary;
pub use settings::Settings;
