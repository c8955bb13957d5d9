//! A certificate chain with the key of its leaf.

use std::path::Path;

use optls_algorithms::SecretKey;
use rustls_pki_types::CertificateDer;

use crate::{Certificate, Document, Error, Passphrase};

/// What a TLS server or client authenticates with.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The leaf, then its intermediates.
    pub certificates: Vec<CertificateDer<'static>>,
    /// The leaf's key.
    pub key: SecretKey,
}

impl Identity {
    /// Reads a chain, in any order, and the key that it certifies. They may share one file.
    pub fn read(certificate: &Path, key: &Path, passphrase: &Passphrase) -> Result<Self, Error> {
        let (lineage, key) = read_matching(certificate, key, passphrase, Holder::Leaf)?;
        Ok(Self::new(&lineage, key))
    }

    /// Reads a new chain for the same key, which may have come from a prompt or a pipe.
    pub fn renewed(&self, certificate: &Path) -> Result<Self, Error> {
        let certificates = Document::read(certificate)?.certificates()?;
        let Some(lineage) = lineage_of(&self.key, &certificates, Holder::Leaf) else {
            let cause = format!("{} does not certify the key in use", certificate.display());
            return Err(Error::new(cause));
        };
        Ok(Self::new(&lineage, self.key.clone()))
    }

    fn new(lineage: &[Certificate], key: SecretKey) -> Self {
        let certificates = [vec![lineage[0].der().clone()], without_root(&lineage[1..])].concat();
        Self { certificates, key }
    }
}

pub(crate) fn without_root(lineage: &[Certificate]) -> Vec<CertificateDer<'static>> {
    let below = lineage
        .iter()
        .filter(|certificate| !certificate.is_self_issued());
    below.map(|certificate| certificate.der().clone()).collect()
}

/// Whose key is being read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holder {
    /// A leaf's: the key of a CA further up in the same file is a mistake.
    Leaf,
    Authority,
}

/// The certificate of `key` among `all`, and then its issuers.
fn lineage_of(key: &SecretKey, all: &[Certificate], holder: Holder) -> Option<Vec<Certificate>> {
    let eligible = |c: &&Certificate| holder == Holder::Authority || !c.is_ca() || **c == all[0];
    let own = (all.iter().filter(eligible)).find(|c| c.certifies(key.public_key()))?;
    Some(own.lineage(all))
}

/// A key, and the lineage of the certificate that certifies it.
pub(crate) fn read_matching(
    certificate_path: &Path,
    key_path: &Path,
    passphrase: &Passphrase,
    holder: Holder,
) -> Result<(Vec<Certificate>, SecretKey), Error> {
    let document = Document::read(certificate_path)?;
    let certificates = document.certificates()?;
    // A pipe can be read only once.
    let key = if key_path == certificate_path {
        document
            .key(passphrase)
            .map_err(|error| match document.holds_key() {
                true => error,
                false => error.with_help("name the key's file too, as with --key"),
            })?
    } else {
        Document::read(key_path)?.key(passphrase)?
    };
    if let Some(lineage) = lineage_of(&key, &certificates, holder) {
        return Ok((lineage, key));
    }
    let certified = certificates[0].tbs().key.name();
    let held = key.algorithm().name();
    let article = if certified == held { "another" } else { "a" };
    let cause = format!(
        "{} holds a {held} key, but {} certifies {article} {certified} key",
        key_path.display(),
        certificate_path.display()
    );
    Err(Error::new(cause).with_help("pass the key that was issued with this certificate"))
}
