//! What a rule set decides: its own commands, and its part in the shared ones.

use super::{Evolve, Game, Plan, Play, Profile, Scene, Table, used_ids::UsedIds};
use crate::{
    error::Result,
    id::{CharacterId, NpcId, Pair, TaskId},
    pb::{self, StopCause, Subjects, command::Kind},
    refusal,
    segmented::Segment,
    wording::Names,
};

/// Stored with every commit. Raise it when a command could come out differently with the same dice.
pub const VERSION: u32 = 2;

/// Where a task stands with its checks.
pub struct Progress<'a> {
    pub pair: &'a Pair,
    pub checks_made: i32,
    /// The day of its next check, while it is under way.
    pub due_day: Option<i32>,
}

/// A method with a body is one that a rule set may have no use for.
#[expect(unused_variables, reason = "the names tell an implementer what is given")]
pub trait Rules: Evolve {
    const PROFILE: &'static Profile;
    /// What an error calls this rule set's values in `adjustCharacter`.
    const ADJUSTED: &'static str;

    type Command<'a>: TryFrom<&'a Kind>;

    fn check(scene: Scene<Self>, command: Self::Command<'_>) -> Result<Plan<Self>>;

    /// `None` for a command that rolls no check.
    fn odds(scene: Scene<Self>, command: Self::Command<'_>) -> Option<Result<pb::GetOddsResponse>>;

    /// Fills in the id of what one of its commands adds.
    fn make_id(game: &Game<Self>, used: &UsedIds, command: &mut Kind, inherited: Subjects);

    /// Whom a command acts for, where it names no character itself.
    fn character_behind<'a>(table: &'a Table<Self>, subjects: Subjects) -> Option<&'a CharacterId> {
        None
    }

    fn pair_of_task<'a>(scene: Scene<'a, Self>, task: &TaskId) -> Result<&'a Pair> {
        Err(refusal!(UnknownTask, "{} has no tasks; put the note on the character and the NPC", Self::PROFILE.name))
    }

    /// The command that does what a request about an NPC asks.
    fn approval(scene: Scene<Self>, request: &pb::PlayerRequest, terms: &pb::ApproveRequest) -> Result<Kind>;

    /// What the days up to `last` would bring.
    fn forecast(scene: Scene<Self>, names: &Names, last: i32) -> Result<pb::GetForecastResponse> {
        let story = format!("Under {} nothing fades or falls due as days pass.", Self::PROFILE.name);
        Ok(pb::GetForecastResponse { story, ..Default::default() })
    }

    /// This rule set's values of the command, checked.
    fn adjustment(command: &pb::AdjustCharacter) -> Result<pb::CharacterAdjusted>;

    /// Warnings of likely slips in a sheet's words (R19).
    fn character_slips(sheet: &Self::CharacterSheet) -> Vec<String> {
        Vec::new()
    }

    fn npc_slips(sheet: &Self::NpcSheet) -> Vec<String>;

    /// A sheet that was sent, with any field that follows from its others.
    fn completed(sent: &Self::NpcSheet, old: &Self::NpcSheet) -> Self::NpcSheet {
        sent.clone()
    }

    /// Roughly how many rows its own state has.
    fn rows(own: &Self::Public) -> usize;

    /// The parts of its state that snapshots keep once and share.
    fn segments(own: &mut Self::Public) -> &mut [Segment] {
        &mut []
    }

    /// Whether a task has ever had this id.
    fn has_task(own: &Self::Public, task: &str) -> bool {
        false
    }

    /// How far the checks of a task have come, if the state still has it.
    fn progress<'a>(own: &'a Self::Public, task: &str) -> Option<Progress<'a>> {
        None
    }

    fn check_advance(scene: Scene<Self>, days: i32, skip_decay: bool) -> Result {
        Ok(())
    }

    /// Plays the days up to `last`, and leaves `play.today` on the day that it reached.
    fn pass_days(play: &mut Play<Self>, last: i32, skip_decay: bool, stop_on_trouble: bool) -> StopCause {
        play.today = last;
        StopCause::Unspecified
    }

    fn check_leaving(scene: Scene<Self>, character: &CharacterId) -> Result {
        Ok(())
    }

    fn check_availability(scene: Scene<Self>, npc: &NpcId) -> Result {
        Ok(())
    }

    /// The most events that follow when a character leaves play or an NPC becomes unavailable.
    fn most_events_of_absence(own: &Self::Public) -> usize;

    fn most_events_of_level(own: &Self::Public, character: &CharacterId) -> usize {
        0
    }

    fn most_events_of_session_end(own: &Self::Public) -> usize {
        0
    }

    fn character_added(play: &mut Play<Self>, character: &CharacterId) {}

    fn character_leveled(play: &mut Play<Self>, character: &CharacterId) {}

    fn character_left(play: &mut Play<Self>, character: &CharacterId);

    fn npc_updated(play: &mut Play<Self>, npc: &NpcId) {}

    fn npc_became_unavailable(play: &mut Play<Self>, npc: &NpcId);

    fn session_ending(play: &mut Play<Self>) {}
}
