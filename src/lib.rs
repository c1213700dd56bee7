//! A tabletop campaign's contacts as an immutable event log. `docs/architecture.md` maps the code.

pub mod access;
pub mod api;
pub mod audit;
pub mod calendar;
pub mod cli;
pub mod console;
pub mod dice;
pub mod error;
pub mod exchange;
pub mod files;
pub mod id;
pub mod ledger;
pub mod limits;
pub mod log;
pub mod metrics;
pub mod pb;
pub mod proof;
pub mod rules;
pub mod server;
pub mod service;
pub mod shelf;
pub mod tls;
mod waves;
