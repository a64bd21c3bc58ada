//! The core API group, but for pods.

pub mod config;
pub mod quota;
pub mod service;
pub mod storage;
