//! The ends of runs that a response has told of, until a request shows that they are stored. Metacontroller may fail to
//! write a status, and by the next sync the run may be gone.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::runs::Record;
use crate::digest::digest;
use crate::metacontroller::SyncRequest;
use crate::sys::process::locked;

/// An entry stays if the parent's next request goes to another replica, or never comes.
const MOST_ENTRIES: usize = 1000;

#[derive(Default)]
pub struct Unwritten(Mutex<VecDeque<Entry>>);

struct Entry {
    parent_uid: String,
    /// The digest of the status that the response was to replace.
    replaces: String,
    record: Record,
}

impl Unwritten {
    pub fn remember(&self, request: &SyncRequest, record: &Record) {
        if request.uid.is_empty() || !record.has_ended() || *record == Record::read(&request.status)
        {
            return;
        }
        let entry = Entry {
            parent_uid: request.uid.clone(),
            replaces: digest(&request.status),
            record: record.clone(),
        };
        let mut entries = locked(&self.0);
        // During a rolling update, a parent comes with each of its `spec`s.
        entries.retain(|other| {
            other.parent_uid != request.uid || other.record.spec_digest != record.spec_digest
        });
        if entries.len() == MOST_ENTRIES {
            entries.pop_front();
        }
        entries.push_back(entry);
    }

    /// The parent's records that are still not stored, the newest first.
    pub fn recall(&self, request: &SyncRequest) -> Vec<Record> {
        let is_its = |entry: &Entry| entry.parent_uid == request.uid;
        let mut entries = locked(&self.0);
        if !entries.iter().any(is_its) {
            return Vec::new();
        }
        let stored = digest(&request.status);
        entries.retain(|entry| !is_its(entry) || entry.replaces == stored);
        let its_entries = entries.iter().rev().filter(|entry| is_its(entry));
        its_entries.map(|entry| entry.record.clone()).collect()
    }
}
