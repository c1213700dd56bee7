//! The physical dice of a form, from its command's row in the table.

use maud::{Markup, html};

use super::{clip::short, form_data::FormData, page::Page, pickers::MOST_TICKS};
use crate::{
    access::PLAYERS_ROLL,
    error::Result,
    exchange::cells::items,
    game::spec::{CommandSpec, NamedFor},
    pb,
};

/// Left empty, the server rolls.
pub fn field(roll: &str, label: &str) -> Markup {
    html! { label.field { span { (label) } input name={ "die." (roll) } inputmode="numeric" placeholder="server rolls" autocomplete="off"; } }
}

/// A field for each die that this caller may enter, if there is any.
pub fn fields(page: &Page, command: &CommandSpec, task: &str) -> Option<Markup> {
    let players_enter_dice = page.state.house_rules.unwrap_or_default().players_enter_dice();
    let may_enter =
        |roll: &str| page.caller.is_gm() || (players_enter_dice && command.is_for_players && roll == PLAYERS_ROLL);
    let dice: Vec<_> = command.dice.iter().filter(|die| may_enter(die.name)).collect();
    (!dice.is_empty()).then(|| {
        html! {
            @for die in dice {
                @match die.named_for {
                    NamedFor::Nothing => (field(die.name, die.label)),
                    NamedFor::Task => (field(&die.name_for(task), die.label)),
                    NamedFor::Helper => {
                        @for row in page.state.characters.iter().take(MOST_TICKS) { (field(&die.name_for(&row.id), &format!("{}'s {}", short(&row.name), die.label))) }
                    }
                }
            }
        }
    })
}

/// The dice that a form sent, without those of anyone who is not aiding.
pub fn posted(posted: &FormData) -> Result<Vec<pb::TableDice>> {
    let mut dice = posted.dice()?;
    dice.retain(|die| {
        die.roll.strip_prefix("aid/").is_none_or(|helper| posted.all("aid").flat_map(items).any(|aids| aids == helper))
    });
    Ok(dice)
}
