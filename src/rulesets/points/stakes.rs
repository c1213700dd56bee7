//! What a command of Contact Points would cost, said before it is sent. It reads only the reader's own state.

use super::{acquiring::DEEPENING_COST, state::DEEPEST, tables, view::connection};
use crate::{
    pb::{self, ConnectionStatus as Status, command::Kind},
    wording::{
        Agenda,
        phrases::{count, some_of},
    },
};

/// What other types and influence add to the price of a row's own.
fn surcharge(row: &pb::Connection, types: &[String], influence: Option<i32>) -> i32 {
    let price = |influence, types: &[String]| tables::price(Default::default(), 1, influence, types.len()).total();
    let types = if types.is_empty() { &row.types } else { types };
    price(influence.unwrap_or(row.influence), types).saturating_sub(price(row.influence, &row.types))
}

fn is_at_cap(state: &pb::State, character: &pb::Character) -> bool {
    let is_counted = |row: &&pb::Connection| {
        row.character == character.id && row.status() == Status::Active && row.level == DEEPEST && !row.relative
    };
    state.connections.iter().filter(is_counted).count() as i32 >= character.level_three_cap
}

/// The levels at which an offer may be bought. The GM can get round the cap by naming a relative.
pub fn open_prices(state: &pb::State, row: &pb::Connection, is_gm: bool) -> Vec<pb::Price> {
    let is_capped = !is_gm && state.character_row(&row.character).is_some_and(|character| is_at_cap(state, character));
    row.prices.iter().filter(|price| price.allowed && !(is_capped && price.level == DEEPEST)).copied().collect()
}

pub fn of(agenda: &Agenda, command: &Kind) -> Option<Vec<String>> {
    let (state, subjects) = (agenda.state, command.subjects());
    let (who, whom) = (agenda.names.character(subjects.character), agenda.names.npc(subjects.npc));
    let character = state.character_row(subjects.character).cloned().unwrap_or_default();
    let row = connection(state, subjects.character, subjects.npc).cloned().unwrap_or_default();
    let costs = |cost: i32, has: i32, what: &str| match has.saturating_sub(cost) {
        left @ 0.. => format!("It costs {}. {who} has {has}, and will have {left}.", count(cost, what)),
        _ => format!("It costs {}, and {who} has only {has}.", count(cost, what)),
    };
    let points = |cost: i32| costs(cost, character.contact_points, "contact point");
    let capped = |level: i32, relative: bool| {
        let cap = count(character.level_three_cap, "level 3 contact");
        (level == DEEPEST && !relative && is_at_cap(state, &character))
            .then(|| format!("{who} may hold only {cap}, and has no room."))
    };
    let lines = match command {
        Kind::AcquireContact(command) => {
            let price = row.prices.iter().find(|price| price.level == command.level);
            let cost = price.map(|price| price.cost.saturating_add(surcharge(&row, &command.types, command.influence)));
            vec![cost.map(points), capped(command.level, command.relative)]
        }
        Kind::DeepenContact(_) => {
            let rises = format!("{whom} rises to level {}.", row.level + 1);
            vec![Some(rises), Some(points(DEEPENING_COST)), capped(row.level + 1, row.relative)]
        }
        Kind::ReviseContact(command) => vec![Some(points(surcharge(&row, &command.types, command.influence).max(0)))],
        Kind::RetireContact(_) => vec![Some(format!("{who} loses {whom} as a contact, and gets no points back."))],
        Kind::RequestService(_) | Kind::RequestInformation(_) => {
            vec![(!subjects.npc.is_empty()).then(|| format!("It is {who}'s one use of {whom} this session."))]
        }
        Kind::DeclareActivation(_) if subjects.npc.is_empty() => Vec::new(),
        Kind::DeclareActivation(_) => vec![
            Some(costs(1, character.hero_points, "hero point")),
            Some(format!(
                "Nothing is rolled yet. The GM resolves the call with {who}'s d20, and can enter one from the table."
            )),
        ],
        Kind::SetNpcAvailability(command) if !command.available => {
            let calling = state.characters.iter().filter(|row| row.declared_npc == command.npc);
            let calling: Vec<String> = calling.map(|row| agenda.names.character(&row.id).to_owned()).collect();
            let returned = format!("The waiting call of {} ends, and the hero point returns.", some_of(&calling));
            vec![Some(format!("Nobody can ask {whom} for anything.")), (!calling.is_empty()).then_some(returned)]
        }
        Kind::SetCharacterActive(command) if !command.active => {
            vec![Some(format!(
                "{who} can do nothing until they are brought back. They keep their contacts and points."
            ))]
        }
        _ => return None,
    };
    Some(lines.into_iter().flatten().collect())
}
