//! The columns of a Contact Points roster, and what its rows and a character's sheet change.

use super::{ContactPoints, Game, LEVEL_NAMES, Npc, state::Connection};
use crate::{
    error::Result,
    game::roster::{
        CHARACTER, Changes, Column, Files, Holds, ImportedCharacter, Layout, NOTES, NPC, NPC_LEVEL, Row, TYPES, Value,
        column,
    },
    id::Pair,
    pb::{self, Capability, ConnectionStatus as Status},
};

const LEVEL: Column = column(&["Level", "Contact level", "Depth"], Holds::Scale(&LEVEL_NAMES));
/// The words are in the order of [`Capability`], which counts from 1 too.
const CAPABILITY: Column = column(&["Capability"], Holds::Scale(&["Specialist", "Expert", "Special"]));
const INFLUENCE: Column = column(&["Influence"], Holds::Number);
const RELATIVE: Column = column(&["Relative"], Holds::YesOrNo);
const CHALLENGE_LEVEL: Column = column(&["Challenge level", "CL"], Holds::Number);
const KNOWLEDGE: Column = column(&["Knowledge"], Holds::Bonuses);

pub const ROSTER: Layout = Layout {
    columns: &[
        CHARACTER, NPC, LEVEL, CAPABILITY, INFLUENCE, TYPES, NOTES, RELATIVE, NPC_LEVEL, CHALLENGE_LEVEL, KNOWLEDGE,
    ],
    standing: LEVEL,
    // Each connection has types and influence of its own.
    of_pair: &[LEVEL, RELATIVE, TYPES, INFLUENCE],
};

fn active<'a>(game: &'a Game, pair: &Pair) -> Option<&'a Connection> {
    game.table.own.connections.get(pair).map(AsRef::as_ref).filter(|row| row.status == Status::Active)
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
        ]
    }

    /// A granted connection takes the NPC's types and influence, so a row sets those only when it makes one.
    fn npc_sheet_changes(game: &Game, pair: &Pair, row: &Row, old: &pb::NpcPointsSheet) -> pb::NpcPointsSheet {
        let is_new_connection = active(game, pair).is_none();
        pb::NpcPointsSheet {
            capability: row.new_number(CAPABILITY, old.capability),
            level: row.new_number(NPC_LEVEL, old.level),
            challenge_level: row.new_number(CHALLENGE_LEVEL, old.challenge_level),
            knowledge: row.new_bonuses(KNOWLEDGE, &old.knowledge),
            types: if is_new_connection { row.new_types(&old.types) } else { Vec::new() },
            influence: row.new_number(INFLUENCE, old.influence).filter(|_| is_new_connection),
        }
    }

    fn contact_changes(game: &Game, pair: &Pair, row: &Row) -> Changes {
        let mut changes = Changes::default();
        let who = row.text(CHARACTER);
        let whom = row.text(NPC);
        let Some(held) = active(game, pair) else {
            if row.number(LEVEL).is_none() {
                changes.warnings.push(format!("Row {} gives no Level, so {whom} starts at level 1.", row.number));
            }
            let grant = pb::GrantConnection {
                character: (&pair.character).into(),
                npc: (&pair.npc).into(),
                level: row.number(LEVEL).unwrap_or(1),
                relative: row.number(RELATIVE) == Some(1),
            };
            changes.commands.push(grant.into());
            return changes;
        };
        let differs = |column, held: i32| row.new_number(column, Some(held)).is_some();
        if differs(LEVEL, held.level) || differs(INFLUENCE, held.influence) || !row.new_types(&held.types).is_empty() {
            changes.warnings.push(format!(
                "Row {}: {whom} is already {who}'s contact on other terms, which were kept; \
                 deepen or revise the contact instead.",
                row.number
            ));
        }
        changes
    }

    fn character_sheet_changes(
        imported: &ImportedCharacter,
        old: &pb::CharacterPointsSheet,
        warnings: &mut Vec<String>,
    ) -> Result<pb::CharacterPointsSheet> {
        warnings.push(
            "A sheet gives only name, level and Persuasion. Set Charisma, feats and talents before the next level, \
             and adjust the points if they are short."
                .into(),
        );
        let persuasion = imported.bonus("Persuasion", warnings)?.filter(|bonus| Some(*bonus) != old.persuasion);
        Ok(pb::CharacterPointsSheet { persuasion, ..Default::default() })
    }
}
