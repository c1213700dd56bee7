//! Random campaigns that shrink. Each step has a seed of its own, so a failing campaign can lose steps until few are left.

use std::cell::RefCell;

use proptest::{
    collection::vec,
    option::weighted,
    prelude::{Strategy, any},
    test_runner::{Config, RngSeed, TestError, TestRunner},
};
use rand::{SeedableRng, rngs::StdRng};

use super::{scaled, setting};

pub const BOTH: &[&str] = &["TRUST", "CONTACT_POINTS"];

thread_local!(static PLAYED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Adds a line to the account of the campaign that this thread is playing.
pub fn note(line: String) {
    PLAYED.with_borrow_mut(|played| played.push(line));
}

/// The shortest failing campaign that was found: why it failed, and what was played.
pub struct Failure {
    pub why: String,
    pub played: Vec<String>,
}

pub fn try_campaigns(
    rule_set: &str,
    cases: u64,
    steps: usize,
    test: &mut dyn FnMut(&str, Vec<StdRng>),
) -> Option<Failure> {
    let config = Config {
        cases: scaled(cases) as u32,
        rng_seed: RngSeed::Fixed(setting("SEED").unwrap_or(0)),
        failure_persistence: None,
        max_shrink_iters: 4 * steps as u32,
        ..Config::default()
    };
    // A campaign starts at full length. It shrinks by leaving steps out.
    let campaigns = vec(weighted(0.999, any::<u64>().no_shrink()), steps);
    let test = RefCell::new(test);
    let play = |seeds: Vec<Option<u64>>| {
        PLAYED.take();
        test.borrow_mut()(rule_set, seeds.into_iter().flatten().map(StdRng::seed_from_u64).collect());
        Ok(())
    };
    let (why, mut seeds) = match TestRunner::new(config).run(&campaigns, play) {
        Ok(()) => return None,
        Err(TestError::Fail(why, seeds)) => (why.to_string(), seeds),
        Err(aborted) => panic!("{aborted}"),
    };
    seeds.retain(Option::is_some);
    let _fails_again = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(seeds)));
    Some(Failure { why, played: PLAYED.take() })
}

/// Runs a test on random campaigns of each rule set. It gets the rule set, and a generator for each step.
pub fn for_campaigns(rule_sets: &[&str], cases: u64, steps: usize, mut test: impl FnMut(&str, Vec<StdRng>)) {
    for rule_set in rule_sets {
        if let Some(Failure { why, played }) = try_campaigns(rule_set, cases, steps, &mut test) {
            panic!("{why}\nin this {rule_set} campaign:\n{}", played.join("\n"));
        }
    }
}
