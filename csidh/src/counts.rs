//! Counts of field operations.

use std::sync::{Mutex, PoisonError};

use csidh_sys::csidh_counts;

/// Field operations, from [`Engine::take_counts`](crate::Engine::take_counts).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Integer products of two elements, before any reduction.
    pub multiplications: u64,
    /// Integer squares, before any reduction.
    pub squarings: u64,
    /// Reductions: one for each product, square or sum of products.
    pub reductions: u64,
    /// Additions and subtractions.
    pub additions: u64,
    /// At index i, the reductions that ran in a batch of i + 1.
    pub batched: [u64; 8],
}

/// An engine's running total.
#[derive(Default)]
pub(crate) struct Counter(Mutex<Counts>);

impl Counter {
    /// Adds what a call into the core reports. It holds no lock meanwhile, so calls may overlap.
    pub fn record<T>(&self, call: impl FnOnce(&mut csidh_counts) -> T) -> T {
        let mut more = csidh_counts::default();
        let result = call(&mut more);
        let mut total = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        total.multiplications += more.multiplications;
        total.squarings += more.squarings;
        total.reductions += more.reductions;
        total.additions += more.additions;
        for (total, more) in total.batched.iter_mut().zip(more.batched) {
            *total += more;
        }
        result
    }

    /// The total, which starts again from zero.
    pub fn take(&self) -> Counts {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_calls_add_up() {
        let counter = Counter::default();
        counter.record(|outer| {
            outer.squarings = 2;
            counter.record(|inner| inner.squarings = 3);
        });
        assert_eq!(counter.take().squarings, 5);
        assert_eq!(counter.take(), Counts::default());
    }
}
