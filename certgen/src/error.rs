//! Why making, reading or writing something failed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use optls_support::Failure;

/// A failure, with its cause and often its fix.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    help: Option<String>,
    is_usage: bool,
}

impl Error {
    /// What the user can do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    pub(crate) fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            help: None,
            is_usage: false,
        }
    }

    /// The caller asked for something that makes no sense.
    pub(crate) fn option(message: impl Display) -> Self {
        Self {
            is_usage: true,
            ..Self::new(message)
        }
    }

    pub(crate) fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {error}", path.display()))
    }

    pub(crate) fn with_help(mut self, help: impl Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Says where the failure lies: in a file, or in one object of it.
    #[must_use]
    pub fn within(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = match error.is_usage {
            true => Self::usage(error.message),
            false => Self::new(error.message),
        };
        error.help.into_iter().fold(failure, Self::help)
    }
}

impl From<optls_algorithms::Error> for Error {
    fn from(error: optls_algorithms::Error) -> Self {
        use optls_algorithms::Error::UnknownOid;
        match error {
            _ if error.is_bad_name() => Self::option(error),
            UnknownOid(_) => {
                Self::new(error).with_help("use a key of an algorithm that `certgen list` shows")
            }
            _ => Self::new(error),
        }
    }
}

impl From<der::Error> for Error {
    fn from(error: der::Error) -> Self {
        match error.kind() {
            der::ErrorKind::Incomplete { .. } => Self::new("the data is cut off"),
            // The parser's own words quote the byte at fault, which may be a byte of a secret.
            _ => match error.position() {
                Some(at) => Self::new(format!("malformed DER, near byte {at}")),
                None => Self::new("malformed DER"),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn question_mark_keeps_the_help_and_the_exit_code() {
        let attempt = || -> Result<(), Failure> { Err(Error::option("cause").with_help("fix"))? };
        let failure = attempt().unwrap_err();
        assert_eq!(failure.to_string(), "cause\n  help: fix");
        assert_eq!(failure.code(), 2);
    }
}
