//! How a command ends: exit 0 for success, 1 for a refusal or failure, 2 for wrong usage.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use crate::printable;

/// Why a command stops, and what its user can do about it.
///
/// Every [`std::error::Error`] converts into a failure with exit code 1, so `?` works.
#[derive(Debug)]
pub struct Failure {
    cause: String,
    help: Option<String>,
    code: u8,
}

impl Failure {
    /// A refusal or a failure: exit code 1.
    pub fn new(cause: impl Display) -> Self {
        Self {
            cause: cause.to_string(),
            help: None,
            code: 1,
        }
    }

    /// Wrong usage: exit code 2.
    pub fn usage(cause: impl Display) -> Self {
        Self {
            code: 2,
            ..Self::new(cause)
        }
    }

    /// Adds the fix, which is printed under the cause.
    #[must_use]
    pub fn help(mut self, help: impl Display) -> Self {
        self.help = Some(help.to_string());
        self
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&printable(&self.cause))?;
        match &self.help {
            Some(help) => write!(f, "\n  help: {}", printable(help)),
            None => Ok(()),
        }
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Reports a failure on standard error, and gives the exit code for `main` to return.
pub fn exit_code(outcome: Result<(), Failure>) -> ExitCode {
    report(outcome).into()
}

pub(crate) fn report(outcome: Result<(), Failure>) -> u8 {
    let Err(failure) = outcome else {
        return 0;
    };
    // With standard error closed, the exit code is all that is left to tell.
    let _ = writeln!(std::io::stderr(), "error: {failure}");
    failure.code
}
