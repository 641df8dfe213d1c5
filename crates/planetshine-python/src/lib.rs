//! `planetshine._native`, the compiled part of the Python package. It holds no science.
//!
//! Python turns keywords into the command line's own flags, which `flags` describes, and `command`
//! runs them in this process. So no option and no default is listed a second time. `data` brings
//! tables in, `bundle` takes results out, and `watch` keeps Python responsive meanwhile. `effect`,
//! `model` and `kernels` bind the parts that stand alone.

#![cfg(feature = "extension")]

mod bundle;
mod cluster;
mod command;
mod data;
mod effect;
mod errors;
mod flags;
mod kernels;
mod model;
mod watch;

use pyo3::prelude::*;

// As in the command, since the system's allocator is slow with many short-lived arrays.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The compiled part of planetshine.
#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<bundle::Bundle>()?;
    module.add_class::<model::Model>()?;
    module.add_function(wrap_pyfunction!(cluster::perform, module)?)?;
    module.add_function(wrap_pyfunction!(command::execute, module)?)?;
    module.add_function(wrap_pyfunction!(command::main, module)?)?;
    module.add_function(wrap_pyfunction!(command::settings_toml, module)?)?;
    module.add_function(wrap_pyfunction!(flags::commands, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::evidence, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::lomb_scargle, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::trend, module)?)
}
