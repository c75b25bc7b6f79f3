//! Longhouse keeps coding-agent sessions, searches them, and briefs the next session on the last
//! ones. `docs/architecture.md` is the tour; [`processing`] can be used on its own.

pub mod api;
pub mod app;
pub mod cli;
pub mod client;
pub mod connectors;
pub mod hooks;
pub mod install;
pub mod local_model;
pub mod mcp;
pub mod model;
pub mod processing;
pub mod search;
pub mod service;
pub mod settings;
pub mod shipper;
pub mod store;
pub mod tui;
pub mod web;
pub mod worker;

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
