//! How a server picks a certificate and a group for a ClientHello.

use std::ops::Range;
use std::sync::Arc;

use optls_algorithms::{Algorithm, Kind};

use crate::common_state::Context;
use crate::config::preference::is_classical;
use crate::config::ServerSettings;
use crate::failure::list;
use crate::first_hello::FirstHello;
use crate::messages::AuthenticationShares;
use crate::msgs::handshake::{ClientHelloPayload, ServerNamePayload};
use crate::server::ServerConnectionData;
use crate::sign::CertifiedKey;
use crate::{
    key_share, AlertDescription, Error, Handshake, HandshakeError, Identity, NamedGroup,
    ServerConfig,
};

/// What a record adds to its plaintext under every suite of ours: the content type and the tag.
const RECORD_OVERHEAD: usize = 1 + 16;

/// The private code points that our own algorithms come from. Other projects use some of them too.
const OUR_CODE_POINTS: Range<u16> = 0xFE00..0xFE80;

pub(crate) struct Choice {
    pub(crate) certified_key: Arc<CertifiedKey>,
    pub(crate) group: NamedGroup,
}

/// Gives `None` for a configuration from upstream's builders.
pub(crate) fn choose(
    config: &ServerConfig,
    hello: &ClientHelloPayload,
    cx: &mut Context<'_, ServerConnectionData>,
) -> Result<Option<Choice>, Error> {
    let (Some(settings), common) = (&config.optls, &mut *cx.common) else {
        return Ok(None);
    };

    if let Some(error) = hello.decode_error() {
        return Err(common.send_fatal_alert(AlertDescription::DecodeError, error));
    }
    let first_hello = common.optls.first_hello.take();
    if let Some(first) = &first_hello {
        first.check_extensions(hello, common)?;
    }

    let allows_kem = !(common.is_quic() && settings.client_verifier.is_some());
    let Some((identity, group)) = best_pair(settings, hello, allows_kem) else {
        let cause = match best_pair(settings, hello, true) {
            Some(_) => HandshakeError::MUTUAL_KEMTLS_OVER_QUIC,
            None => nothing_in_common(settings, hello),
        };
        return Err(cause.alert(common));
    };
    let missing_share = Some(identity.algorithm())
        .filter(|leaf| hello.share_on_request.is_some() && lacks_share(leaf, hello));
    match first_hello {
        Some(first) => first.check_choice(group, missing_share, common)?,
        None => common.optls.first_hello = Some(FirstHello::new(hello, group, missing_share)),
    }

    common.record_layer.skipped_overhead = RECORD_OVERHEAD;
    let extension = &mut common.optls;
    extension.workers = settings.workers.for_new_handshake();
    extension.chosen_identity = Some(identity.clone());
    extension.missing_share = missing_share;
    extension.acknowledged_bytes = extension.recorder.totals.bytes_sent;
    // A caller looks for early data after `process_new_packets`, and not after writing.
    extension.writes_before_computing = hello.early_data_request.is_none();
    Ok(Some(Choice {
        certified_key: identity.certified_key().clone(),
        group: key_share::code_point(group),
    }))
}

/// Of the certificates that the client can use, the best is the one that its PDK offer names, then
/// one that is valid for its server name, then the first by its `signature_algorithms`.
fn best_pair<'a>(
    settings: &'a ServerSettings,
    hello: &ClientHelloPayload,
    allows_kem: bool,
) -> Option<(&'a Identity, &'static Algorithm)> {
    let schemes = hello.signature_schemes.as_deref().unwrap_or_default();
    let groups = usable_groups(settings, hello);
    let name = match &hello.server_name {
        Some(ServerNamePayload::SingleDnsName(name)) if settings.identities.len() > 1 => Some(name),
        _ => None,
    };
    let is_allowed = |identity: &&Identity| allows_kem || identity.algorithm().kind() != Kind::Kem;
    let allowed = settings.identities.iter().filter(is_allowed);
    let usable = allowed.filter_map(|identity| {
        let preference = (schemes.iter()).position(|scheme| *scheme == identity.scheme())?;
        let group = groups.iter().find(|group| fits(identity, hello, group))?;
        let pdk = (hello.pdk()).is_some_and(|offer| offer.fingerprint == identity.fingerprint());
        let named = name.is_some_and(|name| identity.is_valid_for(name));
        Some(((!pdk, !named, preference), (identity, *group)))
    });
    usable.min_by_key(|(rank, _)| *rank).map(|(_, pair)| pair)
}

/// The groups that both sides have, with the best first. A post-quantum group is worth a retry.
/// Within a class, one with a key share comes first, and then the client's order decides. Those
/// that the client may mean otherwise come last of all.
fn usable_groups(settings: &ServerSettings, hello: &ClientHelloPayload) -> Vec<&'static Algorithm> {
    let offered = hello.named_groups.as_deref().unwrap_or_default();
    let shares = hello.key_shares.as_deref().unwrap_or_default();
    let ranked = settings.groups.iter().filter_map(|&algorithm| {
        let group = key_share::code_point(algorithm);
        let preference = offered.iter().position(|listed| *listed == group)?;
        let needs_retry = !shares.iter().any(|share| share.group == group);
        let class = (is_in_doubt(group, hello), is_classical(algorithm));
        Some(((class, needs_retry, preference), algorithm))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, group)| group).collect()
}

/// Whether the client may mean another project's group, such as oqs-provider's, by this code point.
/// A share's length tells. Without one, a client of ours gives itself away by its signature schemes.
fn is_in_doubt(group: NamedGroup, hello: &ClientHelloPayload) -> bool {
    if !OUR_CODE_POINTS.contains(&group.into()) {
        return false;
    }
    let mut shares = hello.key_shares.iter().flatten();
    let mut schemes = hello.signature_schemes.iter().flatten();
    match shares.find(|share| share.group == group) {
        Some(share) => optls_algorithms::by_named_group(group.into())
            .is_some_and(|ours| ours.public_key_bytes() != share.payload.0.len()),
        None => !schemes.any(|&scheme| {
            OUR_CODE_POINTS.contains(&scheme.into())
                && optls_algorithms::by_signature_scheme(scheme.into()).is_some()
        }),
    }
}

/// Whether `leaf` is a NIKE, in which the client has sent no authentication share.
fn lacks_share(leaf: &Algorithm, hello: &ClientHelloPayload) -> bool {
    let share = hello.authentication_shares().and_then(|all| all.get(leaf));
    leaf.kind() == Kind::Nike && share.is_none()
}

/// Joint OPTLS exchanges keys in its certificate's group. Every other handshake takes any.
fn fits(identity: &Identity, hello: &ClientHelloPayload, group: &Algorithm) -> bool {
    let leaf = identity.algorithm();
    leaf == group || hello.share_on_request.is_some() || !lacks_share(leaf, hello)
}

fn nothing_in_common(settings: &ServerSettings, hello: &ClientHelloPayload) -> HandshakeError {
    fn name(known: Option<&Algorithm>, number: impl std::fmt::Debug) -> String {
        known.map_or_else(|| format!("{number:?}"), Algorithm::to_string)
    }
    let group = |code: NamedGroup| name(optls_algorithms::by_named_group(code.into()), code);
    let schemes = hello.signature_schemes.iter().flatten();
    let schemes =
        schemes.map(|&code| name(optls_algorithms::by_signature_scheme(code.into()), code));
    let offered = hello.named_groups.iter().flatten();
    let shares = hello.authentication_shares();
    let shares = shares.map(AuthenticationShares::entries).map(|entries| {
        let groups = list(entries.iter().map(|share| group(share.group)));
        format!(" (with authentication shares for {groups})")
    });
    let identities = &settings.identities;
    let mut usable = settings.groups.clone();
    usable.retain(|group| identities.iter().any(|own| fits(own, hello, group)));
    let (usable, condition) = match usable.len() {
        0 => (&settings.groups, ", in split OPTLS only"),
        count if count < settings.groups.len() => (&usable, ", and more groups for split OPTLS"),
        _ => (&usable, ""),
    };
    HandshakeError::NothingInCommon {
        client: format!(
            "key exchange by {} and authentication by {}{}",
            list(offered.copied().map(group)),
            list(schemes),
            shares.unwrap_or_default(),
        ),
        server: format!(
            "key exchange by {} and certificates for {}{condition}",
            list(usable),
            list(identities.iter().map(Identity::algorithm)),
        ),
        would_work: Handshake::of(settings.groups[0], identities[0].algorithm()),
    }
}
