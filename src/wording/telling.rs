//! One event, with what it takes to tell it.

use super::{
    Names,
    phrases::{bare_sum, sum},
};
use crate::pb::{Check, Event, event::Body};

pub struct Telling<'a> {
    pub names: &'a Names<'a>,
    pub event: &'a Event,
    /// The secret event that follows it, if the reader may see that.
    pub companion: Option<&'a Body>,
    /// The name of its character.
    pub who: &'a str,
    /// The name of its NPC.
    pub whom: &'a str,
}

impl<'a> Telling<'a> {
    pub fn new(names: &'a Names, event: &'a Event, next: Option<&'a Event>) -> Self {
        let subjects = event.subjects();
        let companion = next.filter(|next| next.secret).and_then(|next| next.body.as_ref());
        Self { names, event, companion, who: names.character(subjects.character), whom: names.npc(subjects.npc) }
    }

    pub fn date(&self, day: i32) -> String {
        self.names.date(day)
    }

    /// Every term of the event's check, if the reader may see them.
    pub fn detail(&self) -> Option<&Check> {
        if let Some(Body::CheckDetailed(detailed)) = self.companion { detailed.check.as_ref() } else { None }
    }
}

/// `14 + 5 = 19 against DC 15`, with the DC's terms if it has several.
pub fn against_dc(check: &Check) -> String {
    let dc = check.against.as_ref();
    let terms = dc.filter(|dc| dc.terms.len() > 1).map(|dc| format!(" [{}]", bare_sum(dc))).unwrap_or_default();
    format!("{} against DC {}{terms}", sum(check.total.as_ref()), dc.map_or(0, |dc| dc.total))
}
