//! The command line's list of the rule sets: their verbs, and their flags on the shared verbs.

use anyhow::Context as _;
use clap::{Args, Subcommand};

use super::{
    context::Context,
    flags::{SharedNpcFlags, unless_empty},
    part::Part,
    points, trust,
};
use crate::{game::sheets::SheetIn, pb};

pub const PARTS: &[&Part] = &[&trust::PART, &points::PART];

pub fn part(cx: &Context) -> anyhow::Result<&'static Part> {
    let found = PARTS.iter().copied().find(|part| part.rule_set == cx.outline.rule_set());
    found.context("this release doesn't know that campaign's rules; upgrade campaign-ledger")
}

#[derive(Subcommand)]
pub enum Verb {
    #[command(flatten)]
    Trust(trust::Verb),
    #[command(flatten)]
    Points(points::Verb),
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    match verb {
        Verb::Trust(verb) => trust::plan(verb, cx),
        Verb::Points(verb) => points::plan(verb, cx),
    }
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Trust(verb) => trust::run(verb, cx).await,
        Verb::Points(verb) => cx.run(points::plan(verb, cx)?).await.map(drop),
    }
}

/// Every rule set's flags are sent, so that the server refuses another's by name.
#[derive(Args)]
pub struct CharacterSheet {
    #[command(flatten)]
    trust: trust::CharacterFlags,
    #[command(flatten)]
    points: points::CharacterFlags,
}

impl CharacterSheet {
    pub fn put_in<M>(&self, command: M, old: Option<&pb::Character>, clear: &[String]) -> M
    where
        pb::CharacterTrustSheet: SheetIn<M>,
        pb::CharacterPointsSheet: SheetIn<M>,
    {
        let command = SheetIn::put(unless_empty(self.trust.sheet()), command);
        SheetIn::put(unless_empty(self.points.sheet(old, clear)), command)
    }
}

#[derive(Args)]
pub struct NpcSheet {
    #[command(flatten)]
    shared: SharedNpcFlags,
    #[command(flatten)]
    trust: trust::NpcFlags,
    #[command(flatten)]
    points: points::NpcFlags,
}

impl NpcSheet {
    pub fn put_in<M>(&self, command: M, old: Option<&pb::Npc>, clear: &[String], cx: &Context) -> M
    where
        pb::NpcTrustSheet: SheetIn<M>,
        pb::NpcPointsSheet: SheetIn<M>,
    {
        let none = SharedNpcFlags::default();
        let shared = |part: &Part| if part.rule_set == cx.outline.rule_set() { &self.shared } else { &none };
        let old = old.cloned().unwrap_or_default();
        let command = SheetIn::put(unless_empty(self.trust.sheet(shared(&trust::PART), &old, clear)), command);
        SheetIn::put(unless_empty(self.points.sheet(shared(&points::PART), &old, clear)), command)
    }
}

#[derive(Args)]
pub struct Adjustment {
    #[command(flatten)]
    trust: trust::AdjustFlags,
    #[command(flatten)]
    points: points::AdjustFlags,
}

impl Adjustment {
    pub fn put_in(&self, command: &mut pb::AdjustCharacter) {
        self.trust.put_in(command);
        self.points.put_in(command);
    }
}

#[derive(Args)]
#[group(skip)]
pub struct HouseRules {
    #[command(flatten)]
    trust: trust::HouseRuleFlags,
    #[command(flatten)]
    points: points::HouseRuleFlags,
}

impl HouseRules {
    pub fn put_in(&self, rules: &mut pb::HouseRules) {
        self.trust.put_in(rules);
        self.points.put_in(rules);
    }
}
