//! The group `admissionregistration.k8s.io`: webhooks, policies and their bindings.

mod matching;
pub mod policy;
pub mod webhook;
