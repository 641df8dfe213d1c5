//! The tests of a phase curve.

pub(super) mod aliases;
pub(super) mod amplitude;
pub(super) mod clock;
pub(super) mod lone_wave;
pub(super) mod masses;
pub(super) mod overtones;
pub(super) mod pulsation;
pub(super) mod rotation;
pub(super) mod signs;
pub(super) mod spot_tail;
pub(super) mod steadiness;
