//! Entering a file as ordinary logged commands. They are one action: all of them are entered or none, and undone together.

use crate::{
    access::Pass,
    error::Result,
    game::{dice::Dice, roster::Changes},
    ledger::{Action, Author, CampaignWriter, play},
    pb::command::Kind,
    rulesets::Game,
    wording::phrases::clipped,
};

/// The answer tells this many changes, and counts the rest.
const MOST_TOLD: usize = 1_000;
/// Of each change and warning. Even as JSON's longest escapes, all of them then fit in an answer.
const MOST_CHARS: usize = 330;

#[derive(Debug, Default)]
pub struct Entered {
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
    pub sequence: u64,
}

pub struct Importer<'a> {
    game: &'a mut Game,
    author: &'a Author,
    action: Action,
    entered: Entered,
    untold: usize,
}

impl Importer<'_> {
    pub fn game(&self) -> &Game {
        self.game
    }

    /// Sends a command, and gives the id of the character, or else the NPC, that it was about.
    pub fn send(&mut self, command: impl Into<Kind>) -> Result<String> {
        let mut command = command.into();
        self.game.make_ids(&mut command, None);
        let draft = play(self.game, self.author, command, &mut Dice::default())?;
        if self.entered.changes.len() < MOST_TOLD {
            let told = self.game.for_gm().sentences(&draft.events).join(" ");
            self.entered.changes.push(clipped(&told, MOST_CHARS).into());
        } else {
            self.untold += 1;
        }
        draft.record.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        let subjects = draft.events.first().map(|event| event.subjects()).unwrap_or_default();
        let id = if subjects.character.is_empty() { subjects.npc } else { subjects.character }.to_owned();
        self.action.push(draft);
        Ok(id)
    }

    pub fn apply(&mut self, changes: Changes) -> Result {
        changes.warnings.into_iter().for_each(|warning| self.warn(warning));
        changes.commands.into_iter().try_for_each(|command| self.send(command).map(drop))
    }

    pub fn warn(&mut self, warning: String) {
        let warning = clipped(&warning, MOST_CHARS).into_owned();
        if self.entered.warnings.len() < MOST_TOLD && !self.entered.warnings.contains(&warning) {
            self.entered.warnings.push(warning);
        }
    }
}

pub async fn enter(
    pass: &Pass,
    dry_run: bool,
    work: impl Fn(&mut Importer) -> Result + Send + Sync + 'static,
) -> Result<Entered> {
    // The file is counted against the caller's seat for as long as the work has it.
    let caller = pass.caller.clone();
    caller.seat.end_turn();
    let transaction = move |writer: &mut CampaignWriter| {
        let author = caller.author();
        let game = &mut writer.projection.game;
        let mut importer =
            Importer { game, author: &author, action: Action::default(), entered: Entered::default(), untold: 0 };
        work(&mut importer)?;
        let Importer { action, mut entered, untold, .. } = importer;
        entered.changes.extend((untold > 0).then(|| format!("… and {untold} more.")));
        if dry_run {
            writer.roll_back();
        } else {
            writer.stage_action(action)?;
        }
        Ok(Entered { sequence: writer.projection.head(), ..entered })
    };
    pass.as_gm()?.transact(transaction).await
}
