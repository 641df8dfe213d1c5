//! The light that one disc hides of another.
//!
//! [`hidden_starlight`] and [`hidden_companion`] map separations on the sky to hidden light.
//! A [`TransitOrbit`] gives its transit and its eclipse as an [`Event`], which knows its contact
//! times and the hidden light at any time. A [`Profile`] averages that over exposures.
//!
//! ```
//! use planetshine::physics::transit::{LimbDarkening, TransitOrbit};
//!
//! let limb = LimbDarkening { u1: 0.4, u2: 0.25 };
//! let orbit = TransitOrbit::circular(3.0, 0.0, 0.1, 9.0, 0.3, limb);
//! let mut hidden = [0.0; 2];
//! orbit.transit().unwrap().add_hidden(&[1.0, 3.0], 0.02, &mut hidden);
//! assert!(hidden[0] == 0.0 && (0.011..0.012).contains(&hidden[1]));
//! ```

pub(crate) mod cells;
mod chord;
mod contacts;
mod disc;
mod event;
mod profile;

pub use disc::{LimbDarkening, hidden_companion, hidden_starlight};
pub use event::{Event, TransitOrbit};
pub use profile::Profile;
