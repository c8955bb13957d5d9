//! `optls client`.

mod fetch;
mod report;
mod ticket;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use optls_cli_support::{Failure, print, printable_json};
use rustls_optls::client::Resumption;
use rustls_optls::pki_types::ServerName;
use rustls_optls::{ClientConfig, ConfigError, Handshake};

use crate::address::Address;
use crate::key_log;
use crate::options::{CommonOptions, parse_seconds};
use fetch::Target;
use report::Report;

/// What the client sends a key share for when it is to offer everything.
const FIRST_OFFER: &str = "tls/x25519mlkem768/mldsa44";
const EXAMPLES: &str = "Examples:
  optls client localhost:4433 --root root.pem --handshake optls/ctidh-p2048 --trace
  optls client 127.0.0.1:4433 --root root.pem --name localhost --handshake kemtls/kyber512 --json
  optls client localhost:4433 --root root.pem --handshake optls/ctidh-p2048+pregen+cached \\
      --cached-cert cert.pem

SSLKEYLOGFILE names a file that receives the traffic secrets.";

/// Connect, send GET /, and report the handshake and its times
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The server
    #[arg(value_name = "HOST:PORT")]
    address: Address,
    /// A file of trusted root certificates; repeat for several
    #[arg(long, value_name = "FILE", required = true)]
    root: Vec<PathBuf>,
    /// The name that the server's certificate must have [default: HOST]
    #[arg(long)]
    name: Option<String>,
    /// PROTOCOL/KEY-EXCHANGE[/AUTHENTICATION][+OPTION]...; repeat to offer fallbacks [default: offer everything]
    #[arg(long, value_name = "NAME")]
    handshake: Vec<Handshake>,
    /// Our certificate chain, for +mutual
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Our secret key [default: the one in --cert]
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// The server's certificate chain, for +cached and pdk
    #[arg(long, value_name = "FILE")]
    cached_cert: Option<PathBuf>,
    /// Resume with the ticket in this file, if there is one, and save the next ticket there
    #[arg(long, value_name = "FILE")]
    ticket: Option<PathBuf>,
    #[command(flatten)]
    common: CommonOptions,
    /// Give up on a connection after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    /// Show each message with its size and time, and each computation with its duration
    #[arg(long)]
    trace: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let name = options.name.as_deref().unwrap_or(&options.address.host);
    let target = Target {
        address: &options.address,
        name: parse_name(name)?,
        offers: &options.handshake,
        timeout: options.timeout,
    };
    let handshake = match options.handshake.first() {
        Some(first) => *first,
        None => FIRST_OFFER.parse()?,
    };
    let config = Arc::new(options.config(handshake)?);

    match &options.ticket {
        Some(path) => ticket::load(path, &config, &target.name)?,
        // With no file to take a ticket from, a first connection fetches one.
        None if handshake.is_resumed() => drop(target.fetch(&config)?),
        None => {}
    }

    let preparing = Instant::now();
    config.pregenerate(1)?;
    let precompute = preparing.elapsed();
    let fetched = target.fetch(&config)?;

    if let Some(path) = &options.ticket {
        ticket::save(path, &config, &target.name)?;
    }
    let report = Report::new(&fetched, precompute, options.trace)?;
    print(match options.json {
        true => printable_json(&serde_json::to_string_pretty(&report)?) + "\n",
        false => report.to_string(),
    })
}

fn parse_name(name: &str) -> Result<ServerName<'static>, Failure> {
    // certgen's reading of a name turns an international one into its ASCII form.
    let ascii = name
        .parse::<certgen::AltName>()
        .map_or(name.to_owned(), |it| it.to_string());
    ServerName::try_from(ascii).map_err(|_| {
        Failure::usage(format!("{name:?} is neither a DNS name nor an IP address"))
            .help("pass --name with a name that is in the server's certificate")
    })
}

impl Options {
    fn config(&self, handshake: Handshake) -> Result<ClientConfig, Failure> {
        if self.ticket.is_some() && handshake.protocol() == rustls_optls::Protocol::Pdk {
            return Err(Failure::usage(
                "pdk never resumes, so it has no use for --ticket",
            ));
        }
        let mut builder = ClientConfig::builder_for(handshake, self.common.verifier(&self.root)?)
            .with_cipher_suites(&self.common.cipher_suites());
        if self.handshake.is_empty() {
            builder = builder.with_every_fallback();
        }
        for fallback in &self.handshake {
            builder = builder.with_fallback(*fallback);
        }
        if let Some(cert) = &self.cert {
            builder = builder.with_identity(self.common.identity(cert, self.key.as_deref())?);
        }
        if let Some(path) = &self.cached_cert {
            let chain = certgen::read_certificates(path).map_err(certgen::Error::into_failure)?;
            builder = builder.with_cached_certificate(chain);
        }

        let mut config = builder.build().map_err(|error| match error {
            ConfigError::NoIdentity(_) => Failure::usage(error)
                .help("pass --cert and --key; certgen issues client certificates"),
            ConfigError::NoCachedCertificate(_) => {
                Failure::usage(error).help("pass the server's cert.pem as --cached-cert")
            }
            ConfigError::BadCertificate(_) => Failure::new(format!("--cached-cert: {error}")),
            _ => Failure::new(error),
        })?;
        if self.ticket.is_some() {
            config.resumption = Resumption::default();
        }
        config.alpn_protocols = self.common.alpn_protocols();
        config.key_log = key_log::open()?;
        Ok(config)
    }
}
