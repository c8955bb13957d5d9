//! The steps of our handshakes, and how one waits for a computation.

use std::io;
use std::mem;
use std::task::{self, Poll};

use crate::common_state::{Context, HandshakeFlightTls13, State};
use crate::conn::ConnectionCore;
use crate::hash_hs::HandshakeHash;
use crate::msgs::message::Message;
use crate::vecbuf::ChunkVecBuffer;
use crate::work::{Job, Outcome};
use crate::{CommonState, ConnectionCommon, Error, IoState};

pub(crate) type Next<Data> = Result<Box<dyn State<Data>>, Error>;

/// One of our states. Unlike some of upstream's, it borrows nothing from the message before it.
pub(crate) trait Step: Send + Sync + 'static {
    type Data;

    fn receive(self, cx: &mut Context<'_, Self::Data>, message: Message<'_>) -> Next<Self::Data>;
}

impl<S: Step> State<S::Data> for S {
    fn handle<'m>(
        self: Box<Self>,
        cx: &mut Context<'_, S::Data>,
        message: Message<'m>,
    ) -> Result<Box<dyn State<S::Data> + 'm>, Error>
    where
        Self: 'm,
    {
        self.receive(cx, message)
    }

    fn into_owned(self: Box<Self>) -> Box<dyn State<S::Data>> {
        self
    }
}

/// Sends what `add` writes as one flight, which joins the transcript.
pub(crate) fn send_flight(
    transcript: &mut HandshakeHash,
    common: &mut CommonState,
    add: impl FnOnce(&mut HandshakeFlightTls13<'_>),
) {
    let mut flight = HandshakeFlightTls13::new(transcript);
    add(&mut flight);
    flight.finish(common);
}

/// The rest of a state's work, which needs the result of a computation.
pub(crate) type Continuation<Data> =
    Box<dyn FnOnce(&mut Context<'_, Data>) -> Next<Data> + Send + Sync>;

/// Goes on with `then` once `job` is done: at once, or after the connection has sent what it has.
pub(crate) fn after<T: Send + Sync + 'static, Data: 'static>(
    cx: &mut Context<'_, Data>,
    job: Job<T>,
    then: impl FnOnce(&mut Context<'_, Data>, Outcome<&T>) -> Next<Data> + Send + Sync + 'static,
) -> Next<Data> {
    let extension = &mut cx.common.optls;
    let Some(work) = job.slow_work().filter(|_| extension.in_background) else {
        return then(cx, job.wait());
    };
    extension.workers.submit(&job);
    extension.awaited = Some(work);
    let continuation: Continuation<Data> = Box::new(move |cx| then(cx, job.wait()));
    Ok(Box::new(Computing(Some(continuation))))
}

/// The state of a handshake that waits for a computation.
struct Computing<Data>(Option<Continuation<Data>>);

impl<Data: 'static> State<Data> for Computing<Data> {
    fn handle<'m>(
        self: Box<Self>,
        _: &mut Context<'_, Data>,
        _: Message<'m>,
    ) -> Result<Box<dyn State<Data> + 'm>, Error>
    where
        Self: 'm,
    {
        Err(Error::General("a message overtook a computation".into()))
    }

    fn take_continuation(&mut self) -> Option<Continuation<Data>> {
        self.0.take()
    }

    fn into_owned(self: Box<Self>) -> Box<dyn State<Data>> {
        self
    }
}

impl CommonState {
    /// Makes `process_new_packets` return when the handshake needs a slow computation, and leave
    /// that to the [`Workers`](crate::Workers), in place of blocking. For event loops: see [`Self::is_computing`].
    ///
    /// The streams of this crate, synchronous or not, do this by themselves.
    pub fn set_compute_in_background(&mut self, enabled: bool) {
        self.optls.in_background = enabled;
    }

    /// Whether the handshake is waiting for a computation. If so, send what `write_tls` offers,
    /// wait for [`Self::poll_computation`], and call `process_new_packets` again.
    pub fn is_computing(&self) -> bool {
        self.optls.awaited.is_some()
    }

    /// Ready once `process_new_packets` can go on.
    pub fn poll_computation(&self, cx: &mut task::Context<'_>) -> Poll<()> {
        match &self.optls.awaited {
            Some(work) => work.poll_done(cx),
            None => Poll::Ready(()),
        }
    }
}

impl<Data> ConnectionCore<Data> {
    /// Takes `state` past every computation that is done, or that we are to block on.
    pub(crate) fn resume(
        &mut self,
        mut state: Box<dyn State<Data>>,
        sendable_plaintext: &mut ChunkVecBuffer,
    ) -> Next<Data> {
        loop {
            let extension = &mut self.common_state.optls;
            let blocking = !extension.in_background;
            let finished = extension.awaited.take_if(|work| blocking || work.is_done());
            let Some(continuation) = finished.and_then(|_| state.take_continuation()) else {
                return Ok(state);
            };
            state = continuation(&mut Context {
                common: &mut self.common_state,
                data: &mut self.data,
                sendable_plaintext: Some(sendable_plaintext),
            })
            .inspect_err(|error| self.state = Err(error.clone()))?;
        }
    }
}

impl<Data> ConnectionCommon<Data> {
    /// `process_new_packets` for blocking I/O: sends what is written before each computation.
    pub(crate) fn process_and_flush(&mut self, io: &mut impl io::Write) -> Result<IoState, Error> {
        let before = mem::replace(&mut self.optls.in_background, true);
        let mut outcome = self.process_new_packets();
        while let Some(work) = self.optls.awaited.clone() {
            // A write that fails or would block does so again in our caller, which reports it.
            while self.wants_write() && self.write_tls(io).is_ok_and(|written| written > 0) {}
            let _ = io.flush();
            work.finish();
            outcome = self.process_new_packets();
        }
        self.optls.in_background = before;
        outcome
    }
}
