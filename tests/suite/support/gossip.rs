//! Random play in which some commands have words that will be redacted, and others guess at them or send the marker.

use campaign_ledger::{
    pb::{self, Text},
    texts::{REDACTED, Strings, Texts},
};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    campaigns::note,
    random::{Dealer, SECRETS},
    words::{self, number},
};

/// The private words of two campaigns that are otherwise alike. Every guess is right in the first.
pub const TWINS: [&str; 2] = ["zq", "zqotherwise"];

pub type Answer = Result<Value, Value>;
/// Calls Execute, or with `true` PreviewAmendment.
pub type Send<'a> = &'a dyn Fn(Value, bool) -> Answer;

/// A command whose words all start with `{twin}{number}w`, and so are their own ids.
#[derive(Clone, Copy)]
pub struct Private {
    pub number: usize,
    pub sequence: u64,
    pub is_redacted: bool,
}

pub struct Gossip {
    twin: &'static str,
    pub private: Vec<Private>,
}

impl Private {
    pub fn redaction(self) -> String {
        format!("redactEvent sequence={} reason=private", self.sequence)
    }

    pub fn guess(self) -> String {
        format!("{}{}w1", TWINS[0], self.number)
    }
}

impl Gossip {
    pub fn new(twin: &'static str) -> Self {
        Self { twin, private: Vec::new() }
    }

    pub fn is_all_redacted(&self) -> bool {
        self.private.iter().all(|private| private.is_redacted)
    }

    pub fn redact_all(&mut self, send: Send) {
        for private in self.private.iter_mut().filter(|private| !private.is_redacted) {
            send(words::request(&private.redaction()), false).unwrap();
            private.is_redacted = true;
        }
        note("redact all".into());
    }

    /// Plays one command. One that replays history is previewed too, and both answers are given.
    pub fn step(&mut self, rng: &mut StdRng, state: &pb::State, send: Send) -> Vec<Answer> {
        let roll = rng.random_range(0..30);
        let mut request = match roll {
            0..=6 => self.beside_the_dealer(rng, state),
            _ => Dealer { rng, state, secrets: SECRETS }.request(),
        };
        let mut answers = Vec::new();
        if ["amendHistory", "undo", "redo"].iter().any(|name| !request["command"][name].is_null()) {
            let preview = send(json!({"command": request["command"]}), true);
            // Each campaign has new dice of its own.
            if preview.as_ref().is_ok_and(|preview| !preview["newRolls"].is_null()) {
                return answers;
            }
            answers.push(preview);
        }
        let is_private = rng.random_ratio(1, 3) && self.make_private(&mut request);
        let answer = send(request, false);
        if let Some(answer) = answer.as_ref().ok().filter(|_| is_private) {
            note("(private)".into());
            let sequence = number(&answer["events"][0]["sequence"]);
            self.private.push(Private { number: self.private.len(), sequence, is_redacted: false });
        }
        answers.push(answer);
        answers
    }

    /// Gives a command other words, and says whether it has any.
    fn make_private(&self, request: &mut Value) -> bool {
        let mut command: pb::Command = serde_json::from_value(request["command"].clone()).unwrap();
        let text = request["command"].to_string();
        if text.contains(TWINS[0]) || text.contains(REDACTED) || text.contains("amendHistory") {
            return false;
        }
        let mut count = 0;
        let mut next = || {
            count += 1;
            format!("{}{}w{count}", self.twin, self.private.len())
        };
        command.visit_texts(&mut |holds, mut strings| {
            // These decide what happens, so twins could not differ in them.
            let is_of_rules = matches!(holds, Text::StoryFeat | Text::PickedType | Text::NpcType | Text::Feat);
            let is_typed =
                |text: &&mut String| holds.is_words() && !text.is_empty() && (!is_of_rules || *text == SECRETS.word);
            strings.as_slice().iter_mut().filter(is_typed).for_each(|text| *text = next());
            if let Strings::List(tags) = strings
                && holds == Text::NpcTag
                && self.twin != TWINS[0]
                && !tags.is_empty()
            {
                tags.push(format!("{}-too", tags[0]));
            }
        });
        if let Some(pb::command::Kind::ProposeTask(c)) = &mut command.kind {
            c.task.clear();
        }
        request["command"] = json!(command);
        count > 0
    }

    fn beside_the_dealer(&self, rng: &mut StdRng, state: &pb::State) -> Value {
        let mut one = |ids: Vec<&String>| ids.choose(rng).map_or("nobody".into(), |id| id.to_string());
        let npc = one(state.npcs.iter().filter(|row| !row.name.contains(SECRETS.word)).map(|row| &row.id).collect());
        let unmet = one(state.npcs.iter().filter(|row| row.unmet).map(|row| &row.id).collect());
        let dispute = one(state.disputes.iter().filter(|row| row.ruling.is_empty()).map(|row| &row.id).collect());
        let task = one(state.tasks.iter().map(|row| &row.id).collect());
        let request = one(state
            .requests
            .iter()
            .filter(|row| row.status() == pb::RequestStatus::Open)
            .map(|row| &row.id)
            .collect());
        let pair = state.relationships.choose(rng).map(|row| format!("character={} npc={}", row.character, row.npc));
        let pair = pair.unwrap_or_default();
        let redacted = Vec::from_iter(self.private.iter().filter(|private| private.is_redacted));
        let guess = redacted.choose(rng).map_or("guess".into(), |private| private.guess());
        let recent = rng.random_range(state.sequence * 3 / 4..=state.sequence);
        let private = self.private.choose(rng).map_or(recent, |private| private.sequence);
        let amend = "amend skipNewDecay=true holdNewTasks=true";
        // Before any redaction the marker is text like any other.
        let moves = if redacted.is_empty() { 15 } else { 18 };
        let line = match rng.random_range(0..moves) {
            0 | 1 => "undo reason=slip".into(),
            2 | 3 => "redo".into(),
            4 => format!("{amend} sequence={recent}"),
            5 => format!("{amend} sequence={private} restore={}", rng.random_ratio(1, 2)),
            6 => format!("{amend} sequence={private} set='[{{\"field\":\"risk\",\"value\":\"1\"}}]'"),
            7 => format!("openDispute sequence={recent} claim=claim{}", state.sequence),
            8 => format!("resolveDispute dispute={dispute} ruling=stands"),
            9 => format!("removeNpc npc={unmet} mergeInto={npc}"),
            10 => format!("approveRequest playerRequest={request} risk=1 skill={}", SECRETS.word),
            11 => format!("proposeTask {pair} description={guess} risk=1 skillBonus=3"),
            12 => format!("openDispute sequence={recent} claim={guess}"),
            13 => format!("cancelTask task={guess}"),
            14 => format!("addNote npc={npc} gmText={guess}"),
            15 => format!("reviseTask task={task} description='\"{REDACTED}\"' price=3"),
            16 => format!("updateNpc npc={npc} persona.tags=[{REDACTED},new{}]", state.sequence),
            _ => format!("updateNpc npc={npc} notes='\"{REDACTED}\"' persona.description=seen{}", state.sequence),
        };
        note(line.clone());
        words::request(&line)
    }
}
