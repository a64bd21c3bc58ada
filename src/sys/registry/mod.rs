//! A client for OCI registries, which `publish` and `fetch` share.

mod client;
mod login;
mod reference;
pub mod retry;
mod session;

pub use client::{Client, Header, Purpose, RegistryRequest, Scheme};
pub use login::Permission;
pub use reference::{ArtifactReference, is_repository, is_tag};
pub use session::{MOST_REDIRECTS, Session, is_redirect};

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// A registry hides a manifest of a type that is not asked for.
pub const ANY_MANIFEST: [&str; 4] = [
    MANIFEST,
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];
