//! `netbench run`.

use std::path::{Path, PathBuf};

use netbench_report::Style;
use optls_support::Failure;

use crate::plan::adapters::OfferedAdapters;
use crate::store::plan_of;
use crate::{Emulator, Link, Plan, RunOptions, Shard, Transport};

/// Run a plan. With no arguments, race every protocol on two links
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A TOML file, a result folder to measure again, or a built-in plan: quick, table6,
    /// headline, web, mesh, page, rivals, chain-size, quic, quic-cliff, loss-sweep, rtt-sweep, map
    /// or iot. The flags override it
    plan: Option<PathBuf>,
    /// PROTOCOL/KEY-EXCHANGE[/AUTHENTICATION][+OPTION]...[@STACK], such as kemtls/mlkem768; may be repeated
    #[arg(long, value_name = "H")]
    handshake: Vec<String>,
    /// continental, transatlantic, iot, or RTT,RATE[,LOSS] such as 80ms,50mbit,1%; may be repeated
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    link: Vec<Link>,
    /// What carries the handshakes; may be repeated [default: tcp]
    #[arg(long, value_name = "T", ignore_case = true)]
    transport: Vec<Transport>,
    /// How often to time each handshake under each set of conditions. A larger number tops up an
    /// earlier run [default: the plan's, or 10 without a plan]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// The root certificate's algorithm; may be repeated [default: falcon512]
    #[arg(long, value_name = "ALG")]
    root: Vec<String>,
    /// An intermediate certificate's algorithm, or none; may be repeated
    #[arg(long, value_name = "ALG")]
    intermediate: Vec<String>,
    /// Signed certificate timestamps in the leaf; may be repeated [default: 0]
    #[arg(long, value_name = "N")]
    scts: Vec<u32>,
    /// A TOML file of other servers, or a built-in one: openssl or nginx; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    stacks: Vec<PathBuf>,
    /// A TOML file of adapters, or a shipped one such as sqisign; may be repeated. Each set becomes
    /// an algorithm named ADAPTER-SET
    #[arg(long, value_name = "FILE")]
    adapters: Vec<PathBuf>,
    /// Save a pcapng of one more handshake in each cell, with its secrets
    #[arg(long, conflicts_with = "server")]
    capture: bool,
    /// Fixes the order of samples and the delay line's losses
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How to make the links [default: auto]
    #[arg(long, ignore_case = true)]
    emulator: Option<Emulator>,
    /// The time after which a handshake is a failure [default: 60, and more for a slow scheme]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Run one handshake at a time, even those that need little CPU
    #[arg(long)]
    one_at_a_time: bool,
    /// The result folder, resumed if it holds a run [default: a new one in netbench-results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Start anew, and keep the old folder under another name
    #[arg(long)]
    fresh: bool,
    /// Run only share I of N, for `netbench merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List the cells and estimate the time, but run nothing
    #[arg(long)]
    dry_run: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten, next_help_heading = "A real server")]
    real: super::server::Options,
    #[command(flatten, next_help_heading = "Options of the report")]
    style: Style,
}

const SAMPLES_WITHOUT_PLAN: u64 = 10;

const EXAMPLES: &str = "\
Examples:
  netbench run
  netbench run --handshake tls/mlkem768/mldsa44 --link 78.7ms,50mbit,1.5% --samples 200
  netbench run table6 --dry-run
  netbench run --handshake kemtls/mlkem768 --transport tcp --transport quic --versus transport
  netbench run --stacks openssl --handshake tls/x25519/ed25519{,@openssl}
  netbench run --adapters sqisign --handshake tls/x25519/sqisign-1 --link iot
  netbench run --server lab.example:4433 --trust root.pem --handshake kemtls/mlkem768
  netbench run results --out again --metric response
  netbench run plan.toml --shard 2/8 --out shard-2

The same command with the same --out resumes a run that was stopped.";

impl Args {
    /// The result folder that stands for the plan. A built-in plan's name goes before a folder's.
    fn folder(&self) -> Option<&Path> {
        self.plan
            .as_deref()
            .filter(|path| path.is_dir() && !Plan::is_built_in(path))
    }

    fn plan(&self) -> Result<Plan, Failure> {
        let mut plan = match &self.plan {
            Some(folder) if self.folder().is_some() => plan_of(folder)?,
            Some(path) => Plan::read(path)?,
            None if self.handshake.is_empty() && self.real.server().is_some() => {
                return Err(
                    Failure::usage("--server needs to know what that server speaks")
                        .help("name it with --handshake, or in a plan"),
                );
            }
            None if self.handshake.is_empty() => Plan::quick()?,
            None => Plan {
                samples: SAMPLES_WITHOUT_PLAN,
                ..Plan::default()
            },
        };
        for (given, planned) in [
            (&self.handshake, &mut plan.handshakes),
            (&self.root, &mut plan.root),
            (&self.intermediate, &mut plan.intermediate),
        ] {
            if !given.is_empty() {
                planned.clone_from(given);
            }
        }
        if !self.handshake.is_empty() {
            plan.chain
                .iter_mut()
                .for_each(|chain| chain.handshakes.clear());
        }
        if !self.scts.is_empty() {
            plan.scts.clone_from(&self.scts);
        }
        if !self.transport.is_empty() {
            plan.transport.clone_from(&self.transport);
        }
        if !self.link.is_empty() {
            // A sweep would otherwise undo what the flag says.
            plan.links.clone_from(&self.link);
            plan.rtt_ms.clear();
            plan.rate_mbit.clear();
            if self.link.iter().any(|link| link.loss_pct > 0.0) {
                plan.loss_pct.clear();
            }
        }
        if self.real.server().is_some() {
            plan = plan.for_real_server();
        } else if plan.links.is_empty() {
            return Err(
                Failure::usage("that folder was measured against a real server")
                    .help("name it again with --server and --trust, or emulate a --link"),
            );
        }
        plan.seed = self.seed.or(plan.seed);
        plan.samples = self.samples.unwrap_or(plan.samples);
        plan.emulator = self.emulator.unwrap_or(plan.emulator);
        plan.timeout_s = self.timeout.unwrap_or(plan.timeout_s);
        plan.side_by_side &= !self.one_at_a_time;
        Ok(plan)
    }
}

pub(super) fn run(args: Args) -> Result<(), Failure> {
    let _adapters = OfferedAdapters::read(&args.adapters, args.timeout)?;
    let plan = args.plan()?;
    super::say_left_out(&plan)?;
    let options = RunOptions {
        earlier: args.folder().map(Path::to_owned),
        server: args.real.server(),
        stacks: args.stacks,
        capture: args.capture,
        out: args.out,
        fresh: args.fresh,
        quiet: args.quiet,
        shard: args.shard.unwrap_or_default(),
        style: args.style,
    };
    if args.dry_run {
        crate::run::check(&plan, &options)?;
        return super::print(&plan.preview(options.shard)?, &[]);
    }
    let finished = crate::run(&plan, &options)?;
    let backend = csidh::Backend::current()?.name();
    crate::system::progress::say(format_args!("CSIDH back end: {backend}"));
    super::present(&finished)?;
    match finished.results.total_failure() {
        Some(cause) => Err(Failure::new(format!("every handshake failed: {cause}"))),
        None => Ok(()),
    }
}
