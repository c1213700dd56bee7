//! A few of a game's NPCs and pairs, so that two large games are compared at the cost of what differs.

use std::collections::BTreeSet;

use imbl::{OrdMap, ordmap::DiffItem};

use super::rows_of;
use crate::id::{CharacterId, NpcId, Pair};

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

impl Cast {
    pub fn add_pairs_of<T>(&mut self, character: &CharacterId, rows: &OrdMap<Pair, T>) {
        self.pairs.extend(rows_of(rows, character).map(|(pair, _)| pair.clone()));
    }
}
