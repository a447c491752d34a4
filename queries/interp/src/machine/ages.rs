//! World age. The database holds the latest definitions only, so the heap remembers when its own code made each,
//! for the frames that were already running.

use ir::{Method, MethodCode};
use rustc_hash::FxHashMap;
use triomphe::Arc;

/// Above the number of any world that the image remembers.
const FIRST_WORLD: u64 = 1 << 20;

/// How many versions of a method an old frame can choose from.
const VERSIONS: usize = 4;

#[derive(Default)]
pub(super) struct Ages {
    definitions: u64,
    /// Each version with the world that it appeared in, the latest last.
    versions: FxHashMap<Method, Vec<(u64, Arc<MethodCode>)>>,
}

/// How a method looks from some world.
pub(super) enum Age<'a> {
    Current,
    Overwritten(&'a Arc<MethodCode>),
    TooNew,
}

impl Ages {
    #[inline]
    pub fn latest(&self) -> u64 {
        FIRST_WORLD + self.definitions
    }

    pub fn note_definition(&mut self, method: Method, code: Arc<MethodCode>) {
        self.definitions += 1;
        let world = self.latest();
        let versions = self.versions.entry(method).or_default();
        if versions.len() == VERSIONS {
            // The oldest stays: a frame that redefines a method in a loop still calls that one.
            versions.remove(1);
        }
        versions.push((world, code));
    }

    pub fn age(&self, method: Method, world: u64) -> Age<'_> {
        let Some(versions) = self.versions.get(&method) else { return Age::Current };
        match versions.iter().rposition(|&(born, _)| born <= world) {
            Some(index) if index + 1 == versions.len() => Age::Current,
            Some(index) => Age::Overwritten(&versions[index].1),
            None => Age::TooNew,
        }
    }
}
