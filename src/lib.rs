//! A tabletop campaign's contacts as an immutable event log. `docs/architecture.md` maps the code.

pub mod calendar;
pub mod dice;
pub mod error;
pub mod id;
pub mod limits;
pub mod pb;
pub mod rules;
pub mod shelf;
pub mod files;
pub mod ledger;
pub mod log;
pub mod metrics;
pub mod proof;
