//! What a client keeps of its ClientHello.

use std::sync::Arc;

use optls_algorithms::Algorithm;
use pki_types::CertificateDer;

use crate::client::danger::ServerCertVerified;
use crate::config::ClientSettings;
use crate::crypto;
use crate::kemtls_messages::PdkOffer;
use crate::key_share::KeyShare;

/// What a client has offered, with the secrets behind it.
pub(crate) struct Offer {
    pub(crate) settings: Arc<ClientSettings>,
    pub(crate) share: Arc<KeyShare>,
    pub(crate) pdk: Option<PdkAttempt>,
}

/// An encapsulation to the cached certificate, which has been verified for this connection.
pub(crate) struct PdkAttempt {
    pub(crate) extension: PdkOffer,
    pub(crate) secret: crypto::SharedSecret,
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) chain: Vec<CertificateDer<'static>>,
    pub(crate) verified: ServerCertVerified,
}
