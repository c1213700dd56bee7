//! Where Contact Points meets the shared game: its profile, and its part in the shared commands.

use super::{
    ContactPoints, Game, Plan, Play, Scene, State, agenda, approving, commands, earning, field, files, offers, origins,
    state::DEEPEST, story, tables,
};
use crate::{
    error::Result,
    game::{Profile, Rules, claim, origin::Setters, profile::Scale},
    game::{identity, used_ids::UsedIds},
    id::{CharacterId, NpcId},
    limits,
    pb::{self, PointsCommand, Subjects, command::Kind},
    segmented::Segment,
};

impl Rules for ContactPoints {
    const PROFILE: &'static Profile = &Profile {
        id: pb::RuleSet::ContactPoints,
        name: "Contact Points",
        short_names: &["points", "contact-points"],
        commands: commands::COMMANDS,
        advance_dice: &[],
        checks: commands::CHECK_KINDS,
        own_fields: &["pointsSheet", "contactPoints", "pointsAtFirstLevel"],
        claim: claim::<Self>,
        scale: Scale { name: "Level", highest: DEEPEST },
        money: "credits",
        approval_fields: approving::fields,
        roster: files::ROSTER,
        wording: &agenda::Wording,
        read: story::read,
        origins: origins::of_terms,
        task_setters: Setters { always: &[], if_sent: &[] },
        has_rows_by_session: true,
        task_events: None,
        term_in: earning::term_in,
        add_tables: tables::add_to,
    };
    const ADJUSTED: &'static str = "contactPoints";

    type Command<'a> = PointsCommand<'a>;

    fn check(scene: Scene, command: PointsCommand) -> Result<Plan> {
        commands::check(scene, command)
    }

    fn odds(scene: Scene, command: PointsCommand) -> Option<Result<pb::GetOddsResponse>> {
        commands::odds(scene, command)
    }

    fn make_id(game: &Game, used: &UsedIds, command: &mut Kind, inherited: Subjects) {
        if let Kind::GenerateNpc(c) = command {
            if c.npc.is_empty() {
                // It has no field for a second id.
                let ids = identity::new_ids(game, used, &c.name, "");
                c.npc = if inherited.npc.is_empty() { ids.for_table.unwrap_or(ids.own) } else { inherited.npc.into() };
            }
            // It is stored with the command, so a later change of calendar leaves the species alone.
            c.year = c.year.or_else(|| Some(game.table.calendar.as_ref()?.date_of(game.table.day).year));
        }
    }

    fn approval(scene: Scene, request: &pb::PlayerRequest, terms: &pb::ApproveRequest) -> Result<Kind> {
        approving::command(scene, request, terms)
    }

    fn adjustment(command: &pb::AdjustCharacter) -> Result<pb::CharacterAdjusted> {
        let contact_points = limits::optional("contactPoints", command.contact_points, limits::POINTS)?;
        Ok(pb::CharacterAdjusted { contact_points, ..Default::default() })
    }

    fn character_slips(sheet: &pb::CharacterPointsSheet) -> Vec<String> {
        earning::character_slips(sheet)
    }

    fn npc_slips(sheet: &pb::NpcPointsSheet) -> Vec<String> {
        tables::npc_slips(sheet)
    }

    fn rows(own: &State) -> usize {
        own.connections.len() + own.inquiries.len()
    }

    fn segments(own: &mut State) -> &mut [Segment] {
        &mut own.settled.segments
    }

    fn most_events_of_absence(own: &State) -> usize {
        own.pending()
    }

    fn most_events_of_level(own: &State, character: &CharacterId) -> usize {
        own.changed_by_level(character)
    }

    fn most_events_of_session_end(own: &State) -> usize {
        own.pending()
    }

    fn character_added(play: &mut Play, character: &CharacterId) {
        earning::award_past_levels(play, character);
    }

    fn character_leveled(play: &mut Play, character: &CharacterId) {
        earning::level_gained(play, character);
    }

    fn character_left(play: &mut Play, character: &CharacterId) {
        field::refund_declarations(play, |pair| pair.character == *character);
    }

    fn npc_updated(play: &mut Play, npc: &NpcId) {
        offers::reprice_offers(play, npc);
    }

    fn npc_became_unavailable(play: &mut Play, npc: &NpcId) {
        field::refund_declarations(play, |pair| pair.npc == *npc);
    }

    fn session_ending(play: &mut Play) {
        field::refund_declarations(play, |_| true);
        offers::lapse_session_offers(play);
    }
}
