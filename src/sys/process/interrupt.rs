//! Lets `serve` call off the work of a request. Whatever waits for another process on that thread then ends it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long a thread may block between two calls of [`may_wait`].
pub const PAUSE: Duration = Duration::from_millis(50);

thread_local! {
    static CURRENT: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// A clone is the same interrupt.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// Ties an interrupt to a thread until it is dropped.
pub struct Heeded(());

/// Why a wait must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitOver {
    Late,
    Interrupted,
}

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn heed_on_this_thread(&self) -> Heeded {
        CURRENT.set(Some(self.clone()));
        Heeded(())
    }
}

impl Drop for Heeded {
    fn drop(&mut self) {
        CURRENT.set(None);
    }
}

/// Whether this thread works for a request of `serve`.
pub fn is_heeded() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

pub fn is_interrupted() -> bool {
    CURRENT.with_borrow(|current| current.as_ref().is_some_and(Interrupt::is_raised))
}

pub fn may_wait(deadline: Instant) -> Result<(), WaitOver> {
    if is_interrupted() {
        return Err(WaitOver::Interrupted);
    }
    if Instant::now() >= deadline {
        return Err(WaitOver::Late);
    }
    Ok(())
}

/// As [`Receiver::recv_timeout`], but an interrupt ends the wait as the timeout would.
pub fn receive<T>(receiver: &Receiver<T>, timeout: Duration) -> Result<T, RecvTimeoutError> {
    let deadline = Instant::now() + timeout;
    loop {
        match receiver.recv_timeout(PAUSE.min(timeout)) {
            Err(RecvTimeoutError::Timeout) if may_wait(deadline).is_ok() => {}
            outcome => return outcome,
        }
    }
}
