//! Argument parsing, output, error reports and name suggestions that the laboratory's commands share.

mod arguments;
mod failure;
mod names;
mod terminal;

pub use arguments::parse_arguments;
pub use failure::{Failure, exit_code};
pub use names::nearest;
pub use terminal::{print, printable, printable_json};
