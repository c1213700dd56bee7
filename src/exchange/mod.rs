//! Campaigns in and out: archives, backups, rosters, character sheets and chronicles.

pub mod archive;
pub mod backup;
pub mod cells;
pub mod chronicle;
mod importer;
pub mod migrate;
mod register;
pub mod restore;
pub mod rolls;
pub mod roster;
pub mod sheet;
mod stitch;
pub mod typed;
mod xml;

pub use importer::Entered;
