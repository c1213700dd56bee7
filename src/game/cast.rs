//! A few of a game's NPCs and pairs, so that comparing two large games, or following one, costs what differs.

use std::collections::BTreeSet;

use imbl::{OrdMap, ordmap::DiffItem};

use super::rows_of;
use crate::{
    id::{CharacterId, NpcId, Pair},
    pb,
};

#[derive(Default)]
pub struct Cast {
    pub npcs: BTreeSet<NpcId>,
    pub pairs: BTreeSet<Pair>,
}

/// The keys that only one map has, or whose values differ. It skips what two copies of one map still share.
pub fn differing<K: Ord + Clone, V: PartialEq>(one: &OrdMap<K, V>, other: &OrdMap<K, V>) -> Vec<K> {
    let key = |item| match item {
        DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { new: (key, _), .. } => K::clone(key),
    };
    one.diff(other).map(key).collect()
}

pub fn keep_rows<K: Ord + Clone, V: Clone>(rows: &mut OrdMap<K, V>, keys: &BTreeSet<K>) {
    *rows = keys.iter().filter_map(|key| Some((key.clone(), rows.get(key)?.clone()))).collect();
}

/// Puts the newer rows in the place of all that have one of the keys. The lists and the keys are in one order.
fn patch<T, K: Ord>(mut rows: Vec<T>, newer: Vec<T>, keys: &BTreeSet<K>, key_of: impl Fn(&T) -> K) -> Vec<T> {
    let mut newer = newer.into_iter().peekable();
    for key in keys {
        let start = rows.partition_point(|row| key_of(row) < *key);
        let end = start + rows[start..].iter().take_while(|row| key_of(row) == *key).count();
        rows.splice(start..end, std::iter::from_fn(|| newer.next_if(|row| key_of(row) == *key)));
    }
    rows
}

impl Cast {
    pub fn size(&self) -> usize {
        self.npcs.len() + self.pairs.len()
    }

    /// A whole state, from an earlier one and the view of a later game with only this cast.
    pub fn patch(&self, old: pb::State, part: pb::State) -> pb::State {
        let Self { npcs, pairs } = self;
        pb::State {
            npcs: patch(old.npcs, part.npcs, npcs, |row| row.id.as_str().into()),
            links: patch(old.links, part.links, npcs, |row| row.npc.as_str().into()),
            relationships: patch(old.relationships, part.relationships, pairs, |row| {
                Pair::of(&row.character, &row.npc)
            }),
            connections: patch(old.connections, part.connections, pairs, |row| Pair::of(&row.character, &row.npc)),
            attention: patch(old.attention, part.attention, pairs, |row| Pair::of(&row.character, &row.npc)),
            ..part
        }
    }

    /// Adds the pairs of the NPCs that it has so far.
    pub fn add_pairs_of_npcs<T>(&mut self, rows: &OrdMap<Pair, T>) {
        if !self.npcs.is_empty() {
            self.pairs.extend(rows.keys().filter(|pair| self.npcs.contains(&pair.npc)).cloned());
        }
    }

    pub fn add_pairs_of<T>(&mut self, character: &CharacterId, rows: &OrdMap<Pair, T>) {
        self.pairs.extend(rows_of(rows, character).map(|(pair, _)| pair.clone()));
    }
}
