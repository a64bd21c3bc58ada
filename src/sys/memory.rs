//! The allocator, and a backstop for logic that asks for a great deal of memory at once.
//!
//! Starlark checks its own heap only between steps, so `"x" * 10**10` would take the machine's memory first. An
//! allocation cannot fail gracefully, so the backstop names the logic and exits.
#![expect(
    unsafe_code,
    reason = "an allocator is an unsafe trait; this one only counts and passes on"
)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, RefCell};
use std::io::Write;

use mimalloc::MiMalloc;

use crate::object::Id;

/// Smaller blocks are not counted: they take many steps to add up.
const LARGE: usize = 1 << 20;
const MOST_BYTES: usize = 288 << 20;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    /// The bytes in large blocks that this thread's logic holds, while it runs.
    static HELD: Cell<Option<usize>> = const { Cell::new(None) };
    static RUNNING: RefCell<Logic> = const { RefCell::new(Logic { file: String::new(), parent: None }) };
}

/// What a thread is running, for the message.
#[derive(Default)]
struct Logic {
    file: String,
    parent: Option<Id>,
}

/// Counts this thread's memory until it is dropped.
pub struct Budget(());

impl Budget {
    pub fn start(file: &str, parent: Option<&Id>) -> Budget {
        RUNNING.set(Logic {
            file: file.into(),
            parent: parent.cloned(),
        });
        HELD.set(Some(0));
        Budget(())
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        HELD.set(None);
    }
}

struct Counting;

#[inline]
fn count(freed: usize, taken: usize) {
    if freed.max(taken) >= LARGE
        && let Some(held) = HELD.get()
    {
        let held = held.saturating_sub(freed).saturating_add(taken);
        HELD.set(Some(held));
        if held > MOST_BYTES {
            give_up();
        }
    }
}

#[cold]
fn give_up() -> ! {
    HELD.set(None);
    let Logic { file, parent } = RUNNING.take();
    let during = match parent {
        Some(parent) => format!(" while expanding {}", parent.as_parent()),
        None => String::new(),
    };
    writeln!(
        std::io::stderr(),
        "error[limit]: `{file}` is over its memory limit of 128 MiB{during}"
    )
    .ok();
    super::process::clean_up();
    std::process::exit(2)
}

// SAFETY: every call goes to mimalloc with its arguments unchanged, and `count` does not unwind.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        unsafe { MiMalloc.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
