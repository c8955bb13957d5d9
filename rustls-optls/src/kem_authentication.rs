//! The secrets that authenticate by a KEM, on either side: those sent to a certified key.

use optls_algorithms::{PublicKey, SecretKey};

use crate::common_state::Context;
use crate::step::{after, Next};
use crate::{operations, HandshakeError};

/// Encapsulates to the peer's certified key, and goes on with the ciphertext and the secret.
pub(crate) fn encapsulate<Data: 'static>(
    cx: &mut Context<'_, Data>,
    key: PublicKey,
    then: impl FnOnce(&mut Context<'_, Data>, &[u8], &[u8]) -> Next<Data> + Send + Sync + 'static,
) -> Next<Data> {
    let job = operations::encapsulate(key, &cx.common.optls.recorder.stopwatch);
    after(cx, job, |cx, outcome| match outcome {
        Ok((ciphertext, secret)) => then(cx, ciphertext, secret.as_bytes()),
        Err(error) => Err(HandshakeError::in_certificate(error).alert(cx.common)),
    })
}

/// Opens the peer's ciphertext to our certified key, and goes on with the secret.
pub(crate) fn decapsulate<Data: 'static>(
    cx: &mut Context<'_, Data>,
    key: &SecretKey,
    ciphertext: &[u8],
    then: impl FnOnce(&mut Context<'_, Data>, &[u8]) -> Next<Data> + Send + Sync + 'static,
) -> Next<Data> {
    let job = operations::decapsulate(key, ciphertext, &cx.common.optls.recorder.stopwatch);
    after(cx, job, |cx, outcome| match outcome {
        Ok(secret) => then(cx, secret.as_bytes()),
        Err(error) => Err(HandshakeError::in_encapsulation(error).alert(cx.common)),
    })
}
