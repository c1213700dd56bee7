//! A growing list of fixed-size records whose full segments are shared, so that a copy or a snapshot stays small.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::digest::digest;

/// A full segment. It serializes as its digest alone; the snapshot store keeps its bytes once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Segment {
    pub digest: u128,
    #[serde(skip)]
    pub bytes: Arc<[u8]>,
}

impl Segment {
    pub fn of(bytes: &[u8]) -> Self {
        Self { digest: digest(&[bytes]), bytes: bytes.into() }
    }
}

impl PartialEq for Segment {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SegmentedList<const WIDTH: usize, const PER_SEGMENT: usize> {
    pub segments: Vec<Segment>,
    open: Arc<ByteBuf>,
}

impl<const WIDTH: usize, const PER_SEGMENT: usize> SegmentedList<WIDTH, PER_SEGMENT> {
    pub fn count(&self) -> usize {
        self.segments.len() * PER_SEGMENT + self.open.len() / WIDTH
    }

    pub fn get(&self, index: usize) -> Option<&[u8; WIDTH]> {
        match self.segments.get(index / PER_SEGMENT) {
            Some(segment) => segment.bytes.as_chunks().0.get(index % PER_SEGMENT),
            None => self.open.as_chunks().0.get(index - self.segments.len() * PER_SEGMENT),
        }
    }

    pub fn push(&mut self, record: [u8; WIDTH]) {
        self.put(self.open.len() / WIDTH, record);
    }

    /// Adds to a list that is used as a set, which keeps each segment sorted.
    pub fn insert(&mut self, record: [u8; WIDTH]) {
        self.put(self.open.as_chunks().0.partition_point(|other| *other < record), record);
    }

    /// Looks in a list that was filled by [`Self::insert`].
    pub fn contains(&self, record: &[u8; WIDTH]) -> bool {
        let parts = self.segments.iter().map(|segment| &*segment.bytes).chain([self.open.as_slice()]);
        parts.into_iter().any(|bytes| bytes.as_chunks().0.binary_search(record).is_ok())
    }

    fn put(&mut self, place: usize, record: [u8; WIDTH]) {
        let open = Arc::make_mut(&mut self.open);
        open.splice(place * WIDTH..place * WIDTH, record);
        if open.len() == WIDTH * PER_SEGMENT {
            self.segments.push(Segment::of(open));
            open.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_found_on_both_sides_of_a_segment_boundary() {
        let mut list = SegmentedList::<1, 4>::default();
        let mut set = SegmentedList::<1, 4>::default();
        let values = [9, 3, 7, 1, 8, 2, 6, 4, 5, 0];
        for value in values {
            list.push([value]);
            set.insert([value]);
        }
        assert_eq!((0..list.count()).map(|i| list.get(i).unwrap()[0]).collect::<Vec<_>>(), values);
        assert_eq!(list.get(10), None);
        assert!(values.iter().all(|value| set.contains(&[*value])) && !set.contains(&[10]));
    }
}
