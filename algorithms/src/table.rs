//! The process-wide table: look-ups and registration.

use std::sync::{LazyLock, PoisonError, RwLock};

use der::asn1::ObjectIdentifier;

use crate::{Algorithm, Error, Kind, builtin};

static TABLE: LazyLock<RwLock<Vec<&'static Algorithm>>> =
    LazyLock::new(|| RwLock::new(builtin::rows().leak().iter().collect()));

/// Every algorithm: those built in, then those registered.
pub fn all() -> Vec<&'static Algorithm> {
    TABLE.read().unwrap_or_else(PoisonError::into_inner).clone()
}

fn find(wanted: impl Fn(&Algorithm) -> bool) -> Option<&'static Algorithm> {
    let table = TABLE.read().unwrap_or_else(PoisonError::into_inner);
    table.iter().copied().find(|row| wanted(row))
}

/// The algorithm of this name, in any case. The error lists the nearest names.
pub fn by_name(name: &str) -> Result<&'static Algorithm, Error> {
    if name.eq_ignore_ascii_case("csidh") {
        return Err(Error::NoScheme);
    }
    if let Some(design) = csidh::earlier::Design::named(name) {
        return Err(Error::VariableTime {
            name: design.name(),
        });
    }
    find(|row| row.name().eq_ignore_ascii_case(name)).ok_or_else(|| Error::UnknownName {
        name: name.to_owned(),
        nearest: optls_support::nearest(name, all().iter().map(|row| row.name())),
    })
}

/// The key exchange with this TLS NamedGroup.
pub fn by_named_group(group: u16) -> Option<&'static Algorithm> {
    find(|row| row.named_group() == Some(group))
}

/// The signature scheme, NIKE or KEM with this TLS SignatureScheme. RSA's rows share one, and this
/// is the first of them.
pub fn by_signature_scheme(scheme: u16) -> Option<&'static Algorithm> {
    find(|row| row.signature_scheme() == Some(scheme))
}

/// The algorithm whose keys have this OID, and this named curve as their parameters.
///
/// That cannot tell RSA's rows apart, so they are left to [`crate::PublicKey::from_spki_der`].
pub fn by_key_identifier(
    oid: ObjectIdentifier,
    curve: Option<ObjectIdentifier>,
) -> Option<&'static Algorithm> {
    find(|row| row.oid() == Some(oid) && row.curve_oid() == curve && !row.is_rsa())
}

/// Adds an algorithm for the rest of the process's life.
///
/// Call it at the start of `main`: a TLS configuration or a verifier knows only the rows that were
/// there when it was built. A name or a number that is taken is refused.
pub fn register(algorithm: Algorithm) -> Result<&'static Algorithm, Error> {
    let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
    if let Some(reason) = defect(&algorithm).map(str::to_owned).or_else(|| {
        table.iter().find_map(|row| {
            clash(&algorithm, row).map(|what| format!("{row} already has its {what}"))
        })
    }) {
        return Err(Error::Registration {
            name: algorithm.name(),
            reason,
        });
    }
    let row = Box::leak(Box::new(algorithm));
    table.push(row);
    Ok(row)
}

/// What makes a row unusable, whatever else is in the table.
fn defect(row: &Algorithm) -> Option<&'static str> {
    let plain = |c: u8| c.is_ascii_lowercase() || c.is_ascii_digit() || b"-_.".contains(&c);
    let signs = row.kind() == Kind::Signature;
    if row.name().is_empty() || !row.name().bytes().all(plain) {
        Some("a name consists of lower-case letters, digits and - _ .")
    } else if csidh::earlier::Design::named(row.name()).is_some() {
        Some("the name is that of a variable-time CSIDH design")
    } else if row.signature_scheme().is_some_and(|n| n & 0xFF <= 2) {
        Some("rustls drops a SignatureScheme whose low byte is 00, 01 or 02")
    } else if signs == row.named_group().is_some() {
        Some("a NIKE or a KEM needs a NamedGroup, and a signature scheme takes none")
    } else if signs && row.signature_scheme().is_none() {
        Some("a signature scheme needs a SignatureScheme")
    } else if row.signature_scheme().is_some() != row.oid().is_some() {
        Some("a certified key needs both a SignatureScheme and an OID")
    } else {
        None
    }
}

/// The name or number that two rows share.
fn clash(a: &Algorithm, b: &Algorithm) -> Option<&'static str> {
    fn same<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_some() && a == b
    }
    let curves_differ = a
        .curve_oid()
        .zip(b.curve_oid())
        .is_some_and(|(a, b)| a != b);
    [
        (a == b, "name"),
        (same(a.named_group(), b.named_group()), "NamedGroup"),
        (
            same(a.signature_scheme(), b.signature_scheme()),
            "SignatureScheme",
        ),
        (
            (same(a.oid(), b.oid()) && !curves_differ)
                || same(a.signature_oid(), b.signature_oid()),
            "OID",
        ),
    ]
    .into_iter()
    .find_map(|(shared, what)| shared.then_some(what))
}

#[cfg(test)]
mod tests {
    use super::{all, clash, defect};

    #[test]
    fn built_in_rows_obey_the_rules_of_registration() {
        let rows = all();
        for (i, row) in rows.iter().enumerate() {
            assert_eq!(defect(row), None, "{row}");
            for earlier in &rows[..i] {
                let both_rsa = earlier.is_rsa() && row.is_rsa();
                assert!(
                    both_rsa || clash(row, earlier).is_none(),
                    "{row} and {earlier}"
                );
            }
        }
    }
}
