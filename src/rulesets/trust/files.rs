//! The columns of a Trust and Risk roster, and what its rows and a character's sheet change.

use super::{Game, Npc, Trust, TrustAndRisk};
use crate::{
    error::Result,
    game::roster::{
        CHARACTER, Changes, Column, Files, Holds, ImportedCharacter, Layout, NOTES, NPC, NPC_LEVEL, Row, TYPES, Value,
        column,
    },
    id::Pair,
    pb::{self, RelationshipStatus as Status},
};

const TRUST: Column = column(&["Trust", "Trust score", "Trust level"], Holds::Scale(&Trust::NAMES));
const HEROIC: Column = column(&["Heroic"], Holds::YesOrNo);
const GEAR_VALUE: Column = column(&["Gear value", "Gear", "Gear value (gp)"], Holds::Number);
const DIPLOMACY: Column = column(&["Diplomacy", "NPC Diplomacy"], Holds::Number);
const MINIMUM_RISK: Column = column(&["Minimum Risk", "Min Risk", "MR"], Holds::Number);
const SKILLS: Column = column(&["Skills"], Holds::Bonuses);

pub const ROSTER: Layout = Layout {
    columns: &[CHARACTER, NPC, TRUST, TYPES, NPC_LEVEL, GEAR_VALUE, DIPLOMACY, NOTES, HEROIC, MINIMUM_RISK, SKILLS],
    standing: TRUST,
    of_pair: &[TRUST],
};

impl Files for TrustAndRisk {
    fn contacts(game: &Game) -> Vec<Pair> {
        game.table.own.relationships.iter().filter(|(_, row)| row.is_current()).map(|(pair, _)| pair.clone()).collect()
    }

    fn cells(game: &Game, pair: &Pair, npc: &Npc) -> Vec<(Column, Option<Value>)> {
        let sheet = &npc.sheet;
        vec![
            (TRUST, game.table.own.relationships.get(pair).map(|row| Value::Number(row.trust.get()))),
            (TYPES, Some(Value::List(sheet.types.clone()))),
            (NPC_LEVEL, sheet.level.map(Value::Number)),
            (GEAR_VALUE, sheet.gear_value.map(Value::Number)),
            (DIPLOMACY, sheet.diplomacy.map(Value::Number)),
            (HEROIC, sheet.heroic.map(|heroic| Value::Number(heroic.into()))),
            (MINIMUM_RISK, sheet.minimum_risk.map(Value::Number)),
            (SKILLS, Some(Value::Bonuses(sheet.skills.clone()))),
        ]
    }

    fn npc_sheet_changes(_: &Game, _: &Pair, row: &Row, old: &pb::NpcTrustSheet) -> pb::NpcTrustSheet {
        pb::NpcTrustSheet {
            level: row.new_number(NPC_LEVEL, old.level),
            heroic: row.new_number(HEROIC, old.heroic.map(i32::from)).map(|yes| yes == 1),
            gear_value: row.new_number(GEAR_VALUE, old.gear_value),
            diplomacy: row.new_number(DIPLOMACY, old.diplomacy),
            minimum_risk: row.new_number(MINIMUM_RISK, old.minimum_risk),
            skills: row.new_bonuses(SKILLS, &old.skills),
            types: row.new_types(&old.types),
        }
    }

    fn contact_changes(game: &Game, pair: &Pair, row: &Row) -> Changes {
        let mut changes = Changes::default();
        let character = String::from(&pair.character);
        let npc = String::from(&pair.npc);
        let wanted = row.number(TRUST);
        let known = game.table.own.relationships.get(pair).filter(|known| known.status != Status::Acquaintance);
        let trust = match known {
            Some(known) if known.is_current() => Some(known.trust),
            Some(_) => {
                changes.warnings.push(format!(
                    "Row {}: {} lost or parted from {} in play, which was kept; grant the contact to bring them back.",
                    row.number,
                    row.text(CHARACTER),
                    row.text(NPC)
                ));
                return changes;
            }
            None => {
                if wanted.is_none() {
                    let warning = format!("Row {} gives no Trust, so the contact starts at the usual one.", row.number);
                    changes.warnings.push(warning);
                }
                let grant = pb::GrantContact {
                    character: character.clone(),
                    npc: npc.clone(),
                    trust: wanted,
                    ..Default::default()
                };
                changes.commands.push(grant.into());
                wanted.map(|given| game.table.own.penalties(&character).lower(Trust::clamped(given)))
            }
        };
        // A roster states Trust as it is, so a penalty on new contacts doesn't lower it.
        if let Some(trust) = wanted.filter(|_| wanted != trust.map(Trust::get)) {
            changes
                .commands
                .push(pb::SetTrust { character, npc, trust, reason: "As the imported roster has it".into() }.into());
        }
        changes
    }

    fn character_sheet_changes(
        imported: &ImportedCharacter,
        old: &pb::CharacterTrustSheet,
        warnings: &mut Vec<String>,
    ) -> Result<pb::CharacterTrustSheet> {
        Ok(pb::CharacterTrustSheet {
            diplomacy: imported.bonus("Diplomacy", warnings)?.filter(|bonus| Some(*bonus) != old.diplomacy),
            wealth: imported.wealth.clone()?.filter(|wealth| Some(*wealth) != old.wealth),
        })
    }
}
