//! The events of one command. A long advance has 100,000, so all but the latest are kept encoded.

use std::borrow::Cow;

use prost::Message;

use crate::pb::Event;

/// A run is closed at the first public event past this many, so that a companion stays with its event.
const RUN: usize = 256;
/// It is closed here in any case.
pub const LONGEST_RUN: usize = 2 * RUN;

#[derive(Debug, Default)]
pub struct Events {
    closed: Vec<Vec<u8>>,
    in_closed: usize,
    open: Vec<Event>,
}

#[derive(Message)]
struct Run {
    #[prost(message, repeated, tag = "1")]
    events: Vec<Event>,
}

fn decode(run: &[u8]) -> Vec<Event> {
    Run::decode(run).expect("these bytes were encoded here").events
}

impl Events {
    pub fn push(&mut self, event: Event) {
        if self.open.len() >= if event.secret { LONGEST_RUN } else { RUN } {
            self.in_closed += self.open.len();
            self.closed.push(Run { events: std::mem::take(&mut self.open) }.encode_to_vec());
        }
        // Most commands have one or two, and a vector would make room for four.
        if self.open.is_empty() {
            self.open.reserve_exact(2);
        }
        self.open.push(event);
    }

    pub fn count(&self) -> usize {
        self.in_closed + self.open.len()
    }

    pub fn last(&self) -> Option<&Event> {
        self.open.last()
    }

    pub fn last_mut(&mut self) -> Option<&mut Event> {
        self.open.last_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, Event>> {
        let closed = self.closed.iter().flat_map(|run| decode(run)).map(Cow::Owned);
        closed.chain(self.open.iter().map(Cow::Borrowed))
    }

    /// Each becomes one entry of the log. None is empty.
    pub fn into_runs(self) -> impl Iterator<Item = Vec<Event>> {
        let open = Some(self.open).filter(|open| !open.is_empty());
        self.closed.into_iter().map(|run| decode(&run)).chain(open)
    }
}

impl FromIterator<Event> for Events {
    fn from_iter<T: IntoIterator<Item = Event>>(all: T) -> Self {
        let mut events = Self::default();
        all.into_iter().for_each(|event| events.push(event));
        events
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_back_in_order_and_a_companion_stays_in_its_events_run() {
        let is_secret = |day| (257..260).contains(&day) || day > 600;
        let all = Vec::from_iter((1..=1_100).map(|day| Event { day, secret: is_secret(day), ..Event::default() }));
        let events: Events = all.iter().cloned().collect();
        assert_eq!((events.count(), events.last()), (1_100, all.last()));
        assert!(events.iter().map(Cow::into_owned).eq(all));
        assert_eq!(Vec::from_iter(events.into_runs().map(|run| run.len())), [259, 256, 512, 73]);
    }
}
