//! HelmChart, and the way to `helm template` that it shares with HelmRelease.

mod actions;
mod archive;
mod chart;
mod copies;
mod copy;
mod helm_chart;
mod invocation;
mod manifests;
mod numbers;
mod pins;
mod role;
mod survey;
pub mod template;
mod values_schema;

pub use helm_chart::Helm;
