//! Asks the indexes of the images and of the source which methods a signature may match.

use image::{DispatchKey, Image};
use ir::{ImageMethod, MethodMatch, MethodTable};
use smallvec::SmallVec;
use types::Ty;

use crate::lookup::covering_match;
use crate::selection::{Candidate, Candidates};
use crate::table::Table;
use crate::{Db, Family};

pub(crate) struct Search<'db> {
    table: MethodTable,
    signature: Ty,
    key: DispatchKey,
    /// Not yet decoded.
    precompiled: SmallVec<[ImageMethod; 16]>,
    edited: SmallVec<[&'db Table; 2]>,
}

impl<'db> Search<'db> {
    /// Makes the edges to the method tables.
    pub fn new(db: &'db dyn Db, table: MethodTable, signature: Ty) -> Self {
        let (world, key) = (db.world(), DispatchKey::of(signature));
        let root = world.root(db);
        let (mut precompiled, mut edited) = (SmallVec::new(), SmallVec::new());
        for image in root.images(db) {
            precompiled.extend(image.candidate_entries(table, &key));
        }
        let mut read =
            |family| edited.extend(Some(world.table(db, (table, family)).table(db)).filter(|it| !it.is_empty()));
        match Family::of(signature) {
            Family::Open => root.tables(db).iter().filter(|key| key.0 == table).for_each(|key| read(key.1)),
            family => [family, Family::Open].into_iter().for_each(read),
        }
        Self { table, signature, key, precompiled, edited }
    }

    /// The images' methods in their order, then the source's in no order.
    pub fn candidates(&self) -> Candidates {
        let methods = self.precompiled.iter().filter_map(|&entry| Image::method_in(self.table, entry));
        let mut found: Candidates = methods.map(|method| Candidate { method, rank: 0 }).collect();
        for edited in &self.edited {
            edited.drop_deleted(&mut found);
            edited.candidates(self.signature, &self.key, &mut found);
        }
        found
    }

    /// What a concrete call runs, where one image's records settle that. The methods that it beats are never decoded.
    pub fn recorded_winner(&self) -> Option<MethodMatch> {
        let first = *self.precompiled.first().filter(|_| self.signature.is_dispatch_tuple())?;
        if !self.edited.is_empty() || self.precompiled.iter().any(|entry| entry.image != first.image) {
            return None;
        }
        let (image, mut order) = (Image::of(first), self.precompiled.clone());
        order.sort_by_key(|entry| image.rivals(entry.index).len());
        let covers = |entry: &ImageMethod| covering_match(Image::method_in(self.table, *entry)?, self.signature);
        let mut rest = order.iter();
        let (winner, found) = rest.find_map(|entry| Some((entry.index, covers(entry)?)))?;
        let is_beaten = |other: &ImageMethod| image.is_more_specific(winner, other.index) == Some(true);
        (image.is_most_specific(winner) || rest.all(|other| is_beaten(other) || covers(other).is_none()))
            .then_some(found)
    }
}
