//! From a plan to its cells, or to its first bad value.

use std::collections::HashSet;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::RangeInclusive;

use super::names::Names;
use super::values::MAX_CELLS;
use super::{Cell, Chain, Model, Plan, PlannedChain, Transport};

use crate::net::Emulator;
use crate::net::link::{LOSS_BURST, LOSS_PCT, Link, RATE_MBIT, RTT_MS};

use crate::system::cpus::Cpus;

/// Over all cells. A report reads this many with room to spare.
const MAX_SAMPLES: u64 = 5_000_000;

const MTU: RangeInclusive<u32> = 576..=9000;
const INITIAL_WINDOW: RangeInclusive<u32> = 1..=1000;
const MESSAGE_BYTES: RangeInclusive<u32> = 1..=1 << 30;
const THREADS: RangeInclusive<u32> = 1..=1024;

/// What is wrong with the value at `index` of a plan's `key`.
pub(super) struct BadValue {
    pub key: &'static str,
    pub index: usize,
    pub cause: String,
}

fn bad_value(key: &'static str, cause: String) -> BadValue {
    BadValue {
        key,
        index: 0,
        cause,
    }
}

/// What a good plan comes to.
pub(super) struct Checked {
    pub cells: Vec<Cell>,
    /// See [`Plan::left_out`].
    pub left_out: Vec<String>,
}

/// The cells so far. Each sweep multiplies them.
struct Grid(Vec<Cell>);

impl Grid {
    /// Checks every value, and makes a copy of every cell for each. No values change nothing.
    fn sweep<T, U: Clone + Debug>(
        &mut self,
        key: &'static str,
        values: &[T],
        check: impl Fn(&T) -> Result<U, String>,
        set: impl Fn(&mut Cell, U),
    ) -> Result<(), BadValue> {
        let values = distinct(checked(key, values, check)?, |value| format!("{value:?}"));
        if values.len().saturating_mul(self.0.len()) > MAX_CELLS {
            return Err(too_many_cells(key));
        }
        let with = |value: &U, mut cell: Cell| {
            set(&mut cell, value.clone());
            cell
        };
        if !values.is_empty() {
            let cells = |value| self.0.iter().map(move |cell| with(value, cell.clone()));
            self.0 = values.iter().flat_map(cells).collect();
        }
        Ok(())
    }

    /// Gives `model` to the cells that use it. A number with several values becomes their column.
    fn sweep_model(&mut self, model: &Model) -> Result<(), BadValue> {
        let name = model.algorithm_name();
        let uses = |cell: &Cell| cell.algorithms().any(|algorithm| algorithm.name() == name);
        for cell in self.0.iter_mut().filter(|cell| uses(cell)) {
            cell.models.push(model.without_sweeps());
        }
        for (key, values) in model.numbers.iter().filter(|(_, values)| values.len() > 1) {
            let values = distinct(values.clone(), |value| value.to_bits());
            let users = self.0.iter().filter(|cell| uses(cell)).count();
            if self.0.len() + users * (values.len() - 1) > MAX_CELLS {
                return Err(too_many_cells("model"));
            }
            let with = |mut cell: Cell, value: f64| {
                if let Some(own) = cell.models.last_mut() {
                    own.numbers.insert(key.clone(), vec![value]);
                }
                if values.len() > 1 {
                    cell.label = cell.label.with(&model.column(key), value);
                }
                cell
            };
            let copies = |cell: Cell| match uses(&cell) {
                true => values
                    .iter()
                    .map(|value| with(cell.clone(), *value))
                    .collect(),
                false => vec![cell],
            };
            self.0 = self.0.drain(..).flat_map(copies).collect();
        }
        Ok(())
    }
}

/// The first of each set of `items` that have the same key.
fn distinct<T, K: Eq + Hash>(mut items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(key(item)));
    items
}

/// `link` without what the plan's lists override, so that links which end up alike count once.
fn without_overridden(link: Link, plan: &Plan) -> Link {
    fn unless<T>(list: &[impl Sized], own: T, any: T) -> T {
        if list.is_empty() { own } else { any }
    }
    let any = Link::CONTINENTAL;
    Link {
        rtt_ms: unless(&plan.rtt_ms, link.rtt_ms, any.rtt_ms),
        rate_mbit: unless(&plan.rate_mbit, link.rate_mbit, any.rate_mbit),
        upload_mbit: unless(&plan.upload_mbit, link.upload_mbit, any.upload_mbit),
        loss_pct: unless(&plan.loss_pct, link.loss_pct, any.loss_pct),
        loss_burst: unless(&plan.loss_burst, link.loss_burst, any.loss_burst),
        jitter_ms: unless(&plan.jitter_ms, link.jitter_ms, any.jitter_ms),
        mtu: unless(&plan.mtu, link.mtu, any.mtu),
        initial_window: unless(
            &plan.initial_window,
            link.initial_window,
            any.initial_window,
        ),
        congestion: unless(&plan.congestion, link.congestion, any.congestion),
        fast_open: unless(&plan.fast_open, link.fast_open, any.fast_open),
    }
}

fn too_many_cells(key: &'static str) -> BadValue {
    let cause = format!("{key} takes the plan over the limit of {MAX_CELLS} cells; split the plan");
    bad_value(key, cause)
}

fn checked<T, U>(
    key: &'static str,
    values: &[T],
    mut check: impl FnMut(&T) -> Result<U, String>,
) -> Result<Vec<U>, BadValue> {
    let check = |(index, value)| {
        check(value).map_err(|cause| BadValue {
            key,
            index,
            cause: format!("{key}: {cause}"),
        })
    };
    values.iter().enumerate().map(check).collect()
}

fn within<T: PartialOrd + Display + Copy>(
    range: RangeInclusive<T>,
) -> impl Fn(&T) -> Result<T, String> {
    move |value| match range.contains(value) {
        true => Ok(*value),
        false => Err(format!(
            "{value} is not from {} to {}",
            range.start(),
            range.end()
        )),
    }
}

/// A link that a program has built need not have come through the parser.
fn link(link: &Link) -> Result<Link, String> {
    within(RTT_MS)(&link.rtt_ms)?;
    within(RTT_MS)(&link.jitter_ms)?;
    within(LOSS_PCT)(&link.loss_pct)?;
    within(LOSS_BURST)(&link.loss_burst)?;
    within(MTU)(&link.mtu)?;
    within(INITIAL_WINDOW)(&link.initial_window)?;
    within(RATE_MBIT)(&link.rate_mbit)?;
    within(RATE_MBIT)(&link.upload_mbit.unwrap_or(link.rate_mbit))?;
    Ok(*link)
}

fn scts(count: &u32) -> Result<u8, String> {
    within(0..=u8::MAX.into())(count).map(|count| count as u8)
}

fn datagram_bytes(bytes: &u32) -> Result<u16, String> {
    let (least, most) = optls_quic::Settings::DATAGRAM_BYTES.into_inner();
    within(least.into()..=most.into())(bytes).map(|bytes| bytes as u16)
}

/// Each handshake under each chain, with every other setting at its default.
fn first_cells(plan: &Plan, names: &Names) -> Result<Vec<Cell>, BadValue> {
    let handshakes_of = |list: &[String]| {
        let handshakes_of = checked("handshakes", list, |name| names.handshake(name))?;
        Ok::<_, BadValue>(distinct(handshakes_of, |named| named.name.clone()))
    };
    let common = handshakes_of(&plan.handshakes)?;

    let root = match plan.all_handshakes().any(|name| name.contains('@')) {
        true => Chain::ROOT_FOR_STACKS,
        false => Chain::DEFAULT_ROOT,
    };
    let read = |planned: &PlannedChain| {
        let intermediate = planned.intermediate.as_deref();
        let chain = Chain {
            root: names.signer(planned.root.as_deref().unwrap_or(root))?,
            intermediate: names.intermediate(intermediate.unwrap_or(Chain::NO_INTERMEDIATE))?,
            scts: scts(&planned.scts)?,
        };
        Ok((
            chain,
            handshakes_of(&planned.handshakes).map_err(|bad| bad.cause)?,
        ))
    };
    let default = [PlannedChain::default()];
    let chains = if plan.chain.is_empty() {
        &default[..]
    } else {
        &plan.chain
    };
    let (mut cells, mut seen) = (Vec::new(), HashSet::new());
    for (chain, own) in checked("chain", chains, read)? {
        let common = if seen.insert((chain, None)) {
            &common[..]
        } else {
            &[]
        };
        let all = common.iter().chain(&own);
        let new = all.filter(|named| seen.insert((chain, Some(named.name.clone()))));
        cells.extend(new.map(|named| Cell {
            stack: named.stack.clone(),
            ..Cell::new(&named.name, named.handshake, Link::CONTINENTAL, chain)
        }));
        if cells.len() > MAX_CELLS {
            return Err(too_many_cells("handshakes"));
        }
    }
    if cells.is_empty() {
        let cause = "the plan has no handshakes; add handshakes = [\"kemtls/mlkem768\"], say";
        return Err(bad_value("handshakes", cause.into()));
    }
    Ok(cells)
}

pub(super) fn cells(plan: &Plan) -> Result<Checked, BadValue> {
    checked("samples", &[plan.samples], within(1..=MAX_SAMPLES))?;
    checked("warm_up", &[plan.warm_up], within(0..=1000))?;
    checked("timeout_s", &[plan.timeout_s], within(0.001..=86_400.0))?;
    if plan.links.is_empty() {
        return Err(bad_value("links", "the plan has no links".into()));
    }
    let mut names = Names::new();
    checked("model", &plan.model, |model| names.declare(model))?;
    let mut grid = Grid(first_cells(plan, &names)?);
    let mut usual = grid.0[0].clone();
    usual.chain = Chain {
        root: (names.signer(Chain::DEFAULT_ROOT)).map_err(|cause| bad_value("root", cause))?,
        intermediate: None,
        scts: 0,
    };
    sweep_all(&mut grid, plan, &names)?;
    let mut defaults = usual.settings().to_vec();
    defaults.push(("datagram_bytes", usual.datagram_bytes.to_string()));
    label(&mut grid.0, &defaults);
    grid.0 = distinct(grid.0, |cell| cell.label.clone());
    for model in &names.models {
        grid.sweep_model(model)?;
    }

    let mut cells = grid.0;
    cells.iter_mut().for_each(Cell::shorten_unsent);
    let left_out = leave_out_impossible(&mut cells, plan)?;
    cells.iter().try_for_each(|cell| check_cell(cell, plan))?;
    if plan.samples * cells.len() as u64 > MAX_SAMPLES {
        let (samples, cells) = (plan.samples, cells.len());
        let cause = format!(
            "{samples} samples in each of {cells} cells are over the limit of {MAX_SAMPLES} in \
             all; split the plan"
        );
        return Err(bad_value("samples", cause));
    }
    Ok(Checked { cells, left_out })
}

/// Drops the cells that QUIC cannot run, and says which. Unless the plan has them over TCP too,
/// they are an error.
fn leave_out_impossible(cells: &mut Vec<Cell>, plan: &Plan) -> Result<Vec<String>, BadValue> {
    let mut left_out = Vec::new();
    for cell in cells.iter() {
        let Some(obstacle) = cell.obstacle() else {
            continue;
        };
        let (name, reason) = (&cell.label.handshake, obstacle.reason);
        if !plan.transport.contains(&Transport::Tcp) {
            let cause = format!("{name} cannot have transport=quic: {reason}");
            return Err(bad_value(obstacle.key, cause));
        }
        left_out.push(format!("leaving out {name} with transport=quic: {reason}"));
    }
    cells.retain(|cell| cell.obstacle().is_none());
    Ok(distinct(left_out, String::clone))
}

/// The limits that settings have only together.
fn check_cell(cell: &Cell, plan: &Plan) -> Result<(), BadValue> {
    /// netem holds its jitter as 31 bits of nanoseconds.
    const NETEM_JITTER_MS: f64 = 2147.0;
    let (jitter, rtt) = (cell.link.jitter_ms, cell.link.rtt_ms);
    if jitter > rtt / 2.0 {
        let cause = format!("jitter_ms: {jitter} is more than half of the {rtt} ms round trip");
        return Err(bad_value("jitter_ms", cause));
    }
    if jitter > NETEM_JITTER_MS && plan.emulator != Emulator::DelayLine {
        let cause = format!(
            "jitter_ms: {jitter} is over netem's limit of {NETEM_JITTER_MS}; lower it, or set the \
             emulator to delay-line"
        );
        return Err(bad_value("jitter_ms", cause));
    }
    if cell.stack.is_some() && !plan.request_bytes.is_empty() {
        let cause =
            "request_bytes: a stack gets an HTTP request of a fixed size; race it in another plan";
        return Err(bad_value("request_bytes", cause.into()));
    }
    let chain = cell.chain;
    let mut cas = [chain.root].into_iter().chain(chain.intermediate);
    if let Some(whole) = cas.find(|ca| cell.model_of(ca).is_some_and(|model| model.whole_chain))
        && (chain.intermediate.is_some() || chain.scts > 0)
    {
        let cause = format!(
            "{whole} stands for a whole chain, so it is a root with no intermediate and no scts; \
             give it a [[chain]] of its own"
        );
        return Err(bad_value("root", cause));
    }
    let is_ours_alone = |algorithm| {
        cell.model_of(algorithm).is_some() || super::adapters::entrant(algorithm).is_some()
    };
    let (exchange, leaf) = (
        cell.handshake.key_exchange(),
        cell.handshake.authentication(),
    );
    if cell.stack.is_some() && (is_ours_alone(exchange) || is_ours_alone(leaf)) {
        let cause = format!(
            "{}: no other program knows netbench's models and adapters",
            cell.label.handshake
        );
        return Err(bad_value("handshakes", cause));
    }
    let key = if cell.models.is_empty() {
        "scts"
    } else {
        "model"
    };
    cell.oversize()
        .map_or(Ok(()), |cause| Err(bad_value(key, cause)))
}

#[rustfmt::skip]
fn sweep_all(grid: &mut Grid, plan: &Plan, names: &Names) -> Result<(), BadValue> {
    let cpus = |text: &String| Cpus::parse(text);
    grid.sweep("links", &plan.links, |own| Ok(without_overridden(link(own)?, plan)), |c, v| c.link = v)?;
    grid.sweep("rtt_ms", &plan.rtt_ms, within(RTT_MS), |c, v| c.link.rtt_ms = v)?;
    grid.sweep("rate_mbit", &plan.rate_mbit, within(RATE_MBIT), |c, v| c.link.rate_mbit = v)?;
    grid.sweep("loss_pct", &plan.loss_pct, within(LOSS_PCT), |c, v| c.link.loss_pct = v)?;
    grid.sweep("loss_burst", &plan.loss_burst, within(LOSS_BURST), |c, v| c.link.loss_burst = v)?;
    grid.sweep("jitter_ms", &plan.jitter_ms, within(RTT_MS), |c, v| c.link.jitter_ms = v)?;
    grid.sweep("upload_mbit", &plan.upload_mbit, within(RATE_MBIT), |c, v| c.link.upload_mbit = Some(v))?;
    grid.sweep("mtu", &plan.mtu, within(MTU), |c, v| c.link.mtu = v)?;
    grid.sweep("initial_window", &plan.initial_window, within(INITIAL_WINDOW), |c, v| c.link.initial_window = v)?;
    grid.sweep("congestion", &plan.congestion, |v| Ok(*v), |c, v| c.link.congestion = v)?;
    grid.sweep("fast_open", &plan.fast_open, |v| Ok(*v), |c, v| c.link.fast_open = v)?;
    grid.sweep("transport", &plan.transport, |v| Ok(*v), |c, v| c.transport = v)?;
    grid.sweep("datagram_bytes", &plan.datagram_bytes, datagram_bytes, |c, v| c.datagram_bytes = v)?;
    grid.sweep("request_bytes", &plan.request_bytes, within(MESSAGE_BYTES), |c, v| c.request_bytes = v)?;
    grid.sweep("response_bytes", &plan.response_bytes, within(MESSAGE_BYTES), |c, v| (c.response_bytes, c.sets_response_bytes) = (v, true))?;
    grid.sweep("root", &plan.root, |name| names.signer(name), |c, v| c.chain.root = v)?;
    grid.sweep("intermediate", &plan.intermediate, |name| names.intermediate(name), |c, v| c.chain.intermediate = v)?;
    grid.sweep("scts", &plan.scts, scts, |c, v| c.chain.scts = v)?;
    grid.sweep("client_threads", &plan.client_threads, within(THREADS), |c, v| c.client.threads = Some(v))?;
    grid.sweep("server_threads", &plan.server_threads, within(THREADS), |c, v| c.server.threads = Some(v))?;
    grid.sweep("client_cpus", &plan.client_cpus, cpus, |c, v| c.client.cpus = v)?;
    grid.sweep("server_cpus", &plan.server_cpus, cpus, |c, v| c.server.cpus = v)
}

/// Labels each cell with its link, and with every setting that any cell has off its default.
fn label(cells: &mut [Cell], defaults: &[(&str, String)]) {
    let changed: HashSet<&str> = (cells.iter().flat_map(Cell::settings))
        .filter(|setting| !defaults.contains(setting))
        .map(|(name, _)| name)
        .collect();
    for cell in cells {
        let Link {
            rtt_ms,
            rate_mbit,
            loss_pct,
            ..
        } = cell.link;
        let bare = netbench_samples::Cell::new(&cell.label.handshake, rtt_ms, rate_mbit, loss_pct);
        cell.label = (cell.settings().into_iter())
            .filter(|(name, _)| changed.contains(name))
            .fold(bare, |label, (name, value)| label.with(name, value));
    }
}
