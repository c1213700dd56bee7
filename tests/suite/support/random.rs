//! Random game commands, mostly ones that the state allows, with every die given so that a seed fixes the game.

use campaign_ledger::pb::{self, ConnectionStatus, RelationshipStatus, RequestKind, TaskStatus};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::Value;

use super::words;

/// What goes into every secret field. Two games that differ only in this have the same outcomes.
#[derive(Clone, Copy)]
pub struct Secrets {
    pub word: &'static str,
    /// Added to both sides of an NPC's check.
    pub shift: i32,
}

pub const SECRETS: Secrets = Secrets { word: "xyzzy", shift: 0 };

pub fn rule_set(seed: u64) -> &'static str {
    if seed % 3 == 2 { "CONTACT_POINTS" } else { "TRUST" }
}

pub struct Dealer<'a> {
    pub rng: &'a mut StdRng,
    pub state: &'a pb::State,
    pub secrets: Secrets,
}

impl Dealer<'_> {
    fn n(&mut self, range: std::ops::RangeInclusive<i32>) -> i32 {
        self.rng.random_range(range)
    }

    fn sometimes(&mut self, odds: u32) -> bool {
        self.rng.random_ratio(1, odds)
    }

    fn one<T: Clone + Default>(&mut self, options: impl IntoIterator<Item = T>) -> T {
        Vec::from_iter(options).choose(self.rng).cloned().unwrap_or_default()
    }

    fn die(&mut self, name: &str, sides: i32, count: i32) -> String {
        format!(" @{name}={}", (0..count).map(|_| self.n(1..=sides).to_string()).collect::<Vec<_>>().join(","))
    }

    /// An Execute request without its campaign.
    pub fn request(&mut self) -> Value {
        let (state, word) = (self.state, self.secrets.word);
        let who = self.one(state.characters.iter().map(|row| row.id.as_str()));
        // An NPC is never met while their name has the secret word. Their id may still have it.
        let whom = self.one(state.npcs.iter().filter(|row| !row.name.contains(word)).map(|row| row.id.as_str()));
        let (is_trust, fresh) = (state.rule_set() == pb::RuleSet::Trust, self.n(0..=999_999));
        let line = match self.n(0..=47) {
            _ if state.characters.len() < 3 => format!(
                "addCharacter character=c{fresh} name=C{fresh} level={} {}",
                self.n(2..=9),
                self.character_sheet()
            ),
            roll if whom.is_empty() || (roll < 4 && state.npcs.len() < 7) => match self.sometimes(4) {
                true => format!(
                    "addNpc npc=z{fresh}-{word} name={word} notes={word} persona.description={word} {}",
                    self.npc_sheet()
                ),
                false => format!(
                    "addNpc npc=n{fresh} name=N{fresh} notes={word} persona.tags=[docks] persona.secretTags=[{word}] {}",
                    self.npc_sheet()
                ),
            },
            0 => {
                format!("updateNpc npc={whom} name=N{fresh} tableId=n{fresh} notes={word}{fresh} {}", self.npc_sheet())
            }
            1 | 2 => format!("levelUp character={who} {}", self.character_sheet()),
            3 => format!("updateCharacter character={who} level={}", self.n(1..=9)),
            4 => format!("setNpcAvailability npc={whom} available={}", !self.sometimes(4)),
            5 => format!("setCharacterActive character={who} active={}", !self.sometimes(5)),
            6 | 7 => if state.session_open && self.sometimes(2) { "endSession" } else { "startSession" }.into(),
            8 => format!(
                "setHouseRules houseRules.tiesGoToCharacter={} houseRules.decayMonthDays={}",
                self.sometimes(2),
                self.n(10..=30)
            ),
            9 if is_trust => format!("adjustCharacter character={who} trustDcPenalty=0 futureTrustPenalty=0"),
            9 => format!("adjustCharacter character={who} contactPoints={}", self.n(0..=20)),
            10 if self.sometimes(3) => format!(
                "setCalendar calendar.start.year={} calendar.start.month=2 calendar.start.day=27",
                self.n(1900..=2100)
            ),
            10..=14 if is_trust => {
                let days = if self.sometimes(3) { self.n(20..=70) } else { self.n(1..=8) };
                self.advance(days)
            }
            10 => "advanceTime days=7".into(),
            40..=43 => self.lore(who, whom, fresh),
            44..=47 => self.between_evenings(who, whom, fresh),
            _ if is_trust => self.trust(who, whom, fresh),
            _ => self.points(who, whom, fresh),
        };
        super::campaigns::note(line.clone());
        words::request(&line)
    }

    fn lore(&mut self, who: &str, whom: &str, fresh: i32) -> String {
        let (state, word) = (self.state, self.secrets.word);
        let hidden = self.one(state.npcs.iter().filter(|row| row.name == word).map(|row| row.id.as_str()));
        let anyone = self.one(state.npcs.iter().map(|row| row.id.as_str()));
        let (linked, to) = self.one(state.links.iter().map(|link| (&*link.npc, &*link.other)));
        let task = self.one(state.tasks.iter().map(|task| task.id.as_str()));
        match self.n(0..=10) {
            0 if !hidden.is_empty() => {
                format!("updateNpc npc={hidden} name=N{fresh} tableId=n{fresh} persona.description=veiled")
            }
            1 if !hidden.is_empty() => format!("removeNpc npc={hidden}"),
            2 => format!("linkNpcs npc={whom} other={anyone} relation={word}"),
            3 | 4 => format!("linkNpcs npc={anyone} other={whom} relation='friend of' public=true"),
            5 if !linked.is_empty() => format!("unlinkNpcs npc={linked} other={to}"),
            6 if !task.is_empty() => format!("addNote task={task} text=done gmText={word}"),
            7 => format!("addNote npc={anyone} gmText={word}"),
            8 => format!("updateNpc npc={whom} persona.description='seen {fresh}' persona.secretTags=[{word}]"),
            9 => format!("updateCampaign name=Test{fresh}"),
            _ => format!("addNote character={who} npc={whom} text=seen gmText={word}"),
        }
    }

    fn between_evenings(&mut self, who: &str, whom: &str, fresh: i32) -> String {
        let (state, Secrets { word, shift }) = (self.state, self.secrets);
        let waiting = state.requests.iter().filter(|row| row.status() == pb::RequestStatus::Open);
        let (request, kind) = self.one(waiting.map(|row| (&*row.id, row.kind())));
        let debt = self.one(state.debts.iter().map(|row| row.id.as_str()));
        let contacts = state.relationships.iter().map(|row| (&*row.character, &*row.npc));
        let contacts = contacts.chain(state.connections.iter().map(|row| (&*row.character, &*row.npc)));
        let (asker, asked) = self.one(contacts.chain([(who, whom)]));
        let make = format!("makeRequest playerRequest=r{fresh} character={asker}");
        match self.n(0..=10) {
            0..=2 if !request.is_empty() => {
                let terms = match (kind, state.rule_set() == pb::RuleSet::Trust) {
                    (RequestKind::Task | RequestKind::Question, true) => {
                        format!("taskId=t{fresh} risk=2 skill={word} cr={}", self.n(0..=6) + shift)
                    }
                    (RequestKind::Question, false) => format!("skill={word} dc={}", self.n(10..=20) + shift),
                    _ => String::new(),
                };
                let dice = self.die("character", 20, 1) + &self.die("contact", 20, 1);
                format!("approveRequest playerRequest={request} {terms}{dice}")
            }
            3 if !request.is_empty() => format!("declineRequest playerRequest={request} reason=later"),
            4 if !request.is_empty() => format!("withdrawRequest playerRequest={request}"),
            5 if !debt.is_empty() => format!("repayDebt debt={debt} {}", self.one(["", "amount=3"])),
            6 => {
                let what = self.one(["amount=9", "favor=cake owedByNpc=true"]);
                format!("recordDebt debt=d{fresh} character={who} npc={whom} {what}")
            }
            7 => format!("{make} kind=REQUEST_KIND_SHEET {}", self.character_sheet()),
            _ => {
                format!("{make} npc={asked} text=please kind=REQUEST_KIND_{}", self.one(["TASK", "QUESTION", "VISIT"]))
            }
        }
    }

    pub fn advance(&mut self, days: i32) -> String {
        let mut line =
            format!("advanceTime days={days} skipDecay={} stopOnTrouble={}", self.sometimes(8), self.sometimes(2));
        for task in self.state.tasks.iter().filter(|task| task.status() == TaskStatus::Underway) {
            line += &(self.die(&format!("task/{}", task.id), 20, task.stages)
                + &self.die(&format!("retry/{}", task.id), 4, 1));
        }
        for row in &self.state.relationships {
            line += &self.die(&format!("decay/{}/{}", row.character, row.npc), 20, days / 10 + 1);
        }
        line
    }

    fn character_sheet(&mut self) -> String {
        match self.state.rule_set() {
            pb::RuleSet::Trust => format!("trustSheet.diplomacy={}", self.n(0..=12)),
            _ => format!(
                "pointsSheet.charismaModifier={} pointsSheet.persuasion={} pointsSheet.feats=[Famous]",
                self.n(-2..=2),
                self.n(0..=9)
            ),
        }
    }

    fn npc_sheet(&mut self) -> String {
        let Secrets { word, shift } = self.secrets;
        if self.state.rule_set() == pb::RuleSet::Trust {
            let (kind, level, bonus) =
                (self.one(["Gossip", "Gossip", "Fence", "Assassin"]), self.n(1..=6), self.n(3..=12) + shift);
            return format!(
                "trustSheet.types=[{kind},{word}] trustSheet.level={level} trustSheet.diplomacy=1 trustSheet.skills.{word}={bonus}"
            );
        }
        let (kinds, capability) =
            (self.one(["Street", "Medical,Legal", ""]), self.one(["SPECIALIST", "EXPERT", "SPECIAL"]));
        let numbers = format!(
            "pointsSheet.influence={} pointsSheet.challengeLevel={} pointsSheet.knowledge.{word}={shift}",
            self.n(0..=2),
            self.n(0..=6)
        );
        format!("pointsSheet.types=[{kinds}] pointsSheet.capability=CAPABILITY_{capability} {numbers}")
    }

    fn approach(&mut self, who: &str) -> String {
        let other = self.one(self.state.characters.iter().map(|row| row.id.as_str()).filter(|id| *id != who));
        let help = match self.n(0..=7) {
            0 => format!("speaker={other}"),
            1 => format!("aid=[{other}] {}", self.die(&format!("aid/{other}"), 20, 1)),
            2 => format!("modifier={} modifierReason=rain", self.n(-3..=3)),
            3 => "takeTen=true".into(),
            _ => String::new(),
        };
        help + &self.die("character", 20, 1)
    }

    fn trust(&mut self, who: &str, whom: &str, fresh: i32) -> String {
        let (state, Secrets { word, shift }, anyone) =
            (self.state, self.secrets, format!("character={who} npc={whom}"));
        let pair = |dealer: &mut Self, wanted: &dyn Fn(&pb::Relationship) -> bool| {
            let pairs = state
                .relationships
                .iter()
                .filter(|row| wanted(row))
                .map(|row| Some(format!("character={} npc={}", row.character, row.npc)));
            dealer.one(pairs).unwrap_or(anyone.clone())
        };
        let active = pair(self, &|row| row.status() == RelationshipStatus::Active);
        let (troubled, lost) = (pair(self, &|row| row.trouble.is_some()), pair(self, &|row| row.restorable));
        let mut task = |wanted: &dyn Fn(&pb::Task) -> bool| {
            self.one(
                state.tasks.iter().rev().filter(|task| wanted(task)).take(4).map(|task| (&*task.id, &*task.character)),
            )
        };
        let (open, asker) =
            task(&|task| matches!(task.status(), TaskStatus::Proposed | TaskStatus::Failed | TaskStatus::Abandoned));
        let ((under_way, _), (owed, _)) =
            (task(&|task| task.status() == TaskStatus::Underway), task(&|task| !task.favors_owed.is_empty()));
        match self.n(0..=29) {
            0..=3 => format!("recordInteraction {anyone} profound={} {}", self.sometimes(2), self.approach(who)),
            4..=6 => format!(
                "grantContact {anyone} trust={} lastContactDay={} attemptUsed={}",
                self.n(3..=5),
                self.n(1..=state.day),
                self.sometimes(3)
            ),
            7 => format!("setTrust {active} trust={} reason=so", self.n(3..=5)),
            8 => format!("setDecayPolicy {active} policy=DECAY_POLICY_{}", self.one(["MONTHLY", "YEARLY", "NEVER"])),
            9 => format!("{} {active}", self.one(["keepInTouch", "keepInTouch", "endRelationship"])),
            10 => format!("rectifyTrouble {troubled} {}", self.one(["", "cost=7"])),
            11 => format!("abandonContact {troubled}"),
            12 => format!("restoreContact {lost} publiclyKnown={}", self.sometimes(2)),
            13 if !open.is_empty() => format!(
                "reviseTask task={open} risk={} price={} skill={word} cr={}",
                self.n(1..=4),
                self.n(0..=9),
                self.n(0..=5) + shift
            ),
            14 if self.sometimes(3) => "cancelStaleTasks days=20".into(),
            14 if !open.is_empty() => format!("cancelTask task={open}"),
            15 if !owed.is_empty() => format!("settleFavor task={owed}"),
            16 if !under_way.is_empty() => {
                format!(
                    "escalateTask task={under_way} risk={}{}{}{}",
                    self.n(3..=5),
                    self.die("character", 20, 1),
                    self.die("contact", 20, 1),
                    self.die(&format!("retry/{under_way}"), 4, 1)
                )
            }
            17 if !under_way.is_empty() => format!(
                "resolveTask task={under_way}{}{}",
                self.die(&format!("task/{under_way}"), 20, 1),
                self.die(&format!("retry/{under_way}"), 4, 1)
            ),
            18..=24 if !open.is_empty() => format!(
                "negotiate task={open} enticement={} {}{}",
                self.one([0, 5_000]),
                self.approach(asker),
                self.die("contact", 20, 1)
            ),
            _ => {
                let length = format!("weeks={} extraTime={} stages={}", self.n(0..=1), self.n(0..=1), self.n(1..=2));
                let terms = format!(
                    "risk={} cr={} gmModifier={} {}",
                    self.n(1..=5),
                    self.n(0..=6) + shift,
                    self.n(-1..=1),
                    self.one(["", "price=9", "favor=cake", "loanValue=20"])
                );
                format!(
                    "proposeTask task=t{fresh} {active} description='run errand {fresh}' skill={word} {length} {terms}"
                )
            }
        }
    }

    fn points(&mut self, who: &str, whom: &str, fresh: i32) -> String {
        let (state, Secrets { word, shift }, anyone) =
            (self.state, self.secrets, format!("character={who} npc={whom}"));
        let mut pair = |wanted: &dyn Fn(&pb::Connection) -> bool| {
            let pairs = state
                .connections
                .iter()
                .filter(|row| wanted(row))
                .map(|row| Some(format!("character={} npc={}", row.character, row.npc)));
            self.one(pairs).unwrap_or(anyone.clone())
        };
        let (offered, active) = (
            pair(&|row| row.status() == ConnectionStatus::Offered),
            pair(&|row| row.status() == ConnectionStatus::Active),
        );
        let (usable, deep) = (pair(&|row| row.usable), pair(&|row| row.usable && row.level == 3));
        let caller = self
            .one(state.characters.iter().filter(|row| !row.declared_npc.is_empty()).map(|row| Some(&*row.id)))
            .unwrap_or(who);
        let waiting = self.one(
            state
                .inquiries
                .iter()
                .filter(|row| !row.delivered)
                .map(|row| Some((&*row.character, &*row.npc, row.session))),
        );
        match self.n(0..=24) {
            0 => format!("resolveStoryFeat character={who} storyFeat=Vow"),
            1..=3 => format!(
                "acquireContact {offered} level={} relative={} {}",
                self.n(1..=3),
                self.sometimes(6),
                self.one(["", "types=[Street] influence=1"])
            ),
            4 => format!("grantBackstoryContact {anyone}"),
            5 => format!("grantConnection {anyone} level={}", self.n(1..=3)),
            6 | 7 => format!("deepenContact {active}"),
            8 | 9 => format!("retireContact {active}"),
            10 => format!("reviseContact {active} types=[Street,Media] influence={}", self.n(0..=4)),
            11 => format!("adjustHeroPoints character={who} change={}", self.n(-1..=3)),
            12 => format!(
                "requestInformation {usable} skill={word} dc={} question=where{}",
                self.n(10..=20) + shift,
                self.die("contact", 20, 1)
            ),
            13 => format!("requestService {usable} type=Street description=help"),
            14 => waiting.map_or("startSession".into(), |(who, whom, session)| {
                format!("markDelivered character={who} npc={whom} session={session} answer=here gmText={word}")
            }),
            15 | 16 => format!("declareActivation {deep}"),
            17 => format!(
                "resolveActivation character={caller} unavailable={} modifier={}{}",
                self.sometimes(4),
                self.n(0..=2),
                self.die("character", 20, 1)
            ),
            18 if state.npcs.len() < 10 => {
                let dice = [
                    ("species", 100, 1),
                    ("alien", 2, 1),
                    ("type/d10", 10, 16),
                    ("type/d4", 4, 16),
                    ("influence/d8", 8, 8),
                    ("influence/d6", 6, 1),
                    ("branch", 6, 1),
                ];
                format!(
                    "generateNpc npc=z{fresh}-{word} name={word} year=2026{}",
                    dice.map(|(name, sides, count)| self.die(name, sides, count)).concat()
                )
            }
            _ => {
                let disposition = self.one(["HOSTILE", "FRIENDLY", "HELPFUL", "ALLY", "ALLY"]);
                format!(
                    "recordEncounter {anyone} disposition=DISPOSITION_{disposition} contributed=true {}",
                    self.one(["", "offerNow=true", "offerNow=true", "storyFeat=Vow"])
                )
            }
        }
    }
}
