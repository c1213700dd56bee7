//! The table of the commands of Contact Points. A screen's buttons come in its order.

use super::{
    ContactPoints, acquiring, field, generating, inquiries, offers,
    state::{DEEPEST, FIELD_LEVEL, INFORMATION_LEVEL, SERVICE_LEVEL},
    view,
};
use crate::{
    error::Refusal,
    game::{
        profile::CheckKind,
        spec::{Die, Offer, Situation, command, command_table, die, only_if},
    },
    pb::{self, ConnectionStatus as Status, ContactOrigin, PointsCommand},
};

const GENERATING: &[Die] = &[
    die("species", 100, "Species d100"),
    die("alien", 2, "Alien d2"),
    die("type/d10", 10, "Type d10s"),
    die("type/d4", 4, "Type d4s"),
    die("influence/d8", 8, "Influence d8"),
    die("influence/d6", 6, "Influence d6"),
    die("branch", 6, "Branch d6"),
];

command_table! {
    ContactPoints, PointsCommand;

    RequestService {
        check: inquiries::request_service,
        spec: command("Request service").for_players().when_pair(|pair| usable(pair, SERVICE_LEVEL).map(drop)),
    }
    DeclareActivation {
        check: field::declare,
        spec: command("Call into the field").for_players().when_pair(can_be_called),
    }
    DeepenContact {
        check: acquiring::deepen,
        spec: command("Deepen contact").for_players().when_pair(can_be_deepened),
    }
    RequestInformation {
        check: inquiries::request_information,
        odds: (inquiries::odds, "to pass"),
        spec: command("Request information")
            .rolls(&[die("contact", 20, "Contact's d20")])
            .when_pair(|pair| usable(pair, INFORMATION_LEVEL).map(drop)),
    }
    RecordEncounter {
        check: offers::record_encounter,
        spec: command("Record encounter").when_pair(|_| Ok(())),
    }
    ResolveStoryFeat {
        check: offers::resolve_story_feat,
        spec: command("Resolve story feat").when_pair(|pair| is(pair, Status::Blocked, "no story feat binds the NPC").map(drop)),
    }
    ReviseContact {
        check: acquiring::revise,
        spec: command("Revise contact").when_pair(is_active),
    }
    RetireContact {
        check: acquiring::retire,
        spec: command("Retire contact").when_pair(is_active),
    }
    GrantBackstoryContact {
        check: acquiring::grant_backstory,
        spec: command("Grant backstory contact").when_pair(is_not_active),
    }
    GrantConnection {
        check: acquiring::grant,
        spec: command("Enter a contact from earlier days").when_pair(is_not_active),
    }
    AcquireContact {
        check: acquiring::acquire,
        spec: command("Buy the contact")
            .for_players()
            .gm_fields(&["relative"])
            .when_pair(|pair| is(pair, Status::Offered, "the NPC is not on offer").map(drop)),
    }
    AdjustHeroPoints {
        check: field::adjust_hero_points,
        spec: command("Adjust hero points"),
    }
    MarkDelivered {
        check: inquiries::mark_delivered,
        spec: command("Mark delivered"),
    }
    ResolveActivation {
        check: field::resolve,
        odds: (field::odds, "to pass"),
        spec: command("Resolve the call").rolls(&[die("character", 20, "Character's d20")]),
    }
    GenerateNpc {
        check: generating::generate,
        spec: command("Roll up an NPC").adds("npc").rolls(GENERATING),
    }
}

pub const CHECK_KINDS: &[CheckKind] = &[
    CheckKind { event: pb::InformationRequested::JSON_NAME, label: Some("Information") },
    CheckKind { event: pb::ActivationRolled::JSON_NAME, label: Some("Field assistance") },
    CheckKind { event: pb::NpcGenerated::JSON_NAME, label: None },
];

fn is<'a>(pair: Situation<'a>, status: Status, otherwise: &'static str) -> Offer<&'a pb::Connection> {
    let row = view::connection(pair.state, pair.character, pair.npc);
    let row = row.ok_or((Refusal::NoConnection, "the two have no connection"))?;
    only_if(row.status() == status, Refusal::ConnectionStatus, otherwise).map(|()| row)
}

fn active(pair: Situation<'_>) -> Offer<&pb::Connection> {
    is(pair, Status::Active, "they are not contacts")
}

fn is_active(pair: Situation) -> Offer {
    active(pair).map(drop)
}

fn is_not_active(pair: Situation) -> Offer {
    only_if(is_active(pair).is_err(), Refusal::ConnectionStatus, "they are contacts already")
}

fn usable(pair: Situation<'_>, level: i32) -> Offer<&pb::Connection> {
    let row = active(pair)?;
    only_if(row.level >= level, Refusal::ContactLevel, "the contact's level is too low for that")?;
    only_if(pair.state.session_open, Refusal::NoSession, "contacts are used during a play session")?;
    pair.npc_is_available()?;
    let is_waiting = pair.state.character_row(pair.character).is_some_and(|row| row.declared_npc == pair.npc);
    only_if(!is_waiting, Refusal::DeclarationWaiting, "the GM has yet to resolve the call to them")?;
    only_if(row.usable, Refusal::AlreadyUsed, "the contact has been used this session").map(|()| row)
}

fn can_be_called(pair: Situation) -> Offer {
    let row = usable(pair, FIELD_LEVEL)?;
    only_if(!row.declared_this_session, Refusal::AlreadyUsed, "they have been called this session")
}

fn can_be_deepened(pair: Situation) -> Offer {
    let row = active(pair)?;
    only_if(row.level < DEEPEST, Refusal::ContactLevel, "the contact is at the highest level")?;
    let may_deepen = pair.is_gm || row.origin() == ContactOrigin::Backstory;
    only_if(may_deepen, Refusal::NotAllowed, "only the GM deepens a contact who is not from the backstory")
}
