//! Hero points, and calling a contact into the field (P14 to P16).

use super::{
    Plan, Play, Scene,
    state::{Contact, FIELD_LEVEL},
};
use crate::{
    error::Result,
    game::{
        about,
        checks::{Modifier, Sum, against_dc, chance},
        die_id::Check,
    },
    id::{CharacterId, Pair},
    limits, pb, refusal, require,
};

pub fn adjust_hero_points(scene: Scene, command: &pb::AdjustHeroPoints) -> Result<Plan> {
    let id = CharacterId::parse(&command.character)?;
    let change = limits::number("change", command.change, limits::BONUS)?;
    let name = &scene.character(&id)?.name;
    let has = scene.table.own.hero_points(&id);
    require!(has.saturating_add(change) >= 0, HeroPoints, "{name} has {has} hero points, and can't go below 0");
    Ok(Plan::publish(pb::HeroPointsAdjusted { character: (&id).into(), change }))
}

pub fn declare(scene: Scene, command: &pb::DeclareActivation) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let Contact { character, npc, connection } = Contact::usable(scene, &pair, FIELD_LEVEL)?;
    let state = &scene.table.own;
    let who = &character.name;
    require!(
        !state.declared.contains_key(&pair.character),
        DeclarationWaiting,
        "{who} has called another contact; the GM resolves that first"
    );
    require!(
        connection.declared_in != scene.table.session,
        AlreadyUsed,
        "{} has been called this session; try again in the next",
        npc.name
    );
    require!(
        !state.in_field.contains_key(&pair.character),
        AlreadyInField,
        "{who} has a contact in the field; one is the limit for a session"
    );
    require!(
        state.hero_points(&pair.character) > 0,
        HeroPoints,
        "calling a contact takes a hero point, and {who} has none"
    );
    Ok(Plan::publish(about!(ActivationDeclared, pair)))
}

/// The waiting declaration, the character's bonus and the DC.
fn activation_check(scene: Scene, command: &pb::ResolveActivation) -> Result<(Pair, Sum, Sum)> {
    let id = CharacterId::parse(&command.character)?;
    let modifier = Modifier::parse(command.modifier, &command.modifier_reason)?;
    let character = scene.character(&id)?;
    let npc = scene.table.own.declared.get(&id).cloned();
    let npc = npc.ok_or_else(|| {
        refusal!(NoDeclaration, "{} has called nobody into the field; declare that first", character.name)
    })?;
    let bonus = Sum::of("Persuasion", character.sheet.persuasion(), "P16").situation(&modifier);
    let dc = Sum::of("base", 10, "P16").plus("challenge level", scene.npc(&npc)?.sheet.challenge_level(), "P16");
    Ok((Pair { character: id, npc }, bonus, dc))
}

pub fn odds(scene: Scene, command: &pb::ResolveActivation) -> Result<pb::GetOddsResponse> {
    let (_, bonus, dc) = activation_check(scene, command)?;
    require!(!command.unavailable, InvalidField, "nothing is rolled for a contact who can't come");
    Ok(pb::GetOddsResponse { chance: chance(&bonus, &dc), ..Default::default() })
}

pub fn resolve(scene: Scene, command: &pb::ResolveActivation) -> Result<Plan> {
    let (pair, bonus, dc) = activation_check(scene, command)?;
    if command.unavailable {
        return Ok(Plan::publish(about!(ActivationRefunded, pair)));
    }
    Ok(Plan::new(move |play| {
        let check = against_dc(
            bonus.with_die(play.roll("character", 20, &pair.character, "field assistance", Check::asked(&pair))),
            dc,
        );
        play.publish(about!(ActivationRolled, pair, total: check.total.clone(), passed: check.passed));
        play.confide(about!(CheckDetailed, pair, task: String::new(), check: Some(check)));
    }))
}

/// Gives back the hero point of each waiting declaration that matches (P15).
pub fn refund_declarations(play: &mut Play, matches: impl Fn(&Pair) -> bool) {
    for (character, npc) in play.game().table.own.declared.clone() {
        let pair = Pair { character, npc };
        if matches(&pair) {
            play.publish(about!(ActivationRefunded, pair));
        }
    }
}
