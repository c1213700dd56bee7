//! The columns of a Contact Points roster, and what its rows and a character's sheet change.

use super::{
    ContactPoints, Game, LEVEL_NAMES, Npc, acquiring::is_past_cap, earning, inquiries::TRAINED_BONUS, state::Connection,
};
use crate::{
    error::Result,
    game::{
        imported::ImportedSheet,
        imports::{Changes, Files},
        roster::{
            CHARACTER, Column, DESCRIPTION, Holds, Layout, NOTES, NPC, NPC_LEVEL, Row, SECRET_TAGS, TAGS, TYPES, Value,
            column,
        },
        spelling::same,
    },
    id::Pair,
    pb::{self, Capability, ConnectionStatus as Status},
    wording::phrases::{list, plain},
};

const LEVEL: Column = column(&["Level", "Contact level", "Depth"], Holds::Scale(&LEVEL_NAMES));
/// The words are in the order of [`Capability`], which counts from 1 too.
const CAPABILITY: Column = column(&["Capability"], Holds::Scale(&["Specialist", "Expert", "Special"]));
const INFLUENCE: Column = column(&["Influence"], Holds::Number);
const RELATIVE: Column = column(&["Relative"], Holds::YesOrNo);
const CHALLENGE_LEVEL: Column = column(&["Challenge level", "CL"], Holds::Number);
const KNOWLEDGE: Column = column(&["Knowledge", "Knowledge skills"], Holds::Bonuses);

const SPECIES: Column = column(&["Species"], Holds::Text);
const BRANCH: Column = column(&["Branch", "Service branch"], Holds::Text);

pub const ROSTER: Layout = Layout {
    columns: &[
        CHARACTER, NPC, LEVEL, CAPABILITY, INFLUENCE, TYPES, NOTES, RELATIVE, NPC_LEVEL, CHALLENGE_LEVEL, KNOWLEDGE,
        SPECIES, BRANCH, DESCRIPTION, TAGS, SECRET_TAGS,
    ],
    standing: LEVEL,
    // Each connection has types and influence of its own.
    of_pair: &[LEVEL, RELATIVE, TYPES, INFLUENCE],
    not_contacts: &["blocked", "potential", "on offer", "lapsed", "retired"],
};

fn active<'a>(game: &'a Game, pair: &Pair) -> Option<&'a Connection> {
    game.table.own.connections.get(pair).map(AsRef::as_ref).filter(|row| row.status == Status::Active)
}

/// A sheet's list, or none if it is the old one. What it takes away is named.
fn new_list(what: &str, new: &[String], old: &[String], warnings: &mut Vec<String>) -> Vec<String> {
    let lacking = |of: &[String], from: &[String]| -> Vec<String> {
        of.iter().filter(|name| !from.iter().any(|other| same(name, other))).cloned().collect()
    };
    let gone = lacking(old, new);
    if !gone.is_empty() {
        warnings.push(format!("The sheet's {what} don't include {}, which the campaign had.", list(&gone)));
    }
    if gone.is_empty() && lacking(new, old).is_empty() { Vec::new() } else { new.to_vec() }
}

impl Files for ContactPoints {
    fn contacts(game: &Game) -> Vec<Pair> {
        let rows = game.table.own.connections.iter();
        rows.filter(|(_, row)| row.status == Status::Active).map(|(pair, _)| pair.clone()).collect()
    }

    fn cells(game: &Game, pair: &Pair, npc: &Npc) -> Vec<(Column, Option<Value>)> {
        let sheet = &npc.sheet;
        let connection = active(game, pair);
        let capability = Some(sheet.capability()).filter(|capability| *capability != Capability::Unspecified);
        vec![
            (LEVEL, connection.map(|row| Value::Number(row.level))),
            (CAPABILITY, capability.map(|capability| Value::Text(format!("{capability:?}")))),
            (INFLUENCE, connection.map(|row| row.influence).or(sheet.influence).map(Value::Number)),
            (TYPES, Some(Value::List(connection.map_or(&sheet.types, |row| &row.types).clone()))),
            (RELATIVE, connection.filter(|row| row.relative).map(|_| Value::Number(1))),
            (NPC_LEVEL, sheet.level.map(Value::Number)),
            (CHALLENGE_LEVEL, sheet.challenge_level.map(Value::Number)),
            (KNOWLEDGE, Some(Value::Bonuses(sheet.knowledge.clone()))),
            (SPECIES, Some(Value::Text(sheet.species.clone()))),
            (BRANCH, Some(Value::Text(sheet.service_branch.clone()))),
        ]
    }

    fn npc_cells(imported: &ImportedSheet, warnings: &mut Vec<String>) -> Result<Vec<(Column, Option<Value>)>> {
        let mut cells = vec![(NPC_LEVEL, Some(Value::Number(imported.level)))];
        let Some(build) = &imported.build else {
            warnings.push(format!("{}'s sheet is of another game, so it gave only the level.", imported.name));
            return Ok(cells);
        };
        // The ledger keeps what a skill has beyond training and level (P12).
        let further = |name: &String| {
            let total = imported.bonus(name, &mut Vec::new()).ok()??;
            Some((name.clone(), total - TRAINED_BONUS - imported.level / 2))
        };
        let knowledge = build.trained.iter().filter(|name| name.starts_with("Knowledge")).filter_map(further);
        let capability = match build.heroic_levels {
            0 => Capability::Specialist,
            heroic if heroic < imported.level => Capability::Expert,
            _ => Capability::Special,
        };
        cells.extend([
            (CAPABILITY, Some(Value::Number(capability.into()))),
            (CHALLENGE_LEVEL, build.challenge_level.map(Value::Number)),
            (KNOWLEDGE, Some(Value::Bonuses(knowledge.collect()))),
        ]);
        Ok(cells)
    }

    fn npc_sheet_changes(
        game: &Game,
        pair: &Pair,
        row: &Row,
        old: &pb::NpcPointsSheet,
        changes: &mut Changes,
    ) -> pb::NpcPointsSheet {
        // In a contact's row, types and influence are that contact's. They describe the NPC only at the first.
        let is_own = pair.character.is_empty() || !game.screen.npcs.contains_key(&pair.npc);
        let mut sheet = pb::NpcPointsSheet {
            capability: row.new_number(CAPABILITY, old.capability),
            level: row.new_number(NPC_LEVEL, old.level),
            challenge_level: row.new_number(CHALLENGE_LEVEL, old.challenge_level),
            knowledge: row.new_bonuses(KNOWLEDGE, &old.knowledge),
            types: if is_own { row.new_types(&old.types) } else { Vec::new() },
            influence: row.new_number(INFLUENCE, old.influence).filter(|_| is_own),
            species: row.new_text(SPECIES, &old.species),
            service_branch: row.new_text(BRANCH, &old.service_branch),
        };
        let reprices = sheet.capability.is_some() || sheet.influence.is_some() || !sheet.types.is_empty();
        if reprices
            && game.table.own.offered.iter().any(|offer| offer.npc == pair.npc)
            && changes.keeps(format!("{} is on offer, and the file would change the price", row.text(NPC)))
        {
            sheet = pb::NpcPointsSheet { capability: None, influence: None, types: Vec::new(), ..sheet };
        }
        sheet
    }

    fn contact_changes(game: &Game, pair: &Pair, row: &Row, changes: &mut Changes) {
        let (who, whom) = (row.text(CHARACTER), row.text(NPC));
        let (character, npc) = (String::from(&pair.character), String::from(&pair.npc));
        let held = active(game, pair);
        let grant = pb::GrantConnection {
            character: character.clone(),
            npc: npc.clone(),
            level: row.number(LEVEL).or(held.map(|held| held.level)).unwrap_or(1),
            relative: row.number(RELATIVE).map_or(held.is_some_and(|held| held.relative), |yes| yes == 1),
            influence: row.number(INFLUENCE).or(held.map(|held| held.influence)),
            types: Some(row.new_types(&[]))
                .filter(|types| !types.is_empty())
                .or(held.map(|held| held.types.clone()))
                .unwrap_or_default(),
            past_cap: true,
        };
        match (held, game.table.own.connections.get(pair)) {
            (Some(held), _) => {
                let is_same = (grant.level, grant.relative, grant.influence)
                    == (held.level, held.relative, Some(held.influence))
                    && row.new_types(&held.types).is_empty();
                if is_same || changes.keeps(format!("{whom} is already {who}'s contact on other terms")) {
                    return;
                }
                // Deepening and revising cost points, and neither can go back down for free.
                changes.send(pb::RetireContact { character, npc });
            }
            (None, Some(other)) if changes.keeps(format!("for {who}, {whom} is {} in play", plain(other.status))) => {
                return;
            }
            (None, _) if row.number(LEVEL).is_none() => {
                changes.warnings.push(format!("Row {} gives no Level, so {whom} starts at level 1.", row.place));
            }
            (None, _) => {}
        }
        // A roster says what is held, and a fall in Charisma removes nobody (P10).
        let past_cap = is_past_cap(&game.table, pair, grant.level, grant.relative);
        if past_cap {
            changes.warnings.push(format!("{who} has more level 3 contacts than the Charisma on their sheet allows."));
        }
        changes.send(pb::GrantConnection { past_cap, ..grant });
    }

    fn character_sheet_changes(
        imported: &ImportedSheet,
        old: &pb::CharacterPointsSheet,
        warnings: &mut Vec<String>,
    ) -> Result<pb::CharacterPointsSheet> {
        let persuasion = imported.bonus("Persuasion", warnings)?.filter(|bonus| Some(*bonus) != old.persuasion);
        let Some(build) = &imported.build else {
            warnings.push(
                "This kind of sheet gives only name, level and Persuasion. Set Charisma, feats and talents before \
                 the next level, and adjust the points if they are short."
                    .into(),
            );
            return Ok(pb::CharacterPointsSheet { persuasion, ..Default::default() });
        };
        Ok(pb::CharacterPointsSheet {
            persuasion,
            charisma_modifier: Some(build.charisma_modifier).filter(|new| Some(*new) != old.charisma_modifier),
            trained_skills: new_list("trained skills", &build.trained, &old.trained_skills, warnings),
            feats: new_list("feats", &build.feats, &old.feats, warnings),
            talents: if build.talents == old.talents { Vec::new() } else { build.talents.clone() },
            titles: Vec::new(),
        })
    }

    fn first_sheet(game: &Game, id: &str, level: i32, sheet: &pb::CharacterPointsSheet, changes: &mut Changes) {
        let has = game.table.own.contact_points(id);
        let given = earning::on_joining(&game.table, 1, &Default::default());
        let due = earning::on_joining(&game.table, level, sheet);
        if has != given {
            let warning = format!(
                "Joining with this sheet would have earned {due} contact points; the {has} that were set stay."
            );
            changes.warnings.push(warning);
        } else if due != has {
            let reason = "What joining with the imported sheet earns".into();
            changes.send(pb::AdjustCharacter {
                character: id.into(),
                contact_points: Some(due),
                reason,
                ..Default::default()
            });
        }
    }
}
