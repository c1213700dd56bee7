//! Asking a contact for information or a service (P12, P13, P17).

use super::{
    Plan, Scene,
    state::{Contact, INFORMATION_LEVEL, SERVICE_LEVEL},
    tables::field_of_knowledge,
};
use crate::{
    error::Result,
    game::{
        about,
        checks::{Sum, against_dc, chance},
        die_id::Check,
        spelling,
    },
    id::Pair,
    limits, pb, refusal, require,
};

pub const TRAINED_BONUS: i32 = 5;

/// The contact's bonus and the DC.
fn information_check(scene: Scene, command: &pb::RequestInformation) -> Result<(Pair, Sum, Sum)> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let skill = limits::required_name("skill", &command.skill)?;
    let dc =
        limits::optional("dc", command.dc, limits::BONUS)?.ok_or_else(|| refusal!(MissingField, "dc is required"))?;
    limits::text("question", &command.question)?;
    let Contact { character, npc, .. } = Contact::usable(scene, &pair, INFORMATION_LEVEL)?;
    let sheet = &npc.sheet;
    let field = field_of_knowledge(&skill);
    let (name, modifier) =
        sheet.knowledge.iter().find(|(name, _)| field_of_knowledge(name) == field).ok_or_else(|| {
            let known: Vec<&str> = sheet.knowledge.keys().map(String::as_str).collect();
            let has = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            refusal!(
                SkillMissing,
                "{} is not trained in {skill:?} (the sheet has {has}).{}",
                npc.name,
                spelling::suggestion(&skill, &known)
            )
        })?;
    let level = sheet.level.filter(|level| *level > 0).unwrap_or((character.level / 2).max(1));
    let bonus =
        Sum::of("trained", TRAINED_BONUS, "P12").plus("half level", level / 2, "P12").plus(name, *modifier, "P12");
    Ok((pair, bonus, Sum::of("DC", dc, "P12")))
}

pub fn odds(scene: Scene, command: &pb::RequestInformation) -> Result<pb::GetOddsResponse> {
    let (_, bonus, dc) = information_check(scene, command)?;
    Ok(pb::GetOddsResponse { chance: chance(&bonus, &dc), ..Default::default() })
}

pub fn request_information(scene: Scene, command: &pb::RequestInformation) -> Result<Plan> {
    let (pair, bonus, dc) = information_check(scene, command)?;
    let question = command.question.clone();
    Ok(Plan::new(move |play| {
        let face = play.roll("contact", 20, &pair.npc, "information", Check::asked(&pair));
        let check = against_dc(bonus.with_die(face), dc);
        play.publish(about!(InformationRequested, pair, question, face, answered: check.passed));
        play.confide(about!(CheckDetailed, pair, task: String::new(), check: Some(check)));
    }))
}

pub fn request_service(scene: Scene, command: &pb::RequestService) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let asked = limits::required_name("type", &command.r#type)?;
    let description = limits::required_text("description", &command.description)?;
    let Contact { npc, connection, .. } = Contact::usable(scene, &pair, SERVICE_LEVEL)?;
    let found = spelling::find(&asked, connection.types.iter().map(String::as_str)).ok_or_else(|| {
        let has = if connection.types.is_empty() { "none yet".to_owned() } else { connection.types.join(", ") };
        refusal!(TypeMissing, "{} is not a {asked} contact; their types are: {has}", npc.name)
    })?;
    Ok(Plan::publish(about!(ServiceRequested, pair, r#type: found.into(), description)))
}

pub fn mark_delivered(scene: Scene, command: &pb::MarkDelivered) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let session = limits::number("session", command.session, 1..=i32::MAX)?;
    let answer = limits::text("answer", &command.answer)?;
    let (character, npc) = scene.pair(&pair)?;
    let (state, key) = (&scene.table.own, (session, pair.clone()));
    let inquiry = state.inquiries.get(&key);
    require!(
        inquiry.is_some() || state.settled.has(&key),
        NoInquiry,
        "{} asked {} for nothing in session {session}; the state lists what is open",
        character.name,
        npc.name
    );
    let is_open = inquiry.is_some_and(|inquiry| !inquiry.delivered);
    require!(is_open, AlreadyDelivered, "{} has delivered that already", npc.name);
    let text = limits::text("gmText", &command.gm_text)?;
    Ok(Plan::new(move |play| {
        play.publish(about!(InquiryDelivered, pair, session, answer));
        if !text.trim().is_empty() {
            play.confide(about!(NoteAdded, pair, task: String::new(), text));
        }
    }))
}
