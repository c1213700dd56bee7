//! The tests that go through the product's public face. They are one binary, so that it is linked once.
//!
//! `SEED=n` picks other random cases, or repeats one, and `SCALE=n` runs n times as many. With
//! `CAMPAIGN_LEDGER_TEST_POSTGRES` set, `cargo test -- --ignored` runs the tests that need a database.

mod access;
mod actions;
mod amendments;
mod architecture;
mod archives;
mod audit;
mod backups;
mod checkpoints;
mod cli;
mod console;
mod dice;
mod discord;
mod docs;
#[cfg(target_os = "linux")]
mod faults;
mod forecasts;
mod formats;
mod frontends;
mod fuzz;
mod greed;
mod grpc;
mod housekeeping;
mod identities;
mod joining;
mod leaks;
mod limits;
mod live;
mod lives;
mod lore;
mod made_ids;
mod matters;
mod nodes;
mod operating;
mod page_sizes;
mod parts;
mod postgres;
mod properties;
mod redactions;
mod reimports;
mod replays;
mod restores;
mod reverts;
mod revocations;
mod rosters;
mod rules;
mod rulings;
mod sheets;
mod shortcuts;
mod simulation;
mod stores;
mod support;
mod tampering;
mod twins;
mod width;
mod wire;
