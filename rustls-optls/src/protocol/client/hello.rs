//! The client's key share, and its PDK offer.

use std::sync::Arc;

use optls_algorithms::{Algorithm, SecretKey};

use super::super::{ExpectEncryptedExtensions, ExpectFinished, KeyShare as Entry, KeyShares};
use super::{verify_chain, Next};
use crate::client::danger::HandshakeSignatureValid;
use crate::client::hs::{ClientContext, ClientHelloInput, NextState};
use crate::client::ClientConnectionData;
use crate::config::ClientSettings;
use crate::crypto::SupportedKxGroup;
use crate::ephemeral::EphemeralKey;
use crate::kemtls_messages::{fingerprint, PdkOffer};
use crate::key_share::{self, KeyShare};
use crate::msgs::base::PayloadU16;
use crate::msgs::handshake::{CertificateChain, HandshakePayload, ServerHelloPayload};
use crate::msgs::message::{Message, MessagePayload};
use crate::offer::{Offer, PdkAttempt};
use crate::step::{after, Step};
use crate::tls13::key_schedule::{KeyScheduleEarly, KeySchedulePreHandshake};
use crate::trace::Computation;
use crate::{operations, Error, HandshakeError, NamedGroup, Tls13CipherSuite};

/// Makes the first ClientHello's key share and PDK offer. It blocks while it makes a key.
pub(in crate::client) fn start(
    settings: &Arc<ClientSettings>,
    input: &ClientHelloInput,
    cx: &mut ClientContext<'_>,
) -> Result<KeyShares, Error> {
    if cx.common.is_quic() {
        return Err(HandshakeError::Quic.into());
    }
    cx.common.optls.workers = settings.workers.for_new_handshake();
    let stopwatch = &cx.common.optls.recorder.stopwatch;
    let mut ephemeral = settings.keys.take(settings.first_group(), stopwatch);
    let key = ephemeral.key.wait().cloned();
    let pdk = match input.resuming {
        Some(_) => {
            ephemeral.early_static_secret = None;
            None
        }
        None => attempt_pdk(settings, input, cx)?,
    };
    let share = adopt(cx, ephemeral, key.map_err(HandshakeError::Computation)?);
    cx.common.optls.offer = Some(Offer {
        settings: settings.clone(),
        share: share.clone(),
        pdk,
    });
    Ok(key_shares(share))
}

/// Takes a finished ephemeral key into use, and starts on its early SS.
fn adopt(cx: &mut ClientContext<'_>, ephemeral: EphemeralKey, key: SecretKey) -> Arc<KeyShare> {
    let extension = &mut cx.common.optls;
    extension.negotiated.ephemeral = ephemeral.origin;
    if let Some(secret) = &ephemeral.early_static_secret {
        extension.workers.submit(secret);
    }
    let stopwatch = extension.recorder.stopwatch.clone();
    KeyShare::new(key, ephemeral.early_static_secret, stopwatch)
}

fn key_shares(share: Arc<KeyShare>) -> KeyShares {
    KeyShares(vec![Entry {
        group: key_share::group(share.key.algorithm()),
        kx: Box::new(share),
        component: None,
    }])
}

/// Encapsulates to the cached certificate. One that does not verify today, for this name, is left
/// out, and the server sends its current one.
fn attempt_pdk(
    settings: &ClientSettings,
    input: &ClientHelloInput,
    cx: &ClientContext<'_>,
) -> Result<Option<PdkAttempt>, Error> {
    let Some(cached) = settings.pre_distributed() else {
        return Ok(None);
    };
    let stopwatch = &cx.common.optls.recorder.stopwatch;
    let Ok(verified) = stopwatch.time(Computation::ChainVerification, || {
        verify_chain(&input.config, &cached.chain, &input.server_name, &[])
    }) else {
        return Ok(None);
    };
    let encapsulation = operations::encapsulate(cached.key.clone(), stopwatch);
    let (ciphertext, secret) = encapsulation
        .wait()
        .map_err(HandshakeError::in_certificate)?;
    Ok(Some(PdkAttempt {
        extension: PdkOffer {
            fingerprint: fingerprint(&cached.chain[0]),
            ciphertext: PayloadU16::new(ciphertext.clone()),
        },
        secret: secret.as_bytes().into(),
        algorithm: cached.key.algorithm(),
        chain: cached.chain.clone(),
        verified,
    }))
}

/// The PDK extension, which is the same in both ClientHellos.
pub(in crate::client) fn pdk_offer(cx: &ClientContext<'_>) -> Option<PdkOffer> {
    Some(
        cx.common
            .optls
            .offer
            .as_ref()?
            .pdk
            .as_ref()?
            .extension
            .clone(),
    )
}

/// The key share for a second ClientHello, which [`ExpectHello`] has prepared.
pub(in crate::client) fn key_share_for_retry(
    group: &'static dyn SupportedKxGroup,
    cx: &ClientContext<'_>,
) -> Result<KeyShares, Error> {
    match &cx.common.optls.offer {
        Some(offer) => Ok(key_shares(offer.share.clone())),
        None => KeyShares::single(group),
    }
}

/// Puts [`ExpectHello`] in front of upstream's state, if the configuration is one of ours.
pub(in crate::client) fn expect_hello(
    upstream: NextState<'static>,
    cx: &ClientContext<'_>,
) -> NextState<'static> {
    match cx.common.optls.offer {
        Some(_) => Box::new(ExpectHello {
            upstream,
            retried: false,
        }),
        None => upstream,
    }
}

/// Does the costly work that a ServerHello or HelloRetryRequest calls for, and then lets
/// upstream's state handle the message, which finds the result ready.
struct ExpectHello {
    upstream: NextState<'static>,
    retried: bool,
}

impl Step for ExpectHello {
    type Data = ClientConnectionData;

    fn receive(self, cx: &mut ClientContext<'_>, message: Message<'_>) -> Next {
        let message = message.into_owned();
        let MessagePayload::Handshake { parsed, .. } = &message.payload else {
            return self.upstream.handle(cx, message);
        };
        match &parsed.0 {
            HandshakePayload::HelloRetryRequest(retry) if !self.retried => {
                let group = retry.key_share;
                self.retry(cx, group, message)
            }
            HandshakePayload::ServerHello(hello) => {
                let exchange = cx.common.optls.offer.as_ref().and_then(|offer| {
                    let theirs = hello.key_share.as_ref()?;
                    (Some(theirs.group.into()) == offer.share.key.algorithm().named_group())
                        .then(|| offer.share.exchange(&theirs.payload.0).ok())?
                });
                // Upstream reports whatever is wrong with the share.
                match exchange.map(|exchange| exchange.secret.clone()) {
                    Some(secret) => after(cx, secret, |cx, _| self.upstream.handle(cx, message)),
                    None => self.upstream.handle(cx, message),
                }
            }
            _ => self.upstream.handle(cx, message),
        }
    }
}

impl ExpectHello {
    fn retry(
        self,
        cx: &mut ClientContext<'_>,
        group: Option<NamedGroup>,
        message: Message<'static>,
    ) -> Next {
        let send_second_hello = |cx: &mut ClientContext<'_>| -> Next {
            Ok(Box::new(Self {
                upstream: self.upstream.handle(cx, message)?,
                retried: true,
            }))
        };
        let extension = &cx.common.optls;
        let wanted = extension.offer.as_ref().and_then(|offer| {
            let algorithm: &Algorithm = optls_algorithms::by_named_group(group?.into())?;
            (offer.settings.groups.contains(&algorithm) && algorithm != offer.share.key.algorithm())
                .then(|| {
                    offer
                        .settings
                        .keys
                        .take(algorithm, &extension.recorder.stopwatch)
                })
        });
        let Some(ephemeral) = wanted else {
            return send_second_hello(cx);
        };
        after(cx, ephemeral.key.clone(), |cx, key| {
            let key = key.map_err(|error| HandshakeError::Computation(error).alert(cx.common))?;
            let share = adopt(cx, ephemeral, key.clone());
            if let Some(offer) = &mut cx.common.optls.offer {
                offer.share = share;
            }
            send_second_hello(cx)
        })
    }
}

/// The Early Secret of a handshake that is not resumed: from SSs if the server accepts PDK.
pub(in crate::client::tls13) fn early_secret(
    suite: &'static Tls13CipherSuite,
    hello: &ServerHelloPayload,
    cx: &mut ClientContext<'_>,
) -> KeySchedulePreHandshake {
    let extension = &mut cx.common.optls;
    let attempt = extension
        .offer
        .as_ref()
        .and_then(|offer| offer.pdk.as_ref());
    match attempt.filter(|_| hello.pdk_ack.is_some()) {
        Some(attempt) => {
            extension.negotiated.pdk = true;
            KeyScheduleEarly::new(suite, attempt.secret.secret_bytes()).into()
        }
        None => KeySchedulePreHandshake::new(suite),
    }
}

pub(in crate::client::tls13) fn take_accepted_pdk(
    cx: &mut ClientContext<'_>,
) -> Option<PdkAttempt> {
    let extension = &mut cx.common.optls;
    extension.offer.take_if(|_| extension.negotiated.pdk)?.pdk
}

impl PdkAttempt {
    /// No certificate follows: only the cached one's holder has the keys to make the Finished.
    pub(in crate::client::tls13) fn expect_finished(
        self,
        state: ExpectEncryptedExtensions,
        cx: &mut ClientContext<'_>,
    ) -> NextState<'static> {
        cx.common.optls.negotiated.authentication = Some(self.algorithm);
        cx.common.peer_certificates = Some(CertificateChain(self.chain));
        Box::new(ExpectFinished {
            config: state.config,
            server_name: state.server_name,
            randoms: state.randoms,
            suite: state.suite,
            transcript: state.transcript,
            key_schedule: state.key_schedule,
            kx_group: state.kx_group,
            client_auth: None,
            cert_verified: self.verified,
            sig_verified: HandshakeSignatureValid::assertion(),
            ech_retry_configs: None,
        })
    }
}
