//! Buying, granting, deepening, revising and retiring contacts (P7 to P11, R4).

use super::{field, offers::own_types, state::Contact, tables};
use crate::{
    error::{Refusal, Result},
    id::Pair,
    limits,
    pb::{self, CharacterPointsSheet, ConnectionStatus as Status, ContactOrigin, Disposition},
    require,
    rules::{Plan, Scene, Sender, about, game::rows_of, words},
};

const DEEPEST: i32 = 3;
const DEEPENING_COST: i32 = 1;

/// P10.
pub fn level_three_cap(sheet: &CharacterPointsSheet) -> i32 {
    sheet.charisma_modifier().saturating_add(1).max(1)
}

fn check_cap(scene: Scene, pair: &Pair, level: i32, relative: bool) -> Result {
    if level < DEEPEST || relative {
        return Ok(());
    }
    let character = scene.character(&pair.character)?;
    let rows = rows_of(&scene.table.points.connections, &pair.character);
    let held = rows.filter(|(_, row)| row.status == Status::Active && row.level == DEEPEST && !row.relative).count();
    let cap = level_three_cap(&character.points_sheet);
    require!(
        (held as i32) < cap,
        LevelThreeCap,
        "{} may hold {cap} level 3 contacts, and has {held}; retire one first",
        character.name
    );
    Ok(())
}

fn check_funds(scene: Scene, pair: &Pair, cost: i32) -> Result {
    let (name, points) = (&scene.character(&pair.character)?.name, scene.table.points.contact_points(&pair.character));
    require!(cost <= points, NotEnoughPoints, "that costs {cost} contact points, and {name} has {points}");
    Ok(())
}

fn check_disposition(contact: Contact, level: i32) -> Result {
    let (has, needs) = (contact.connection.disposition, tables::disposition_for(level));
    require!(
        has >= needs,
        DispositionTooLow,
        "level {level} needs {needs:?} or warmer, and {} is {has:?}",
        contact.npc.name
    );
    Ok(())
}

/// Each type from the table and none twice, in the table's spelling.
fn table_types(names: &[String], refusal: Refusal) -> Result<Vec<String>> {
    limits::names("types", names.iter())?;
    let (known, mut types) = (tables::types(), Vec::new());
    for name in names {
        let found = words::find(name, known.iter().copied()).map(str::to_owned).ok_or_else(|| {
            refusal.because(format!(
                "{name:?} is not a contact type.{} The types are {}",
                words::suggestion(name, &known),
                known.join(", ")
            ))
        })?;
        require!(!types.contains(&found), InvalidField, "types has {found} twice; keep one");
        types.push(found);
    }
    Ok(types)
}

pub fn acquire(scene: Scene, command: &pb::AcquireContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let level = limits::number("level", command.level, 1..=DEEPEST)?;
    let picked = table_types(&command.types, Refusal::InvalidField)?;
    limits::optional("influence", command.influence, 0..=11)?;
    let contact = Contact::find(scene, &pair, Status::Offered)?;
    let (name, sheet) = (&contact.npc.name, &contact.npc.points_sheet);
    if scene.sender == Sender::Player {
        require!(
            picked.is_empty() || sheet.types.is_empty(),
            NotAllowed,
            "{name}'s types are the GM's to change; leave them out"
        );
        require!(
            command.influence.is_none() || sheet.influence() == 0,
            NotAllowed,
            "{name}'s influence is the GM's to change; leave it out"
        );
    }
    let types = if picked.is_empty() { table_types(&own_types(sheet), Refusal::TypeNeeded)? } else { picked };
    require!(!types.is_empty(), TypeNeeded, "{name} has no type; pick one of {}", tables::types().join(", "));
    check_disposition(contact, level)?;
    check_cap(scene, &pair, level, command.relative)?;
    let influence = command.influence.unwrap_or(sheet.influence());
    let price = tables::price(sheet.capability(), level, influence, types.len()).tally();
    check_funds(scene, &pair, price.total)?;
    let (origin, disposition) = (ContactOrigin::Bought.into(), contact.connection.disposition.into());
    let acquired = about!(ContactAcquired, pair, level, types, influence, relative: command.relative, origin, cost: price.total, disposition);
    Ok(Plan::new(move |play| {
        play.publish(acquired);
        play.confide(about!(PriceDetailed, pair, price: Some(price)));
    }))
}

/// Makes a connection active for free, with the NPC's own types and influence.
fn give(scene: Scene, pair: Pair, level: i32, relative: bool, origin: ContactOrigin) -> Result<Plan> {
    let (character, npc) = scene.pair(&pair)?;
    let active = scene.table.points.connections.get(&pair).is_some_and(|row| row.status == Status::Active);
    require!(!active, ConnectionStatus, "{} is {}'s contact already", npc.name, character.name);
    check_cap(scene, &pair, level, relative)?;
    let (types, influence) = (own_types(&npc.points_sheet), npc.points_sheet.influence());
    let disposition: Disposition = tables::disposition_for(level);
    let acquired = about!(ContactAcquired, pair, level, types, influence, relative, origin: origin.into(), cost: 0, disposition: disposition.into());
    Ok(Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(acquired);
    }))
}

/// P8.
pub fn grant_backstory(scene: Scene, command: &pb::GrantBackstoryContact) -> Result<Plan> {
    give(scene, Pair::parse(&command.character, &command.npc)?, 2, command.relative, ContactOrigin::Backstory)
}

/// R4.
pub fn grant(scene: Scene, command: &pb::GrantConnection) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    give(scene, pair, limits::number("level", command.level, 1..=DEEPEST)?, command.relative, ContactOrigin::Granted)
}

/// P9.
pub fn deepen(scene: Scene, command: &pb::DeepenContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let contact = Contact::find(scene, &pair, Status::Active)?;
    let (name, backstory) = (&contact.npc.name, contact.connection.origin == ContactOrigin::Backstory);
    require!(
        backstory || scene.sender == Sender::Gm,
        NotAllowed,
        "{name} is not a backstory contact; ask the GM to deepen them"
    );
    require!(contact.connection.level < DEEPEST, ContactLevel, "{name} is at level {DEEPEST}, the deepest");
    let level = contact.connection.level + 1;
    if !backstory {
        check_disposition(contact, level)?;
    }
    check_cap(scene, &pair, level, contact.connection.relative)?;
    check_funds(scene, &pair, DEEPENING_COST)?;
    Ok(Plan::publish(about!(ContactDeepened, pair, level, cost: DEEPENING_COST)))
}

/// A rise in the joint cost is charged, and a fall is not refunded (P11).
pub fn revise(scene: Scene, command: &pb::ReviseContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let picked = table_types(&command.types, Refusal::InvalidField)?;
    limits::optional("influence", command.influence, 0..=11)?;
    let old = Contact::find(scene, &pair, Status::Active)?.connection;
    let types = if picked.is_empty() { old.types.clone() } else { picked };
    let influence = command.influence.unwrap_or(old.influence);
    let price = |influence, types: &[String]| tables::price(Default::default(), 1, influence, types.len()).total();
    let cost = price(influence, &types).saturating_sub(price(old.influence, &old.types)).max(0);
    check_funds(scene, &pair, cost)?;
    Ok(Plan::publish(about!(ContactRevised, pair, types, influence, cost)))
}

pub fn retire(scene: Scene, command: &pb::RetireContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    Contact::find(scene, &pair, Status::Active)?;
    Ok(Plan::new(move |play| {
        play.publish(about!(ContactRetired, pair));
        field::refund_declarations(play, |other| *other == pair);
    }))
}
