//! Decoding methods: what a definition says, and where it is.

use ir::{
    Assumptions, Body, ConstProp, ImageMethod, Inlining, Location, Method, MethodData, MethodDef, MethodOrigin,
    MethodTable, SourceMap,
};
use triomphe::Arc;

use super::Image;
use crate::format::Table;

/// Inference makes room for every argument, so a damaged count must not reach it.
const MAX_ARGUMENTS: u32 = 1 << 20;

impl Image {
    /// Every method of every table.
    pub fn methods(&'static self) -> impl Iterator<Item = Method> {
        (0..self.table_methods()).map(|index| self.method(index))
    }

    /// `index` is [`ImageMethod::index`], here and below.
    #[inline]
    pub fn method(&'static self, index: u32) -> Method {
        self.methods.get(index, || {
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
            assert!(
                (flags & 1..=MAX_ARGUMENTS).contains(&argument_count),
                "the image has an impossible number of arguments"
            );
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
        let count = self.file.record(Table::Bodies, index).count();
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
}
