//! The physical dice of a form, from its command's row in the table.

use maud::{Markup, html};

use super::{clip::short, form_data::FormData, page::Page, pickers::MOST_TICKS};
use crate::{
    access::PLAYERS_ROLL,
    error::Result,
    exchange::cells::items,
    game::spec::{CommandSpec, NamedFor},
    pb, require,
};

/// Left empty, the server rolls.
pub fn field(roll: &str, label: &str) -> Markup {
    html! { label.field { span { (label) } input name={ "die." (roll) } inputmode="numeric" placeholder="server rolls" autocomplete="off"; } }
}

/// As [`field`], with a few words below it.
pub fn noted(roll: &str, label: &str, note: &str) -> Markup {
    html! { div.field { (field(roll, label)) small { (short(note)) } } }
}

/// A field for each die that this caller may enter, if there is any.
pub fn fields(page: &Page, command: &CommandSpec, task: &str) -> Option<Markup> {
    let players_enter_dice = page.state.house_rules.unwrap_or_default().players_enter_dice();
    let may_enter =
        |roll: &str| page.caller.is_gm() || (players_enter_dice && command.is_for_players && roll == PLAYERS_ROLL);
    let dice: Vec<_> = command.dice.iter().filter(|die| may_enter(die.name)).collect();
    let names = page.names();
    let helpers = || page.state.characters.iter().filter(|row| !row.inactive);
    (!dice.is_empty()).then(|| {
        html! {
            @for die in dice {
                @match die.named_for {
                    NamedFor::Nothing => (field(die.name, die.label)),
                    // Only an advance rolls for a pair, and it has no form of this kind.
                    NamedFor::Pair => {},
                    NamedFor::Task => (field(&die.name_for(task), die.label)),
                    NamedFor::Helper => {
                        @for row in helpers().take(MOST_TICKS) { (field(&die.name_for(&row.id), &format!("{}'s {}", short(names.character(&row.id)), die.label))) }
                        @if helpers().count() > MOST_TICKS { p.muted.wide { "The server rolls for any other helper." } }
                    }
                }
            }
        }
    })
}

/// The dice that a form sent.
pub fn posted(page: &Page, posted: &FormData) -> Result<Vec<pb::TableDice>> {
    let dice = posted.dice()?;
    for helper in dice.iter().filter_map(|die| die.roll.strip_prefix("aid/")) {
        let aids = posted.all("aid").flat_map(items).any(|aids| aids == helper);
        require!(aids, InvalidDice, "{} has a die, but is not ticked as aiding", page.names().character(helper));
    }
    Ok(dice)
}
