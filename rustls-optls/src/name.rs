//! Names of handshakes: `PROTOCOL/KEY-EXCHANGE[/AUTHENTICATION][+OPTION]…`.

use std::fmt;
use std::str::FromStr;

use optls_algorithms::{Algorithm, Kind};
use optls_support::handshake_name::Name;
use optls_support::nearest;

use crate::Ephemeral;

const OPTIONS: [&str; 6] = ["pregen", "reuse", "cached", "mutual", "resumed", "early"];

/// How the server is authenticated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    /// TLS 1.3: by a signature.
    Tls,
    /// OPTLS: by a MAC under a key from a NIKE.
    Optls,
    /// KEMTLS: by a KEM.
    Kemtls,
    /// A pre-distributed key: by a KEM or a NIKE whose certificate the client already holds.
    Pdk,
}

impl Protocol {
    const ALL: [Self; 4] = [Self::Tls, Self::Optls, Self::Kemtls, Self::Pdk];

    /// The protocol that a certificate with a key of `algorithm` calls for.
    pub fn for_certificate(algorithm: &Algorithm) -> Self {
        match algorithm.kind() {
            Kind::Signature => Self::Tls,
            Kind::Nike => Self::Optls,
            Kind::Kem => Self::Kemtls,
        }
    }

    /// The first part of a handshake's name.
    fn name(self) -> &'static str {
        match self {
            Self::Tls => "tls",
            Self::Optls => "optls",
            Self::Kemtls => "kemtls",
            Self::Pdk => "pdk",
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A protocol with its algorithms and options, such as `optls/sided-p2048+pregen+cached` or
/// `tls/mlkem768/mldsa44`. Parse one from its name, in any case.
///
/// It displays in lower case, with its options in a fixed order, and without an authentication
/// algorithm that is the key exchange's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handshake {
    pub(crate) protocol: Protocol,
    pub(crate) key_exchange: &'static Algorithm,
    pub(crate) authentication: &'static Algorithm,
    pub(crate) ephemeral: Ephemeral,
    pub(crate) cached: bool,
    pub(crate) mutual: bool,
    pub(crate) resumed: bool,
    pub(crate) early: bool,
}

impl Handshake {
    /// The full handshake that these algorithms make, with no option.
    pub(crate) fn of(key_exchange: &'static Algorithm, authentication: &'static Algorithm) -> Self {
        Self {
            protocol: Protocol::for_certificate(authentication),
            key_exchange,
            authentication,
            ephemeral: Ephemeral::Fresh,
            cached: false,
            mutual: false,
            resumed: false,
            early: false,
        }
    }

    /// How the server is authenticated.
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The NIKE or KEM of the ephemeral key exchange.
    pub fn key_exchange(&self) -> &'static Algorithm {
        self.key_exchange
    }

    /// The algorithm of the key in the server's certificate.
    pub fn authentication(&self) -> &'static Algorithm {
        self.authentication
    }

    /// `+pregen`, `+reuse` or neither.
    pub fn ephemeral(&self) -> Ephemeral {
        self.ephemeral
    }

    /// `+mutual`: the client authenticates too.
    pub fn is_mutual(&self) -> bool {
        self.mutual
    }

    /// `+resumed`: a ticket stands in for the certificates.
    pub fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// `+early`: the client's first data leaves with its ClientHello.
    pub fn is_early(&self) -> bool {
        self.early
    }

    /// Whether the certificate holds a NIKE key of another group than the key exchange, so that
    /// the client sends a second share for it: split OPTLS, or its PDK form.
    pub fn is_split(&self) -> bool {
        self.authentication.kind() == Kind::Nike && self.authentication != self.key_exchange
    }

    /// Whether the client must hold the server's certificate beforehand: `+cached` or `pdk`.
    pub fn needs_cached_certificate(&self) -> bool {
        self.cached || self.protocol == Protocol::Pdk
    }

    /// Why these parts make no handshake, if they make none.
    fn why_impossible(&self) -> Option<String> {
        let Self {
            protocol,
            key_exchange,
            authentication,
            ..
        } = *self;
        let (needed, example) = match protocol {
            Protocol::Tls => ("a signature", "tls/mlkem768/mldsa44"),
            Protocol::Optls => ("a NIKE", "optls/mlkem768/sided-p2048"),
            Protocol::Kemtls => ("a KEM", "kemtls/mlkem768"),
            Protocol::Pdk => ("a KEM or a NIKE", "pdk/mlkem768"),
        };
        let fits = match protocol {
            Protocol::Pdk => authentication.kind() != Kind::Signature,
            _ => protocol == Protocol::for_certificate(authentication),
        };
        Some(if key_exchange.kind() == Kind::Signature {
            format!("{key_exchange} signs, and cannot exchange keys: try {example}")
        } else if !fits {
            format!(
                "{protocol} authenticates with {needed}, and {authentication} is not one: \
                 try {example}"
            )
        } else if authentication.signature_scheme().is_none() {
            format!(
                "no certificate can hold {authentication} keys: add an algorithm for \
                 authentication, as in {protocol}/{key_exchange}/mlkem768"
            )
        } else if self.cached && protocol != Protocol::Optls {
            "+cached is for optls only; pdk holds the server's certificate without it".into()
        } else if protocol == Protocol::Pdk && (self.mutual || self.resumed) {
            let full = Protocol::for_certificate(authentication);
            format!("pdk takes neither +mutual nor +resumed; {full} takes both")
        } else if self.early && protocol != Protocol::Pdk && !self.resumed {
            "+early needs a key before the server has spoken: use pdk, or add +resumed".into()
        } else if self.early && self.ephemeral == Ephemeral::Reuse {
            "+early excludes +reuse: try +pregen".into()
        } else if self.cached && self.resumed {
            "a resumed handshake has no SS for +cached to compute early".into()
        } else {
            return None;
        })
    }
}

/// Why a text names no handshake.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// It has too few or too many parts.
    #[error(
        "a handshake is PROTOCOL/KEY-EXCHANGE[/AUTHENTICATION][+OPTION]..., such as \
         optls/mlkem768/sided-p2048+pregen or tls/mlkem768/mldsa44"
    )]
    Shape,
    /// No protocol or option has this name.
    #[error("unknown {what} {name:?}; the nearest are {nearest}")]
    Unknown {
        /// `protocol` or `option`.
        what: &'static str,
        /// The name as given.
        name: String,
        /// The closest known names, joined by commas.
        nearest: String,
    },
    /// No algorithm has this name.
    #[error(transparent)]
    Algorithm(#[from] optls_algorithms::Error),
    /// Its parts do not go together, for this reason.
    #[error("{0}")]
    Combination(String),
}

impl NameError {
    fn unknown(what: &'static str, name: &str, known: &[&str]) -> Self {
        Self::Unknown {
            what,
            name: name.to_owned(),
            nearest: nearest(name, known),
        }
    }
}

impl FromStr for Handshake {
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {
        Self::parse_with(name, optls_algorithms::by_name)
    }
}

impl Handshake {
    /// Parses a name whose algorithms `by_name` looks up, and which need not be in the table.
    pub fn parse_with(
        name: &str,
        by_name: impl Fn(&str) -> Result<&'static Algorithm, optls_algorithms::Error>,
    ) -> Result<Self, NameError> {
        let name = name.trim().to_ascii_lowercase();
        let parts = Name::split(&name).filter(|parts| parts.stack.is_none());
        let parts = parts.ok_or(NameError::Shape)?;
        let protocol = Protocol::ALL
            .into_iter()
            .find(|known| known.name() == parts.protocol)
            .ok_or_else(|| {
                NameError::unknown(
                    "protocol",
                    parts.protocol,
                    &Protocol::ALL.map(Protocol::name),
                )
            })?;
        let [pregen, reuse, cached, mutual, resumed, early] = parse_options(parts.options())?;
        let handshake = Self {
            protocol,
            key_exchange: by_name(parts.key_exchange)?,
            authentication: by_name(parts.authentication)?,
            ephemeral: match (pregen, reuse) {
                (false, false) => Ephemeral::Fresh,
                (true, false) => Ephemeral::Pregen,
                (false, true) => Ephemeral::Reuse,
                (true, true) => {
                    let reason = "+pregen uses each key once and +reuse does not: choose one";
                    return Err(NameError::Combination(reason.into()));
                }
            },
            cached,
            mutual,
            resumed,
            early,
        };
        match handshake.why_impossible() {
            Some(reason) => Err(NameError::Combination(reason)),
            None => Ok(handshake),
        }
    }
}

/// Which of [`OPTIONS`] are given.
fn parse_options<'a>(options: impl Iterator<Item = &'a str>) -> Result<[bool; 6], NameError> {
    let mut given = [false; OPTIONS.len()];
    for option in options {
        let index = OPTIONS
            .iter()
            .position(|known| *known == option)
            .ok_or_else(|| NameError::unknown("option", option, &OPTIONS))?;
        if std::mem::replace(&mut given[index], true) {
            return Err(NameError::Combination(format!("+{option} is given twice")));
        }
    }
    Ok(given)
}

impl fmt::Display for Handshake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = format!("{}/{}", self.protocol, self.key_exchange);
        if self.authentication != self.key_exchange {
            name += &format!("/{}", self.authentication);
        }
        let given = [
            self.ephemeral == Ephemeral::Pregen,
            self.ephemeral == Ephemeral::Reuse,
            self.cached,
            self.mutual,
            self.resumed,
            self.early,
        ];
        for (option, _) in OPTIONS.iter().zip(given).filter(|(_, given)| *given) {
            name += &format!("+{option}");
        }
        f.pad(&name)
    }
}
