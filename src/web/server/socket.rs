//! A client's socket, which works out from what passes through it how much memory is held for it.

use std::io;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};

use memchr::memmem::Finder;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::connections::{Connection, Connections};

/// What actix holds for a connection that only ever has small requests.
const IDLE_BYTES: usize = 16 << 10;
/// A request is held as it came, and again once it is parsed.
const COPIES: usize = 2;
/// actix parses all the pipelined requests that it has read, and each then takes about this much.
const QUEUED_REQUEST_BYTES: usize = 6 << 10;
/// No more of them fit its read buffer.
const MOST_QUEUED_REQUESTS: usize = 8192;
/// Its two buffers shrink after a large request or answer, but not below this.
const KEPT_BYTES: usize = 256 << 10;

/// Ends the first line of every request.
static REQUEST_MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" HTTP/1."));

pub struct Socket {
    stream: TcpStream,
    connections: Arc<Connections>,
    pub connection: Arc<Connection>,
    /// Since the last answer went out.
    received: usize,
    /// The size of the answer, or of its part, that is going out.
    sending: usize,
    most_held: usize,
}

impl Socket {
    pub fn new(
        stream: TcpStream,
        connections: Arc<Connections>,
        connection: Arc<Connection>,
    ) -> Self {
        connections.set_bytes(&connection, IDLE_BYTES);
        Self { stream, connections, connection, received: 0, sending: 0, most_held: 0 }
    }

    fn report_bytes(&mut self) {
        let queued = self.connection.queued_requests.load(Relaxed).min(MOST_QUEUED_REQUESTS);
        let held = self.received * COPIES + queued * QUEUED_REQUEST_BYTES + self.sending;
        self.most_held = self.most_held.max(held);
        let kept = self.most_held.min(KEPT_BYTES);
        self.connections.set_bytes(&self.connection, IDLE_BYTES + held.max(kept));
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // Nothing more comes in until the connections that are told to close have done so.
        if self.connections.hold_too_much() {
            self.connections.make_room();
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        let new = &buffer.filled()[before..];
        self.received += new.len();
        self.connection.is_answered.store(false, Relaxed);
        self.connection.queued_requests.fetch_add(REQUEST_MARK.find_iter(new).count(), Relaxed);
        self.report_bytes();
        // Sending more is no excuse for not reading.
        if !self.connection.is_blocked.load(Relaxed) {
            self.connections.note_progress(&self.connection);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        unsent: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.sending = self.sending.max(unsent.len());
        let written = Pin::new(&mut self.stream).poll_write(context, unsent);
        let was_blocked = self.connection.is_blocked.swap(written.is_pending(), Relaxed);
        if written.is_ready() || !was_blocked {
            self.connections.note_progress(&self.connection);
        }
        if written.is_pending() {
            self.report_bytes();
        }
        written
    }

    /// actix flushes only once all that it had is written.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.sending > 0 {
            self.most_held = self.most_held.max(self.sending);
            self.connection.is_answered.store(true, Relaxed);
            self.received = 0;
            self.sending = 0;
            self.report_bytes();
        }
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // Otherwise the system would go on holding what was never read.
        if self.connection.is_blocked.load(Relaxed) {
            let _ = self.stream.set_zero_linger();
        }
        self.connections.remove(&self.connection);
    }
}
