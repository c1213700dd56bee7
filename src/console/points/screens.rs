//! The cards and buttons of Contact Points.

use maud::{Markup, html};

use super::{Part, ask};
use crate::{
    console::{
        page::Page,
        parts::{opens, rows},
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
        let calls =
            state.characters.iter().filter(|row| (scope.includes)(&row.id, &row.declared_npc)).filter_map(|row| {
                let sentence = words::call(agenda, row)?;
                Some((
                    html! { (sentence) },
                    html! { @if is_gm { (opens(page, "Resolve", "resolveActivation", &[("character", &row.id)])) } },
                ))
            });
        let offers =
            state.connections.iter().filter(|row| (scope.includes)(&row.character, &row.npc)).filter_map(|row| {
                let sentence = words::offer(agenda, row)?;
                let buy = opens(page, "Buy", "acquireContact", &[("character", &row.character), ("npc", &row.npc)]);
                Some((html! { (sentence) }, html! { @if page.acts_for(&row.character) { (buy) } }))
            });
        let open = state.inquiries.iter().filter(|row| !row.delivered && (scope.includes)(&row.character, &row.npc));
        let inquiries = open.map(|row| {
            let given = [("character", &*row.character), ("npc", &row.npc), ("session", &row.session.to_string())];
            (
                html! { (words::inquiry(agenda, row)) },
                html! { @if is_gm { (opens(page, "Mark delivered", "markDelivered", &given)) } },
            )
        });
        html! {
            (rows("calls", "Waiting for the GM", "", calls))
            (rows("offers", "Offers", scope.if_none("Nobody is on offer."), offers))
            (rows("inquiries", "Open inquiries", scope.if_none("No answer or service is awaited."), inquiries))
        }
    }

    fn contacts_buttons(&self, page: &Page) -> Markup {
        html! {
            (opens(page, "Roll up an NPC", "generateNpc", &[]))
            @if page.has_pairs() { (opens(page, "Record an encounter", "recordEncounter", &ENCOUNTER)) }
        }
    }

    fn contacts_cards(&self, agenda: &Agenda) -> Markup {
        let offers =
            agenda.state.connections.iter().filter_map(|row| Some((html! { (words::offer(agenda, row)?) }, html! {})));
        rows("offers", "Offers", "", offers)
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

    fn ask(&self, page: &Page, agenda: &Agenda) -> Result<Option<Markup>> {
        ask::forms(page, agenda)
    }
}
