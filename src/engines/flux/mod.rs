//! Flux's Kustomization and HelmRelease, as their controllers expand them.

mod data;
mod helm_release;
mod kustomization;
mod resource_set;
mod source;

pub use helm_release::HelmRelease;
pub use kustomization::FluxKustomization;
pub use resource_set::ResourceSet;
pub use source::{Served, flux_prefix};
