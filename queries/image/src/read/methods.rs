//! Methods: finding the candidates of a call, and decoding what a definition says.

use std::ops::Range;

use ir::{
    Assumptions, Body, ConstProp, ImageMethod, Inlining, Location, Method, MethodData, MethodDef, MethodOrigin,
    MethodTable, SourceMap,
};
use triomphe::Arc;

use super::Image;
use crate::DispatchKey;
use crate::dispatch::{ArgumentKey, BUCKET_OVERLAYS, BUCKET_WIDE};
use crate::format::{Section, Table};

const KEY_SIZE: usize = 16;
/// Three keys, then the number of fixed arguments above two flags.
const ARGUMENTS_SIZE: usize = 3 * KEY_SIZE + 4;
const MOST_SPECIFIC: u32 = 1;
const VARARG: u32 = 2;

impl Image {
    /// Visits, in a fixed order, the methods of `table` whose [`DispatchKey`] may intersect `key`. Only those are
    /// decoded. Any signature will do, with an abstract function too. There is no fallback to the global table.
    pub fn candidates(&'static self, table: MethodTable, key: &DispatchKey, mut visit: impl FnMut(Method)) {
        let ranges = match (table, key.bucket) {
            (MethodTable::Overlay(_), _) => [self.bucket(BUCKET_OVERLAYS), 0..0],
            (MethodTable::Global, BUCKET_WIDE) => [0..self.table_methods(), 0..0],
            (MethodTable::Global, bucket) => [self.bucket(bucket), self.bucket(BUCKET_WIDE)],
        };
        let functions = self.file.section(Section::FunctionKeys).as_chunks::<KEY_SIZE>().0;
        for range in ranges {
            for (index, function) in range.clone().zip(&functions[range.start as usize..range.end as usize]) {
                if argument_key(function).may_intersect(key.arguments[0]) && self.stored_key(index).may_intersect(key) {
                    let method = self.method(index);
                    if method.table == table {
                        visit(method);
                    }
                }
            }
        }
    }

    /// Every method of every table.
    pub fn methods(&'static self) -> impl Iterator<Item = Method> {
        (0..self.table_methods()).map(|index| self.method(index))
    }

    /// `index` is [`ImageMethod::index`], here and below.
    #[inline]
    pub fn method(&'static self, index: u32) -> Method {
        *self.methods.get(index, || {
            let mut record = self.file.record(Table::Methods, index);
            Method::intern(MethodData {
                table: record.optional().map_or(MethodTable::Global, |name| MethodTable::Overlay(self.global(name))),
                signature: self.ty(record.number()),
                origin: MethodOrigin::Image(ImageMethod { image: self.number, index }),
            })
        })
    }

    /// Decoded once.
    #[inline]
    pub fn method_def(&'static self, index: u32) -> &'static MethodDef {
        self.definitions.get(index, || {
            let mut record = self.file.record(Table::Methods, index);
            let (name, module) = (self.symbol(record.skip(4).number()), self.modules[record.number() as usize]);
            let (argument_count, flags) = (record.number(), record.number());
            MethodDef {
                nospecializeinfer: flags & 2 != 0,
                propagate_inbounds: flags & 4 != 0,
                nospecialize: record.number(),
                max_varargs: Some(record.number() as u8).filter(|&limit| limit != u8::MAX),
                inlining: [Inlining::Heuristic, Inlining::Always, Inlining::Never][record.number() as usize],
                const_prop: [ConstProp::Heuristic, ConstProp::Aggressive, ConstProp::Never][record.number() as usize],
                assumptions: Assumptions::from_bits_truncate(record.number() as u16),
                generator: record.optional().map(|generator| self.constant(generator)),
                ..MethodDef::new(name, module, argument_count, flags & 1 != 0)
            }
        })
    }

    /// Decoded once. Builtins and methods with only a generator have none.
    #[inline]
    pub fn method_body(&'static self, index: u32) -> Option<&'static Arc<Body>> {
        self.bodies.get(index, || self.decode_body(index).map(Arc::new)).as_ref()
    }

    /// The file is named as Julia names it (`array.jl` for Base); see [`Image::source_path`].
    pub fn method_location(&'static self, index: u32) -> Location {
        let mut record = self.file.record(Table::Methods, index);
        Location { file: self.symbol(record.skip(2).number()), line: record.number(), range: None }
    }

    pub fn method_source(&'static self, index: u32) -> SourceMap {
        let definition = self.method_location(index);
        let mut stmts = Vec::new();
        let count = self.file.record(Table::Bodies, index).number();
        if count > 0 {
            let mut record = self.file.record(Table::Lines, index);
            let (file, mut line) = (self.symbol(record.number()), definition.line);
            stmts.extend((0..count).map(|_| {
                let step = record.number();
                line = if step & 1 == 0 { line + step / 2 } else { line - step.div_ceil(2) };
                Location { file, line, range: None }
            }));
        }
        SourceMap { definition, stmts, operands: Vec::new(), methods: Vec::new(), occurrences: Vec::new() }
    }

    /// Whether Julia found the method more specific than every method of this image that it intersects (82% are).
    /// If it covers a call, no other method of this image matters.
    pub fn is_most_specific(&'static self, index: u32) -> bool {
        index < self.table_methods() && self.stored_arguments(index).1 & MOST_SPECIFIC != 0
    }

    /// Whether Julia recorded that the first of two intersecting methods is more specific. `None` where it kept no
    /// record; `Some(false)` both ways for ambiguous ones.
    pub fn is_more_specific(&'static self, first: u32, second: u32) -> Option<bool> {
        let (starts, rivals) = (self.file.words(Section::RivalStarts), self.file.words(Section::Rivals));
        let has_rival = |method: u32, rival| {
            (starts.get(method as usize)..starts.get(method as usize + 1)).any(|at| rivals.get(at as usize) == rival)
        };
        if has_rival(first, second) { Some(false) } else { has_rival(second, first).then_some(true) }
    }

    /// The key that the exporter computed, without its bucket.
    #[inline]
    pub(crate) fn stored_key(&self, index: u32) -> DispatchKey {
        let function = &self.file.section(Section::FunctionKeys).as_chunks().0[index as usize];
        let (keys, shape) = self.stored_arguments(index);
        DispatchKey {
            arguments: [function, &keys[0], &keys[1], &keys[2]].map(argument_key),
            fixed: shape >> 2,
            is_vararg: shape & VARARG != 0,
            bucket: BUCKET_WIDE,
        }
    }

    #[inline(always)]
    fn stored_arguments(&self, index: u32) -> (&[[u8; KEY_SIZE]], u32) {
        let entry = &self.file.section(Section::ArgumentKeys).as_chunks::<ARGUMENTS_SIZE>().0[index as usize];
        let [.., a, b, c, d] = *entry;
        (entry.as_chunks().0, u32::from_le_bytes([a, b, c, d]))
    }

    /// The methods of opaque closures come after these.
    fn table_methods(&self) -> u32 {
        (self.file.section(Section::FunctionKeys).len() / KEY_SIZE) as u32
    }

    fn bucket(&self, bucket: u32) -> Range<u32> {
        let buckets = self.file.section(Section::Buckets).as_chunks::<8>().0;
        let start =
            |at: usize| buckets.get(at).map_or(self.table_methods(), |&pair| (u64::from_le_bytes(pair) >> 32) as u32);
        let found = buckets.binary_search_by_key(&bucket, |&pair| u64::from_le_bytes(pair) as u32);
        found.map_or(0..0, |at| start(at)..start(at + 1))
    }
}

#[inline(always)]
fn argument_key(bytes: &[u8; KEY_SIZE]) -> ArgumentKey {
    let both = u128::from_le_bytes(*bytes);
    ArgumentKey { required: both as u64, possible: (both >> 64) as u64 }
}
