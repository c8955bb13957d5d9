//! Carrying a resumption ticket from one process to the next.

use pki_types::ServerName;
use zeroize::Zeroizing;

use super::verify_chain;
use crate::client::Tls13ClientSessionValue;
use crate::{certificate, ClientConfig, TicketError};

impl ClientConfig {
    /// Removes a ticket for `name` from the session store, and encodes it for
    /// [`Self::import_ticket`]. Whoever holds the result can resume as this client.
    pub fn export_ticket(&self, name: &ServerName<'static>) -> Option<Zeroizing<Vec<u8>>> {
        let ticket = self.resumption.store.take_tls13_ticket(name)?;
        Some(ticket.save(&self.own_fingerprint()))
    }

    /// Puts a saved ticket in the session store.
    ///
    /// Resuming skips the certificates, so the ticket is refused unless this configuration would
    /// accept its server's chain for `name` now, has the same certificate of its own, and offers
    /// its cipher suite.
    pub fn import_ticket(
        &self,
        name: ServerName<'static>,
        saved: &[u8],
    ) -> Result<(), TicketError> {
        let (ticket, owner) = Tls13ClientSessionValue::restore(
            saved,
            &self.provider,
            &self.verifier,
            &self.client_auth_cert_resolver,
        )?;
        let chain = ticket.server_cert_chain();
        verify_chain(self, chain, &name, &[]).map_err(TicketError::Untrusted)?;
        let accepted = self.optls.as_ref().is_none_or(|settings| {
            certificate::algorithm(&chain[0])
                .is_some_and(|it| settings.authentications.contains(&it))
        });
        if !accepted || owner != self.own_fingerprint() {
            return Err(TicketError::OtherHandshake);
        }
        self.resumption.store.insert_tls13_ticket(name, ticket);
        Ok(())
    }

    /// Empty without a certificate of our own.
    fn own_fingerprint(&self) -> Vec<u8> {
        let identity = self.optls.as_ref().and_then(|it| it.identity.as_ref());
        identity.map_or_else(Vec::new, |it| it.fingerprint().to_vec())
    }
}
