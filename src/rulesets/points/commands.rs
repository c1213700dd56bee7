//! The table of the commands of Contact Points. A screen's buttons come in its order.

use super::{
    ContactPoints, acquiring, field, generating, inquiries, offers,
    state::{DEEPEST, FIELD_LEVEL, INFORMATION_LEVEL, SERVICE_LEVEL},
    view,
};
use crate::{
    game::{
        profile::CheckKind,
        spec::{Die, Situation, command, command_table, die},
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
        spec: command("Request service").for_players().when_pair(|pair| is_usable(pair, SERVICE_LEVEL)),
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
            .when_pair(|pair| is_usable(pair, INFORMATION_LEVEL)),
    }
    RecordEncounter {
        check: offers::record_encounter,
        spec: command("Record encounter").when_pair(|_| true),
    }
    ResolveStoryFeat {
        check: offers::resolve_story_feat,
        spec: command("Resolve story feat").when_pair(|pair| is(pair, Status::Blocked)),
    }
    ReviseContact {
        check: acquiring::revise,
        spec: command("Revise contact").when_pair(|pair| is(pair, Status::Active)),
    }
    RetireContact {
        check: acquiring::retire,
        spec: command("Retire contact").when_pair(|pair| is(pair, Status::Active)),
    }
    GrantBackstoryContact {
        check: acquiring::grant_backstory,
        spec: command("Grant backstory contact").when_pair(|pair| !is(pair, Status::Active)),
    }
    GrantConnection {
        check: acquiring::grant,
        spec: command("Enter a contact from earlier days").when_pair(|pair| !is(pair, Status::Active)),
    }
    AcquireContact {
        check: acquiring::acquire,
        spec: command("Buy the contact")
            .for_players()
            .gm_fields(&["relative"])
            .when_pair(|pair| is(pair, Status::Offered)),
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

fn holds(pair: Situation, test: impl Fn(&pb::Connection) -> bool) -> bool {
    view::connection(pair.state, pair.character, pair.npc).is_some_and(test)
}

fn is(pair: Situation, status: Status) -> bool {
    holds(pair, |row| row.status() == status)
}

fn is_usable(pair: Situation, level: i32) -> bool {
    holds(pair, |row| row.usable && row.level >= level)
}

fn can_be_called(pair: Situation) -> bool {
    is_usable(pair, FIELD_LEVEL) && holds(pair, |row| !row.declared_this_session)
}

fn can_be_deepened(pair: Situation) -> bool {
    let may_deepen = |row: &pb::Connection| pair.is_gm || row.origin() == ContactOrigin::Backstory;
    is(pair, Status::Active) && holds(pair, |row| row.level < DEEPEST && may_deepen(row))
}
