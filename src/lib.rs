//! A tabletop campaign's contacts as an immutable event log. `docs/architecture.md` maps the code.

pub mod access;
pub mod api;
pub mod audit;
pub mod calendar;
pub mod cli;
pub mod console;
mod digest;
pub mod error;
pub mod exchange;
pub mod files;
pub mod game;
pub mod id;
pub mod ledger;
pub mod limits;
pub mod metrics;
pub mod paging;
pub mod pb;
pub mod proof;
pub mod rulesets;
pub mod segmented;
pub mod server;
pub mod service;
pub mod spool;
pub mod store;
pub mod tls;
mod waves;
pub mod wording;
