//! The core API group, but for pods.

pub mod account;
pub mod config;
pub mod quota;
pub mod replication;
pub mod service;
pub mod storage;
