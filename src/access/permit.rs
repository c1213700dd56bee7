//! Which commands a player may send, and running a command through the gate.

use super::{Caller, Pass, view::seal};
use crate::{
    error::Result,
    ledger::Order,
    pb::{self, command::Kind},
    refusal, require,
    rules::Table,
};

/// The fields of a player's commands that only the GM may fill, so that a player's form can leave them out.
pub const GM_ONLY_FIELDS: [&str; 6] = ["modifier", "modifierReason", "takeTen", "speaker", "aid", "relative"];

impl Pass {
    pub async fn execute(&self, request: pb::ExecuteRequest) -> Result<pb::ExecuteResponse> {
        let mut order = Box::new(Order::new(request, self.caller.author())?);
        if self.caller.is_gm() {
            return self.opened()?.execute(order).await;
        }
        check_players_command(&self.caller, &order)?;
        let caller = self.caller.clone();
        order.guard = Some(Box::new(move |table, order| check_players_order(&caller, table, order)));
        let mut answer = self.opened()?.execute(order).await?;
        answer.events.iter_mut().filter(|event| event.secret).for_each(seal);
        Ok(answer)
    }
}

/// What can be told from the command alone.
fn check_players_command(caller: &Caller, order: &Order) -> Result {
    let gm_only: &[(&str, bool)] = match &order.command {
        Kind::Negotiate(c) => &[
            ("modifier", c.modifier != 0),
            ("modifierReason", !c.modifier_reason.is_empty()),
            ("takeTen", c.take_ten),
            ("speaker", !c.speaker.is_empty()),
            ("aid", !c.aid.is_empty()),
        ],
        Kind::AcquireContact(c) => &[("relative", c.relative), ("a second type", c.types.len() > 1)],
        Kind::OpenDispute(_) | Kind::DeepenContact(_) | Kind::RequestService(_) | Kind::DeclareActivation(_) => &[],
        other => return Err(refusal!(NotAllowed, "{} is the GM's command; ask them", other.name())),
    };
    if let Some((field, _)) = gm_only.iter().find(|(_, is_sent)| *is_sent) {
        return Err(refusal!(NotAllowed, "{field} is the GM's to send; leave it out, or ask them"));
    }
    let others_die = order.table_dice.iter().any(|die| die.roll != "character");
    require!(!others_die, NotAllowed, "a player enters only their own die, the roll \"character\"");
    check_own(caller, order.command.subjects().character)
}

/// What depends on the game.
fn check_players_order(caller: &Caller, table: &Table, order: &Order) -> Result {
    let may_enter_dice = order.table_dice.is_empty() || table.house_rules.0.players_enter_dice();
    require!(
        may_enter_dice,
        NotAllowed,
        "the server rolls for players, unless the GM sets the house rule playersEnterDice"
    );
    table.trust.tasks.get(order.command.subjects().task).map_or(Ok(()), |task| check_own(caller, &task.pair.character))
}

fn check_own(caller: &Caller, character: &str) -> Result {
    let own =
        if caller.token.characters.is_empty() { "no character".to_owned() } else { caller.token.characters.join(", ") };
    require!(character.is_empty() || caller.plays(character), NotAllowed, "this token acts only for {own}");
    Ok(())
}
