//! What differs between two states, in sentences.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Agenda,
    facts::{Row, quoted, unless_zero},
    matters,
    phrases::{fields, list, plain},
};
use crate::pb::{Dispute, State};

/// The parts of a state, in the order that their changes are told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Campaign,
    HouseRule,
    Character,
    Npc,
    Pair,
    Link,
    Matter,
    Request,
    Debt,
    Dispute,
}

type Key = (Part, String);

fn yes_or_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.into()
}

/// The rows of `state`, which is a part of the agenda's own.
fn rows(agenda: &Agenda, state: &State) -> BTreeMap<Key, Row> {
    let Agenda { names, rule_set, .. } = agenda;
    let mut rows = BTreeMap::new();
    let facts = vec![
        ("name", quoted(&state.name)),
        ("shelved", yes_or_no(state.shelved)),
        ("date", names.date(state.day)),
        ("session", format!("{}{}", state.session, if state.session_open { " (open)" } else { "" })),
        ("calendar", state.calendar.as_ref().map(|calendar| quoted(&calendar.name)).unwrap_or_default()),
    ];
    rows.insert((Part::Campaign, String::new()), Row { title: "The campaign".into(), facts });
    for (place, rule) in fields(&state.house_rules).into_iter().enumerate() {
        let (name, value) = rule.rsplit_once(": ").unwrap_or_default();
        let row = Row { title: format!("House rule, {name}"), facts: vec![("", value.into())] };
        rows.insert((Part::HouseRule, place.to_string()), row);
    }
    for row in &state.characters {
        let mut facts =
            vec![("name", quoted(&row.name)), ("level", row.level.to_string()), ("in play", yes_or_no(!row.inactive))];
        facts.extend(rule_set.character_facts(names, row));
        rows.insert((Part::Character, row.id.clone()), Row { title: row.name.clone(), facts });
    }
    for row in &state.npcs {
        let mut facts = vec![("name", quoted(&row.name)), ("available", yes_or_no(row.available))];
        facts.extend(rule_set.npc_facts(row));
        let persona = row.persona.clone().unwrap_or_default();
        facts.extend([("notes", quoted(&row.notes)), ("description", quoted(&persona.description))]);
        facts.extend([("tags", list(&persona.tags)), ("secret tags", list(&persona.secret_tags))]);
        rows.insert((Part::Npc, row.id.clone()), Row { title: row.name.clone(), facts });
    }
    for (character, npc) in rule_set.pairs(state) {
        rows.extend(agenda.pair(character, npc).map(|row| ((Part::Pair, format!("{character} {npc}")), row)));
    }
    let matters = rule_set.matters(&Agenda { state, names: names.clone(), rule_set: *rule_set });
    rows.extend(matters.into_iter().map(|(key, row)| ((Part::Matter, key), row)));
    for row in &state.links {
        let title = format!("The link from {} to {}", names.npc(&row.npc), names.npc(&row.other));
        let facts = vec![("relation", quoted(&row.relation)), ("public", yes_or_no(row.public))];
        rows.insert((Part::Link, format!("{} {}", row.npc, row.other)), Row { title, facts });
    }
    // An answered one drops off the list in time, which is no news.
    for row in state.waiting_requests() {
        let title = format!("{}'s waiting request", names.character(&row.character));
        rows.insert(
            (Part::Request, row.id.clone()),
            Row { title, facts: vec![("kind", plain(row.kind())), ("text", quoted(&row.text))] },
        );
    }
    for row in &state.debts {
        let (debtor, creditor) = matters::parties(names, row);
        let facts = vec![("amount", unless_zero(row.amount)), ("favor", quoted(&row.favor))];
        rows.insert((Part::Debt, row.id.clone()), Row { title: format!("{debtor}'s debt to {creditor}"), facts });
    }
    for row in &state.disputes {
        let title = format!("The dispute of #{}", row.sequence);
        rows.insert((Part::Dispute, row.id.clone()), Row { title, facts: vec![("status", plain(row.status()))] });
    }
    rows
}

/// The rows that the other list lacks, or has otherwise.
fn differing<'a, T: Clone + PartialEq, K: Ord>(rows: &'a [T], others: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<T> {
    // Most changes are few and close together, so the like rows at both ends are passed over first.
    let start = rows.iter().zip(others).take_while(|(row, other)| row == other).count();
    let (rows, others) = (&rows[start..], &others[start..]);
    let end = rows.iter().rev().zip(others.iter().rev()).take_while(|(row, other)| row == other).count();
    let others: BTreeMap<K, &T> = others[..others.len() - end].iter().map(|other| (key(other), other)).collect();
    rows[..rows.len() - end].iter().filter(|row| others.get(&key(row)) != Some(row)).cloned().collect()
}

/// A state with only the rows that are worth putting into words.
fn narrowed(state: &State, other: &State) -> State {
    let mut disputes = differing(&state.disputes, &other.disputes, |row| &row.id);
    // One that the other state only leaves out is no change.
    let is_news = |row: &Dispute| row.opened_sequence.max(row.resolved_sequence) > other.sequence;
    let is_listed = |row: &Dispute| other.disputes.iter().any(|known| known.id == row.id);
    disputes.retain(|row| other.disputes_omitted == 0 || is_news(row) || is_listed(row));
    State {
        characters: differing(&state.characters, &other.characters, |row| &row.id),
        npcs: differing(&state.npcs, &other.npcs, |row| &row.id),
        relationships: differing(&state.relationships, &other.relationships, |row| (&row.character, &row.npc)),
        connections: differing(&state.connections, &other.connections, |row| (&row.character, &row.npc)),
        tasks: differing(&state.tasks, &other.tasks, |row| &row.id),
        inquiries: differing(&state.inquiries, &other.inquiries, |row| (row.session, &row.character, &row.npc)),
        disputes,
        calendar: state.calendar.clone(),
        attention: Vec::new(),
        links: differing(&state.links, &other.links, |row| (&row.npc, &row.other)),
        requests: differing(&state.requests, &other.requests, |row| &row.id),
        debts: differing(&state.debts, &other.debts, |row| &row.id),
        name: state.name.clone(),
        date: String::new(),
        next_page_token: String::new(),
        ..*state
    }
}

/// Both sides write their days in the later calendar, so that a new calendar is one change.
pub fn changes(before: &Agenda, after: &Agenda) -> Vec<String> {
    let before = &Agenda { names: before.names.dated_by(&after.names), ..*before };
    let [old, new] =
        [(before, after), (after, before)].map(|(one, other)| rows(one, &narrowed(one.state, other.state)));
    let was_cut =
        |(part, key): &Key| *part == Part::Matter && after.rule_set.may_be_cut(key, before.state, after.state);
    let change = |key: &Key| match (old.get(key), new.get(key)) {
        (Some(old), Some(new)) => changed_facts(old, new),
        (None, Some(new)) => Some(format!("{}: new, with {}.", new.title, new.summary())),
        (Some(old), None) => (!was_cut(key)).then(|| format!("{}: no longer on record.", old.title)),
        (None, None) => None,
    };
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
}

fn changed_facts(old: &Row, new: &Row) -> Option<String> {
    let shown = |value: &str| if value.is_empty() { "none".to_owned() } else { value.to_owned() };
    let differing = old.facts.iter().zip(&new.facts).filter(|(old, new)| old != new);
    let facts: Vec<String> =
        differing.map(|((name, old), (_, new))| format!("{name} {} → {}", shown(old), shown(new))).collect();
    (!facts.is_empty()).then(|| format!("{}: {}.", new.title, facts.join(", ").trim_start()))
}
