//! How many threads the memory allows. Each may be holding one parent's children, at their limit.

use std::num::NonZeroUsize;

use rustix::process::{Resource, getrlimit};

/// The largest result of logic, as values and as text.
const BYTES_PER_THREAD: u64 = 320 << 20;
const LEAST_THREADS: usize = 2;
const DOWNLOADS_AT_ONCE: usize = 8;
/// A container's limit. It holds `max` if there is none.
const CGROUP_LIMIT: &str = "/sys/fs/cgroup/memory.max";

/// One for each core, or what `RAYON_NUM_THREADS` says, unless the memory is limited to less than they may need.
pub fn count() -> usize {
    at_least(1)
}

/// For work that mostly waits for the network.
pub fn count_for_downloads() -> usize {
    at_least(DOWNLOADS_AT_ONCE)
}

/// Has every thread hand the memory that it has freed back to the system, now and from now on. The allocator would wait
/// a second for that.
pub fn release_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}

fn at_least(least: usize) -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").unwrap_or_default();
    let wanted = match asked.parse::<NonZeroUsize>() {
        Ok(asked) => asked.get(),
        Err(_) => std::thread::available_parallelism()
            .map_or(1, NonZeroUsize::get)
            .max(least),
    };
    within(wanted, memory_limit())
}

fn within(wanted: usize, memory_limit: Option<u64>) -> usize {
    let Some(bytes) = memory_limit else {
        return wanted;
    };
    let affordable = (bytes / BYTES_PER_THREAD) as usize;
    wanted.min(affordable.max(LEAST_THREADS))
}

fn memory_limit() -> Option<u64> {
    let of_container = std::fs::read_to_string(CGROUP_LIMIT).unwrap_or_default();
    let limits = [
        getrlimit(Resource::Data).current,
        getrlimit(Resource::As).current,
        of_container.trim().parse().ok(),
    ];
    limits.into_iter().flatten().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_limit_on_memory_takes_threads_away() {
        let cases = [
            (16, None, 16),
            (16, Some(8 << 30), 16),
            (16, Some(1 << 30), 3),
            (16, Some(64 << 20), 2),
            (1, Some(64 << 20), 1),
        ];
        for (wanted, limit, expected) in cases {
            assert_eq!(within(wanted, limit), expected, "{wanted} in {limit:?}");
        }
    }
}
