//! Logic that is not built in: a file for each engine.

mod exec;
mod extended;
mod flux;
mod helm;
mod kustomize;
mod program;
mod starlark;
mod started;
mod tools;
mod webhook;

pub use exec::Exec;
pub use extended::Extended;
pub use flux::{FluxKustomization, HelmRelease, ResourceSet, flux_prefix};
pub use helm::Helm;
pub use kustomize::{KustomizeBuild, KustomizeComponent, files_of_kustomization};
pub use starlark::Starlark;
pub use started::Servers;
pub use tools::Tools;
pub use webhook::Webhook;

pub use crate::metacontroller::{Controller, Hook};
