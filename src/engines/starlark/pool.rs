//! The workers, which all kinds share. However many threads there are, their memory together stays below 1 GiB.
//!
//! Nearly all logic fits a small worker. What does not is run again in the one large worker, which no logic can notice,
//! as it has no side effects.

use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::session::Session;
use crate::sys::process::interrupt::{self, PAUSE};
use crate::sys::process::locked;
use crate::sys::process::worker::Stop;

const SMALL_WORKERS: usize = 8;
const SMALL_MEBIBYTES: usize = 64;
/// Room for a heap at its limit, which grows by doubling, and for the largest result beside it.
const LARGE_MEBIBYTES: usize = 448;

/// The last part of the time that work is given. In it, logic that is between two steps stops by itself, and can then
/// say where it was and what it had printed.
pub const GRACE: Duration = Duration::from_millis(250);

/// The workers end with the last program that uses them.
static SHARED: Mutex<Weak<Pool>> = Mutex::new(Weak::new());

pub struct Pool {
    small: Lane,
    large: Lane,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Large,
}

/// Why work has no result.
pub enum Failure {
    Stopped(Stop),
    /// It had to wait for a worker, behind work that ran out of time.
    Crowded,
}

pub struct Finished<T> {
    pub result: T,
    /// The worker that it took.
    pub size: Size,
}

/// The workers of one size.
struct Lane {
    most: usize,
    mebibytes: usize,
    state: Mutex<LaneState>,
    has_room: Condvar,
}

#[derive(Default)]
struct LaneState {
    idle: Vec<Session>,
    busy: usize,
    /// How often work has run out of time.
    overruns: u64,
}

/// A turn at a lane, until it is dropped.
struct Turn<'a> {
    lane: &'a Lane,
    /// An idle worker, to take and to give back.
    session: Option<Session>,
}

impl Pool {
    pub fn shared() -> Arc<Pool> {
        let mut shared = locked(&SHARED);
        if let Some(pool) = shared.upgrade() {
            return pool;
        }
        let pool = Arc::new(Pool {
            small: Lane::new(SMALL_WORKERS, SMALL_MEBIBYTES),
            large: Lane::new(1, LARGE_MEBIBYTES),
        });
        *shared = Arc::downgrade(&pool);
        pool
    }

    /// Later work starts others.
    pub fn end_idle_workers(&self) {
        for lane in [&self.small, &self.large] {
            locked(&lane.state).idle.clear();
        }
    }

    /// Calls `work` with a worker of at least this size, and a deadline. All tries together have `time`, which waiting
    /// for a worker does not use up.
    pub fn run<T>(
        &self,
        least: Size,
        time: Duration,
        mut work: impl FnMut(&mut Session, Instant) -> Result<T, Stop>,
    ) -> Result<Finished<T>, Failure> {
        let mut time_left = time;
        if least == Size::Small {
            match self.small.turn()?.run(&mut time_left, &mut work) {
                Ok(result) => {
                    let size = Size::Small;
                    return Ok(Finished { result, size });
                }
                Err(stop) if may_pass_elsewhere(&stop) => {}
                Err(stop) => return Err(Failure::Stopped(stop)),
            }
        }
        let mut turn = self.large.turn()?;
        let was_used = turn.session.as_ref().is_some_and(|idle| !idle.is_new());
        let mut outcome = turn.run(&mut time_left, &mut work);
        // What a worker holds from earlier work must not count against this.
        if was_used && outcome.as_ref().is_err_and(may_pass_elsewhere) {
            outcome = turn.run(&mut time_left, &mut work);
        }
        let result = outcome.map_err(Failure::Stopped)?;
        let size = Size::Large;
        Ok(Finished { result, size })
    }
}

/// A worker that has ended may have been killed from outside, even while it was idle.
fn may_pass_elsewhere(stop: &Stop) -> bool {
    matches!(stop, Stop::OutOfMemory | Stop::Ended { .. })
}

impl Lane {
    fn new(most: usize, mebibytes: usize) -> Lane {
        Lane {
            most,
            mebibytes,
            state: Mutex::default(),
            has_room: Condvar::new(),
        }
    }

    fn turn(&self) -> Result<Turn<'_>, Failure> {
        let mut state = locked(&self.state);
        let overruns = state.overruns;
        while state.busy == self.most {
            if interrupt::is_interrupted() {
                return Err(Failure::Stopped(Stop::Interrupted));
            }
            let woken = self.has_room.wait_timeout(state, PAUSE);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
            // Each that waits might hang in its turn, and the run would take that many times the limit.
            if state.overruns > overruns {
                return Err(Failure::Crowded);
            }
        }
        state.busy += 1;
        Ok(Turn {
            lane: self,
            session: state.idle.pop(),
        })
    }
}

impl Turn<'_> {
    /// A worker that fails is ended, and the next call starts another.
    fn run<T>(
        &mut self,
        time_left: &mut Duration,
        work: &mut impl FnMut(&mut Session, Instant) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let mut session = match self.session.take() {
            Some(idle) => idle,
            None => Session::start(self.lane.mebibytes).map_err(Stop::Broken)?,
        };
        let deadline = Instant::now() + *time_left;
        let outcome = work(&mut session, deadline);
        *time_left = deadline.saturating_duration_since(Instant::now());
        if *time_left <= GRACE {
            locked(&self.lane.state).overruns += 1;
        }
        if outcome.is_ok() {
            self.session = Some(session);
        }
        outcome
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = locked(&self.lane.state);
        state.busy -= 1;
        state.idle.extend(self.session.take());
        self.lane.has_room.notify_one();
    }
}
