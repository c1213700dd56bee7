//! One test or more for each rule, named after it. Where two faces are tried, they lie on either side of the line.

mod cultivating;
mod decay;
mod earning;
mod generating;
mod negotiating;
mod offers;
mod shared;
mod trouble;
mod using;
mod working;
