//! Statistics, plots and tables for handshake samples. This crate knows no TLS and no curves.
//!
//! - A runner saves each [`Sample`] through a [`SampleLog`], and a [`Trace`] for each [`Cell`].
//! - [`Results`] reads them back, or another project's files, and writes the report.
//! - [`report`] and [`compare`] are the commands of those names.
//! - [`chart`], [`Table`] and [`Page`] build reports of other kinds.
//!
//! ```
//! use netbench_report::{Cell, Results, Sample, write_samples};
//!
//! # fn main() -> Result<(), optls_cli_support::Failure> {
//! let folder = tempfile::tempdir()?;
//! let mut sample = Sample::new(Cell::new("kemtls/kyber512", 30.9, 1000.0, 0.0), 0, Sample::OK);
//! sample.server_finished_ms = Some(93.5);
//! write_samples(&folder.path().join("samples.csv"), &[sample])?;
//! assert!(Results::read(folder.path())?.terminal_table().contains("93.5"));
//! # Ok(())
//! # }
//! ```

mod cell;
pub mod chart;
pub mod compare;
mod console;
mod crossover;
pub mod csv_text;
mod encoding;
mod figures;
mod files;
pub mod folder;
mod handshake;
mod input;
mod options;
mod page;
mod picture;
mod ratio;
pub mod report;
mod results;
mod sample;
mod stats;
mod store;
mod summary;
mod table;
mod tally;
mod text;
mod trace;
pub mod typed;
mod warnings;

pub use cell::{Cell, SETTINGS};
pub use console::{Print, print};
pub use encoding::to_utf8;
pub use files::{read_field, read_limited, suffixed, write_atomically};
pub use options::fits_pattern;
pub use page::Page;
pub use results::{Results, group};
pub use sample::Sample;
pub use stats::{Estimate, Sorted};
pub use store::{SampleLog, read_samples, write_samples};
pub use table::Table;
pub use text::{NO_VALUE, figure, interval};
pub use trace::{Computation, Message, Side, Trace, append_trace, read_traces};
