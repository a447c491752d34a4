//! A method's annotations, statements and positions. Each is an edge of its own; an image's methods make none.

use image::Image;
use ir::{Body, Location, Method, MethodCode, MethodDef, MethodOrigin, SourceMap};
use triomphe::Arc;

use crate::place::places;
use crate::{Anchor, Db};

/// One evaluation of a method definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub code: Arc<MethodCode>,
    pub source: Arc<SourceMap>,
    pub anchor: Anchor,
    /// From [`crate::overwriting_rank`].
    pub rank: u32,
}

#[inline]
pub fn method_def(db: &dyn Db, method: Method) -> &MethodDef {
    match &method.data().origin {
        MethodOrigin::Image(entry) => Image::of(*entry).method_def(entry.index),
        MethodOrigin::Opaque(code) => &code.def,
        MethodOrigin::Source => {
            db.world().record(|reads| reads.note_method(method));
            db.world().method(db, method).def(db)
        }
    }
}

/// Builtins and methods with only a generator have no body.
#[inline]
pub fn method_body(db: &dyn Db, method: Method) -> Option<&Arc<Body>> {
    db.world().record(|reads| reads.note_method(method));
    match &method.data().origin {
        MethodOrigin::Image(entry) => Image::of(*entry).method_body(entry.index),
        MethodOrigin::Opaque(code) => code.body.as_ref(),
        MethodOrigin::Source => db.world().method(db, method).body(db).as_ref(),
    }
}

/// The body as inference sees it. Unless the world's optimized code is run, the lines in its quoted code are 0.
#[inline]
pub fn inferred_body(db: &dyn Db, method: Method) -> Option<&Arc<Body>> {
    match method.origin {
        MethodOrigin::Source if !db.world().is_running() => db.world().method(db, method).inferred_body(db).as_ref(),
        _ => method_body(db, method),
    }
}

/// Whether the source defines the method at present. Like a position, this is not for queries.
pub fn is_defined(db: &dyn Db, method: Method) -> bool {
    places(db).definitions.contains_key(&method)
}

/// Positions change with nearly every edit, so read them when rendering a result and not in a query.
/// An opaque closure or a deleted method has none.
pub fn method_source(db: &dyn Db, method: Method) -> Option<Arc<SourceMap>> {
    if let MethodOrigin::Image(entry) = method.origin {
        return Some(Arc::new(Image::of(entry).method_source(entry.index)));
    }
    let places = places(db);
    let Definition { source, anchor, .. } = places.definitions.get(&method)?.last()?;
    Some(places.shifts.get(anchor).map_or_else(|| source.clone(), |shift| Arc::new(shift.source_map(source))))
}

/// The `definition` of [`method_source`], more cheaply.
pub fn method_location(db: &dyn Db, method: Method) -> Option<Location> {
    if let MethodOrigin::Image(entry) = method.origin {
        return Some(Image::of(entry).method_location(entry.index));
    }
    let places = places(db);
    let Definition { source, anchor, .. } = places.definitions.get(&method)?.last()?;
    Some(places.shifts.get(anchor).map_or(source.definition, |shift| shift.location(source.definition)))
}
