//! Looking things up across the rule sets, with no game at hand.

use super::PROFILES;
use crate::{
    error::Result,
    game::{
        Profile, SHARED_COMMANDS,
        reading::Reading,
        spec::{CommandSpec, command},
    },
    pb::{self, RuleSet},
    refusal,
    wording::{Agenda, Names},
};

/// The commands about the record itself. No game plays them, but permits and forms need their rows.
pub const RECORD_COMMANDS: &[CommandSpec] = &[
    command("Dispute").named(pb::OpenDispute::JSON_NAME).for_players().adds("dispute"),
    command("Resolve dispute").named(pb::ResolveDispute::JSON_NAME),
    command("Amend history").named(pb::AmendHistory::JSON_NAME),
    command("Unseal event").named(pb::UnsealEvent::JSON_NAME),
    command("Redact its words").named(pb::RedactEvent::JSON_NAME),
    command("Revert amendment").named(pb::RevertAmendment::JSON_NAME),
    command("Undo").named(pb::Undo::JSON_NAME),
    command("Redo").named(pb::Redo::JSON_NAME),
];

pub fn profile(rule_set: RuleSet) -> Result<&'static Profile> {
    let found = PROFILES.iter().copied().find(|profile| profile.id == rule_set);
    found.ok_or_else(|| {
        refusal!(NewerFormat, "this release doesn't know that campaign's rules; upgrade campaign-ledger")
    })
}

/// A command's row, by its JSON name, from whichever table has it.
pub fn spec(name: &str) -> Result<&'static CommandSpec> {
    let own = PROFILES.iter().flat_map(|profile| profile.commands);
    let found = own.chain(SHARED_COMMANDS).chain(RECORD_COMMANDS).find(|spec| spec.name == name);
    found.ok_or_else(|| refusal!(InvalidField, "there is no such command"))
}

/// What the audit takes from an event.
pub fn read(event: &pb::Event) -> Reading<'_> {
    let body = event.body.as_ref();
    PROFILES.iter().find_map(|profile| (profile.read)(body?)).unwrap_or_default()
}

pub fn agenda(state: &pb::State) -> Result<Agenda<'_>> {
    Ok(Agenda { state, names: Names::of(state), rule_set: profile(state.rule_set())?.wording })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pb::command::Kind;

    #[test]
    fn every_command_has_a_row_that_names_only_its_own_fields() {
        let commands = pb::POOL.get_message_by_name("campaignledger.v1.Command").unwrap();
        for name in Kind::NAMES {
            let spec = spec(name).unwrap_or_else(|_| panic!("{name} is in no table"));
            let kind = commands.get_field_by_json_name(name).unwrap().kind();
            for field in spec.gm_fields.iter().chain(&spec.new_id) {
                assert!(kind.as_message().unwrap().get_field_by_json_name(field).is_some(), "{name} has no {field}");
            }
        }
    }
}
