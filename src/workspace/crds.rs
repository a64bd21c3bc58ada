//! Reads the CRDs in `crds`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::Workspace;
use crate::config::{CrdPath, Environment};
use crate::input::{self, Route, TenantFolders, Walker};
use crate::problem::Problem;
use crate::schema::{Catalog, Crd, Release};
use crate::sys::process::locked;
use crate::tree::Tree;

/// Environments mostly share their CRDs, which can run to megabytes.
pub type Cache = Mutex<HashMap<CrdFile, Vec<Arc<Crd>>>>;

#[derive(PartialEq, Eq, Hash)]
pub struct CrdFile {
    revision: Option<String>,
    path: String,
    /// Of the release that it is read for.
    minor: u32,
}

impl Workspace {
    /// `tree` has today's files, or those of `revision`.
    pub(super) fn catalog(
        &self,
        revision: Option<&str>,
        tree: &dyn Tree,
        environment: &Environment,
        problems: &mut Vec<Problem>,
    ) -> Catalog {
        let mut catalog = Catalog::new(environment.kubernetes.release());
        let minor = catalog.release().minor();
        for CrdPath { path, place } in &environment.crds {
            // The default folder need not exist, and nor need any at an earlier revision.
            let is_optional = place.is_none() || revision.is_some();
            if is_optional && matches!(tree.entry(path), Ok(None)) {
                continue;
            }
            let mut faults = Vec::new();
            let walker = Walker {
                tree,
                skip: &|_| false,
                tenants: &TenantFolders::default(),
            };
            let files = walker.walk(path, &mut faults).manifests;
            let read: Vec<_> = files
                .into_par_iter()
                .map(|(path, route)| {
                    let revision = revision.map(String::from);
                    self.read_crds(
                        tree,
                        CrdFile {
                            revision,
                            path,
                            minor,
                        },
                        route,
                    )
                })
                .collect();
            for result in read {
                match result {
                    Ok(crds) => {
                        for crd in crds {
                            catalog.add(crd);
                        }
                    }
                    Err(found) => faults.extend(found),
                }
            }
            for fault in faults {
                problems.push(match place {
                    Some(place) => place.blame(fault),
                    None => fault,
                });
            }
        }
        catalog
    }

    /// A file that gives problems, be they only warnings, gives no CRDs.
    fn read_crds(
        &self,
        tree: &dyn Tree,
        file: CrdFile,
        route: Route,
    ) -> Result<Vec<Arc<Crd>>, Vec<Problem>> {
        if let Some(known) = locked(&self.crds).get(&file) {
            return Ok(known.clone());
        }
        let bytes = input::read_content(tree, &file.path)?;
        let crds: Vec<_> = Crd::read(&file.path, &bytes, &Release::of(file.minor))
            .map_err(|problems| route.fit_to_show(&file.path, &bytes, problems))?
            .into_iter()
            .map(Arc::new)
            .collect();
        if crds.is_empty() && input::is_left_empty(&file.path, &bytes) {
            let hint = "objects are not checked against any CRD that it held; if that is meant, delete the file";
            return Err(input::empty_file(&file.path).hint(hint).into());
        }
        locked(&self.crds).insert(file, crds.clone());
        Ok(crds)
    }
}
