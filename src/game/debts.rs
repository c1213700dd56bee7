//! Fees and favors that are owed, either way (R34).

use super::{Plan, Rules, Scene, about};
use crate::{
    error::{Error, Result},
    id::{self, Pair},
    limits, pb, refusal, require,
};

pub fn record<R: Rules>(scene: Scene<R>, command: &pb::RecordDebt) -> Result<Plan<R>> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    id::check("debt", &command.debt)?;
    let debt = pb::Debt {
        id: command.debt.clone(),
        character: command.character.clone(),
        npc: command.npc.clone(),
        owed_by_npc: command.owed_by_npc,
        amount: limits::number("amount", command.amount, limits::GOLD)?,
        favor: limits::short_text("favor", command.favor.trim())?,
        reason: limits::short_text("reason", &command.reason)?,
        day: scene.table.day,
    };
    require!(debt.amount > 0 || !debt.favor.is_empty(), MissingField, "amount or favor is required");
    require!(
        debt.amount == 0 || debt.favor.is_empty(),
        InvalidField,
        "money and a favor are repaid apart; record two debts"
    );
    scene.pair(&pair)?;
    require!(
        !scene.table.debts.open.contains_key(&debt.id),
        IdTaken,
        "the debt id {:?} is taken; pick another",
        debt.id
    );
    let warnings = scene.warning_if_unmet(&pair.npc);
    let plan = Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(about!(DebtRecorded, pair, debt: Some(debt)));
    });
    Ok(plan.warning_of(Vec::from_iter(warnings)))
}

pub fn repay<R: Rules>(scene: Scene<R>, command: &pb::RepayDebt) -> Result<Plan<R>> {
    id::check("debt", &command.debt)?;
    limits::optional("amount", command.amount, 1..=*limits::GOLD.end())?;
    let debt = scene.table.debts.open.get(&command.debt);
    let debt = debt
        .ok_or_else(|| refusal!(NothingOwed, "nothing is owed under {:?}; the state lists the debts", command.debt))?;
    if debt.amount == 0 && command.amount.is_some() {
        return Err(refusal!(InvalidField, "a favor is repaid whole; leave the amount out").as_things_stand());
    }
    let amount = limits::optional("amount", command.amount, 1..=debt.amount)
        .map_err(Error::as_things_stand)?
        .unwrap_or(debt.amount);
    let (character, npc) = (debt.character.clone(), debt.npc.clone());
    Ok(Plan::publish(pb::DebtRepaid { character, npc, debt: Some(pb::Debt::clone(debt)), amount }))
}
