//! Buying, granting, deepening, revising and retiring contacts (P7 to P11, R4).

use super::{
    Plan, Scene, Table, field,
    offers::own_types,
    state::{Contact, DEEPEST},
    tables,
};
use crate::{
    error::{Refusal, Result},
    game::{Sender, about, rows_of, spelling},
    id::Pair,
    limits,
    pb::{self, CharacterPointsSheet, ConnectionStatus as Status, ContactOrigin, Disposition},
    require,
};

pub const DEEPENING_COST: i32 = 1;

/// How many level 3 contacts a character may hold, relatives aside (P10).
pub fn level_three_cap(sheet: &CharacterPointsSheet) -> i32 {
    sheet.charisma_modifier().saturating_add(1).max(1)
}

/// The level 3 contacts that count against the cap, beside this pair's.
fn held_at_deepest(table: &Table, pair: &Pair) -> i32 {
    let others = rows_of(&table.own.connections, &pair.character).filter(|(other, _)| *other != pair);
    others.filter(|(_, row)| row.status == Status::Active && row.level == DEEPEST && !row.relative).count() as i32
}

pub fn is_past_cap(table: &Table, pair: &Pair, level: i32, relative: bool) -> bool {
    let cap = table.characters.get(&pair.character).map_or(1, |character| level_three_cap(&character.sheet));
    level == DEEPEST && !relative && held_at_deepest(table, pair) >= cap
}

fn check_cap(scene: Scene, pair: &Pair, level: i32, relative: bool) -> Result {
    let character = scene.character(&pair.character)?;
    require!(
        !is_past_cap(scene.table, pair, level, relative),
        LevelThreeCap,
        "{} may hold {} level 3 contacts, and has {}; retire one first",
        character.name,
        level_three_cap(&character.sheet),
        held_at_deepest(scene.table, pair)
    );
    Ok(())
}

fn check_funds(scene: Scene, pair: &Pair, cost: i32) -> Result {
    let name = &scene.character(&pair.character)?.name;
    let points = scene.table.own.contact_points(&pair.character);
    require!(cost <= points, NotEnoughPoints, "that costs {cost} contact points, and {name} has {points}");
    Ok(())
}

fn check_disposition(contact: Contact, level: i32) -> Result {
    let has = contact.connection.disposition;
    let needs = tables::disposition_for(level);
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
    let known = tables::types();
    let mut types = Vec::new();
    for name in names {
        let found = spelling::find(name, known.iter().copied()).map(str::to_owned).ok_or_else(|| {
            refusal.because(format!(
                "{name:?} is not a contact type.{} The types are {}",
                spelling::suggestion(name, &known),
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
    let may_pick = scene.sender == Sender::Gm || command.types.len() <= 1;
    require!(may_pick, NotAllowed, "a second type is the GM's to send; leave it out, or ask them");
    let level = limits::number("level", command.level, 1..=DEEPEST)?;
    let picked = table_types(&command.types, Refusal::InvalidField)?;
    limits::optional("influence", command.influence, 0..=11)?;
    let contact = Contact::find(scene, &pair, Status::Offered)?;
    let name = &contact.npc.name;
    let sheet = &contact.npc.sheet;
    if scene.sender == Sender::Player {
        require!(
            picked.is_empty() || sheet.types.is_empty(),
            NotAllowed,
            "{name}'s types are the GM's to change; leave them out"
        );
        require!(
            command.influence.is_none() || sheet.influence.is_none(),
            NotAllowed,
            "{name}'s influence is the GM's to change; leave it out"
        );
    }
    let types = if picked.is_empty() { table_types(&own_types(&sheet.types), Refusal::TypeNeeded)? } else { picked };
    require!(!types.is_empty(), TypeNeeded, "{name} has no type; pick one of {}", tables::types().join(", "));
    check_disposition(contact, level)?;
    check_cap(scene, &pair, level, command.relative)?;
    let influence = command.influence.unwrap_or(sheet.influence());
    let price = tables::price(sheet.capability(), level, influence, types.len()).tally();
    check_funds(scene, &pair, price.total)?;
    let origin = ContactOrigin::Bought.into();
    let disposition = contact.connection.disposition.into();
    let acquired = about!(ContactAcquired, pair, level, types, influence, relative: command.relative, origin, cost: price.total, disposition);
    Ok(Plan::new(move |play| {
        play.publish(acquired);
        play.confide(about!(PriceDetailed, pair, price: Some(price)));
    }))
}

/// Makes a connection active for free. Types and influence that are not given are the NPC's own.
fn give(scene: Scene, terms: &pb::GrantConnection, origin: ContactOrigin) -> Result<Plan> {
    let pair = Pair::parse(&terms.character, &terms.npc)?;
    let level = limits::number("level", terms.level, 1..=DEEPEST)?;
    let relative = terms.relative;
    limits::names("types", terms.types.iter())?;
    limits::optional("influence", terms.influence, 0..=11)?;
    let (character, npc) = scene.pair(&pair)?;
    let active = scene.table.own.connections.get(&pair).is_some_and(|row| row.status == Status::Active);
    require!(!active, ConnectionStatus, "{} is {}'s contact already", npc.name, character.name);
    if !terms.past_cap {
        check_cap(scene, &pair, level, relative)?;
    }
    let types = own_types(if terms.types.is_empty() { &npc.sheet.types } else { &terms.types });
    let influence = terms.influence.unwrap_or(npc.sheet.influence());
    let slips = spelling::slips("type", &terms.types, &tables::types());
    let disposition: Disposition = tables::disposition_for(level);
    let acquired = about!(ContactAcquired, pair, level, types, influence, relative, origin: origin.into(), cost: 0, disposition: disposition.into());
    Ok(Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(acquired);
    })
    .warning_of(slips))
}

/// A contact from the backstory is free, and starts at level 2 (P8).
pub fn grant_backstory(scene: Scene, command: &pb::GrantBackstoryContact) -> Result<Plan> {
    let pb::GrantBackstoryContact { character, npc, relative } = command.clone();
    let terms = pb::GrantConnection { character, npc, relative, level: 2, ..Default::default() };
    give(scene, &terms, ContactOrigin::Backstory)
}

/// Enters, for free, a contact from before the ledger (R4).
pub fn grant(scene: Scene, command: &pb::GrantConnection) -> Result<Plan> {
    give(scene, command, ContactOrigin::Granted)
}

/// A player may deepen only a backstory contact, who needs no warmer disposition for it (P9).
pub fn deepen(scene: Scene, command: &pb::DeepenContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let contact = Contact::find(scene, &pair, Status::Active)?;
    let name = &contact.npc.name;
    let backstory = contact.connection.origin == ContactOrigin::Backstory;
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
