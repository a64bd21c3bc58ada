//! One fetch: downloads each source once, keeps it in the cache, and records what was asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;

use super::Fetched;
use super::download::{Download, Network, Wanted};
use super::memo::Memo;
use super::store::Store;
use crate::problem::Problem;
use crate::remote::archive::{Format, Unpacked};
use crate::remote::{Lock, Mirrors, Pin, Remote, fault};
use crate::sys::process::locked;

pub struct FetchOptions {
    pub resolve: Resolve,
    pub mirrors: Mirrors,
    /// The folder of beget.yaml.
    pub root: PathBuf,
    pub observer: Box<dyn Fn(Event) + Send + Sync>,
}

/// Which ranges, tags and branches are looked up.
#[derive(Clone, Copy, PartialEq)]
pub enum Resolve {
    Unlocked,
    All,
}

pub enum Event<'a> {
    Started(&'a Remote),
    Ended(&'a Remote),
}

/// Its sources have no credentials.
#[derive(Clone, Default)]
pub struct Record {
    /// As the fetch found it.
    pub lock: Lock,
    /// What today's inputs have asked for, and why each could not be had, if so.
    pub today: BTreeMap<Remote, Option<Problem>>,
    pub baseline: BTreeMap<Remote, Option<Problem>>,
    /// What was looked up, for either.
    pub resolved: BTreeMap<Remote, Pin>,
    /// The digests of the archives that were not in the cache. Two sources may bring the same one, at the same time.
    pub downloaded: BTreeSet<String>,
}

pub struct Fetcher {
    resolve: Resolve,
    observer: Box<dyn Fn(Event) + Send + Sync>,
    network: Network,
    store: Store,
    resolved: Memo<Remote, Result<Pin, Problem>>,
    record: Mutex<Record>,
}

impl Fetcher {
    pub fn new(options: FetchOptions, store: Store, lock: Lock) -> Fetcher {
        Fetcher {
            resolve: options.resolve,
            observer: options.observer,
            network: Network::new(options.mirrors, options.root, store.clone()),
            store,
            resolved: Memo::default(),
            record: Mutex::new(Record {
                lock,
                ..Record::default()
            }),
        }
    }

    pub fn resolves_anew(&self) -> bool {
        self.resolve == Resolve::All
    }

    /// What this run has resolved, or what the lock has unless that is to be resolved anew.
    pub fn settled_pin(&self, public: &Remote) -> Option<Pin> {
        if let Some(resolved) = self.resolved.get(public) {
            return resolved.ok();
        }
        self.locked_pin(public).filter(|_| !self.resolves_anew())
    }

    pub fn resolve(&self, remote: &Remote) -> Result<Pin, Problem> {
        let public = remote.without_credentials();
        self.resolved.get_or_make(&public, || {
            let earlier = self
                .locked_pin(&public)
                .filter(|pin| self.store.read(&public, pin).is_some());
            let download = self.download(
                remote,
                Wanted::Newest {
                    earlier: earlier.as_ref(),
                },
            )?;
            locked(&self.record)
                .resolved
                .insert(public.clone(), download.pin.clone());
            Ok(download.pin)
        })
    }

    pub fn download_locked(&self, remote: &Remote, pin: &Pin) -> Result<Vec<u8>, Problem> {
        Ok(self.download(remote, Wanted::Locked(pin))?.archive)
    }

    pub fn record_today(&self, remote: &Remote, opened: &Result<Fetched, Problem>) {
        let failure = opened.as_ref().err().cloned();
        locked(&self.record)
            .today
            .insert(remote.without_credentials(), failure);
    }

    pub fn record_baseline(&self, remote: &Remote, opened: &Result<Fetched, Problem>) {
        let failure = opened.as_ref().err().cloned();
        locked(&self.record)
            .baseline
            .insert(remote.without_credentials(), failure);
    }

    pub fn record(&self) -> Record {
        locked(&self.record).clone()
    }

    fn locked_pin(&self, public: &Remote) -> Option<Pin> {
        locked(&self.record).lock.0.get(public).cloned()
    }

    fn download(&self, remote: &Remote, wanted: Wanted) -> Result<Download, Problem> {
        (self.observer)(Event::Started(remote));
        let kept = self.download_and_keep(remote, wanted);
        (self.observer)(Event::Ended(remote));
        kept.map_err(|mut problem| {
            problem.message = format!("cannot fetch {remote}: {}", problem.message);
            problem
        })
    }

    fn download_and_keep(&self, remote: &Remote, wanted: Wanted) -> Result<Download, Problem> {
        let mut download = self.network.download(remote, wanted)?;
        if let Wanted::Locked(pin) = wanted {
            if download.pin.digest != pin.digest {
                return Err(fault("its content is not what beget.lock has")
                    .with_note(format!(
                        "locked: {}\nserved: {}",
                        pin.digest, download.pin.digest
                    ))
                    .hint("if it was replaced on purpose, run `beget fetch --update`"));
            }
            // A mirror may have the same content under another manifest.
            download.pin = pin.clone();
        }
        let is_new = self.store.archive(&download.pin.digest).is_none();
        Unpacked::new(&download.archive, Format::of(remote))?;
        self.store.keep(
            &remote.without_credentials(),
            &download.pin,
            &download.archive,
        )?;
        if is_new {
            let digest = download.pin.digest.clone();
            locked(&self.record).downloaded.insert(digest);
        }
        Ok(download)
    }
}

impl Record {
    /// The lock with what today's inputs have asked for. An entry stays as it was if its source has failed.
    pub fn extended_lock(&self) -> Lock {
        let mut lock = self.lock.clone();
        for (remote, pin) in &self.resolved {
            if self.today.contains_key(remote) || lock.0.contains_key(remote) {
                lock.0.insert(remote.clone(), pin.clone());
            }
        }
        lock
    }
}
