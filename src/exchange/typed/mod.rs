//! Lists as people type them: skills, types, feats and talents. A cell, a flag and a form all come here.
//!
//! A name in double quotes is taken as it stands, and the writers quote any name that would read back as another.

mod bonuses;
mod lists;

pub use bonuses::{bonuses, write_bonuses};
pub use lists::{names, talents, types, write_names};
