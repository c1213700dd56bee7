//! Entering a file as ordinary logged commands. They are one action: all of them are entered or none, and undone together.

use std::borrow::Cow;

use super::register::{Register, name_and_id};
use crate::{
    access::Pass,
    error::Result,
    game::{
        dice::Dice,
        imports::Changes,
        roster::{NPC, Row, Value},
    },
    id::Pair,
    ledger::{Action, Author, Board, CampaignWriter, Veil},
    pb::{self, command::Kind},
    rulesets::Game,
    wording::phrases::clipped,
};

/// The answer tells this many changes, and counts the rest.
const MOST_TOLD: usize = 1_000;
const MOST_WORKINGS: usize = 100;
/// Of each change and warning. Even as JSON's longest escapes, all of them then fit in an answer.
const MOST_CHARS: usize = 320;

#[derive(Debug, Default)]
pub struct Entered {
    pub changes: Vec<String>,
    pub workings: Vec<String>,
    pub warnings: Vec<String>,
    pub kept: i32,
    pub sequence: u64,
}

pub struct Importer<'a> {
    board: Board<'a>,
    author: &'a Author,
    action: Action,
    entered: Entered,
    overwrites: bool,
    untold: usize,
    untold_warnings: usize,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub dry_run: bool,
    pub overwrites: bool,
}

impl Importer<'_> {
    pub fn game(&self) -> &Game {
        self.board.shown()
    }

    /// Sends a command, and gives the id of the character, or else the NPC, that it was about.
    pub fn send(&mut self, command: impl Into<Kind>) -> Result<String> {
        let mut command = command.into();
        self.board.make_ids(&mut command);
        let played = self.board.play(self.author, command, &mut [], Dice::new)?;
        let events = Vec::from_iter(played.shown_events().iter().map(Cow::into_owned));
        if self.entered.changes.len() < MOST_TOLD {
            let told = self.game().for_gm().sentences(&events).join(" ");
            self.entered.changes.push(clipped(&told, MOST_CHARS).into());
        } else {
            self.untold += 1;
        }
        played.draft.record.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        let subjects = events.first().map(|event| event.subjects()).unwrap_or_default();
        let id = if subjects.character.is_empty() { subjects.npc } else { subjects.character }.to_owned();
        self.action.push(played.draft);
        Ok(id)
    }

    /// Enters what `decide` finds to differ, and gives the id that the last command was about. `place` is where in
    /// the file it was.
    pub fn apply(&mut self, place: &str, decide: impl FnOnce(&Game, &mut Changes) -> Result) -> Result<Option<String>> {
        let mut changes = Changes { overwrites: self.overwrites, ..Changes::default() };
        decide(self.game(), &mut changes)?;
        changes.warnings.into_iter().for_each(|warning| self.warn(warning));
        for difference in changes.kept {
            self.entered.kept += 1;
            self.warn(format!("{place} was not taken: {difference}."));
        }
        changes.commands.into_iter().try_fold(None, |_, command| self.send(command).map(Some))
    }

    /// The id of a character whom the campaign has.
    pub fn find_character(&mut self, characters: &mut Register, place: &str, label: &str) -> Result<Option<String>> {
        let rename = |character, name| pb::UpdateCharacter { character, name, ..Default::default() }.into();
        self.find(characters, place, label, rename)
    }

    /// Adds or updates a row's NPC, and gives their id. The row is left with their bare name.
    pub fn enter_npc(&mut self, npcs: &mut Register, place: &str, character: &str, row: &mut Row) -> Result<String> {
        let label = row.text(NPC).to_owned();
        let (name, given_id) = name_and_id(&label);
        row.cells.insert(NPC, Value::Text(name.into()));
        let known =
            self.find(npcs, place, &label, |npc, name| pb::UpdateNpc { npc, name, ..Default::default() }.into())?;
        // An earlier row may have been their first meeting, at which an id can change.
        let known = known.map(|id| self.game().for_gm().current_npc_id(&id).to_owned());
        let pair = Pair::of(character, known.as_deref().unwrap_or(given_id));
        let added = self.apply(place, |game, changes| {
            game.npc_changes(&pair, row, changes);
            Ok(())
        })?;
        Ok(known.unwrap_or_else(|| {
            let id = added.unwrap_or_default();
            npcs.add(&id, name);
            id
        }))
    }

    /// Finds someone, and settles once what to do if the file calls them by a name that they no longer have.
    fn find(
        &mut self,
        people: &mut Register,
        place: &str,
        label: &str,
        rename: fn(String, String) -> Kind,
    ) -> Result<Option<String>> {
        let Some(id) = people.find(label)? else { return Ok(None) };
        let name = name_and_id(label).0;
        if let Some(now) = people.take_other_name(&id, label) {
            self.apply(&format!("{place}'s name"), |_, changes| {
                if !changes.keeps(format!("{name} is now called {now}")) {
                    changes.send(rename(id.clone(), name.into()));
                }
                Ok(())
            })?;
        }
        Ok(Some(id))
    }

    pub fn warn(&mut self, warning: String) {
        let warning = clipped(&warning, MOST_CHARS).into_owned();
        if self.entered.warnings.len() >= MOST_TOLD {
            self.untold_warnings += 1;
        } else if !self.entered.warnings.contains(&warning) {
            self.entered.warnings.push(warning);
        }
    }

    pub fn show_working(&mut self, working: &str) {
        match self.entered.workings.len() {
            ..MOST_WORKINGS => self.entered.workings.push(clipped(working, MOST_CHARS).into()),
            MOST_WORKINGS => self.entered.workings.push("… and more; import fewer sheets at once to see them.".into()),
            _ => {}
        }
    }
}

pub async fn enter(
    pass: &Pass,
    Options { dry_run, overwrites }: Options,
    work: impl Fn(&mut Importer) -> Result + Send + Sync + 'static,
) -> Result<Entered> {
    // The file is counted against the caller's seat for as long as the work has it.
    let caller = pass.caller.clone();
    caller.seat.end_turn();
    let transaction = move |writer: &mut CampaignWriter, veil: Option<&Veil>| {
        let author = caller.author();
        let board = Board::new(&mut writer.projection, veil);
        let (action, entered) = (Action::default(), Entered::default());
        let mut importer =
            Importer { board, author: &author, action, entered, overwrites, untold: 0, untold_warnings: 0 };
        work(&mut importer)?;
        let Importer { action, mut entered, untold, untold_warnings, .. } = importer;
        entered.warnings.extend((untold_warnings > 0).then(|| format!("… and {untold_warnings} more.")));
        entered.changes.extend((untold > 0).then(|| format!("… and {untold} more.")));
        if dry_run {
            writer.roll_back();
        } else {
            writer.stage_action(action)?;
        }
        Ok(Entered { sequence: writer.projection.head(), ..entered })
    };
    pass.as_gm()?.transact_behind_veil(Some(pass.caller.validity.clone()), transaction).await
}
