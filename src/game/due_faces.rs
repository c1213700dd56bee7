//! The faces of the checks that fell due in the stretch of a replay. There may be a million, so each takes 24 bytes.

use std::sync::Arc;

use crate::pb::Face;

/// A face with no past but what two flags can say, which nearly all are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DueFace {
    check: u64,
    /// The slot that had it.
    slot: u32,
    terms: u64,
    /// 0 once its check has taken it.
    face: u8,
    source: u8,
    previewed: bool,
    terms_changed: bool,
}

impl DueFace {
    /// `None` if that would lose some of the face.
    pub fn of(check: u64, slot: u64, whole: &Face) -> Option<Self> {
        let Face { previewed, terms_changed, .. } = *whole;
        let (face, source) = (whole.face.try_into().ok()?, whole.source.try_into().ok()?);
        let brief =
            Self { check, slot: slot.try_into().ok()?, terms: whole.terms?, face, source, previewed, terms_changed };
        (brief.whole() == *whole).then_some(brief)
    }

    fn whole(&self) -> Face {
        let Self { previewed, terms_changed, .. } = *self;
        let (face, source) = (self.face.into(), self.source.into());
        Face { face, source, previewed, terms_changed, terms: Some(self.terms), ..Face::default() }
    }
}

/// Sorted by check.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DueFaces(Arc<Vec<DueFace>>);

impl DueFaces {
    pub fn new(mut faces: Vec<DueFace>) -> Self {
        faces.sort_unstable_by_key(|face| face.check);
        Self(Arc::new(faces))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn place_of(&self, check: u64) -> Option<usize> {
        self.0.binary_search_by_key(&check, |face| face.check).ok().filter(|place| self.0[*place].face != 0)
    }

    pub fn get(&self, check: u64) -> Option<Face> {
        Some(self.0[self.place_of(check)?].whole())
    }

    pub fn take(&mut self, check: u64) -> Option<Face> {
        let place = self.place_of(check)?;
        let whole = self.0[place].whole();
        Arc::make_mut(&mut self.0)[place].face = 0;
        Some(whole)
    }

    /// Each that no check took, with its check and its slot.
    pub fn left(&self) -> impl Iterator<Item = (u64, u64, Face)> {
        self.0.iter().filter(|face| face.face != 0).map(|face| (face.check, face.slot.into(), face.whole()))
    }
}
