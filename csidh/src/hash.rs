//! Hashing that wipes its result.

use sha2::{Digest, Sha384};
use zeroize::Zeroizing;

/// Of the parts, one after another.
pub(crate) fn sha384(parts: &[&[u8]]) -> Box<Zeroizing<[u8; 48]>> {
    let mut hasher = Sha384::new();
    for part in parts {
        hasher.update(part);
    }
    let mut digest = Box::new(Zeroizing::new([0; 48]));
    hasher.finalize_into((&mut **digest).into());
    digest
}
