//! Why an operation is refused.

/// Why an operation is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No algorithm has this name.
    #[error("unknown algorithm \"{name}\"; the nearest are {nearest}")]
    UnknownName {
        /// The name as given.
        name: String,
        /// The closest known names, joined by commas.
        nearest: String,
    },
    /// The name is `csidh`, which leaves the parameter set open.
    #[error("csidh needs a parameter set: use sided-p2048, or choose one from `csidh list`")]
    NoScheme,
    /// The name is that of an earlier CSIDH design, which is there to be measured and not used.
    #[error(
        "{name} takes variable time, so its timing leaks the secret key; use ctidh-512, or study it with the csidh command"
    )]
    VariableTime {
        /// The design's name.
        name: &'static str,
    },
    /// No algorithm has this object identifier.
    #[error("unsupported key algorithm {0}")]
    UnknownOid(String),
    /// The algorithm is not of the kind that the operation needs.
    #[error("{algorithm} cannot {operation}")]
    Unsupported {
        /// The algorithm's name.
        algorithm: &'static str,
        /// What was asked of it.
        operation: &'static str,
    },
    /// The two keys of an operation belong to different algorithms.
    #[error("our key is {ours}, but the peer's is {theirs}")]
    Mismatch {
        /// The secret key's algorithm.
        ours: &'static str,
        /// The public key's algorithm.
        theirs: &'static str,
    },
    /// A public key is refused. This is the peer's fault.
    #[error("invalid public key: {0}")]
    InvalidPublicKey(String),
    /// A ciphertext is refused. This is the peer's fault.
    #[error("invalid ciphertext: {0}")]
    InvalidCiphertext(String),
    /// A signature does not verify.
    #[error("the signature is wrong")]
    BadSignature,
    /// A stored secret key is malformed.
    #[error("invalid secret key: {0}")]
    InvalidSecretKey(String),
    /// The operating system gave no random bytes.
    #[error("the random source failed")]
    Random,
    /// A row cannot join the table.
    #[error("cannot register {name}: {reason}")]
    Registration {
        /// The row's name.
        name: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// The implementation failed for a reason of its own.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Whether the name of an algorithm is at fault, which in a command is wrong usage.
    pub fn is_bad_name(&self) -> bool {
        matches!(
            self,
            Self::UnknownName { .. } | Self::NoScheme | Self::VariableTime { .. }
        )
    }
}

impl From<Error> for optls_support::Failure {
    fn from(error: Error) -> Self {
        match error.is_bad_name() {
            true => Self::usage(error),
            false => Self::new(error),
        }
    }
}
