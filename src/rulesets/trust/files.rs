//! The columns of a Trust and Risk roster, and what its rows and a character's sheet change.

use std::collections::BTreeMap;

use super::{Game, Npc, Trust, TrustAndRisk, state::AS_IMPORTED};
use crate::{
    error::Result,
    game::{
        imported::ImportedSheet,
        imports::{Changes, Files},
        roster::{
            CHARACTER, Column, DESCRIPTION, Holds, Layout, NOTES, NPC, NPC_LEVEL, Row, SECRET_TAGS, TAGS, TYPES, Value,
            column,
        },
    },
    id::Pair,
    pb::{self, RelationshipStatus as Status},
};

const TRUST: Column = column(&["Trust", "Trust score", "Trust level"], Holds::Scale(&Trust::NAMES));
const HEROIC: Column = column(&["Heroic"], Holds::YesOrNo);
const GEAR_VALUE: Column = column(&["Gear value", "Gear", "Gear value (gp)"], Holds::Number);
const DIPLOMACY: Column = column(&["Diplomacy", "NPC Diplomacy"], Holds::Number);
const MINIMUM_RISK: Column = column(&["Minimum Risk", "Min Risk", "MR"], Holds::Number);
const SKILLS: Column = column(&["Skills", "Skill"], Holds::Bonuses);

pub const ROSTER: Layout = Layout {
    columns: &[
        CHARACTER, NPC, TRUST, TYPES, NPC_LEVEL, GEAR_VALUE, DIPLOMACY, NOTES, HEROIC, MINIMUM_RISK, SKILLS,
        DESCRIPTION, TAGS, SECRET_TAGS,
    ],
    standing: TRUST,
    of_pair: &[TRUST],
    not_contacts: &["acquaintance", "lost", "ended"],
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

    fn npc_cells(imported: &ImportedSheet, warnings: &mut Vec<String>) -> Result<Vec<(Column, Option<Value>)>> {
        let skill =
            |(name, bonus): &(String, Result<i32>)| Ok((name.clone(), bonus.clone().map_err(|error| error.at(name))?));
        let skills: BTreeMap<String, i32> = imported.skills.iter().map(skill).collect::<Result<_>>()?;
        let gear = imported.whole_gold("the gear value", imported.gear.unwrap_or(0.0), warnings);
        Ok(vec![
            (NPC_LEVEL, Some(Value::Number(imported.level))),
            (GEAR_VALUE, gear.map(Value::Number)),
            (DIPLOMACY, imported.bonus("Diplomacy", warnings)?.map(Value::Number)),
            (SKILLS, Some(Value::Bonuses(skills))),
        ])
    }

    fn npc_sheet_changes(_: &Game, _: &Pair, row: &Row, old: &pb::NpcTrustSheet, _: &mut Changes) -> pb::NpcTrustSheet {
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

    fn contact_changes(game: &Game, pair: &Pair, row: &Row, changes: &mut Changes) {
        let (who, whom) = (row.text(CHARACTER), row.text(NPC));
        let (character, npc) = (String::from(&pair.character), String::from(&pair.npc));
        let wanted = row.number(TRUST);
        let known = game.table.own.relationships.get(pair).filter(|known| known.status != Status::Acquaintance);
        let trust = match known {
            Some(known) if known.is_current() => Some(known.trust.get()),
            Some(_) if changes.keeps(format!("{who} lost or parted from {whom} in play")) => return,
            _ => {
                if wanted.is_none() {
                    changes
                        .warnings
                        .push(format!("Row {} gives no Trust, so the contact starts at the usual one.", row.place));
                }
                let (character, npc) = (character.clone(), npc.clone());
                changes.send(pb::GrantContact { character, npc, trust: wanted, ..Default::default() });
                wanted.map(|given| game.table.own.penalties(&pair.character).lower(Trust::clamped(given)).get())
            }
        };
        // A roster states Trust as it is, so a penalty on new contacts doesn't lower it.
        let Some((wanted, trust)) = wanted.zip(trust).filter(|(wanted, trust)| wanted != trust) else { return };
        let is_earned = known.is_some_and(|known| known.is_current() && known.is_earned);
        let difference = format!("{whom}'s Trust in {who} has moved to {trust} in play, and the file has {wanted}");
        if !(is_earned && changes.keeps(difference)) {
            changes.send(pb::SetTrust { character, npc, trust: wanted, reason: AS_IMPORTED.into() });
        }
    }

    fn character_sheet_changes(
        imported: &ImportedSheet,
        old: &pb::CharacterTrustSheet,
        warnings: &mut Vec<String>,
    ) -> Result<pb::CharacterTrustSheet> {
        let owned = [imported.coins, imported.gear].into_iter().flatten().reduce(|coins, gear| coins + gear);
        let wealth = owned.and_then(|owned| imported.whole_gold("wealth", owned, warnings));
        Ok(pb::CharacterTrustSheet {
            diplomacy: imported.bonus("Diplomacy", warnings)?.filter(|bonus| Some(*bonus) != old.diplomacy),
            wealth: wealth.filter(|wealth| Some(*wealth) != old.wealth),
        })
    }
}
