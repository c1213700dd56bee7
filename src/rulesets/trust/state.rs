//! What Trust and Risk remembers, and the look-ups that its rules share.

use std::{collections::VecDeque, sync::Arc};

use imbl::{OrdMap, OrdSet, Vector};
use serde::{Deserialize, Serialize};

use super::{Risk, Trust};
use crate::{
    digest::digest,
    error::Result,
    game::{
        self, Parts,
        sheets::{check_bonuses, sheet, sheets_in},
    },
    id::{CharacterId, NpcId, Pair, TaskId},
    limits::{self, BONUS, GOLD},
    pb::{self, DecayPolicy, RelationshipStatus as Status, TaskStatus},
    refusal, require,
    segmented::SegmentedList,
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrustAndRisk;

impl Parts for TrustAndRisk {
    type CharacterSheet = pb::CharacterTrustSheet;
    type NpcSheet = pb::NpcTrustSheet;
    type Public = State;
    type Secret = Secrets;
}

pub type Game = game::Game<TrustAndRisk>;
pub type Table = game::Table<TrustAndRisk>;
pub type Screen = game::Screen<TrustAndRisk>;
pub type Character = game::Character<TrustAndRisk>;
pub type Npc = game::Npc<TrustAndRisk>;
pub type Scene<'a> = game::Scene<'a, TrustAndRisk>;
pub type Plan = game::Plan<TrustAndRisk>;
pub type Play<'a> = game::Play<'a, TrustAndRisk>;

sheets_in!(trust_sheet: pb::CharacterTrustSheet, pb::NpcTrustSheet);

sheet!(pb::CharacterTrustSheet, "trustSheet", [diplomacy, wealth], |sheet| {
    limits::optional("diplomacy", sheet.diplomacy, BONUS)?;
    limits::optional("wealth", sheet.wealth, GOLD).map(drop)
});

sheet!(pb::NpcTrustSheet, "trustSheet", [level, heroic, gear_value, diplomacy, skills, types, minimum_risk], |sheet| {
    limits::optional("level", sheet.level, limits::LEVEL)?;
    limits::optional("gearValue", sheet.gear_value, GOLD)?;
    limits::optional("diplomacy", sheet.diplomacy, BONUS)?;
    limits::optional("minimumRisk", sheet.minimum_risk, 0..=5)?;
    limits::names("types", sheet.types.iter())?;
    check_bonuses("skills", &sheet.skills)
});

/// The reason that an import gives for setting Trust.
pub const AS_IMPORTED: &str = "As the imported roster has it";

/// How long company with a risky contact is remembered (T28).
const ATTENTION_DAYS: i32 = 30;

/// The table's half.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub relationships: OrdMap<Pair, Arc<Relationship>>,
    pub penalties: OrdMap<CharacterId, Penalties>,
    /// Every task that is open, and the most recently closed.
    pub tasks: OrdMap<TaskId, Arc<Task>>,
    /// Those closed tasks, oldest first. A task is closed once nothing about it can change.
    pub recently_closed: Vector<TaskId>,
    /// Digests of the ids of older closed tasks, which stay taken.
    pub retired: SegmentedList<8, 4096>,
    /// The task that retired last, whose secret terms can go too.
    pub last_retired: Option<TaskId>,
    /// Counts proposals and agreements, to keep tasks in order.
    pub turns: u64,
    /// What falls due, so that advancing the clock looks at nothing else.
    pub tasks_due: OrdMap<(i32, u64), TaskId>,
    pub decay_due: OrdSet<(i32, Pair)>,
    pub in_trouble: OrdSet<Pair>,
}

/// The GM's half.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    /// For the tasks in [`State::tasks`].
    pub terms: OrdMap<TaskId, Arc<pb::SecretTerms>>,
    /// Each pair's recent days of company (T28).
    pub company: OrdMap<Pair, VecDeque<Company>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Company {
    pub day: i32,
    pub interactions: i32,
    pub negotiations: i32,
}

impl Company {
    pub fn is_recent(&self, today: i32) -> bool {
        self.day > today - ATTENTION_DAYS
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Penalties {
    pub trust_dc: i32,
    pub future_trust: i32,
}

impl Penalties {
    /// The Trust that a granted contact starts at, once word of abandoned ones is counted.
    pub fn lower(self, given: Trust) -> Trust {
        given.moved(self.future_trust.saturating_neg())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relationship {
    pub status: Status,
    /// It means nothing for an acquaintance.
    pub trust: Trust,
    /// Trust is where play or the GM's own hand has put it, so a roster leaves it alone.
    pub is_earned: bool,
    pub interactions: i32,
    pub failure_bonus: i32,
    pub gold_spent: i64,
    /// The character levels whose attempt is spent (T4).
    pub attempts: Vec<i32>,
    /// Points lost to decay and not yet regained (T5).
    pub decayed: i32,
    pub last_contact: i32,
    pub policy: DecayPolicy,
    pub next_decay: Option<i32>,
    pub tasks_under_way: i32,
    pub trouble: Option<pb::Trouble>,
    /// It is lost, and was lost at Risk 5 (T22).
    pub restorable: bool,
    /// What each other contact lost by that, until it is given back.
    pub refund: Option<Vec<(NpcId, i32)>>,
}

impl Default for Relationship {
    fn default() -> Self {
        Self {
            status: Status::Acquaintance,
            trust: Trust::LOWEST,
            is_earned: false,
            interactions: 0,
            failure_bonus: 0,
            gold_spent: 0,
            attempts: Vec::new(),
            decayed: 0,
            last_contact: 0,
            policy: DecayPolicy::Monthly,
            next_decay: None,
            tasks_under_way: 0,
            trouble: None,
            restorable: false,
            refund: None,
        }
    }
}

impl Relationship {
    pub fn is_current(&self) -> bool {
        matches!(self.status, Status::Active | Status::InTrouble)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub pair: Pair,
    pub status: TaskStatus,
    pub terms: pb::TaskTerms,
    /// When it was last proposed or agreed, in [`State::turns`].
    pub turn: u64,
    /// When anything last happened to it.
    pub touched_day: i32,
    pub due_day: i32,
    pub retry_day: i32,
    /// The first day after a lost negotiation (T11).
    pub wait_day: i32,
    pub stages_passed: i32,
    /// Over its whole life, passed or failed (R38).
    pub checks_made: i32,
    pub failed_before: bool,
    pub favors_owed: Vec<String>,
}

/// The statuses in which a task can be negotiated or revised.
pub const ASKABLE: &[TaskStatus] = &[TaskStatus::Proposed, TaskStatus::Failed, TaskStatus::Abandoned];

impl Task {
    pub fn risk(&self) -> Risk {
        Risk::clamped(self.terms.risk)
    }

    /// The days that one stage takes (T14).
    pub fn stage_days(&self) -> i32 {
        let weeks = self.terms.weeks.clamp(0, *limits::WEEKS.end());
        let extra = self.terms.extra_time.clamp(0, 4);
        if weeks == 0 { 1 + extra } else { 7 * (weeks + extra) }
    }

    pub fn stages_left(&self) -> i32 {
        self.terms.stages.saturating_sub(self.stages_passed).clamp(1, *limits::STAGES.end())
    }

    pub fn first_ask_day(&self) -> i32 {
        self.retry_day.max(self.wait_day)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.status, TaskStatus::Succeeded | TaskStatus::Cancelled) && self.favors_owed.is_empty()
    }
}

pub fn retired_key(id: &str) -> [u8; 8] {
    (digest(&[id.as_bytes()]) as u64).to_be_bytes()
}

impl State {
    pub fn has_task(&self, id: &str) -> bool {
        self.tasks.contains_key(id) || self.retired.contains(&retired_key(id))
    }

    /// How many tasks have ever closed.
    pub fn closed(&self) -> usize {
        self.retired.count() + self.recently_closed.len()
    }

    pub fn under_way(&self) -> usize {
        self.tasks_due.len()
    }

    /// How many of a pair's tasks were due before today. Only a replay that held them leaves any.
    pub fn overdue(&self, pair: &Pair, today: i32) -> i32 {
        let overdue = self.tasks_due.range(..(today, 0)).filter_map(|(_, id)| self.tasks.get(id));
        overdue.filter(|task| task.pair == *pair).count() as i32
    }

    pub fn penalties(&self, character: &str) -> Penalties {
        self.penalties.get(character).copied().unwrap_or_default()
    }

    pub fn npc_in_trouble(&self, npc: &NpcId) -> Option<&Pair> {
        self.in_trouble.iter().find(|pair| pair.npc == *npc)
    }
}

/// A relationship, with the two people in it.
#[derive(Clone, Copy)]
pub struct Contact<'a> {
    pub character: &'a Character,
    pub npc: &'a Npc,
    pub relationship: &'a Relationship,
}

impl<'a> Contact<'a> {
    pub fn find(scene: Scene<'a>, pair: &Pair) -> Result<Self> {
        let (character, npc) = scene.pair(pair)?;
        let relationship = scene.table.own.relationships.get(pair).ok_or_else(|| {
            let character = &character.name;
            let npc = &npc.name;
            refusal!(NoRelationship, "{character} has not met {npc}; record an interaction or grant the contact first")
        })?;
        Ok(Self { character, npc, relationship })
    }

    pub fn with_status(self, allowed: &[Status]) -> Result<Self> {
        let status = self.relationship.status;
        if allowed.contains(&status) {
            return Ok(self);
        }
        let character = &self.character.name;
        let npc = &self.npc.name;
        Err(match status {
            _ if allowed == [Status::InTrouble] => {
                refusal!(RelationshipStatus, "{npc} is not in trouble for {character}")
            }
            Status::InTrouble => {
                refusal!(ContactInTrouble, "{npc} is in trouble for {character}; rectify or abandon that first")
            }
            Status::Active => {
                refusal!(RelationshipStatus, "{npc} is already {character}'s contact; set their Trust instead")
            }
            Status::Lost => refusal!(RelationshipStatus, "{character} has lost {npc}; grant the contact again first"),
            Status::Ended => {
                refusal!(RelationshipStatus, "{character} and {npc} have parted; grant the contact again first")
            }
            _ => refusal!(
                RelationshipStatus,
                "{npc} is only an acquaintance of {character}; a contact takes five interactions, a profound one, or a grant"
            ),
        })
    }

    pub fn active(scene: Scene<'a>, pair: &Pair) -> Result<Self> {
        Self::find(scene, pair)?.with_status(&[Status::Active])
    }
}

/// A task of a character in play, in any status.
pub fn find_task<'a>(scene: Scene<'a>, id: &TaskId) -> Result<&'a Task> {
    let state = &scene.table.own;
    let Some(task) = state.tasks.get(id) else {
        require!(!state.has_task(id), TaskStatus, "\"{id}\" is long closed, with nothing owed; propose a new task");
        return Err(refusal!(UnknownTask, "there is no task \"{id}\"; the state lists their ids"));
    };
    scene.character(&task.pair.character)?;
    Ok(task)
}

pub fn task_in<'a>(scene: Scene<'a>, id: &TaskId, allowed: &[TaskStatus]) -> Result<&'a Task> {
    let task = find_task(scene, id)?;
    let is = match task.status {
        TaskStatus::Underway => "is under way; let it finish, or cancel it",
        TaskStatus::Succeeded => "has succeeded; propose a new task",
        TaskStatus::Cancelled => "was cancelled; propose a new task",
        _ => "is not under way; negotiate it first",
    };
    require!(allowed.contains(&task.status), TaskStatus, "\"{id}\" {is}");
    Ok(task)
}

impl Secrets {
    pub fn terms(&self, id: &str) -> Arc<pb::SecretTerms> {
        self.terms.get(id).cloned().unwrap_or_default()
    }
}
