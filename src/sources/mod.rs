//! Gives the files of what is remote, from the cache. Only when it is told to fetch does it use the network.

mod download;
mod fetcher;
mod files;
mod memo;
mod store;

use std::path::Path;
use std::sync::Arc;

pub use fetcher::{Event, FetchOptions, Record, Resolve};

use self::fetcher::Fetcher;
use self::files::LazyFiles;
use self::memo::Memo;
use self::store::Store;
use crate::problem::{Code, Problem};
use crate::remote::archive::Format;
use crate::remote::{Lock, Pin, Remote, is_folder};
use crate::tree::Tree;

/// The remote sources of one version of the repository, as its `beget.lock` has them.
pub struct Sources {
    shared: Arc<Shared>,
    baseline: Option<Baseline>,
}

struct Baseline {
    commit: String,
    lock: Result<Lock, Problem>,
}

/// A source in the cache.
#[derive(Clone)]
pub struct Fetched {
    /// Unpacked as they are in the archive or the commit, without links. So a chart's are below a folder of its name.
    pub files: Arc<dyn Tree>,
    /// It differs whenever the files do.
    pub digest: String,
    /// A chart's version, an artifact's tag, or the branch or tag of a commit. It is empty if there is none.
    pub version: String,
    /// The digest of an artifact's manifest, as `sha256:…`, or a commit. It is empty for a chart in a Helm repository.
    pub revision: String,
}

/// What today's sources and the baseline's have in common.
struct Shared {
    /// Today's. One that is damaged matters only once a source is asked for.
    lock: Result<Lock, Problem>,
    store: Store,
    fetcher: Option<Fetcher>,
    opened: Memo<Pinned, Result<Fetched, Problem>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Pinned {
    remote: Remote,
    pin: Pin,
}

impl Sources {
    /// `files` has the `beget.lock`, and `cache` is the cache's folder.
    pub fn offline(files: &dyn Tree, cache: Option<&Path>) -> Sources {
        Sources::of_today(Lock::read(files), Store::new(cache), None)
    }

    /// The same sources, but what is asked for and missing is downloaded.
    pub fn fetching(&self, options: FetchOptions) -> Result<Sources, Problem> {
        let lock = self.shared.lock.clone()?;
        let store = self.shared.store.clone();
        let fetcher = Fetcher::new(options, store.clone(), lock.clone());
        Ok(Sources::of_today(Ok(lock), store, Some(fetcher)))
    }

    /// They go by that commit's lock, then by today's, then by what a fetch has found for that commit.
    pub fn for_baseline(&self, commit: String, files: &dyn Tree) -> Arc<Sources> {
        Arc::new(Sources {
            shared: self.shared.clone(),
            baseline: Some(Baseline {
                commit,
                lock: Lock::read(files),
            }),
        })
    }

    /// The error has the code `unfetched` if only a fetch is lacking. It has no place, unless `beget.lock` is at fault.
    pub fn open(&self, remote: &Remote) -> Result<Fetched, Problem> {
        self.recorded(
            remote,
            remote.check().and_then(|()| self.pin_and_open(remote)),
        )
    }

    /// The same for what beget.yaml itself names. Like a mirror, that may be a folder.
    pub fn open_configured(&self, remote: &Remote) -> Result<Fetched, Problem> {
        let url = remote.url();
        if !is_folder(url) && !url.starts_with("file://") {
            return self.open(remote);
        }
        let opened = remote.check_name().and_then(|()| self.pin_and_open(remote));
        self.recorded(remote, opened)
    }

    fn recorded(
        &self,
        remote: &Remote,
        opened: Result<Fetched, Problem>,
    ) -> Result<Fetched, Problem> {
        match (&self.shared.fetcher, &self.baseline) {
            (Some(fetcher), None) => fetcher.record_today(remote, &opened),
            (Some(fetcher), Some(_)) => fetcher.record_baseline(remote, &opened),
            (None, Some(_)) => return opened.map_err(with_hint_for_baseline),
            (None, None) => {}
        }
        opened
    }

    /// Whether the cache seems to have all that the lock names but one, as after a single bump.
    pub fn are_nearly_cached(&self) -> bool {
        let Ok(Lock(pins)) = &self.shared.lock else {
            return false;
        };
        let store = &self.shared.store;
        let missing = pins
            .iter()
            .filter(|(remote, pin)| !store.may_have(remote, pin));
        !pins.is_empty() && missing.count() <= 1
    }

    /// What has been asked for so far. It is empty unless these sources are fetching.
    pub fn record(&self) -> Record {
        self.shared
            .fetcher
            .as_ref()
            .map(Fetcher::record)
            .unwrap_or_default()
    }

    fn of_today(lock: Result<Lock, Problem>, store: Store, fetcher: Option<Fetcher>) -> Sources {
        let shared = Shared {
            lock,
            store,
            fetcher,
            opened: Memo::default(),
        };
        Sources {
            shared: Arc::new(shared),
            baseline: None,
        }
    }

    fn pin_and_open(&self, remote: &Remote) -> Result<Fetched, Problem> {
        let shared = &self.shared;
        let Some(baseline) = &self.baseline else {
            return match shared.todays_pin(remote)? {
                Some(pin) => shared.open(remote, &pin),
                None => shared.open(remote, &shared.resolve(remote)?),
            };
        };
        let public = remote.without_credentials();
        let Lock(pins) = baseline.lock.as_ref().map_err(Problem::clone)?;
        if let Some(pin) = pins.get(&public) {
            return shared.open(remote, pin);
        }
        let pin = match shared
            .todays_pin(remote)?
            .or_else(|| shared.earlier_pin(&baseline.commit, &public))
        {
            Some(pin) => pin,
            None => shared.resolve(remote)?,
        };
        let fetched = shared.open(remote, &pin)?;
        // Today's lock may be about to lose it.
        if shared.fetcher.is_some() {
            shared
                .store
                .keep_baseline_pin(&baseline.commit, &public, &pin)?;
        }
        Ok(fetched)
    }
}

/// With no lock and no cache.
impl Default for Sources {
    fn default() -> Sources {
        Sources::of_today(Ok(Lock::default()), Store::default(), None)
    }
}

impl Shared {
    fn todays_pin(&self, remote: &Remote) -> Result<Option<Pin>, Problem> {
        let public = remote.without_credentials();
        if let Some(fetcher) = &self.fetcher {
            return Ok(fetcher.settled_pin(&public));
        }
        let lock = self.lock.as_ref().map_err(Problem::clone)?;
        Ok(lock.0.get(&public).cloned())
    }

    fn earlier_pin(&self, commit: &str, public: &Remote) -> Option<Pin> {
        if self.fetcher.as_ref().is_some_and(Fetcher::resolves_anew) {
            return None;
        }
        self.store.baseline_pin(commit, public)
    }

    fn resolve(&self, remote: &Remote) -> Result<Pin, Problem> {
        match &self.fetcher {
            Some(fetcher) => fetcher.resolve(remote),
            None => Err(unfetched(remote, "is not in beget.lock")),
        }
    }

    fn open(&self, remote: &Remote, pin: &Pin) -> Result<Fetched, Problem> {
        let key = Pinned {
            remote: remote.without_credentials(),
            pin: pin.clone(),
        };
        self.opened.get_or_make(&key, || {
            let archive = match (self.store.read(&key.remote, pin), &self.fetcher) {
                (Some(archive), _) => archive,
                (None, Some(fetcher)) => fetcher.download_locked(remote, pin)?,
                (None, None) => return Err(unfetched(remote, "is not in the cache")),
            };
            Ok(Fetched {
                files: Arc::new(LazyFiles::new(archive, Format::of(remote))),
                digest: pin.digest.clone(),
                version: pin.version.clone(),
                revision: pin.revision.clone(),
            })
        })
    }
}

fn unfetched(remote: &Remote, lack: &str) -> Problem {
    Problem::new(Code::Unfetched, format!("{remote} {lack}"))
        .hint("run `beget fetch`, or `beget render --fetch`")
        .circumstantial()
}

fn with_hint_for_baseline(problem: Problem) -> Problem {
    if problem.code != Code::Unfetched {
        return problem;
    }
    problem.hint("run `beget fetch` with the same --against, or `beget render --fetch`")
}
