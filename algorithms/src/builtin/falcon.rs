//! The check of a Falcon secret key that its library leaves out.
//!
//! Given polynomials that decode but are no short basis, the signer searches for ever. The
//! conditions are those of key generation in "Falcon: Fast-Fourier Lattice-based Compact Signatures
//! over NTRU". No branch or address depends on the key.

use std::f64::consts::PI;

use zeroize::Zeroizing;

const Q: f64 = 12289.0;
/// Just above 1.17² q.
const MAX_SQUARED_NORM: f64 = 16823.0;
/// Adding this and taking it away rounds to an integer, without `round`'s branches.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

type Complex = [f64; 2];

/// Whether a key is a trapdoor. It is a header byte, f and g of equal length, and F in `N` bytes.
pub(super) fn is_trapdoor<const N: usize>(private: &[u8]) -> bool {
    let (small, big) = private[1..].split_at(private.len() - 1 - N);
    let (f, g) = small.split_at(small.len() / 2);
    let [f, g, big_f] = [f, g, big].map(coefficients::<N>);

    // At each root of x^N + 1, of which half are the others' conjugates, G = (q + gF) / f.
    let circle: Vec<Complex> = (0..2 * N)
        .map(|step| (PI * step as f64 / N as f64).sin_cos())
        .map(|(sin, cos)| [cos, sin])
        .collect();
    let weight = 2.0 / N as f64;
    let mut big_g = Zeroizing::new(vec![0.0; N]);
    let mut orthogonal_norm = 0.0;
    for root in (1..N).step_by(2) {
        let powers = || (0..N).map(|exponent| circle[root * exponent % (2 * N)]);
        let at_root = |polynomial: &[f64]| {
            let terms = polynomial.iter().zip(powers());
            terms.fold([0.0; 2], |[re, im], (c, [x, y])| [re + c * x, im + c * y])
        };
        let (f, g) = (at_root(&f), at_root(&g));
        orthogonal_norm += weight * Q * Q / (squared_norm(&f) + squared_norm(&g));

        let [re, im] = product(g, at_root(&big_f));
        let [re, im] = product([Q + re, im], [f[0], -f[1]]);
        let scale = weight / squared_norm(&f);
        for (coefficient, [x, y]) in big_g.iter_mut().zip(powers()) {
            *coefficient += scale * (re * x + im * y);
        }
    }

    let off_integers = big_g.iter().map(|c| (c + ROUNDER - ROUNDER - c).powi(2));
    (off_integers.sum::<f64>() < 0.01)
        & (squared_norm(&big_g) <= 127.0 * 127.0 * N as f64)
        & (squared_norm(&f) + squared_norm(&g) < MAX_SQUARED_NORM)
        & (orthogonal_norm < MAX_SQUARED_NORM)
}

/// `N` signed integers of equal width, with the high bit first.
fn coefficients<const N: usize>(bytes: &[u8]) -> Zeroizing<Vec<f64>> {
    let width = 8 * bytes.len() / N;
    let bit = |place: usize| i32::from(bytes[place / 8] >> (7 - place % 8) & 1);
    let coefficient = |index: usize| {
        let first = index * width;
        let rest = first + 1..first + width;
        f64::from(rest.fold(-bit(first), |value, place| 2 * value + bit(place)))
    };
    Zeroizing::new((0..N).map(coefficient).collect())
}

fn product([a, b]: Complex, [c, d]: Complex) -> Complex {
    [a * c - b * d, a * d + b * c]
}

fn squared_norm(vector: &[f64]) -> f64 {
    vector.iter().map(|value| value * value).sum()
}
