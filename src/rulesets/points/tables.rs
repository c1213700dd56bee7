//! The tables of Contact Points.

use crate::{
    game::{checks::Sum, spelling},
    pb::{Capability, Disposition, GetRuleTablesResponse, NpcPointsSheet},
};

/// How a generated type gets its influence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Influence {
    Roll {
        sides: i32,
        plus: i32,
    },
    /// The GM decides.
    Gm,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeRow {
    pub name: &'static str,
    pub influence: Influence,
    /// It brings another type with it (P20).
    pub again: bool,
}

const LOW: Influence = Influence::Roll { sides: 8, plus: -1 };
const HIGH: Influence = Influence::Roll { sides: 8, plus: 1 };

const fn row(name: &'static str, influence: Influence) -> TypeRow {
    TypeRow { name, influence, again: false }
}

const fn and_again(name: &'static str, influence: Influence) -> TypeRow {
    TypeRow { name, influence, again: true }
}

/// By the total of 2d10 + 2d4, from 4 to 28 (P19).
pub const TYPE_ROLL: [TypeRow; 25] = [
    row("Exotic", Influence::Gm),
    and_again("Psionic", LOW),
    row("Media", HIGH),
    row("Business", HIGH),
    row("Wilderness", LOW),
    row("Security", LOW),
    row("Scientific", LOW),
    row("Military", LOW),
    row("Medical", LOW),
    row("Computer", LOW),
    row("Technology", LOW),
    row("Legal", LOW),
    row("Blue Collar", Influence::Roll { sides: 6, plus: -1 }),
    row("Street", LOW),
    row("Academic", LOW),
    row("Vehicular", LOW),
    row("Journalist", LOW),
    row("Law Enforcement", LOW),
    row("Mercenary", LOW),
    row("Traveling", LOW),
    and_again("Criminal", HIGH),
    row("Government", HIGH),
    row("Entertainment", HIGH),
    and_again("Magic", LOW),
    row("Exotic", Influence::Gm),
];

pub const BRANCHES: [&str; 6] = ["Navy", "Administration", "Army", "Marines", "CEC", "TAPS"];

/// By influence, from 0.
pub const REACH: [&str; 12] = [
    "knowledge, and no pull",
    "one or two well-connected friends",
    "a handful of friends",
    "a neighbourhood, as a gang's boss has",
    "a town council, or a junior executive's post",
    "a city or state, as a mayor or a known fixer has",
    "a wide region, or a lead in a national firm",
    "several states",
    "a continent or colony",
    "a world, high in a small government",
    "a world, well placed in a great power",
    "several worlds",
];

/// The game's fields of Knowledge. They are known only so that a slip in one can be pointed out.
pub(super) const KNOWLEDGE: &[&str] =
    &["Bureaucracy", "Galactic Lore", "Life Sciences", "Physical Sciences", "Social Sciences", "Tactics", "Technology"];

/// Every contact type, in alphabetical order.
pub fn types() -> Vec<&'static str> {
    let mut types = TYPE_ROLL.map(|row| row.name).to_vec();
    types.sort_unstable();
    types.dedup();
    types
}

/// The coldest disposition that allows a depth (P7).
pub fn disposition_for(level: i32) -> Disposition {
    match level {
        ..=1 => Disposition::Friendly,
        2 => Disposition::Helpful,
        _ => Disposition::Ally,
    }
}

/// What a contact costs, part by part (P7).
pub(super) fn price(capability: Capability, level: i32, influence: i32, types: usize) -> Sum {
    let capability = match capability {
        Capability::Unspecified | Capability::Specialist => 1,
        Capability::Expert => 2,
        Capability::Special => 3,
    };
    Sum::of("capability", capability, "P7").plus("depth", level - 1, "P7").plus("influence", influence, "P7").plus(
        "extra types",
        types.saturating_sub(1) as i32,
        "P7",
    )
}

/// A Knowledge skill without its "Knowledge (…)" wrapping, which a sheet may have or not.
pub(super) fn field_of_knowledge(skill: &str) -> String {
    let key = spelling::key(skill);
    let field = key.strip_prefix("knowledge").filter(|rest| !rest.is_empty() && !rest.starts_with(char::is_alphabetic));
    field.map_or(&*key, |field| field.trim_matches([' ', '(', ')', ':', '-', '–', '/'])).to_owned()
}

pub fn npc_slips(sheet: &NpcPointsSheet) -> Vec<String> {
    let wrapped: Vec<String> = KNOWLEDGE.iter().map(|field| format!("Knowledge ({field})")).collect();
    let skills: Vec<&str> = wrapped.iter().map(String::as_str).chain(KNOWLEDGE.iter().copied()).collect();
    [spelling::slips("type", &sheet.types, &types()), spelling::slips("skill", sheet.knowledge.keys(), &skills)]
        .concat()
}

pub fn add_to(tables: &mut GetRuleTablesResponse) {
    tables.points_types = types().into_iter().map(String::from).collect();
    tables.influence_reach = REACH.map(String::from).into();
}
