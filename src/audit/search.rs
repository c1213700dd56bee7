//! Finding NPCs and notes by any words about them. It looks only at what the caller may see.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    access::View,
    error::Result,
    limits,
    paging::Cursor,
    pb, require, rulesets,
    rulesets::GameView,
    wording::{Agenda, agenda::Term, matters, phrases::clipped},
};

const MOST_WORDS: usize = 12;
const MOST_MATCHES: usize = 6;
const MOST_KNOWN_BY: usize = 20;
const EXCERPT_CHARS: usize = 160;
/// So that "forger" finds Forgery, where nothing has the whole word.
const ENDINGS: [&str; 7] = ["ery", "ers", "ing", "er", "es", "s", "e"];

/// An NPC, or a note that is about none, with all that can be found of it.
struct Entry<'a> {
    npc: &'a str,
    title: String,
    terms: Vec<Term<'a>>,
}

fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { deunicode::deunicode(text).to_ascii_lowercase() }
}

fn stem(word: &str) -> String {
    ENDINGS
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 4))
        .unwrap_or(word)
        .to_owned()
}

/// The part of a long text that has the word, from the start of a word a little before it.
fn excerpt(text: &str, word: &str) -> String {
    if text.chars().nth(EXCERPT_CHARS).is_none() {
        return text.into();
    }
    let words: Vec<&str> = text.split_whitespace().collect();
    let first = words.iter().position(|own| folded(own).contains(word)).unwrap_or(0).saturating_sub(6);
    format!("{}{}", if first > 0 { "…" } else { "" }, clipped(&words[first..].join(" "), EXCERPT_CHARS))
}

fn entries<'a>(agenda: &Agenda<'a>, game: GameView<'a>) -> Vec<Entry<'a>> {
    let state = agenda.state;
    let mut own_terms: BTreeMap<&str, Vec<Term>> = BTreeMap::new();
    agenda.rule_set.terms(state).into_iter().for_each(|(npc, term)| own_terms.entry(npc).or_default().push(term));
    for link in &state.links {
        let text = matters::link(&agenda.names, &link.npc, &link.relation, &link.other);
        own_terms.entry(&link.npc).or_default().push(Term { what: "link", text: text.into(), weight: 0 });
    }
    let mut of_days = Vec::new();
    for (npc, note) in game.notes() {
        let term = Term::new("note", &note.text, 0);
        match npc {
            "" => of_days.push(Entry { npc, title: agenda.names.date(note.day), terms: vec![term] }),
            _ => own_terms.entry(npc).or_default().push(term),
        }
    }
    let entry = |row: &'a pb::Npc| {
        let mut terms = vec![Term::new("name", &row.name, 3_000), Term::new("notes", &row.notes, 0)];
        if let Some(persona) = &row.persona {
            terms.push(Term::new("description", &persona.description, 1));
            terms.extend(persona.tags.iter().chain(&persona.secret_tags).map(|tag| Term::new("tag", tag, 2)));
        }
        terms.extend(own_terms.remove(&*row.id).unwrap_or_default());
        Entry { npc: &row.id, title: row.name.clone(), terms }
    };
    state.npcs.iter().map(entry).chain(of_days.into_iter().rev()).collect()
}

/// The weight of the best match, and the matches in words. `None` unless every word is found.
fn matches(entry: &Entry, words: &[String]) -> Option<(i32, Vec<String>)> {
    let mut is_found = vec![false; words.len()];
    let mut found = Vec::new();
    for term in &entry.terms {
        let text = &term.text;
        let plain = folded(text);
        is_found.iter_mut().zip(words).for_each(|(is_found, word)| *is_found |= plain.contains(word));
        found.extend(words.iter().find(|word| plain.contains(*word)).map(|word| (term.weight, term.what, text, word)));
    }
    found.sort_by_key(|(weight, ..)| Reverse(*weight));
    let best = found.first().filter(|_| !is_found.contains(&false))?.0;
    let mut told: Vec<String> = found
        .iter()
        .take(MOST_MATCHES)
        .map(|(_, what, text, word)| format!("{what}: {}", excerpt(text, word)))
        .collect();
    told.dedup();
    Some((best, told))
}

pub fn search(view: &View, request: &pb::SearchRequest) -> Result<pb::SearchResponse> {
    let typed = folded(&limits::required_name("text", &request.text)?);
    let words: Vec<String> = typed
        .split_whitespace()
        .map(|word| word.trim_matches([',', '?', '"']))
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect();
    require!((1..=MOST_WORDS).contains(&words.len()), InvalidField, "text must have 1 to {MOST_WORDS} words");
    let size = limits::page_size(request.page_size)?;
    let from = Cursor::parse(&request.page_token)?.unwrap_or(Cursor { sequence: request.as_of_sequence, skip: 0 });
    let point = view.commit_end(from.sequence)?;
    let state = view.state(point)?;
    let agenda = rulesets::agenda(&state)?;
    view.with_game_at(point, |game| {
        let entries = entries(&agenda, game);
        let find = |words: &[String]| -> Vec<_> {
            entries.iter().filter_map(|entry| Some((entry, matches(entry, words)?))).collect()
        };
        let mut found = find(&words);
        let stems: Vec<String> = words.iter().map(|word| stem(word)).collect();
        if found.is_empty() && stems != words {
            found = find(&stems);
        }
        found.sort_by_key(|(_, (weight, _))| Reverse(*weight));

        let mut known: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        agenda
            .rule_set
            .pairs(&state)
            .into_iter()
            .for_each(|(character, npc)| known.entry(npc).or_default().push(character));
        let mut page = pb::SearchResponse { total: found.len() as i32, ..Default::default() };
        let mut room = super::pages::room(view);
        for (skip, (entry, (_, matches))) in found.into_iter().enumerate().skip(from.skip) {
            let hit = hit(&agenda, entry, matches, known.get(entry.npc).map_or(&[], Vec::as_slice));
            if page.hits.len() == size || !room.takes(&hit) {
                page.next_page_token = Cursor { sequence: point, skip }.token();
                break;
            }
            page.hits.push(hit);
        }
        page
    })
}

fn hit(agenda: &Agenda, entry: &Entry, matches: Vec<String>, characters: &[&str]) -> pb::SearchHit {
    let mut known_by: Vec<pb::KnownBy> =
        characters.iter().filter_map(|character| agenda.known_by(character, entry.npc)).collect();
    known_by.sort_by_key(|row| Reverse(row.standing));
    let known_by_omitted = known_by.len().saturating_sub(MOST_KNOWN_BY) as i32;
    known_by.truncate(MOST_KNOWN_BY);
    pb::SearchHit { npc: entry.npc.into(), title: entry.title.clone(), matches, known_by, known_by_omitted }
}
