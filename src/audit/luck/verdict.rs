//! Whether a group's faces are those of a fair die.
//!
//! Each group gets a two-sided z-test of its mean and, with enough rolls, Pearson's chi-squared test of its faces.
//! Bonferroni's correction over all of those tests keeps the chance of any false alarm in one answer below [`ALARM`].

use crate::pb::LuckVerdict;

const ALARM: f64 = 0.01;
/// The sum of this many d20s is close to normal, with thinner tails, which errs towards "within chance".
const ROLLS_FOR_MEAN: i32 = 20;
/// Five expected rolls of each face.
const ROLLS_FOR_FACES: i32 = 100;
const FAIR_MEAN: f64 = 10.5;
const FAIR_VARIANCE: f64 = (20.0 * 20.0 - 1.0) / 12.0;

pub fn mean(faces: &[i32; 20]) -> f64 {
    let pips: f64 = (1..).zip(faces).map(|(face, times)| f64::from(face) * f64::from(*times)).sum();
    pips / f64::from(faces.iter().sum::<i32>().max(1))
}

/// The chance that a chi-squared variable is at least `value`. The degrees of freedom must be odd.
fn chi_squared_tail(value: f64, degrees: u32) -> f64 {
    // Past this the chance is too small to tell from 0, and the series would take long to say so.
    if value > 200.0 {
        return 0.0;
    }
    // The series of the lower incomplete gamma function, whose terms are x^a e^-x / Γ(a + 1) for a = 1/2, 3/2, 5/2…
    let x = value / 2.0;
    let mut term = 2.0 * (x / std::f64::consts::PI).sqrt() * (-x).exp();
    let mut below = 0.0;
    for twice_a in (1..1_000).step_by(2) {
        if twice_a >= degrees {
            below += term;
        }
        if term < below * f64::EPSILON {
            break;
        }
        term *= x / (f64::from(twice_a) / 2.0 + 1.0);
    }
    (1.0 - below).max(0.0)
}

/// How many tests a group has rolls enough for.
pub fn tests_of(faces: &[i32; 20]) -> usize {
    let rolls: i32 = faces.iter().sum();
    usize::from(rolls >= ROLLS_FOR_MEAN) + usize::from(rolls >= ROLLS_FOR_FACES)
}

/// For the mean, and for the faces, where there are rolls enough.
fn p_values(faces: &[i32; 20]) -> [Option<f64>; 2] {
    let rolls: i32 = faces.iter().sum();
    let z = (mean(faces) - FAIR_MEAN) / (FAIR_VARIANCE / f64::from(rolls)).sqrt();
    let expected = f64::from(rolls) / 20.0;
    let chi_squared: f64 = faces.iter().map(|times| (f64::from(*times) - expected).powi(2) / expected).sum();
    [
        (rolls >= ROLLS_FOR_MEAN).then(|| chi_squared_tail(z * z, 1)),
        (rolls >= ROLLS_FOR_FACES).then(|| chi_squared_tail(chi_squared, 19)),
    ]
}

/// The verdict on one group, and its corrected p-value, where `tests` were made in all.
pub fn judge(faces: &[i32; 20], tests: usize) -> (LuckVerdict, Option<f64>) {
    let [of_mean, of_faces] = p_values(faces).map(|p| p.map(|p| (p * tests as f64).min(1.0)));
    let verdict = match (of_mean, of_faces) {
        (None, _) => LuckVerdict::TooFewRolls,
        (Some(p), _) if p < ALARM && mean(faces) > FAIR_MEAN => LuckVerdict::RunsHigh,
        (Some(p), _) if p < ALARM => LuckVerdict::RunsLow,
        (_, Some(p)) if p < ALARM => LuckVerdict::Uneven,
        _ => LuckVerdict::WithinChance,
    };
    (verdict, of_mean.map(|p| p.min(of_faces.unwrap_or(1.0))))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn faces(rolls: impl IntoIterator<Item = usize>) -> [i32; 20] {
        let mut faces = [0; 20];
        rolls.into_iter().for_each(|face| faces[face - 1] += 1);
        faces
    }

    #[test]
    fn the_tail_matches_the_published_critical_values() {
        for (value, degrees, chance) in
            [(0.0, 1, 1.0), (3.841, 1, 0.05), (6.635, 1, 0.01), (30.144, 19, 0.05), (43.82, 19, 0.001)]
        {
            assert!((chi_squared_tail(value, degrees) / chance - 1.0).abs() < 1e-3, "{value} with {degrees}");
        }
        assert!(chi_squared_tail(199.0, 19) < 1e-12);
    }

    #[test]
    fn loaded_dice_are_told_and_a_short_streak_is_not() {
        for (rolls, verdict) in [
            (faces([20; 5]), LuckVerdict::TooFewRolls),
            (faces((0..40).map(|n| 14 + n % 7)), LuckVerdict::RunsHigh),
            (faces((0..40).map(|n| 1 + n % 7)), LuckVerdict::RunsLow),
            (faces((0..120).map(|n| [1, 20][n % 2])), LuckVerdict::Uneven),
            (faces((0..120).map(|n| 1 + n % 20)), LuckVerdict::WithinChance),
        ] {
            assert_eq!(judge(&rolls, 10).0, verdict);
        }
    }

    #[test]
    fn evidence_that_would_count_alone_does_not_among_many() {
        let warm = faces((0..40).map(|n| [13, 14][n % 2]));
        assert_eq!((judge(&warm, 1).0, judge(&warm, 40).0), (LuckVerdict::RunsHigh, LuckVerdict::WithinChance));
    }

    #[test]
    fn fair_tables_of_twenty_groups_rarely_raise_an_alarm() {
        let mut dice = StdRng::seed_from_u64(1);
        let mut alarmed = || {
            (0..20)
                .any(|_| judge(&faces((0..120).map(|_| dice.random_range(1..=20))), 40).0 != LuckVerdict::WithinChance)
        };
        let alarms = (0..500).filter(|_| alarmed()).count();
        assert!(alarms <= 10, "{alarms} of 500");
    }
}
