//! Keys, and the secret that two of them share. The methods here run on the default [`Engine`].

use std::fmt;

use zeroize::Zeroizing;

use crate::hash::sha384;
use crate::{Engine, Error, InvalidKey, Scheme, ffi};

/// A public key that is well formed, but not yet validated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PublicKey {
    pub(crate) scheme: Scheme,
    pub(crate) bytes: Vec<u8>,
}

impl PublicKey {
    /// Makes the checks that cost nothing: the length, and the range of A and of the seed.
    pub fn from_bytes(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() != scheme.public_key_bytes() {
            let found = bytes.len();
            return Err(InvalidKey::Length { scheme, found }.into());
        }
        Engine::new(scheme)?.context().check_encoding(bytes)?;
        let bytes = bytes.to_vec();
        Ok(Self { scheme, bytes })
    }

    /// Proves the curve supersingular, and checks any torsion seed.
    pub fn validate(&self) -> Result<ValidKey, Error> {
        Engine::new(self.scheme)?.validate(self)
    }

    /// The scheme that it belongs to.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// The coefficient A, and then any torsion seed, both little-endian.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn curve(&self) -> &[u8] {
        &self.bytes[..self.scheme.curve_bytes()]
    }
}

/// A public key that has passed validation. Keep it to derive from the key again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValidKey(pub(crate) PublicKey);

impl ValidKey {
    /// The key itself.
    pub fn public_key(&self) -> &PublicKey {
        &self.0
    }
}

/// A secret exponent vector, with its public key. It is wiped on drop.
#[derive(Clone)]
pub struct SecretKey {
    pub(crate) exponents: Zeroizing<Vec<i8>>,
    pub(crate) public: PublicKey,
}

impl SecretKey {
    /// Draws a key uniformly from the key space.
    pub fn generate(scheme: Scheme) -> Result<Self, Error> {
        Engine::new(scheme)?.generate()
    }

    /// The key of a seed, which is the same on every back end and in every release. The key is as
    /// secret as the seed: use 32 random bytes.
    pub fn from_seed(scheme: Scheme, seed: &[u8]) -> Result<Self, Error> {
        Engine::new(scheme)?.key_from_seed(seed)
    }

    /// Takes one exponent for each ell, and computes the public key.
    pub fn from_exponents(scheme: Scheme, exponents: &[i8]) -> Result<Self, Error> {
        Engine::new(scheme)?.key_from_exponents(exponents)
    }

    /// Takes a stored pair, and trusts that the two belong together. If they do not, the peer
    /// derives another secret.
    pub fn from_parts(exponents: &[i8], public: PublicKey) -> Result<Self, Error> {
        ffi::check_secret(public.scheme, exponents)?;
        let exponents = Zeroizing::new(exponents.to_vec());
        Ok(Self { exponents, public })
    }

    /// The scheme that it belongs to.
    pub fn scheme(&self) -> Scheme {
        self.public.scheme
    }

    /// The secret: one exponent for each ell.
    pub fn exponents(&self) -> &[i8] {
        &self.exponents
    }

    /// The matching public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The secret shared with the owner of `peer`.
    pub fn derive(&self, peer: &ValidKey) -> Result<SharedSecret, Error> {
        Engine::new(self.scheme())?.derive(self, peer)
    }

    /// Validates and derives. While a core is idle, validation runs beside the action's public part.
    pub fn validate_and_derive(&self, peer: &PublicKey) -> Result<(ValidKey, SharedSecret), Error> {
        Engine::new(self.scheme())?.validate_and_derive(self, peer)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey({}, ..)", self.scheme())
    }
}

/// A hash of the shared curve and of both public curves. It is wiped on drop.
pub struct SharedSecret(Box<Zeroizing<[u8; 48]>>);

impl SharedSecret {
    pub(crate) fn of(scheme: &str, ours: &[u8], theirs: &[u8], shared: &[u8]) -> Self {
        let (name, low, high) = (scheme.as_bytes(), ours.min(theirs), ours.max(theirs));
        Self(sha384(&[
            b"csidh nike v1\0",
            name,
            b"\0",
            low,
            high,
            shared,
        ]))
    }

    /// The secret.
    pub fn as_bytes(&self) -> &[u8; 48] {
        &self.0
    }
}

impl fmt::Debug for SharedSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SharedSecret(..)")
    }
}
