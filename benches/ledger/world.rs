//! Campaigns of a given width, played in actions of many steps.

use campaign_ledger::pb::{self, RuleSet, command::Kind};

use crate::link::Grpc;

pub const CAMPAIGN: &str = "world";

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    pub characters: usize,
    pub npcs: usize,
    pub pairs: usize,
    pub events: u64,
}

pub const SIZES: [Size; 3] = [
    Size { name: "usual", characters: 6, npcs: 60, pairs: 100, events: 5_000 },
    Size { name: "ten times", characters: 60, npcs: 600, pairs: 1_000, events: 50_000 },
    Size { name: "shared world", characters: 200, npcs: 3_000, pairs: 10_000, events: 300_000 },
];

pub struct World {
    pub size: Size,
    pub rule_set: RuleSet,
    pub head: u64,
    turn: usize,
    sessions: i32,
}

pub fn request(steps: Vec<Kind>) -> pb::ExecuteRequest {
    let steps = steps.into_iter().map(|command| pb::Step { optional: true, ..pb::Step::of(command, Vec::new()) });
    pb::ExecuteRequest::of(CAMPAIGN.into(), steps.collect())
}

fn link_to_next(n: usize) -> Kind {
    let (npc, other) = (format!("person-{}", n - 1), format!("person-{n}"));
    pb::LinkNpcs { npc, other, relation: "neighbour of".into(), public: n.is_multiple_of(2) }.into()
}

impl World {
    pub async fn play(link: &mut Grpc, rule_set: RuleSet, size: Size) -> Self {
        let name = CAMPAIGN.to_owned();
        link.call(pb::CreateCampaignRequest { name, rule_set: rule_set.into(), ..Default::default() }).await;
        let mut world = Self { size, rule_set, head: 0, turn: 0, sessions: 0 };
        let characters = (0..size.characters).map(|n| world.character(n));
        let cast = characters
            .chain((0..size.npcs).map(|n| world.npc(n)))
            .chain((0..size.pairs).map(|n| world.contact(n)))
            .chain((1..size.npcs).map(link_to_next));
        for some in Vec::from_iter(cast).chunks(500) {
            world.send(link, some.to_vec()).await;
        }
        while world.head < size.events {
            let evening = world.evening();
            world.send(link, evening).await;
        }
        world
    }

    pub async fn send(&mut self, link: &mut Grpc, steps: Vec<Kind>) -> pb::ExecuteResponse {
        let answer = link.call(request(steps)).await;
        self.head = answer.sequence;
        answer
    }

    fn character(&self, n: usize) -> Kind {
        let mut character =
            pb::AddCharacter { character: format!("hero-{n}"), name: format!("Hero {n}"), ..Default::default() };
        if self.rule_set == RuleSet::Trust {
            character.trust_sheet = Some(pb::CharacterTrustSheet { diplomacy: Some(12), wealth: None });
        }
        character.into()
    }

    fn npc(&self, n: usize) -> Kind {
        let notes = "Keeps a room above the chandler's, and owes money to the wrong people.".into();
        let mut npc =
            pb::AddNpc { npc: format!("person-{n}"), name: format!("Person {n}"), notes, ..Default::default() };
        let description = "A familiar face on the quay, who remembers every ship.".into();
        npc.persona = Some(pb::Persona { description, tags: vec![format!("ward {}", n % 12)], ..Default::default() });
        let skills = [("Appraise".to_owned(), 14), ("Stealth".to_owned(), 3)].into();
        if self.rule_set == RuleSet::Trust {
            npc.trust_sheet = Some(pb::NpcTrustSheet { skills, types: vec!["Merchant".into()], ..Default::default() });
        } else {
            let types = vec!["Medical".into()];
            npc.points_sheet =
                Some(pb::NpcPointsSheet { knowledge: skills, types, influence: Some(2), ..Default::default() });
        }
        npc.into()
    }

    /// The ids of the nth pair, none of which comes twice.
    pub fn pair(&self, n: usize) -> (String, String) {
        let Size { characters, npcs, pairs, .. } = self.size;
        let n = n % pairs;
        (format!("hero-{}", (n + n / npcs) % characters), format!("person-{}", n % npcs))
    }

    fn contact(&self, n: usize) -> Kind {
        let (character, npc) = self.pair(n);
        match self.rule_set {
            RuleSet::Trust => pb::GrantContact { character, npc, trust: Some(3), ..Default::default() }.into(),
            _ => pb::GrantConnection { character, npc, level: 2, ..Default::default() }.into(),
        }
    }

    /// What one pair does in an evening. Its last command rolls a check.
    pub fn scene(&mut self) -> Vec<Kind> {
        self.turn += 1;
        let (character, npc) = self.pair(self.turn);
        let skill = "Appraise".to_owned();
        let words = "find out who bought the salvage".to_owned();
        if self.rule_set != RuleSet::Trust {
            return vec![pb::RequestInformation { character, npc, skill, dc: Some(15), question: words }.into()];
        }
        let task = format!("errand-{}", self.turn);
        let proposal =
            pb::ProposeTask { task, character, npc, description: words, risk: 1, skill, ..Default::default() };
        vec![proposal.into(), pb::Negotiate::default().into()]
    }

    /// A session in which twenty pairs have a scene, and settle what came of it.
    fn evening(&mut self) -> Vec<Kind> {
        let mut steps: Vec<Kind> =
            vec![pb::EndSession {}.into(), pb::AdvanceTime { days: 1, ..Default::default() }.into()];
        steps.push(pb::StartSession {}.into());
        self.sessions += 1;
        for _ in 0..20 {
            steps.extend(self.scene());
            let (character, npc) = self.pair(self.turn);
            match self.rule_set {
                RuleSet::Trust => steps.extend([pb::ResolveTask::default().into(), pb::CancelTask::default().into()]),
                _ => steps.push(
                    pb::MarkDelivered {
                        character,
                        npc,
                        session: self.sessions,
                        answer: "the harbourmaster".into(),
                        ..Default::default()
                    }
                    .into(),
                ),
            }
        }
        steps
    }
}
