//! Keys of the earlier designs, and the operations on them.

use std::fmt;
use std::iter;
use std::ops::RangeInclusive;

use zeroize::Zeroizing;

use super::ffi::Context;
use super::{Curve, Design, Error, Intervals, InvalidKey};
use crate::counts::{Counter, Counts};
use crate::hash::sha384;
use crate::random::Stream;
use crate::{Backend, SharedSecret};

/// A secret exponent vector, with its public key. It is wiped on drop.
#[derive(Clone)]
pub struct SecretKey {
    design: &'static str,
    exponents: Zeroizing<Vec<i16>>,
    public: Curve,
}

impl SecretKey {
    /// The secret: one exponent for each of the design's degrees.
    pub fn exponents(&self) -> &[i16] {
        &self.exponents
    }

    /// The curve that it reaches from the base curve.
    pub fn public_key(&self) -> &Curve {
        &self.public
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey({}, ..)", self.design)
    }
}

/// A public key that has passed [`Engine::validate`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidKey {
    design: &'static str,
    curve: Curve,
}

/// Runs one design in variable time, and counts its field operations. An operation stays on its
/// caller's thread, and given the keys does the same work in every run.
pub struct Engine {
    backend: Backend,
    context: Context,
    counter: Counter,
}

/// Users store seeds as keys, so this mapping must never change. It gives a degree the same fraction
/// of its interval in every design, which lets comparisons use like keys. The bias is below 2^-48.
fn draw(seed: &[u8], degree: u16, interval: &RangeInclusive<i16>) -> i16 {
    let digest = sha384(&[b"csidh earlier seed v1\0", &degree.to_le_bytes(), seed]);
    let fraction = digest[..8].iter().fold(0, |n, &b| n << 8 | u128::from(b));
    let offset = (fraction * interval.len() as u128) >> 64;
    interval.start().wrapping_add_unsigned(offset as u16)
}

impl Engine {
    /// On [`Backend::current`].
    pub fn new(design: Design) -> Result<Self, Error> {
        Self::on(design, Backend::current()?)
    }

    /// On the given back end.
    pub fn on(design: Design, backend: Backend) -> Result<Self, Error> {
        Ok(Self {
            backend,
            context: Context::new(design, backend)?,
            counter: Counter::default(),
        })
    }

    /// The design that it runs.
    pub fn design(&self) -> Design {
        self.context.design()
    }

    /// The back end that it runs on.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The field operations done since this was last called.
    pub fn take_counts(&self) -> Counts {
        self.counter.take()
    }

    /// Draws a key uniformly from the design's intervals.
    pub fn generate(&self) -> Result<SecretKey, Error> {
        let mut seed = Zeroizing::new([0; 32]);
        Stream::fresh()?.fill(&mut *seed);
        self.key_from_seed(&*seed)
    }

    /// The key of a seed, which is the same on every back end and in every release.
    pub fn key_from_seed(&self, seed: &[u8]) -> Result<SecretKey, Error> {
        self.key_from_exponents(&self.draw_exponents(&self.design().intervals(), seed))
    }

    /// Takes one exponent for each degree, and computes the public key.
    pub fn key_from_exponents(&self, exponents: &[i16]) -> Result<SecretKey, Error> {
        let mut key = self.key_from_parts(exponents, &self.context.base_curve())?;
        key.public = *self.act(None, exponents)?;
        Ok(key)
    }

    /// Takes a stored pair, and trusts that the two belong together.
    pub fn key_from_parts(&self, exponents: &[i16], public: &[u8]) -> Result<SecretKey, Error> {
        let design = self.design();
        self.check_length(exponents)?;
        let intervals = design.intervals();
        let mut bounded = iter::zip(intervals.as_slice(), exponents);
        if let Some(i) = bounded.position(|(interval, exponent)| !interval.contains(exponent)) {
            return Err(Error::OutsideKeySpace {
                design,
                degree: design.degrees()[i],
                allowed: intervals.as_slice()[i].clone(),
            });
        }
        Ok(SecretKey {
            design: design.name(),
            exponents: Zeroizing::new(exponents.to_vec()),
            public: as_curve(public)?,
        })
    }

    /// Proves that a peer's curve is supersingular, and one that the design's secrets act on.
    pub fn validate(&self, key: &[u8]) -> Result<ValidKey, Error> {
        let (design, curve) = (self.design().name(), as_curve(key)?);
        let validate = |counts: &mut _| self.context.validate(&curve, counts);
        self.counter.record(validate)?;
        Ok(ValidKey { design, curve })
    }

    /// The secret shared with the owner of `peer`, hashed as a scheme's is.
    pub fn derive(&self, secret: &SecretKey, peer: &ValidKey) -> Result<SharedSecret, Error> {
        let shared = self.shared_curve(secret, peer)?;
        Ok(SharedSecret::of(
            secret.design,
            &secret.public,
            &peer.curve,
            &*shared,
        ))
    }

    /// The raw shared curve. It exists for test vectors, and must not be used as a key.
    pub fn shared_curve(
        &self,
        secret: &SecretKey,
        peer: &ValidKey,
    ) -> Result<Zeroizing<Curve>, Error> {
        self.check_design(secret.design)?;
        let shared = self.act(Some(peer), &secret.exponents)?;
        if *shared == self.context.base_curve() {
            return Err(InvalidKey::OwnTwist.into());
        }
        Ok(shared)
    }

    /// The bare action of any exponents, in the key space or not, on a key or on the base curve.
    pub fn act(&self, on: Option<&ValidKey>, exponents: &[i16]) -> Result<Zeroizing<Curve>, Error> {
        self.check_length(exponents)?;
        let mut curve = Zeroizing::new(match on {
            Some(key) => self.check_design(key.design).map(|()| key.curve)?,
            None => self.context.base_curve(),
        });
        let act = |counts: &mut _| self.context.act(&mut curve, exponents, counts);
        self.counter.record(act)?;
        Ok(curve)
    }

    /// A seed's exponents in any intervals, for [`act`](Self::act). A degree without an interval
    /// gets 0.
    pub fn draw_exponents(&self, intervals: &Intervals, seed: &[u8]) -> Zeroizing<Vec<i16>> {
        let given = intervals.as_slice();
        let exponent = |(i, degree)| given.get(i).map_or(0, |range| draw(seed, degree, range));
        let degrees = self.design().degrees().into_iter();
        Zeroizing::new(degrees.enumerate().map(exponent).collect())
    }

    fn check_length(&self, exponents: &[i16]) -> Result<(), Error> {
        let (design, found) = (self.design(), exponents.len());
        if found != design.degrees().len() {
            return Err(Error::SecretLength { design, found });
        }
        Ok(())
    }

    fn check_design(&self, found: &'static str) -> Result<(), Error> {
        let expected = self.design().name();
        if found != expected {
            return Err(Error::DesignMismatch { expected, found });
        }
        Ok(())
    }
}

fn as_curve(bytes: &[u8]) -> Result<Curve, InvalidKey> {
    Curve::try_from(bytes).map_err(|_| InvalidKey::Length(bytes.len()))
}
