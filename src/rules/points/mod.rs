//! Contact Points. `docs/rules-points.md` carries the rule numbers that are cited here.

mod acquiring;
mod earning;
mod evolve;
mod field;
mod generating;
mod inquiries;
mod offers;
mod state;
pub mod tables;
mod view;

pub use earning::{award_past_levels, character_slips, level_gained};
pub use evolve::evolve;
pub use field::refund_declarations;
pub use offers::{lapse_session_offers, reprice_offers};
pub use state::State;
pub use tables::npc_slips;
pub use view::{fill_gm_view, fill_table_view, inquiry_row};

use super::{Plan, Scene, sum::chance};
use crate::{
    error::Result,
    pb::{GetOddsResponse, command::Kind},
};

/// Checks a command of this rule set, or gives `None` for any other.
pub fn check(scene: Scene, command: &Kind) -> Option<Result<Plan>> {
    Some(match command {
        Kind::RecordEncounter(c) => offers::record_encounter(scene, c),
        Kind::ResolveStoryFeat(c) => offers::resolve_story_feat(scene, c),
        Kind::AcquireContact(c) => acquiring::acquire(scene, c),
        Kind::GrantBackstoryContact(c) => acquiring::grant_backstory(scene, c),
        Kind::GrantConnection(c) => acquiring::grant(scene, c),
        Kind::DeepenContact(c) => acquiring::deepen(scene, c),
        Kind::ReviseContact(c) => acquiring::revise(scene, c),
        Kind::RetireContact(c) => acquiring::retire(scene, c),
        Kind::RequestInformation(c) => inquiries::request_information(scene, c),
        Kind::RequestService(c) => inquiries::request_service(scene, c),
        Kind::MarkDelivered(c) => inquiries::mark_delivered(scene, c),
        Kind::AdjustHeroPoints(c) => field::adjust_hero_points(scene, c),
        Kind::DeclareActivation(c) => field::declare(scene, c),
        Kind::ResolveActivation(c) => field::resolve(scene, c),
        Kind::GenerateNpc(c) => generating::generate(scene, c),
        _ => return None,
    })
}

/// The odds of a command of this rule set that rolls a check, or `None` for any other.
pub fn odds(scene: Scene, command: &Kind) -> Option<Result<GetOddsResponse>> {
    let check = match command {
        Kind::RequestInformation(c) => inquiries::information_check(scene, c),
        Kind::ResolveActivation(c) if !c.unavailable => field::activation_check(scene, c),
        _ => return None,
    };
    Some(check.map(|(_, bonus, dc)| GetOddsResponse { chance: chance(&bonus, &dc), ..Default::default() }))
}

/// The rolls that a command can make, with their sides.
pub fn dice(command: &Kind) -> Vec<(String, i32)> {
    let rolls: &[(&str, i32)] = match command {
        Kind::RequestInformation(_) => &[("contact", 20)],
        Kind::ResolveActivation(_) => &[("character", 20)],
        Kind::GenerateNpc(_) => generating::DICE,
        _ => &[],
    };
    rolls.iter().map(|(name, sides)| ((*name).to_owned(), *sides)).collect()
}
