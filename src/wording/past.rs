//! What a roll has been through, as it is told after its event (R41). A plain roll of the server's has nothing to tell.

use super::{Names, phrases::list};
use crate::pb::{Roll, RollSource, SecondThoughts};

fn marks(roll: &Roll, physical: &str) -> String {
    let earlier = list(&Vec::from_iter(roll.earlier_faces.iter().map(i32::to_string)));
    let marks = [
        (roll.source() == RollSource::Table, physical),
        (!earlier.is_empty(), &format!("it showed {earlier} before")),
        (roll.kept, "kept from an earlier roll of this check"),
        (roll.previewed, "the GM could see it in a preview"),
        (roll.terms_changed, "the terms changed after it fell"),
    ];
    Vec::from_iter(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark))).join("; ")
}

/// ` (Physical die; it showed 2 before.)`, or nothing. Dice with different pasts are told apart by whose they are.
pub fn of_dice(names: &Names, rolls: &[Roll]) -> String {
    let each = Vec::from_iter(rolls.iter().map(|roll| marks(roll, "physical die")));
    let Some(first) = rolls.first().filter(|_| each.iter().any(|marks| !marks.is_empty())) else {
        return String::new();
    };
    if each.iter().all(|marks| *marks == each[0]) {
        let mut told = marks(first, if rolls.len() == 1 { "physical die" } else { "physical dice" });
        told[..1].make_ascii_uppercase();
        return format!(" ({told}.)");
    }
    let of_one = |(roll, marks): (&Roll, &String)| format!("{}'s {}: {marks}.", names.roller(roll), roll.face);
    let told = rolls.iter().zip(&each).filter(|(_, marks)| !marks.is_empty()).map(of_one);
    format!(" ({})", Vec::from_iter(told).join(" "))
}

/// A sentence for Luck, if any die that stands has such a past.
pub fn in_all(counts: Option<SecondThoughts>) -> Option<String> {
    let SecondThoughts { replaced, previewed, terms_changed } = counts?;
    let kinds = [
        (replaced, "had another face before"),
        (previewed, "could be seen in a preview"),
        (terms_changed, "had a bonus or a DC changed afterwards"),
    ];
    let told =
        Vec::from_iter(kinds.iter().filter(|(times, _)| *times > 0).map(|(times, what)| format!("{times} {what}")));
    (!told.is_empty()).then(|| format!("Of the rolls that stand, {}.", list(&told)))
}
