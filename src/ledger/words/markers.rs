//! Keeping hidden words in an edit that sends their marker back. The marker itself is never stored.

use super::holders::About;
use crate::{
    error::Result,
    game::cast::Cast,
    id::Pair,
    pb::{self, Text, command::Kind},
    refusal, require,
    rulesets::Game,
    texts::{REDACTED, Strings, Texts},
};

/// One field of what is being edited, as it is shown and as it is stored.
struct Field {
    holds: Text,
    shown: Vec<String>,
    stored: Vec<String>,
}

/// The words of what a command edits.
#[derive(Default)]
pub struct Hidden(Vec<Field>);

pub fn has_marker(message: &mut impl Texts) -> bool {
    let mut has_any = false;
    message.visit_strings(|holds, text| has_any |= holds.is_words() && text.contains(REDACTED));
    has_any
}

fn fields_of(message: &mut impl Texts) -> Vec<(Text, Vec<String>)> {
    let mut fields = Vec::new();
    message.visit_texts(&mut |holds, mut strings| {
        fields.extend(holds.is_words().then(|| (holds, strings.as_slice().to_vec())))
    });
    fields
}

/// The rows of the state that a command is about.
fn rows_about(game: &Game, command: &Kind) -> pb::State {
    let game = game.for_gm();
    let About { character, npc, other, matter } = About::command(command);
    let (npc, other) = (game.current_npc_id(npc), game.current_npc_id(other));
    let cast = Cast { npcs: [npc.into()].into(), pairs: [Pair::of(character, npc)].into() };
    let mut state = if npc.is_empty() { game.state() } else { game.state_of_cast(&cast) };
    state.characters.retain(|row| row.id == character);
    state.npcs.retain(|row| row.id == npc);
    state.links.retain(|row| row.npc == npc && row.other == other);
    state.connections.retain(|row| row.character == character);
    let pb::State { characters, npcs, links, connections, .. } = state;
    pb::State { characters, npcs, links, connections, tasks: Vec::from_iter(game.task(matter)), ..Default::default() }
}

impl Hidden {
    /// From the same message, masked and whole.
    pub fn between<M: Texts>(mut shown: M, mut stored: M) -> Self {
        let both = fields_of(&mut shown).into_iter().zip(fields_of(&mut stored));
        Self(both.map(|((holds, shown), (_, stored))| Field { holds, shown, stored }).collect())
    }

    /// From the two games, each with the command under the ids that it knows.
    pub fn in_games(shown: (&Game, &Kind), stored: (&Game, &Kind)) -> Self {
        Self::between(rows_about(shown.0, shown.1), rows_about(stored.0, stored.1))
    }

    /// Puts the words in the place of each marker, and gives them.
    pub fn restore(mut self, message: &mut impl Texts) -> Result<Vec<String>> {
        let mut kept = Ok(Vec::new());
        message.visit_texts(&mut |holds, strings| {
            let Some(so_far) = kept.as_mut().ok().filter(|_| holds.is_words()) else { return };
            let restored = match strings {
                Strings::One(text) => self.restore_one(holds, text),
                Strings::List(list) => self.restore_list(holds, list),
            };
            match restored {
                Ok(words) => so_far.extend(words),
                Err(error) => kept = Err(error),
            }
        });
        kept
    }

    /// Each hidden string of a kind, after what it is shown as.
    fn of_kind(&self, holds: Text) -> Vec<(&String, &String)> {
        let mut pairs = Vec::new();
        for field in self.0.iter().filter(|field| field.holds.origin() == holds.origin()) {
            let markers: Vec<&String> = field.shown.iter().filter(|shown| shown.contains(REDACTED)).collect();
            let hidden =
                field.stored.iter().filter(|stored| !field.shown.contains(stored) || stored.contains(REDACTED));
            // One marker may stand for all the entries of a list.
            pairs.extend(
                hidden
                    .enumerate()
                    .filter_map(|(place, stored)| Some((*markers.get(place).or(markers.last())?, stored))),
            );
        }
        pairs
    }

    fn restore_one(&mut self, holds: Text, text: &mut String) -> Result<Vec<String>> {
        // A command may have several fields of plain words, and each keeps its own.
        let own = self.0.iter().position(|field| holds == Text::Words && field.holds == holds);
        let own = own.map(|place| Self(vec![self.0.remove(place)]));
        let hidden = own.as_ref().unwrap_or(self).of_kind(holds);
        if !text.contains(REDACTED) || (hidden.is_empty() && text.trim() != REDACTED) {
            return Ok(Vec::new());
        }
        require!(!hidden.is_empty(), InvalidField, "{}", nothing_behind());
        let is_sent = |(shown, _): &&(&String, &String)| shown.split_whitespace().eq(text.split_whitespace());
        let (_, words) = hidden.iter().find(is_sent).ok_or_else(|| {
            refusal!(InvalidField, "{REDACTED} stands for hidden words, which can't be edited; send the field as it is shown, or all of it anew")
        })?;
        let is_one_of_several = holds == Text::StoryFeat && hidden.iter().any(|(_, other)| other != words);
        require!(
            !is_one_of_several,
            InvalidField,
            "{REDACTED} stands for several story feats; type the one that is meant"
        );
        *text = (*words).clone();
        // Each talent has a marker of its own, and they keep their order.
        if let Some(place) = self.0.iter().position(|field| holds == Text::Talent && field.stored == [text.as_str()]) {
            self.0.remove(place);
        }
        Ok(vec![text.clone()])
    }

    fn restore_list(&self, holds: Text, list: &mut Vec<String>) -> Result<Vec<String>> {
        let hidden = self.of_kind(holds);
        let mut kept = Vec::new();
        for entry in std::mem::take(list) {
            let behind: Vec<&String> =
                hidden.iter().filter(|(shown, _)| *shown == entry.trim()).map(|(_, words)| *words).collect();
            if behind.is_empty() {
                require!(entry.trim() != REDACTED, InvalidField, "{}", nothing_behind());
                list.push(entry);
            }
            for words in behind {
                if !kept.contains(words) {
                    kept.push(words.clone());
                    list.push(words.clone());
                }
            }
        }
        Ok(kept)
    }
}

fn nothing_behind() -> String {
    format!("{REDACTED} stands for hidden words, and there are none here to keep; look again, or type the words")
}
