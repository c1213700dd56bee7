//! Connections, offers and inquiries in sentences, from a state alone.

use super::{
    stakes,
    state::LEVEL_NAMES,
    story::{prices, reach},
    view::{connection, connections_of},
};
use crate::{
    limits::RECENT_ROWS,
    pb::{self, ConnectionStatus as Status},
    wording::{
        Agenda, Brief, Names, StateWording,
        agenda::Term,
        facts::{Fact, Row, quoted, sheet, unless_zero, yes},
        phrases::{count, plain},
    },
};

pub fn offer(agenda: &Agenda, row: &pb::Connection) -> Option<String> {
    (row.status() == Status::Offered).then(|| {
        let who = agenda.names.character(&row.character);
        let whom = agenda.names.npc(&row.npc);
        let reach = reach(&row.types, row.influence);
        let prices = prices(&row.prices);
        format!("{whom} to {who} ({reach}): {prices}. It lapses after session {}.", row.lapses_after_session)
    })
}

pub fn inquiry(agenda: &Agenda, row: &pb::Inquiry) -> String {
    let kind = match (row.r#type.as_str(), row.answered) {
        ("", true) => "knows the answer",
        ("", false) => "does not know",
        (service, _) => service,
    };
    let who = agenda.names.character(&row.character);
    format!("{who} asked {} in session {} ({kind}): {}", agenda.names.npc(&row.npc), row.session, row.request)
}

pub fn call(agenda: &Agenda, row: &pb::Character) -> Option<String> {
    (!row.declared_npc.is_empty())
        .then(|| format!("{} has called {} into the field.", row.name, agenda.names.npc(&row.declared_npc)))
}

fn use_left(row: &pb::Connection) -> &'static str {
    if row.in_field {
        "in the field"
    } else if row.used_this_session {
        "used this session"
    } else if row.usable {
        "1 use left"
    } else {
        ""
    }
}

pub struct Wording;

impl StateWording for Wording {
    fn pairs<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, &'a str)> {
        state.connections.iter().map(|row| (&*row.character, &*row.npc)).collect()
    }

    fn pairs_of<'a>(&self, state: &'a pb::State, character: &str) -> Vec<(&'a str, &'a str)> {
        connections_of(state, character).map(|row| (&*row.character, &*row.npc)).collect()
    }

    fn pair_brief(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Brief> {
        let row = connection(agenda.state, character, npc)?;
        let brief = |what: &str, note: &str| Brief { what: what.into(), note: note.into(), ..Brief::default() };
        Some(match row.status() {
            Status::Active => {
                Brief { standing: Some(row.level), ..brief(&format!("level {}", row.level), use_left(row)) }
            }
            Status::Offered => {
                let cheapest = row.prices.first().map(|price| format!("from {}", count(price.cost, "point")));
                brief("on offer", &cheapest.unwrap_or_default())
            }
            Status::Blocked => brief("blocked", &row.story_feat),
            status => brief(&plain(status), ""),
        })
    }

    fn pair_facts(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Vec<Fact>> {
        let row = connection(agenda.state, character, npc)?;
        let has_reach = !row.types.is_empty() || row.influence != 0;
        Some(vec![
            ("status", plain(row.status())),
            ("level", unless_zero(row.level)),
            ("reach", if has_reach { format!("({})", reach(&row.types, row.influence)) } else { String::new() }),
            ("disposition", plain(row.disposition())),
            ("price", prices(&row.prices)),
            ("close relative", yes(row.relative)),
            ("used this session", yes(row.used_this_session)),
            ("in the field", yes(row.in_field)),
        ])
    }

    fn character_facts(&self, names: &Names, row: &pb::Character) -> Vec<Fact> {
        vec![
            ("contact points", unless_zero(row.contact_points)),
            ("hero points", unless_zero(row.hero_points)),
            ("calling", names.npc(&row.declared_npc).to_owned()),
            ("story feats resolved", row.resolved_story_feats.join(", ")),
            ("sheet", sheet(&row.points_sheet)),
        ]
    }

    /// The table knows an NPC's types only from its own connections.
    fn terms<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, Term<'a>)> {
        let of_npc = |row: &'a pb::Npc| {
            let skills = row
                .points_sheet
                .iter()
                .flat_map(|sheet| &sheet.knowledge)
                .map(|(name, bonus)| Term::skill(name, *bonus));
            let kinds = row.types.iter().chain([&row.species, &row.service_branch]).map(|name| Term::kind(name));
            skills.chain(kinds).map(|term| (&*row.id, term))
        };
        let of_connection = |row: &'a pb::Connection| row.types.iter().map(|name| (&*row.npc, Term::kind(name)));
        state.npcs.iter().flat_map(of_npc).chain(state.connections.iter().flat_map(of_connection)).collect()
    }

    fn reach(&self, agenda: &Agenda, character: &str, npc: &str) -> (i32, String) {
        let row = connection(agenda.state, character, npc).filter(|row| row.status() == Status::Active);
        let most = row.and_then(|row| LEVEL_NAMES.get(row.level as usize - 1));
        (0, most.map(|most| format!("up to {}", most.to_lowercase())).unwrap_or_default())
    }

    fn character_brief(&self, row: &pb::Character) -> Vec<String> {
        vec![count(row.contact_points, "contact point"), count(row.hero_points, "hero point")]
    }

    fn npc_facts(&self, row: &pb::Npc) -> Vec<Fact> {
        vec![("species", row.species.clone()), ("sheet", sheet(&row.points_sheet))]
    }

    fn stakes(&self, agenda: &Agenda, command: &pb::command::Kind) -> Option<Vec<String>> {
        stakes::of(agenda, command)
    }

    fn matters(&self, agenda: &Agenda) -> Vec<(String, Row)> {
        let matter = |row: &pb::Inquiry| {
            let title = format!("{}, session {}", agenda.names.pair(&row.character, &row.npc), row.session);
            let facts = vec![
                ("asked", quoted(&row.request)),
                ("answered", yes(row.answered)),
                ("delivered", yes(row.delivered)),
            ];
            (format!("{:010} {} {}", row.session, row.character, row.npc), Row { title, facts })
        };
        agenda.state.inquiries.iter().map(matter).collect()
    }

    fn may_be_cut(&self, _: &str, _: &pb::State, after: &pb::State) -> bool {
        after.inquiries.len() >= RECENT_ROWS
    }
}
