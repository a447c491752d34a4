//! Decoding types and their definitions.

use smallvec::SmallVec;
use types::{Definitions, Symbol, Ty, TypeInfo, TypeName};

use super::Image;
use crate::format::{Cursor, Section, Table};

const BOTTOM: u32 = 0;
const DATA: u32 = 1;
const UNION: u32 = 2;
const UNIONALL: u32 = 3;
const VAR: u32 = 4;
const VARARG: u32 = 5;
const VALUE: u32 = 6;
/// The `T` of `Type{T}`, which is free in the supertype of `DataType`.
const TYPE_VAR: u32 = 7;

impl Image {
    #[inline]
    pub(super) fn ty(&'static self, index: u32) -> Ty {
        self.types.get(index, || self.decode_type(index))
    }

    pub(super) fn types(&'static self, record: &mut Cursor) -> SmallVec<[Ty; 8]> {
        record.list(|record| self.ty(record.number()))
    }

    fn decode_type(&'static self, index: u32) -> Ty {
        let record = &mut self.file.record(Table::Types, index);
        match record.number() {
            BOTTOM => Ty::BOTTOM,
            DATA => Ty::data(self.type_name(record.number()), &self.types(record)),
            UNION => Ty::normalized_union(&self.types(record)),
            UNIONALL => Ty::unionall(self.ty(record.number()), self.ty(record.number())),
            VAR => Ty::var(self.symbol(record.number()), self.ty(record.number()), self.ty(record.number())),
            VARARG => match record.optional() {
                Some(element) => Ty::vararg(self.ty(element), record.optional().map(|count| self.ty(count))),
                None => Ty::bare_vararg(),
            },
            VALUE => Ty::from_const(self.constant(record.number())),
            TYPE_VAR => TypeName::TYPE.parameters()[0],
            tag => unreachable!("type record {tag}"),
        }
    }

    #[inline]
    pub(super) fn type_name(&'static self, index: u32) -> TypeName {
        self.type_names.get(index, || {
            let mut record = self.file.record(Table::TypeNames, index);
            let (module, name) = (self.modules[record.number() as usize], self.symbol(record.number()));
            if record.flag() {
                let type_name = TypeName::declare(module, name, record.flag());
                type_name.define_lazily(self, index);
                return type_name;
            }
            let mut found = self.visible.iter().filter_map(|image| {
                let (index, _) = image.find(Table::TypeNames, Section::TypeNameIndex, module, name)?;
                Some(image.type_name(index))
            });
            // A type that a package made in another's module while loading is in no image: nothing is known of it.
            found.next().unwrap_or_else(|| {
                let unknown = TypeName::declare(module, name, true);
                unknown.set_supertype(Ty::ANY);
                unknown
            })
        })
    }

    pub(super) fn define_well_known(&'static self) {
        for name in TypeName::well_known() {
            if let Some((index, _)) = self.find(Table::TypeNames, Section::TypeNameIndex, name.module(), name.name()) {
                self.type_names.get(index, || name);
                name.define_lazily(self, index);
            }
        }
    }

    /// The record of a type name from its supertype on.
    fn definition(&self, key: u32) -> (&'static Self, Cursor<'_>) {
        let mut record = self.file.record(Table::TypeNames, key);
        record.skip(4);
        (self.forever(), record)
    }

    /// Traits hand back a plain reference to what was leaked.
    pub(super) fn forever(&self) -> &'static Self {
        super::IMAGES[self.number as usize]
    }
}

impl Definitions for Image {
    fn info(&self, key: u32) -> TypeInfo {
        let name = self.symbol(self.file.record(Table::TypeNames, key).skip(1).number());
        let (_, mut record) = self.definition(key);
        record.skip(1).skip_list().skip_list();
        let singleton_name = Some(self.symbol(record.number())).filter(|&singleton| singleton != name);
        let is_mutable = record.flag();
        let primitive_bits = Some(8 * record.number()).filter(|&bits| bits != 0);
        let (uninitialized, max_methods, constprop_heuristic) =
            (record.number(), record.number() as u8, record.number() as u8);
        let hash = Some(record.wide());
        let field_names: Box<[Symbol]> = record.list(|record| self.symbol(record.number()));
        let attributes = record.take(field_names.len());
        let fields_with =
            |bit: u8| (0..).zip(attributes).filter(|(_, bits)| *bits & bit != 0).map(|(at, _)| at).collect();
        TypeInfo {
            is_mutable,
            primitive_bits,
            const_fields: fields_with(1),
            atomic_fields: fields_with(2),
            field_names,
            uninitialized,
            max_methods,
            constprop_heuristic,
            singleton_name,
            hash,
        }
    }

    fn parameters(&self, key: u32) -> Vec<Ty> {
        let (image, mut record) = self.definition(key);
        image.types(record.skip(1)).into_vec()
    }

    fn supertype(&self, key: u32) -> Ty {
        let (image, mut record) = self.definition(key);
        image.ty(record.number())
    }

    fn field_types(&self, key: u32) -> Vec<Ty> {
        let (image, mut record) = self.definition(key);
        image.types(record.skip(1).skip_list()).into_vec()
    }
}
