//! The cards and buttons of Contact Points.

use maud::{Markup, html};

use super::{Part, ask};
use crate::{
    console::{
        clip::brief,
        listing::listing,
        page::Page,
        parts::opens,
        screens::{Scope, Screens, plain_button},
    },
    error::Result,
    game::spec::{CommandSpec, Situation},
    pb,
    rulesets::points::{agenda as words, connection},
    wording::Agenda,
};

/// Where the form of an encounter starts: the usual kind, which makes a potential contact.
const ENCOUNTER: [(&str, &str); 2] = [("contributed", "true"), ("disposition", "DISPOSITION_FRIENDLY")];

fn offers(state: &pb::State) -> impl Iterator<Item = &pb::Connection> {
    state.connections.iter().filter(|row| row.status() == pb::ConnectionStatus::Offered)
}

fn offer(agenda: &Agenda, row: &pb::Connection) -> Markup {
    html! { (brief(&words::offer(agenda, row).unwrap_or_default())) }
}

impl Screens for Part {
    fn grid_title(&self) -> &'static str {
        "Connections"
    }

    fn chart_title(&self) -> &'static str {
        "Depth over time"
    }

    fn matters(&self, page: &Page, agenda: &Agenda, scope: Scope) -> Markup {
        let state = &page.state;
        let is_gm = page.is_running();
        let calling = state
            .characters
            .iter()
            .filter(|row| !row.declared_npc.is_empty() && (scope.includes)(&row.id, &row.declared_npc));
        let call = |row: &&pb::Character| {
            (
                html! { (words::call(agenda, row).unwrap_or_default()) },
                html! { @if is_gm { (opens(page, "Resolve", "resolveActivation", &[("character", &row.id)])) } },
            )
        };
        let offered = offers(state).filter(|row| (scope.includes)(&row.character, &row.npc));
        let to_buy = |row: &&pb::Connection| {
            let buy = opens(page, "Buy", "acquireContact", &[("character", &row.character), ("npc", &row.npc)]);
            (offer(agenda, row), html! { @if page.acts_for(&row.character) { (buy) } })
        };
        let open = state.inquiries.iter().filter(|row| !row.delivered && (scope.includes)(&row.character, &row.npc));
        let inquiry = |row: &&pb::Inquiry| {
            let given = [("character", &*row.character), ("npc", &row.npc), ("session", &row.session.to_string())];
            (
                html! { (brief(&words::inquiry(agenda, row))) },
                html! { @if is_gm { (opens(page, "Mark delivered", "markDelivered", &given)) } },
            )
        };
        html! {
            (listing(page, "calls", "Waiting for the GM").of(calling, call))
            (listing(page, "offers", "Offers").or_say(scope.if_none("Nobody is on offer.")).of(offered, to_buy))
            (listing(page, "inquiries", "Open inquiries").or_say(scope.if_none("No answer or service is awaited.")).of(open, inquiry))
        }
    }

    fn contacts_buttons(&self, page: &Page) -> Markup {
        html! {
            (opens(page, "Roll up an NPC", "generateNpc", &[]))
            @if page.has_pairs() { (opens(page, "Record an encounter", "recordEncounter", &ENCOUNTER)) }
        }
    }

    fn contacts_cards(&self, page: &Page, agenda: &Agenda) -> Markup {
        listing(page, "offers", "Offers").of(offers(agenda.state), |row| (offer(agenda, row), html! {}))
    }

    fn character_buttons(&self, page: &Page, character: &pb::Character) -> Markup {
        opens(page, "Hero points", "adjustHeroPoints", &[("character", &character.id), ("change", "1")])
    }

    fn npc_notes(&self, npc: &pb::Npc) -> Vec<String> {
        vec![npc.species.clone(), npc.service_branch.clone()]
    }

    fn pair_button(&self, page: &Page, command: &CommandSpec, pair: Situation) -> Markup {
        let Situation { state, character, npc, .. } = pair;
        let row = connection(state, character, npc).cloned().unwrap_or_default();
        let both = [("character", character), ("npc", npc)];
        let labelled = |label| opens(page, label, command.name, &both);
        match command.name {
            "requestService" => {
                let first_type = ("type", row.types.first().map_or("", String::as_str));
                opens(page, "Ask for a service", command.name, &[both[0], both[1], first_type])
            }
            "deepenContact" => labelled("Deepen"),
            "requestInformation" => labelled("Ask for information"),
            "recordEncounter" => opens(page, "Record an encounter", command.name, &[both, ENCOUNTER].concat()),
            "resolveStoryFeat" => {
                opens(page, "Resolve the story feat", command.name, &[both[0], ("storyFeat", &row.story_feat)])
            }
            "reviseContact" => labelled("Revise"),
            "retireContact" => labelled("Retire"),
            "grantBackstoryContact" => labelled("Grant from the backstory"),
            "grantConnection" => labelled("Enter from earlier days"),
            // The card of offers has it.
            "acquireContact" => html! {},
            _ => plain_button(page, command, pair),
        }
    }

    fn ask(&self, page: &Page) -> Result<Option<Markup>> {
        ask::forms(page)
    }
}
