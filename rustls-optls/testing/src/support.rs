//! Credentials, configurations, and a client and a server joined in memory.

use std::io::{Read, Write};
use std::ops::DerefMut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls_optls::algorithms::{by_name, Algorithm, PublicKey, SecretKey};
use rustls_optls::certgen::{Chain, ChainSpec, Profile, Role, Verifier};
use rustls_optls::pki_types::ServerName;
use rustls_optls::trace::{Computation, What};
use rustls_optls::{
    AlertDescription, ClientBuilder, ClientConfig, ClientConnection, CommonState, ConnectionCommon,
    Error, Handshake, Identity, ServerBuilder, ServerConfig, ServerConnection, Workers,
};

use crate::extensions::set_in_hello;

/// One quick handshake of each protocol.
pub const PROTOCOLS: [&str; 7] = [
    "tls/x25519/ed25519",
    "optls/x25519",
    "optls/mlkem512/x25519",
    "kemtls/mlkem512",
    "pdk/mlkem512",
    "pdk/x25519",
    "pdk/mlkem512/x25519",
];

/// The handshake `base` with each set of options that it may have, as a name and parsed.
pub fn with_every_option(base: &str) -> impl Iterator<Item = (String, Handshake)> {
    let mut names = Vec::from(["", "+pregen", "+reuse"].map(|option| format!("{base}{option}")));
    for option in ["+cached", "+mutual", "+resumed", "+early"] {
        names.extend(names.clone().into_iter().map(|name| name + option));
    }
    names
        .into_iter()
        .filter_map(|name| name.parse().ok().map(|handshake| (name, handshake)))
}

pub fn algorithm(name: &str) -> &'static Algorithm {
    by_name(name).unwrap()
}

pub fn localhost() -> ServerName<'static> {
    "localhost".try_into().unwrap()
}

/// The secret of the NIKE key `own` and the peer's `share`.
pub fn shared_secret(own: &SecretKey, share: &[u8]) -> Vec<u8> {
    let peer = PublicKey::from_bytes(own.algorithm(), share).unwrap();
    let (_, secret) = own.validate_and_derive(&peer).unwrap();
    secret.as_bytes().to_vec()
}

/// A handshake, and a chain that suits it.
pub struct Setup {
    pub handshake: Handshake,
    pub chain: Chain,
}

impl Setup {
    pub fn new(name: &str) -> Self {
        Self::issued(name, |spec| spec.root(algorithm("ed25519")))
    }

    pub fn issued(name: &str, adjust: impl FnOnce(ChainSpec) -> ChainSpec) -> Self {
        let handshake: Handshake = name.parse().unwrap();
        let spec = ChainSpec::new(handshake.authentication())
            .name("localhost")
            .unwrap();
        let chain = adjust(spec).issue().unwrap();
        Self { handshake, chain }
    }

    pub fn roots(&self) -> Verifier {
        Verifier::new(&[self.chain.root_der()]).unwrap()
    }

    pub fn identity(&self) -> Identity {
        self.chain.identity().try_into().unwrap()
    }

    pub fn client_identity(&self, algorithm: &'static Algorithm) -> Identity {
        let issued = self.chain.issue_client(algorithm, "client");
        issued.unwrap().try_into().unwrap()
    }

    /// A client with whatever its handshake's options need.
    pub fn client(&self) -> ClientBuilder {
        let mut builder = ClientConfig::builder_for(self.handshake, self.roots());
        if self.handshake.is_mutual() {
            builder = builder.with_identity(self.client_identity(self.handshake.authentication()));
        }
        if self.handshake.needs_cached_certificate() {
            builder = builder.with_cached_certificate(self.chain.certificates.clone());
        }
        builder
    }

    /// A client that also offers the handshake `name`.
    pub fn client_or(&self, name: &str) -> ClientBuilder {
        self.client().with_fallback(name.parse().unwrap())
    }

    /// A client with the default offer.
    pub fn default_client(&self) -> ClientConfig {
        ClientConfig::builder_for_any(self.roots()).build().unwrap()
    }

    pub fn server(&self) -> ServerBuilder {
        self.server_as(self.identity())
    }

    /// A server that has only this key exchange.
    pub fn server_in(&self, group: &str) -> ServerBuilder {
        self.server().with_key_exchanges(&[algorithm(group)])
    }

    pub fn server_as(&self, identity: Identity) -> ServerBuilder {
        let mut builder =
            ServerConfig::builder_for(identity).with_ephemeral(self.handshake.ephemeral());
        if self.handshake.is_early() {
            builder =
                (builder.with_early_data()).dangerous_with_clock(started_long_ago(SystemTime::now));
        }
        let exchange = self.handshake.key_exchange();
        if exchange.is_slow() && exchange != self.handshake.authentication() {
            builder = builder.with_key_exchanges(&[exchange]);
        }
        match self.handshake.is_mutual() {
            true => builder.with_client_roots(self.roots()),
            false => builder,
        }
    }

    pub fn configs(&self) -> (ClientConfig, ServerConfig) {
        built(self.client(), self.server())
    }

    /// Each side has a worker of its own, which no other test can keep busy.
    pub fn isolated(&self) -> (ClientConfig, ServerConfig) {
        let client = self.client().with_workers(Workers::new(1));
        built(client, self.server().with_workers(Workers::new(1)))
    }

    /// Configurations that have met before, if the handshake needs a ticket.
    pub fn acquainted(&self) -> (ClientConfig, ServerConfig) {
        let (client, server) = self.configs();
        if self.handshake.is_resumed() {
            Pair::new(&client, &server).complete();
        }
        (client, server)
    }

    /// Another certificate for the same name, from the same issuer.
    pub fn renewed(&self) -> Identity {
        self.identity_with(self.handshake.authentication())
    }

    /// A certificate for the same name, from the same issuer, with a key of `leaf`.
    pub fn identity_with(&self, leaf: &'static Algorithm) -> Identity {
        let profile = Profile::new(Role::Server).name("localhost").unwrap();
        let issued = self.chain.issuer().issue(leaf, &profile);
        issued.unwrap().try_into().unwrap()
    }

    pub fn pair(&self) -> Pair {
        Pair::of(self.client(), self.server())
    }
}

pub fn built(client: ClientBuilder, server: ServerBuilder) -> (ClientConfig, ServerConfig) {
    (client.build().unwrap(), server.build().unwrap())
}

/// `clock`, but for its first reading, which a server takes as its start.
pub fn started_long_ago(clock: impl Fn() -> SystemTime) -> impl Fn() -> SystemTime {
    let started = AtomicBool::new(false);
    move || match started.swap(true, Ordering::Relaxed) {
        true => clock(),
        false => clock() - Duration::from_secs(60),
    }
}

pub struct Pair {
    pub client: ClientConnection,
    pub server: ServerConnection,
}

/// The errors of both sides. One that has none is still waiting, or is done.
#[derive(Debug)]
pub struct Failed {
    pub client: Option<Error>,
    pub server: Option<Error>,
}

impl Failed {
    /// The alert that one side got from the other.
    pub fn alert(&self) -> Option<AlertDescription> {
        [&self.client, &self.server]
            .into_iter()
            .find_map(|error| match error {
                Some(Error::AlertReceived(alert)) => Some(*alert),
                _ => None,
            })
    }
}

impl Pair {
    pub fn new(client: &ClientConfig, server: &ServerConfig) -> Self {
        Self {
            client: ClientConnection::new(Arc::new(client.clone()), localhost()).unwrap(),
            server: ServerConnection::new(Arc::new(server.clone())).unwrap(),
        }
    }

    pub fn of(client: ClientBuilder, server: ServerBuilder) -> Self {
        Self::new(&client.build().unwrap(), &server.build().unwrap())
    }

    /// Carries bytes both ways until neither side has any to send.
    pub fn run(&mut self) -> Result<(), Box<Failed>> {
        let mut failed = Failed {
            client: None,
            server: None,
        };
        while self.client.wants_write() || self.server.wants_write() {
            failed.server = deliver(&take(&mut self.client), &mut self.server)
                .err()
                .or(failed.server);
            failed.client = deliver(&take(&mut self.server), &mut self.client)
                .err()
                .or(failed.client);
        }
        match failed.client.is_none() && failed.server.is_none() {
            true => Ok(()),
            false => Err(failed.into()),
        }
    }

    /// Carries the client's flight to the server, and the server's answer back.
    pub fn round_trip(&mut self) {
        deliver(&take(&mut self.client), &mut self.server).unwrap();
        deliver(&take(&mut self.server), &mut self.client).unwrap();
    }

    /// Delivers the ClientHello with `body` as its extension `kind`, or without that extension.
    pub fn greet_with(&mut self, kind: u16, body: Option<&[u8]>) -> Result<(), Error> {
        let hello = set_in_hello(&take(&mut self.client), kind, body);
        deliver(&hello, &mut self.server)
    }

    /// Has the client send `bytes` with its ClientHello.
    pub fn with_early_data(mut self, bytes: &[u8]) -> Self {
        self.client.early_data().unwrap().write_all(bytes).unwrap();
        self
    }

    /// Completes the handshake, and checks that data passes both ways.
    pub fn complete(mut self) -> Self {
        self.run().unwrap();
        assert!(!self.client.is_handshaking() && !self.server.is_handshaking());
        self.exchange();
        self
    }

    pub fn exchange(&mut self) {
        self.client.writer().write_all(b"ping").unwrap();
        self.server.writer().write_all(b"pong").unwrap();
        self.run().unwrap();
        assert_eq!(plaintext(&mut self.server), b"ping");
        assert_eq!(plaintext(&mut self.client), b"pong");
    }

    /// Runs a handshake that must fail, with the server never authenticated.
    pub fn refused(mut self) -> Failed {
        let failed = self.run().expect_err("the handshake must fail");
        assert!(self.server.is_handshaking());
        *failed
    }

    /// The alert that ends the handshake.
    pub fn alert(&mut self) -> Option<AlertDescription> {
        self.run().unwrap_err().alert()
    }

    /// The name of what the server negotiated.
    pub fn served(&self) -> String {
        self.server.negotiated_handshake().unwrap().to_string()
    }

    /// The name of what the client negotiated.
    pub fn negotiated(&self) -> String {
        self.client.negotiated_handshake().unwrap().to_string()
    }
}

/// The bytes that `connection` has to send.
pub fn take<Data>(connection: &mut impl DerefMut<Target = ConnectionCommon<Data>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    while connection.wants_write() {
        connection.write_tls(&mut bytes).unwrap();
    }
    bytes
}

pub fn deliver<Data>(
    mut bytes: &[u8],
    connection: &mut impl DerefMut<Target = ConnectionCommon<Data>>,
) -> Result<(), Error> {
    while !bytes.is_empty() && connection.read_tls(&mut bytes).unwrap() > 0 {
        connection.process_new_packets()?;
    }
    Ok(())
}

/// The application data that has arrived.
pub fn plaintext<Data>(connection: &mut impl DerefMut<Target = ConnectionCommon<Data>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _would_block = connection.reader().read_to_end(&mut bytes);
    bytes
}

/// The early data that has arrived. `None` if the server takes none.
pub fn early_plaintext(server: &mut ServerConnection) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    server.early_data()?.read_to_end(&mut bytes).unwrap();
    Some(bytes)
}

pub fn computations(connection: &CommonState) -> Vec<Computation> {
    let events = connection.trace().events.into_iter();
    events
        .filter_map(|event| match event.what {
            What::Computed { computation, .. } => Some(computation),
            _ => None,
        })
        .collect()
}

/// The names of the messages that `connection` has sent.
pub fn sent(connection: &CommonState) -> Vec<&'static str> {
    let events = connection.trace().events.into_iter();
    events
        .filter_map(|event| match event.what {
            What::Sent { message, .. } => Some(message),
            _ => None,
        })
        .collect()
}
