//! Playing game commands. Where words are hidden, each is also played on the game that its sender sees.
//!
//! That game makes the ids, the refusals and the warnings, so none of them depends on hidden words. The whole game
//! makes the events, so that they have the words for a lift to show.

use std::borrow::Cow;

use crate::{
    error::Result,
    game::{
        Events,
        dice::{Dice, Faces},
        spares::Spares,
        used_ids::UsedIds,
    },
    ledger::{
        author::Author,
        draft::Draft,
        read::Projection,
        words::{Hidden, Veil, has_marker, withheld},
    },
    pb::{Command, EntryKind, Face, TableDice, command::Kind, record::Request},
    rulesets::Game,
};

pub struct Board<'a> {
    whole: &'a mut Game,
    spares: &'a mut Spares,
    veiled: Option<Veiled<'a>>,
    /// As the sender may know them.
    used_ids: &'a UsedIds,
    /// A form that was opened before a lift may still send a marker after it.
    has_had_markers: bool,
}

struct Veiled<'a> {
    veil: &'a Veil,
    shown: Game,
}

pub struct Played {
    pub draft: Draft,
    /// It needed a face that was not given.
    pub has_rolled: bool,
    /// Its events as its sender sees them, if words are hidden.
    shown: Option<Events>,
}

impl Played {
    pub fn shown_events(&self) -> &Events {
        self.shown.as_ref().unwrap_or(&self.draft.events)
    }
}

impl<'a> Board<'a> {
    /// `veil` is that of the projection's head.
    pub fn new(projection: &'a mut Projection, veil: Option<&'a Veil>) -> Self {
        Self {
            whole: &mut projection.game,
            spares: &mut projection.spares,
            veiled: veil.map(|veil| Veiled { veil, shown: veil.shown.projection.game.clone() }),
            used_ids: veil.map_or(&projection.used_ids, |veil| &veil.shown.projection.used_ids),
            has_had_markers: projection.redactions.newest != 0,
        }
    }

    /// The game as the sender may know it.
    pub fn shown(&self) -> &Game {
        self.veiled.as_ref().map_or(self.whole, |veiled| &veiled.shown)
    }

    /// Fills in the ids that a command left out.
    pub fn make_ids(&self, command: &mut Kind) {
        self.shown().make_ids(self.used_ids, command, None);
        self.shown().pick_table_id(self.used_ids, command, false);
    }

    /// Decides one command, which has its ids. A refusal leaves the games as they were.
    ///
    /// The table's dice are left under the names that are stored. `to_dice` says where other faces come from.
    pub fn play(
        &mut self,
        author: &Author,
        mut command: Kind,
        table_dice: &mut [TableDice],
        to_dice: fn(Faces) -> Dice,
    ) -> Result<Played> {
        self.shown().check_dice(&command, table_dice)?;
        let Some(Veiled { veil, shown }) = &mut self.veiled else {
            if self.has_had_markers && has_marker(&mut command) {
                Hidden::in_games((self.whole, &command), (self.whole, &command)).restore(&mut command)?;
            }
            return play(self.whole, self.spares, author, command, to_dice(Faces::from_table(table_dice)));
        };
        let mut stored = command.clone();
        veil.store_ids(&mut stored, table_dice);
        let hidden = has_marker(&mut stored).then(|| Hidden::in_games((shown, &command), (self.whole, &stored)));
        let mut accepted = shown.check(author.sender(), &command)?;
        let kept_words = hidden.map(|hidden| hidden.restore(&mut stored)).transpose()?.unwrap_or_default();
        let mut played =
            play(self.whole, self.spares, author, stored, to_dice(Faces::from_table(table_dice))).map_err(withheld)?;
        played.draft.record.kept_words = kept_words;
        played.draft.record.warnings = std::mem::take(&mut accepted.warnings);
        let mut faces = Faces::default();
        for mut event in played.draft.events.iter().filter(|event| !event.rolls.is_empty()).map(Cow::into_owned) {
            event.rolls.iter_mut().for_each(|roll| veil.show_ids(roll));
            event.rolls.iter().for_each(|roll| faces.push(&roll.name, Face::of(roll)));
        }
        let mut dice = Dice::rehearsing(faces);
        dice.spares = self.spares.clone();
        played.shown = Some(accepted.run(&mut dice, None).events);
        Ok(played)
    }
}

fn play(game: &mut Game, spares: &mut Spares, author: &Author, command: Kind, mut dice: Dice) -> Result<Played> {
    let mut accepted = game.check(author.sender(), &command)?;
    let warnings = std::mem::take(&mut accepted.warnings);
    std::mem::swap(spares, &mut dice.spares);
    let outcome = accepted.run(&mut dice, None);
    std::mem::swap(spares, &mut dice.spares);
    let mut record = author.record(Request::Command(Command::of(command)));
    record.warnings = warnings;
    record.unused_dice = dice.unused();
    record.pinned_days = outcome.pinned_days.unwrap_or(0);
    let draft = Draft { header: author.header(EntryKind::Play), record, events: outcome.events };
    Ok(Played { draft, has_rolled: dice.rolled_fresh, shown: None })
}
