//! The table of the commands of Trust and Risk. A screen's buttons come in its order.

use super::{TrustAndRisk, cultivation, decay, negotiation, odds, state::ASKABLE, tasks, trouble, view, work};
use crate::{
    game::{
        profile::CheckKind,
        spec::{Die, NamedFor, Situation, command, command_table, die},
    },
    pb::{self, RelationshipStatus as Status, TaskStatus, TrustCommand},
};

const CHARACTER: Die = die("character", 20, "Character's d20");
const CONTACT: Die = die("contact", 20, "Contact's d20");
const AID: Die = die("aid", 20, "d20, if aiding").of(NamedFor::Helper);
pub const TASK: Die = die("task", 20, "Contact's d20").of(NamedFor::Task);
pub const RETRY: Die = die("retry", 4, "d4 for the wait").of(NamedFor::Task);

command_table! {
    TrustAndRisk, TrustCommand;

    ProposeTask {
        check: tasks::propose,
        spec: command("Propose task").adds("task").when_pair(|pair| view::can_be_asked(pair.state, pair.character, pair.npc)),
    }
    RecordInteraction {
        check: cultivation::interact,
        odds: (odds::interaction, "that Trust rises"),
        spec: command("Record interaction").rolls(&[CHARACTER, AID]).when_pair(can_interact),
    }
    KeepInTouch {
        check: decay::keep_in_touch,
        spec: command("Keep in touch").when_pair(is_active),
    }
    SetTrust {
        check: cultivation::set_trust,
        spec: command("Set Trust").when_pair(is_current),
    }
    GrantContact {
        check: cultivation::grant,
        spec: command("Grant contact").when_pair(|pair| !is_current(pair)),
    }
    SetDecayPolicy {
        check: decay::set_policy,
        spec: command("Set how often Trust decays").when_pair(|pair| row(pair).is_some()),
    }
    RestoreContact {
        check: trouble::restore,
        spec: command("Restore contact").when_pair(|pair| row(pair).is_some_and(|row| row.restorable)),
    }
    EndRelationship {
        check: cultivation::end,
        spec: command("End relationship").when_pair(is_active),
    }
    RectifyTrouble {
        check: trouble::rectify,
        spec: command("Get them out of trouble").when_pair(is_in_trouble),
    }
    AbandonContact {
        check: trouble::abandon,
        spec: command("Abandon contact").when_pair(is_in_trouble),
    }
    Negotiate {
        check: negotiation::negotiate,
        odds: (odds::negotiation, "that they agree"),
        spec: command("Negotiate")
            .rolls(&[CHARACTER, CONTACT, AID])
            .for_players()
            .gm_fields(&["modifier", "modifierReason", "takeTen", "speaker", "aid"])
            .when_task(|task| is_askable(task) && task.next_ask_day == 0),
    }
    ReviseTask {
        check: tasks::revise,
        spec: command("Revise task").when_task(is_askable),
    }
    ResolveTask {
        check: work::resolve,
        odds: (odds::resolution, "to pass"),
        spec: command("Resolve task").rolls(&[TASK, RETRY]).when_task(is_under_way),
    }
    EscalateTask {
        check: negotiation::escalate,
        odds: (odds::escalation, "that they stay with it"),
        spec: command("Escalate task").rolls(&[CHARACTER, CONTACT, RETRY]).when_task(is_under_way),
    }
    CancelTask {
        check: tasks::cancel,
        spec: command("Cancel task").when_task(|task| is_askable(task) || is_under_way(task)),
    }
    CancelStaleTasks {
        check: tasks::cancel_stale,
        spec: command("Clear stale proposals"),
    }
    SettleFavor {
        check: tasks::settle_favor,
        spec: command("Settle favor").when_task(|task| !task.favors_owed.is_empty()),
    }
}

pub const ADVANCE_ROLLS: &[&str] = &["task/TASK", "retry/TASK", "decay/CHARACTER/NPC"];

pub const CHECK_KINDS: &[CheckKind] = &[
    CheckKind { event: pb::NegotiationRolled::JSON_NAME, label: Some("Negotiation") },
    CheckKind { event: pb::TaskChecked::JSON_NAME, label: Some("Task") },
    CheckKind { event: pb::TrustCheckRolled::JSON_NAME, label: Some("Raising Trust") },
    CheckKind { event: pb::DecayChecked::JSON_NAME, label: Some("Decay") },
    CheckKind { event: pb::AidRolled::JSON_NAME, label: None },
    CheckKind { event: pb::TaskRefused::JSON_NAME, label: None },
];

fn row(pair: Situation<'_>) -> Option<&pb::Relationship> {
    view::relationship(pair.state, pair.character, pair.npc)
}

/// Two who have never met count as acquaintances.
fn status(pair: Situation) -> Status {
    row(pair).map_or(Status::Acquaintance, pb::Relationship::status)
}

fn is_active(pair: Situation) -> bool {
    status(pair) == Status::Active
}

fn is_in_trouble(pair: Situation) -> bool {
    status(pair) == Status::InTrouble
}

fn is_current(pair: Situation) -> bool {
    is_active(pair) || is_in_trouble(pair)
}

fn can_interact(pair: Situation) -> bool {
    matches!(status(pair), Status::Acquaintance | Status::Active)
}

fn is_askable(task: &pb::Task) -> bool {
    ASKABLE.contains(&task.status())
}

fn is_under_way(task: &pb::Task) -> bool {
    task.status() == TaskStatus::Underway
}
