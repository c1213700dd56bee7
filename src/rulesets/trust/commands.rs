//! The table of the commands of Trust and Risk. A screen's buttons come in its order.

use super::{
    TrustAndRisk, cultivation, decay,
    dice::{AID, CHARACTER, CONTACT, RETRY, TASK},
    negotiation, odds,
    state::ASKABLE,
    tasks, trouble, view, work,
};
use crate::{
    error::Refusal,
    game::{
        profile::CheckKind,
        spec::{Offer, Situation, command, command_table, only_if},
    },
    pb::{self, RelationshipStatus as Status, TaskStatus, TrustCommand},
};

command_table! {
    TrustAndRisk, TrustCommand;

    ProposeTask {
        check: tasks::propose,
        spec: command("Propose task").adds("task").when_pair(can_be_asked),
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
        spec: command("Grant contact").when_pair(|pair| only_if(is_current(pair).is_err(), Refusal::RelationshipStatus, "they are contacts already")),
    }
    SetDecayPolicy {
        check: decay::set_policy,
        spec: command("Set how often Trust decays").when_pair(have_met),
    }
    RestoreContact {
        check: trouble::restore,
        spec: command("Restore contact").when_pair(is_restorable),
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
            .when_task(can_be_negotiated),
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
        spec: command("Cancel task").when_task(|pair, task| is_under_way(pair, task).or(is_askable(pair, task))),
    }
    CancelStaleTasks {
        check: tasks::cancel_stale,
        spec: command("Clear stale proposals"),
    }
    SettleFavor {
        check: tasks::settle_favor,
        spec: command("Settle favor").when_task(|_, task| only_if(!task.favors_owed.is_empty(), Refusal::NothingOwed, "no favor is owed for it")),
    }
}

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

fn have_met(pair: Situation) -> Offer {
    only_if(row(pair).is_some(), Refusal::NoRelationship, "the two have not met")
}

fn is_out_of_trouble(pair: Situation) -> Offer {
    only_if(status(pair) != Status::InTrouble, Refusal::ContactInTrouble, "the contact is in trouble")
}

fn is_current(pair: Situation) -> Offer {
    let is_current = matches!(status(pair), Status::Active | Status::InTrouble);
    have_met(pair).and(only_if(is_current, Refusal::RelationshipStatus, "they are not contacts"))
}

fn is_active(pair: Situation) -> Offer {
    is_current(pair).and(is_out_of_trouble(pair))
}

/// Whether the two could negotiate today (T12).
fn can_be_asked(pair: Situation) -> Offer {
    is_active(pair).and(pair.npc_is_available())
}

fn is_in_trouble(pair: Situation) -> Offer {
    let is_in_trouble = status(pair) == Status::InTrouble;
    have_met(pair).and(only_if(is_in_trouble, Refusal::RelationshipStatus, "the contact is not in trouble"))
}

fn is_restorable(pair: Situation) -> Offer {
    only_if(row(pair).is_some_and(|row| row.restorable), Refusal::NothingToRestore, "they were not lost at Risk 5")
}

fn can_interact(pair: Situation) -> Offer {
    if status(pair) == Status::Acquaintance { Ok(()) } else { is_active(pair) }
}

fn is_askable(_: Situation, task: &pb::Task) -> Offer {
    only_if(ASKABLE.contains(&task.status()), Refusal::TaskStatus, "the task is under way, or over")
}

fn can_be_negotiated(pair: Situation, task: &pb::Task) -> Offer {
    is_askable(pair, task)?;
    can_be_asked(pair)?;
    only_if(task.next_ask_day == 0, Refusal::TaskWaiting, "it is too soon to ask again")
}

fn is_under_way(_: Situation, task: &pb::Task) -> Offer {
    only_if(task.status() == TaskStatus::Underway, Refusal::TaskStatus, "the task is not under way")
}
