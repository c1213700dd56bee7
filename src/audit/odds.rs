//! The exact chances of a command that is not yet sent.

use crate::{
    error::Result,
    game::{Sender, dice::Dice},
    pb::{self, command::Kind},
    refusal,
    rulesets::Game,
};

/// A proposal in the request is played first, on a copy, so that its negotiation can be weighed before it is made.
pub fn of(game: &Game, request: pb::GetOddsRequest) -> Result<pb::GetOddsResponse> {
    let command = request.command.and_then(|command| command.kind);
    let command = command.or_else(|| request.proposal.is_some().then(|| pb::Negotiate::default().into()));
    let mut command = command.ok_or_else(|| refusal!(MissingField, "command or proposal is required"))?;
    let mut game = game.clone();
    if let (Some(proposal), Kind::Negotiate(negotiate)) = (request.proposal, &mut command) {
        let is_open = game.for_gm().task(&proposal.task).is_some();
        let mut proposal = if is_open { Kind::from(proposal.as_revision()) } else { Kind::from(proposal) };
        game.make_ids(&Default::default(), &mut proposal, None);
        negotiate.task = proposal.subjects().task.to_owned();
        game.check(Sender::Gm, &proposal)?.run(&mut Dice::default(), None);
    }
    game.odds(&command)
}
