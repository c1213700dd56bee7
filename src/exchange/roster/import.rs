//! From a roster's rows to commands. Only what differs from the campaign is sent.

use super::{
    columns::Column,
    rows::{Roster, Row},
};
use crate::{
    error::Result,
    exchange::entering::{Clerk, Register},
    id::Pair,
    pb::{self, ConnectionStatus, RelationshipStatus, RuleSet},
    rules::{Npc, same},
};

pub fn enter(clerk: &mut Clerk, roster: &Roster) -> Result {
    roster.warnings.iter().for_each(|warning| clerk.warn(warning.clone()));
    let mut registers = (Register::characters(clerk.game()), Register::npcs(clerk.game()));
    roster.rows.iter().try_for_each(|row| {
        enter_row(clerk, &mut registers, row).map_err(|error| error.at(format_args!("row {}", row.number)))
    })
}

fn enter_row(clerk: &mut Clerk, (characters, npcs): &mut (Register, Register), row: &Row) -> Result {
    let (who, whom) = (row.text(Column::Character), row.text(Column::Npc));
    let mut character = characters.find(who, |id| clerk.game().table.characters.contains_key(id))?;
    if character.is_none() && !who.is_empty() {
        let id = clerk.send(pb::AddCharacter { name: who.into(), ..Default::default() })?;
        clerk.warn(format!(
            "{who} is new, and starts at level 1 with an empty sheet; update the character, or import their sheet."
        ));
        characters.add(character.insert(id), who);
    }
    let known = npcs.find(whom, |id| clerk.game().screen.npcs.contains_key(id))?;
    let pair = Pair::of(character.as_deref().unwrap_or(""), known.as_deref().unwrap_or(""));
    let old = clerk.game().screen.npcs.get(&pair.npc).cloned().unwrap_or_default();
    let connection =
        clerk.game().table.points.connections.get(&pair).filter(|row| row.status == ConnectionStatus::Active).cloned();

    let is_trust = clerk.game().table.rule_set == RuleSet::Trust;
    let trust_sheet = Some(trust_changes(row, &old)).filter(|sheet| is_trust && *sheet != Default::default());
    let points_sheet =
        Some(points_changes(row, &old, connection.is_none())).filter(|sheet| !is_trust && *sheet != Default::default());
    let notes = Some(row.text(Column::Notes)).filter(|notes| *notes != old.notes.trim()).unwrap_or_default().to_owned();
    let npc = match known {
        None => {
            let id =
                clerk.send(pb::AddNpc { npc: String::new(), name: whom.into(), notes, trust_sheet, points_sheet })?;
            npcs.add(&id, whom);
            id
        }
        Some(npc) if notes.is_empty() && trust_sheet.is_none() && points_sheet.is_none() => npc,
        Some(npc) => clerk.send(pb::UpdateNpc { npc, notes, trust_sheet, points_sheet, ..Default::default() })?,
    };
    let Some(character) = character else { return Ok(()) };
    if is_trust {
        return enter_relationship(clerk, row, character, npc);
    }
    let (level, relative) = (row.number(Column::Level), row.number(Column::Relative) == Some(1));
    let Some(held) = connection else {
        if level.is_none() {
            clerk.warn(format!("Row {} gives no Level, so {whom} starts at level 1.", row.number));
        }
        return clerk.send(pb::GrantConnection { character, npc, level: level.unwrap_or(1), relative }).map(drop);
    };
    let differs = |column, held: i32| row.number(column).is_some_and(|given| given != held);
    if differs(Column::Level, held.level)
        || differs(Column::Influence, held.influence)
        || !new_types(row, &held.types).is_empty()
    {
        clerk.warn(format!("Row {}: {whom} is already {who}'s contact on other terms, which were kept; deepen or revise the contact instead.", row.number));
    }
    Ok(())
}

fn enter_relationship(clerk: &mut Clerk, row: &Row, character: String, npc: String) -> Result {
    let (pair, wanted) = (Pair::of(&character, &npc), row.number(Column::Trust));
    let now =
        |clerk: &Clerk| clerk.game().table.trust.relationships.get(&pair).map(|row| (row.status, row.trust.get()));
    match now(clerk).map(|(status, _)| status) {
        Some(RelationshipStatus::Lost | RelationshipStatus::Ended) => {
            let (who, whom) = (row.text(Column::Character), row.text(Column::Npc));
            clerk.warn(format!("Row {}: {who} lost or parted from {whom} in play, which was kept; grant the contact to bring them back.", row.number));
            return Ok(());
        }
        Some(RelationshipStatus::Active | RelationshipStatus::InTrouble) => {}
        _ => {
            if wanted.is_none() {
                clerk.warn(format!("Row {} gives no Trust, so the contact starts at the usual one.", row.number));
            }
            let (character, npc) = (character.clone(), npc.clone());
            clerk.send(pb::GrantContact { character, npc, trust: wanted, ..Default::default() })?;
        }
    }
    // A roster states Trust as it is, so a penalty on new contacts doesn't lower it.
    match wanted.filter(|wanted| now(clerk).is_some_and(|(_, trust)| trust != *wanted)) {
        Some(trust) => {
            clerk.send(pb::SetTrust { character, npc, trust, reason: "As the imported roster has it".into() }).map(drop)
        }
        None => Ok(()),
    }
}

fn new_number(row: &Row, column: Column, old: Option<i32>) -> Option<i32> {
    row.number(column).filter(|number| Some(*number) != old)
}

fn new_types(row: &Row, old: &[String]) -> Vec<String> {
    let (types, has_all) =
        (row.types(), |a: &[String], b: &[String]| a.iter().all(|name| b.iter().any(|other| same(name, other))));
    if has_all(&types, old) && has_all(old, &types) { Vec::new() } else { types }
}

fn trust_changes(row: &Row, npc: &Npc) -> pb::NpcTrustSheet {
    let old = &npc.trust_sheet;
    pb::NpcTrustSheet {
        level: new_number(row, Column::NpcLevel, old.level),
        heroic: new_number(row, Column::Heroic, old.heroic.map(i32::from)).map(|yes| yes == 1),
        gear_value: new_number(row, Column::GearValue, old.gear_value),
        diplomacy: new_number(row, Column::Diplomacy, old.diplomacy),
        minimum_risk: new_number(row, Column::MinimumRisk, old.minimum_risk),
        skills: Some(row.bonuses(Column::Skills)).filter(|skills| *skills != old.skills).unwrap_or_default(),
        types: new_types(row, &old.types),
    }
}

/// A granted connection takes the NPC's types and influence, so a row sets those only when it makes one.
fn points_changes(row: &Row, npc: &Npc, is_new_connection: bool) -> pb::NpcPointsSheet {
    let old = &npc.points_sheet;
    pb::NpcPointsSheet {
        capability: new_number(row, Column::Capability, old.capability),
        level: new_number(row, Column::NpcLevel, old.level),
        challenge_level: new_number(row, Column::ChallengeLevel, old.challenge_level),
        knowledge: Some(row.bonuses(Column::Knowledge))
            .filter(|knowledge| *knowledge != old.knowledge)
            .unwrap_or_default(),
        types: if is_new_connection { new_types(row, &old.types) } else { Vec::new() },
        influence: new_number(row, Column::Influence, old.influence).filter(|_| is_new_connection),
    }
}
