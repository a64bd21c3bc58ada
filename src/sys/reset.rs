//! HTTP connections that end with a reset.
//!
//! A server that closes a connection first leaves its port in TIME_WAIT for a minute. Without `SO_REUSEADDR`, which
//! Python's `socketserver` does not set, it cannot be started again until then. A reset leaves nothing behind.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use socket2::SockRef;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

#[derive(Debug)]
pub struct ResetConnector;

#[derive(Debug)]
pub struct ResetTransport {
    stream: TcpStream,
    buffers: LazyBuffers,
}

impl Connector for ResetConnector {
    type Out = ResetTransport;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<ResetTransport>, ureq::Error> {
        let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in &details.addrs {
            outcome = match details.timeout.not_zero() {
                Some(limit) => TcpStream::connect_timeout(address, *limit),
                None => TcpStream::connect(address),
            };
            if outcome.is_ok() {
                break;
            }
        }
        let stream = outcome.map_err(|error| late_or(error, details.timeout))?;
        stream.set_nodelay(true)?;
        reset_on_close(&stream);
        let config = details.config;
        let buffers = LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size());
        Ok(Some(ResetTransport { stream, buffers }))
    }
}

impl Transport for ResetTransport {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.set_timeout(timeout);
        let sent = self.stream.write_all(&self.buffers.output()[..amount]);
        sent.map_err(|error| late_or(error, timeout))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.set_timeout(timeout);
        loop {
            match self.stream.read(self.buffers.input_append_buf()) {
                Ok(received) => {
                    self.buffers.input_appended(received);
                    return Ok(received > 0);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(late_or(error, timeout)),
            }
        }
    }

    /// It is asked only before a connection is used again.
    fn is_open(&mut self) -> bool {
        false
    }
}

impl ResetTransport {
    /// macOS refuses the options once the peer has gone, and nothing can block then.
    fn set_timeout(&self, timeout: NextTimeout) {
        let limit = timeout.not_zero().map(|limit| *limit);
        self.stream.set_read_timeout(limit).ok();
        self.stream.set_write_timeout(limit).ok();
    }
}

fn reset_on_close(stream: &TcpStream) {
    SockRef::from(stream).set_linger(Some(Duration::ZERO)).ok();
}

fn late_or(error: io::Error, timeout: NextTimeout) -> ureq::Error {
    match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => ureq::Error::Timeout(timeout.reason),
        _ => error.into(),
    }
}
