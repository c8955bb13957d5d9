//! ML-KEM (FIPS 203) and ML-DSA (FIPS 204), from RustCrypto. Keys are stored as their seeds.

use std::marker::PhantomData;

use ml_dsa::{
    EncodedSignature, EncodedVerifyingKey, Keypair, MlDsaParams, SigningKey, VerifyingKey,
};
use ml_kem::{Decapsulate, KeyExport, TryKeyInit};
use zeroize::Zeroizing;

use super::private_key::{decode_seed, encode_seed};
use super::seeded::seeded_methods;
use crate::{Error, Kem, KeyPair, Keys, SharedSecret, Signature, random_bytes};

// A macro, since the bounds that generic code would need are private to ml-kem.
macro_rules! ml_kem {
    ($name:ident, $module:ident) => {
        pub(super) struct $name;

        impl $name {
            fn pair(seed: &[u8; 64]) -> KeyPair {
                let key = ml_kem::$module::DecapsulationKey::from_seed((*seed).into());
                let public = key.encapsulation_key().to_bytes().to_vec();
                KeyPair::new(encode_seed(seed), public).with_state(key)
            }

            fn parse(public: &[u8]) -> Result<ml_kem::$module::EncapsulationKey, Error> {
                TryKeyInit::new_from_slice(public).map_err(|_| {
                    Error::InvalidPublicKey("an ML-KEM coefficient is out of range".into())
                })
            }
        }

        impl Keys for $name {
            fn public_key_bytes(&self) -> usize {
                size_of::<ml_kem::Key<ml_kem::$module::EncapsulationKey>>()
            }

            seeded_methods!(decode_seed);

            fn precheck(&self, public: &[u8]) -> Result<(), Error> {
                Self::parse(public).map(drop)
            }
        }

        impl Kem for $name {
            fn ciphertext_bytes(&self) -> usize {
                size_of::<ml_kem::$module::Ciphertext>()
            }

            fn encapsulate(&self, public: &[u8]) -> Result<(Vec<u8>, SharedSecret), Error> {
                // The crate's own call takes only a random source that cannot fail.
                let coins = random_bytes::<32>()?;
                let (ciphertext, shared) =
                    Self::parse(public)?.encapsulate_deterministic((&*coins).into());
                Ok((
                    ciphertext.to_vec(),
                    SharedSecret::new(&Zeroizing::new(shared)),
                ))
            }

            fn decapsulate(&self, own: &KeyPair, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
                let shared = own
                    .state::<ml_kem::$module::DecapsulationKey>()?
                    .decapsulate_slice(ciphertext)
                    .map_err(|error| Error::InvalidCiphertext(error.to_string()))?;
                Ok(SharedSecret::new(&Zeroizing::new(shared)))
            }
        }
    };
}

ml_kem!(MlKem512, ml_kem_512);
ml_kem!(MlKem768, ml_kem_768);
ml_kem!(MlKem1024, ml_kem_1024);

/// Pure ML-DSA with an empty context, as X.509 and TLS use it.
#[derive(Default)]
pub(super) struct MlDsa<P>(PhantomData<fn() -> P>);

impl<P: MlDsaParams + 'static> MlDsa<P>
where
    SigningKey<P>: Send + Sync,
{
    fn pair(seed: &[u8; 32]) -> KeyPair {
        let key = SigningKey::<P>::from_seed(seed.into());
        let public = key.verifying_key().encode().to_vec();
        KeyPair::new(encode_seed(seed), public).with_state(key)
    }
}

impl<P: MlDsaParams + 'static> Keys for MlDsa<P>
where
    SigningKey<P>: Send + Sync,
{
    fn public_key_bytes(&self) -> usize {
        size_of::<EncodedVerifyingKey<P>>()
    }

    seeded_methods!(decode_seed);
}

impl<P: MlDsaParams + 'static> Signature for MlDsa<P>
where
    SigningKey<P>: Send + Sync,
{
    fn signature_bytes(&self) -> usize {
        size_of::<EncodedSignature<P>>()
    }

    fn sign(&self, own: &KeyPair, message: &[u8]) -> Result<Vec<u8>, Error> {
        // FIPS 204, algorithm 2, hedged: the prefix says "not pre-hashed" and "no context".
        let coins = random_bytes::<32>()?;
        let key = own.state::<SigningKey<P>>()?.expanded_key();
        let signature = key.sign_internal(&[&[0, 0], message], (&*coins).into());
        Ok(signature.encode().to_vec())
    }

    fn verify(&self, public: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let (Ok(public), Ok(signature)) = (public.try_into(), signature.try_into()) else {
            return false;
        };
        VerifyingKey::<P>::decode(public).verify_with_context(message, &[], &signature)
    }
}
