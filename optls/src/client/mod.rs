//! `optls client`.

mod body;
mod fetch;
mod output;
mod quic;
mod report;

use std::path::PathBuf;

use hyper::http::uri::PathAndQuery;
use optls_support::{Failure, print, printable_json};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rustls_optls::Handshake;

use crate::target::{Target, TargetOptions};
use crate::ticket;
use body::Body;
use fetch::fetch;
use report::Report;

const EXAMPLES: &str = "Examples:
  optls client localhost:4433 --root root.pem --handshake optls/sided-p2048 --trace
  optls client 127.0.0.1:4433 --root root.pem --name localhost --handshake kemtls/mlkem768 --json
  optls client localhost:4433 --root root.pem --handshake optls/sided-p2048+pregen+cached \\
      --cached-cert cert.pem
  optls client localhost:4433 --root root.pem --handshake pdk/mlkem768/sided-p2048+early \\
      --cached-cert cert.pem
  optls client localhost:4433 --root root.pem --handshake optls/mlkem768/sided-p2048 --quic
  optls client localhost:8443 --root root.pem --path /report.pdf --output report.pdf

SSLKEYLOGFILE names a file that receives the traffic secrets.";

/// Connect, send a GET, and report the handshake and its times
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Fetch by HTTP/3, over QUIC
    #[arg(long, conflicts_with = "alpn")]
    quic: bool,
    /// What to ask for, with any query
    #[arg(long, default_value = "/", value_parser = parse_path)]
    path: PathAndQuery,
    /// Save the body of a successful response in this file, and leave it out of the report
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show each message with its size and time, and each computation with its duration
    #[arg(long)]
    trace: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Escapes what may not stand in a URL, and leaves escapes as they are.
fn parse_path(typed: &str) -> Result<PathAndQuery, String> {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
    if !typed.starts_with('/') {
        return Err("a path starts with a slash, as in /index.html".into());
    }
    let escaped = utf8_percent_encode(typed, ESCAPED).to_string();
    PathAndQuery::try_from(escaped).map_err(|error| error.to_string())
}

pub fn run(options: &Options) -> Result<(), Failure> {
    if options.quic {
        quic::check(&options.target.handshake)?;
    }
    let files = options.target.read_files()?;
    let mut target = Target::new(&options.target, files.credentials(), false)?;
    let mut body = Body::new(options.output.as_deref(), &options.target.inputs())?;
    let claim = ticket::load(&target)?;
    // With no file to take a ticket from, a first connection fetches one.
    if options.target.first_choice(Handshake::is_resumed) && options.target.ticket.is_none() {
        fetch(&target, options, &mut |_| Ok(()))?;
    }
    target.prepare()?;
    claim.spend()?;
    let fetched = fetch(&target, options, &mut |piece| body.push(piece))?;

    // A file that cannot be saved fails the run, but does not cost it its report.
    let report = Report::new(&fetched, &body.memory, target.precompute, options.trace)?;
    let saved = body.save(fetched.status).and(ticket::save(&target));
    print(match options.json {
        true => {
            printable_json(&serde_json::to_string_pretty(&report).map_err(Failure::new)?) + "\n"
        }
        false => report.to_string(),
    })?;
    saved
}
