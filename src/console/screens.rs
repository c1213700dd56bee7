//! What a rule set adds to the screens that all of them share.

use maud::{Markup, html};

use super::{page::Page, parts::opens, pickers::Picker};
use crate::{
    error::Result,
    game::spec::{CommandSpec, Situation},
    pb,
    wording::Agenda,
};

/// Which open matters a screen is about.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Given a character and an NPC.
    pub includes: &'a dyn Fn(&str, &str) -> bool,
    /// A main card says so when it is empty, rather than taking no room.
    pub says_if_none: bool,
}

impl Scope<'_> {
    pub fn if_none(self, text: &str) -> &str {
        if self.says_if_none { text } else { "" }
    }
}

#[expect(unused_variables, reason = "the names tell an implementer what is given")]
pub trait Screens: Sync {
    fn grid_title(&self) -> &'static str;

    fn chart_title(&self) -> &'static str;

    /// The cards of what is open or due.
    fn matters(&self, page: &Page, agenda: &Agenda, scope: Scope) -> Markup;

    /// Cards at the foot of Tonight.
    fn tonight_cards(&self, page: &Page, agenda: &Agenda) -> Markup {
        html! {}
    }

    /// The options and physical dice of an advance of the clock.
    fn advance_options(&self, page: &Page, agenda: &Agenda) -> Option<Markup> {
        None
    }

    /// The GM's buttons at the head of Contacts.
    fn contacts_buttons(&self, page: &Page) -> Markup;

    /// Cards below the grid.
    fn contacts_cards(&self, page: &Page, agenda: &Agenda) -> Markup {
        html! {}
    }

    fn character_buttons(&self, page: &Page, character: &pb::Character) -> Markup {
        html! {}
    }

    /// A few words on an NPC, after their types.
    fn npc_notes(&self, npc: &pb::Npc) -> Vec<String>;

    /// The button for a command that suits a pair, where [`plain_button`] would not do.
    fn pair_button(&self, page: &Page, command: &CommandSpec, pair: Situation) -> Markup;

    /// The body of Ask, or `None` while nobody has an active contact.
    fn ask(&self, page: &Page) -> Result<Option<Markup>>;
}

/// Opens the command's form for the pair.
pub fn plain_button(page: &Page, command: &CommandSpec, pair: Situation) -> Markup {
    opens(page, command.title, command.name, &[("character", pair.character), ("npc", pair.npc)])
}

/// A button for each command of the table that suits the pair, and that this caller may send.
pub fn pair_buttons(page: &Page, screens: &dyn Screens, character: &str, npc: &str) -> Markup {
    let pair = page.situation(character, npc);
    // The GM needs nobody's leave.
    let is_of_use = |command: &&CommandSpec| command.name != pb::MakeRequest::JSON_NAME || !page.caller.is_gm();
    html! { @for command in page.options(pair, None).into_iter().filter(is_of_use) { (screens.pair_button(page, command, pair)) } }
}

/// A choice of who asks whom, among the pairs that a command suits, or `None` if there is no such pair.
pub fn pair_select(page: &Page, command: &CommandSpec) -> Option<Markup> {
    let picker = Picker { of: command.name, nobody: None, chosen: page.query.text("pair") };
    picker.field(page, "pair", "Who asks whom").map(|field| html! { div.wide { (field) } })
}
