//! Keys, ciphertexts and signatures as bare bytes, and the files that hold secrets.

use std::sync::LazyLock;

use csidh::earlier::{self, Design};
use csidh::{Backend, Engine, Scheme};
use csidh_cli::secret_file;
use optls_algorithms::{Kind, PublicKey, SecretKey};

use crate::input::{Scratch, choose, chosen, first_parts, join};
use crate::{Target, handshake, possession};

/// What each algorithm takes from a stranger, `csidh`'s secret files, saved tickets, and proofs
/// of possession.
pub const KEYS: Target = Target {
    name: "keys",
    run,
    seeds,
};

const MESSAGE: &[u8] = b"message";
/// Larger primes differ only in their tables, and would take most of the time.
const MOST_BITS: usize = 512;

static OWN_KEYS: LazyLock<Vec<SecretKey>> = LazyLock::new(|| {
    let quick = optls_algorithms::all().into_iter().filter(|algorithm| {
        let is_large = |scheme: Scheme| {
            scheme.prime_bits() > MOST_BITS && algorithm.name().contains(scheme.name())
        };
        let is_large_rsa = algorithm.is_slow() && algorithm.name().starts_with("rsa");
        !is_large_rsa && !Scheme::all().any(is_large)
    });
    quick
        .map(|algorithm| algorithm.generate().unwrap())
        .collect()
});

/// Each small scheme on every back end. The toys cover every method, and many valid keys.
static ENGINES: LazyLock<Vec<Vec<Engine>>> = LazyLock::new(|| {
    let schemes = Scheme::all().chain(csidh::lab::toy_schemes());
    let engines = |scheme| {
        Backend::available()
            .flat_map(|it| Engine::on(scheme, it))
            .collect()
    };
    schemes
        .filter(|scheme| scheme.prime_bits() <= MOST_BITS)
        .map(engines)
        .collect()
});

static DESIGNS: LazyLock<Vec<Design>> = LazyLock::new(|| Design::all().collect());

fn run(input: &[u8]) -> bool {
    let parsers: [fn(&[u8]) -> bool; 7] = [
        from_peer,
        encoding,
        curve,
        earlier_curve,
        secret,
        handshake::import_ticket,
        possession::run,
    ];
    let (parser, bytes) = choose(&parsers, input);
    parser(bytes)
}

/// A public key, and a ciphertext or a signature.
fn from_peer(input: &[u8]) -> bool {
    let (own, input) = choose(&OWN_KEYS, input);
    let [public, other] = first_parts(input);
    let Ok(public) = PublicKey::from_bytes(own.algorithm(), public) else {
        return false;
    };
    match own.algorithm().kind() {
        Kind::Signature => public.verify(MESSAGE, other).is_ok(),
        Kind::Kem => public.encapsulate().is_ok() & own.decapsulate(other).is_ok(),
        _ => {
            let derived = own.validate_and_derive(&public).is_ok();
            assert!(!derived || public.validate().is_ok());
            derived
        }
    }
}

/// The checks that need no arithmetic, at every size.
fn encoding(input: &[u8]) -> bool {
    let schemes: Vec<Scheme> = Scheme::all().collect();
    let (&scheme, bytes) = choose(&schemes, input);
    csidh::PublicKey::from_bytes(scheme, bytes)
        .inspect(|key| assert_eq!(key.as_bytes(), bytes))
        .is_ok()
}

/// Every back end gives the same verdict.
fn curve(input: &[u8]) -> bool {
    let (engines, bytes) = choose(&ENGINES, input);
    let Ok(key) = csidh::PublicKey::from_bytes(engines[0].scheme(), bytes) else {
        return false;
    };
    let mut verdicts = engines.iter().map(|engine| engine.validate(&key).is_ok());
    let first = verdicts.next().unwrap();
    assert!(verdicts.all(|verdict| verdict == first));
    first
}

fn earlier_curve(input: &[u8]) -> bool {
    let (&design, bytes) = choose(&DESIGNS, input);
    earlier::Engine::new(design)
        .unwrap()
        .validate(bytes)
        .is_ok()
}

fn secret(input: &[u8]) -> bool {
    let scheme = ENGINES[0][0].scheme();
    let scratch = Scratch::new();
    let path = scratch.file("secret.json", input);
    // The earlier designs' files have wider exponents.
    let _ = secret_file::load_as::<i16, _, _>(&path, scheme.name(), |key| {
        earlier::Curve::try_from(key)
    });
    let Ok(stored) = secret_file::load(&path, scheme) else {
        return false;
    };
    let whole = |public| csidh::SecretKey::from_parts(&stored.exponents, public).is_ok();
    stored.public_key.clone().is_none_or(whole)
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (index, own) in OWN_KEYS.iter().enumerate() {
        let public = own.public_key();
        let other = match own.algorithm().kind() {
            Kind::Signature => own.sign(MESSAGE).unwrap(),
            Kind::Kem => public.encapsulate().unwrap().0,
            _ => Vec::new(),
        };
        seeds.push(chosen(0, chosen(index, join(&[public.as_bytes(), &other]))));
    }
    for (index, scheme) in Scheme::all().enumerate() {
        let mut key = vec![3; scheme.public_key_bytes()];
        key[scheme.curve_bytes() - 8..][..8].fill(0);
        key[scheme.curve_bytes()..]
            .iter_mut()
            .skip(1)
            .for_each(|byte| *byte = 0);
        seeds.push(chosen(1, chosen(index, key)));
    }
    for (index, engines) in ENGINES.iter().enumerate() {
        // On a toy prime, some secrets reach a curve that is no public key.
        let key = (0..=u8::MAX).find_map(|seed| {
            let secret = engines[0].key_from_seed(&[seed; 16]).ok()?;
            engines[0].validate(secret.public_key()).ok()
        });
        seeds.push(chosen(
            2,
            chosen(index, key.unwrap().public_key().as_bytes()),
        ));
    }
    for (index, &design) in DESIGNS.iter().enumerate() {
        let key = earlier::Engine::new(design).unwrap().generate().unwrap();
        seeds.push(chosen(3, chosen(index, key.public_key())));
    }
    let key = ENGINES[0][0].generate().unwrap();
    let public = key.public_key().as_bytes();
    let pair = secret_file::KeyPair::new(key.scheme().name(), key.exponents(), public);
    seeds.push(chosen(4, pair.to_json().as_bytes()));
    seeds.push(chosen(5, handshake::saved_ticket()));
    seeds.extend(possession::seeds().iter().map(|seed| chosen(6, seed)));
    seeds
}
