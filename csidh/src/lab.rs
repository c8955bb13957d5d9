//! Instruments for tests and benchmarks. Key exchange needs none of them.

use csidh_sys::csidh_lab_operation as Raw;

pub use crate::counts::Counts;
use crate::{Engine, Error, Scheme};

/// The most operations that [`compute`] runs side by side.
pub const MAX_WIDTH: usize = csidh_sys::CSIDH_LAB_MAX_WIDTH;
/// The most terms of an [`Operation::Dot`].
pub const MAX_TERMS: usize = csidh_sys::CSIDH_LAB_MAX_TERMS;
/// The instructions in each round of [`multiply_idly`].
pub const MULTIPLIES_PER_ROUND: usize = 16;

/// An operation of the field, on operands a and b.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A sum of this many products, from 1 to [`MAX_TERMS`], with one reduction.
    Dot(usize),
    /// a².
    Square,
    /// a + b.
    Add,
    /// a − b.
    Sub,
    /// (a + b)(a − b) + 9a, with unreduced sums.
    Lazy,
    /// 1/a, and 0 for 0.
    Invert,
    /// A reduction alone: a divided by the back end's Montgomery radix.
    Reduce,
}

/// Runs up to [`MAX_WIDTH`] operations as one batch, `repeats` times over, and gives their results.
/// `a` and `b` hold the operands one after another, encoded like curves and below p.
///
/// # Panics
/// If the operands' lengths do not fit the operation, or `repeats` is 0.
pub fn compute(
    engine: &Engine,
    operation: Operation,
    a: &[u8],
    b: &[u8],
    repeats: usize,
) -> Result<Vec<u8>, Error> {
    let (raw, terms) = match operation {
        Operation::Dot(terms) => (Raw::Dot, terms),
        Operation::Square => (Raw::Square, 1),
        Operation::Add => (Raw::Add, 1),
        Operation::Sub => (Raw::Sub, 1),
        Operation::Lazy => (Raw::Lazy, 1),
        Operation::Invert => (Raw::Invert, 1),
        Operation::Reduce => (Raw::Reduce, 1),
    };
    engine.context().compute(raw, (a, b), terms, repeats)
}

/// Issues nothing but independent 512-bit IFMA instructions, to time the CPU's multipliers.
/// Returns false on a CPU without them.
pub fn multiply_idly(rounds: usize) -> bool {
    csidh_sys::csidh_lab_multiply_rate(rounds)
}

/// One scheme of each method on p = 419, which is small enough to test exhaustively.
pub fn toy_schemes() -> impl Iterator<Item = Scheme> {
    Scheme::toys()
}

/// For a scheme with torsion seeds: the base curve's seed as the table stores it, if it does, and
/// as a search finds it.
pub fn base_seed(engine: &Engine) -> Result<(Option<u64>, u64), Error> {
    let scheme = engine.scheme();
    let stored = Some(scheme.parameters().base_seed).filter(|&seed| seed != 0);
    Ok((stored, engine.find_seed(&vec![0; scheme.curve_bytes()])?))
}
